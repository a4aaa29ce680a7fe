package scenario_test

import (
	"regexp"
	"testing"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario"
)

// FuzzParse checks that a file is either rejected with a line number or can be played.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`name: a loan
caller: {id: mia, groups: [staff], claims: {level: 3}}
now: 2026-03-01T09:00:00Z
mode: enforce
tools: {lend: {id: 7}}
steps:
  - {call: lend_book, args: {days: 3}, scores: {lend-book: 0.9}, expect: {lines: [loan], playbook: null, hidden: [x]}}
  - {submit: true, fail: [lend], expect: {calls: {lend: failed}, sent: [{tool: lend, args: {days: 3}}], blockers: []}}
  - {remove: loan, room: scenario, expect: {steps: {}, band: null, candidates: []}}
  - {wait: 2h}
  - {pick: 0}
`))
	station, err := manifest.Parse("library.yaml", []byte(library)).Station()
	if err != nil {
		f.Fatal(err)
	}
	located := regexp.MustCompile(`^a\.yaml:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, content []byte) {
		scenarios, err := scenario.Parse("a.yaml", content)
		if err != nil && (scenarios != nil || !located.MatchString(err.Error())) {
			t.Fatalf("got %d scenarios and %v", len(scenarios), err)
		}
		for _, s := range scenarios {
			failures, err := scenario.NewPlayer(station.Plan).Play(t.Context(), s)
			if err != nil || len(s.Steps) == 0 {
				t.Fatalf("a scenario of %d steps: %v", len(s.Steps), err)
			}
			for _, failure := range failures {
				if !located.MatchString(failure.String()) {
					t.Fatalf("a failure has no location: %s", failure)
				}
			}
		}
	})
}
