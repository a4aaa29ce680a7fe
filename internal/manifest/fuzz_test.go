package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"convoy.dev/convoy/internal/manifest"
)

// FuzzParse checks that any file is accepted or refused, that each refusal has a location, and that saving the
// file on Windows changes neither.
func FuzzParse(f *testing.F) {
	f.Add(library)
	f.Add(`{"apiVersion": "v1", "kind": "List", "items": [` + stationJSON + "," + skillJSON + "]}")
	f.Add(edited("    - name: lend\n", "    - <<: &a {name: lend}\n") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: k}, data: {a: b25l}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		got := outcome(t, text)
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		if windows := outcome(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")); windows != got && !strings.Contains(got, "not valid YAML") {
			t.Fatalf("got\n%s\nbut with a BOM and CRLF\n%s", got, windows)
		}
	})
}

func outcome(t *testing.T, text string) string {
	result, err := parse(text).Compile()
	if errors.Is(err, manifest.ErrNoObjects) {
		return "empty"
	}
	if err != nil || len(result.Stations)+len(result.Refusals) == 0 {
		t.Fatalf("neither accepted nor refused: %v", err)
	}
	for _, refusal := range result.Refusals {
		if refusal.Line < 1 || refusal.Path == "" || refusal.Name == "" || refusal.Message == "" {
			t.Fatalf("a refusal lacks a part: %+v", refusal)
		}
	}
	return fmt.Sprint(len(result.Stations), result.Refusals, result.Warnings)
}
