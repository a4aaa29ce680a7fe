package samples_test

import (
	"io/fs"
	"testing"

	"convoy.dev/convoy/config/samples"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario/scenariotest"
)

func TestSamples(t *testing.T) {
	folders, err := fs.ReadDir(samples.Files, ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			set, err := manifest.LoadFS(samples.Files, folder.Name())
			if err != nil {
				t.Fatal(err)
			}
			station, err := set.Station()
			if err != nil {
				t.Fatal(err)
			}
			for _, warning := range station.Warnings {
				t.Error(warning)
			}
			for _, rule := range scenariotest.Play(t, folder.Name(), folder.Name()+"/scenarios") {
				t.Errorf("no scenario exercises %s", rule)
			}
		})
	}
}
