package bundle

import (
	"bytes"
	"testing"

	"convoy.dev/convoy/compiler"
)

// FuzzDecode checks that encoding a decoded bundle again changes neither its revision nor whether
// it compiles. It compresses the input itself, because the checksum would reject every mutation.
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
			t.Fatalf("only one of the two bundles compiles: %v", report.Refusals)
		}
	})
}

// FuzzDamage checks that a bundle with a changed byte either is rejected or decodes to the same bundle.
func FuzzDamage(f *testing.F) {
	whole := New(shop()).Encode()
	for at := range whole {
		f.Add(uint(at), byte(1))
	}
	f.Fuzz(func(t *testing.T, at uint, bits byte) {
		damaged := bytes.Clone(whole)
		damaged[at%uint(len(whole))] ^= bits
		if b, err := Decode(damaged); err == nil && !bytes.Equal(b.Encode(), whole) {
			t.Fatalf("the damaged bundle was decoded as %s", b.marshal())
		}
	})
}
