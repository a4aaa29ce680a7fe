package bundle

import (
	"bytes"
	"testing"

	"convoy.dev/convoy/compiler"
)

// FuzzDecode holds that a bundle that is read keeps its revision and its verdict when written again.
// It packs the text itself, or the checksum would stop every change.
func FuzzDecode(f *testing.F) {
	f.Add(New(shop()).marshal())
	f.Fuzz(func(t *testing.T, text []byte) {
		first, err := Decode(compress(text))
		if err != nil {
			return
		}
		second, err := Decode(first.Encode())
		if err != nil {
			t.Fatal(err)
		}
		if first.Revision() != second.Revision() || first.Mode != second.Mode {
			t.Fatalf("%s came back as %s", first.marshal(), second.marshal())
		}
		before, _ := compiler.Compile(first.Input())
		if after, report := compiler.Compile(second.Input()); (before == nil) != (after == nil) {
			t.Fatalf("the verdict changed: %v", report.Refusals)
		}
	})
}

// FuzzDamage holds that a bundle with a changed byte is refused, or else is the same bundle.
func FuzzDamage(f *testing.F) {
	whole := New(shop()).Encode()
	for at := range whole {
		f.Add(uint(at), byte(1))
	}
	f.Fuzz(func(t *testing.T, at uint, bits byte) {
		damaged := bytes.Clone(whole)
		damaged[at%uint(len(whole))] ^= bits
		if b, err := Decode(damaged); err == nil && !bytes.Equal(b.Encode(), whole) {
			t.Fatalf("it was read as %s", b.marshal())
		}
	})
}
