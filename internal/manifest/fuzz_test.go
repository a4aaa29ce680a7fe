package manifest_test

import (
	"bytes"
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

// FuzzValues checks that any parsed value survives a round trip through JSON.
func FuzzValues(f *testing.F) {
	f.Add([]byte("a: &x [0x1F, 1_000, .5, 1e3, no, ~, 2026-03-01]\nb: {<<: {c: *x}, \"d\\u00e9\": \"\\t\\/\"}\n---\n- |\n  text\n"))
	f.Add([]byte(`"a\x85b\x7f\u2028 c\uffff"`))
	f.Fuzz(func(t *testing.T, content []byte) {
		values, _ := manifest.Values(content)
		for _, value := range values {
			text := fmt.Appendf(nil, "[%s]", value.JSON())
			again, err := manifest.Values(text)
			if err != nil || len(again) != 1 {
				t.Fatalf("%q is not read: %v", text, err)
			}
			if !bytes.Equal(again[0].JSON(), text) {
				t.Fatalf("%q came back as %q", text, again[0].JSON())
			}
		}
	})
}
