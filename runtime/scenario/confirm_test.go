package scenario_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario"
)

func TestConfirmActsAsThePerson(t *testing.T) {
	strict := strings.Replace(library, "spec: {upstreams", "spec: {selection: {confirmation: person}, upstreams", 1)
	station, err := manifest.Parse("library.yaml", []byte(strict)).Station()
	if err != nil {
		t.Fatal(err)
	}
	if failures := play(t, scenario.NewPlayer(station.Plan),
		"{confirm: true, expect: {refusal: EmptySelection}}",
		"{call: lend_book}",
		"{submit: true, expect: {refusal: ConfirmationNeeded, sent: [], lines: [loan]}}",
		"{confirm: true, expect: {sent: [{tool: lend}], lines: []}}",
	); failures != "" {
		t.Error(failures)
	}
}
