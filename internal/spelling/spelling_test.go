package spelling_test

import (
	"slices"
	"testing"

	"convoy.dev/convoy/internal/spelling"
)

func TestClosest(t *testing.T) {
	names := []string{"skill", "required", "dependsOn", "mode", "made", "url", "kinds", "kind"}
	for written, want := range map[string]string{
		"requierd": "required", "skil": "skill", "depends_on": "dependsOn", "URL": "url", "Kinds": "kinds",
		"mide": "made", "uri": "", "colour": "", "": "",
	} {
		if got := spelling.Closest(written, slices.Values(names)); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}
