package yamldoc_test

import (
	"bytes"
	"fmt"
	"testing"

	"convoy.dev/convoy/internal/yamldoc"
)

func TestScalarsAsJSON(t *testing.T) {
	for text, want := range map[string]string{
		`[on, "on", !!str no, N, True, ~, non]`:     `["on","on","no","N",true,null,"non"]`,
		`[0x1F, 0o17, 017, 1_000, +1, .5, 1., 1e3]`: `[31,15,15,1000,1,0.5,1,1e3]`,
		`{y: 2026-03-01T10:00:00Z, 1: "<a>"}`:       `{"1":"<a>","y":"2026-03-01T10:00:00Z"}`,
		`{"a": "\\ud83d\\udcda", "<<": 1}`:          `{"<<":1,"a":"\\ud83d\\udcda"}`,
	} {
		values, err := yamldoc.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := values[0].JSON(); string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// FuzzParse checks that any parsed value survives a round trip through JSON.
func FuzzParse(f *testing.F) {
	f.Add([]byte("a: &x [0x1F, 1_000, .5, 1e3, no, ~, 2026-03-01]\nb: {<<: {c: *x}, \"d\\u00e9\": \"\\t\\/\"}\n---\n- |\n  text\n"))
	f.Add([]byte(`"a\x85b\x7f\u2028 c\uffff"`))
	f.Fuzz(func(t *testing.T, content []byte) {
		values, _ := yamldoc.Parse(content)
		for _, value := range values {
			text := fmt.Appendf(nil, "[%s]", value.JSON())
			again, err := yamldoc.Parse(text)
			if err != nil || len(again) != 1 {
				t.Fatalf("%q is not read: %v", text, err)
			}
			if !bytes.Equal(again[0].JSON(), text) {
				t.Fatalf("%q came back as %q", text, again[0].JSON())
			}
		}
	})
}
