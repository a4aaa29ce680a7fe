package ranker

import (
	"bytes"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/similarity"
)

func TestAModelSurvivesItsEncoding(t *testing.T) {
	candidates, labelled := newCorpus(4).station(100)
	m := train(t, append(candidates, workshop...), labelled...)
	data := marshal(t, m)
	read, err := Unmarshal(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{labelled[0].Text, "hire a bicycle", "a punctrue", "something else"} {
		if got, want := scores(t, read, text), scores(t, m, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	if !bytes.Equal(marshal(t, read), data) {
		t.Error("it encodes to other bytes the second time")
	}
	if bytes.Contains(data, []byte("tandems")) {
		t.Error("the model contains a training text")
	}
}

// If the features changed, a stored model would produce meaningless scores and still count as proven.
func TestFeaturesChangeOnlyWithTheFormatVersion(t *testing.T) {
	var sum uint32
	for _, f := range features(similarity.Words("Où sont les 12 colis that I ordered on Monday?")) {
		sum = combineHashes(sum, f.hash)
	}
	for word := range strings.FieldsSeq(synonymsText + topicsText + "stopped parcels annulez") {
		for _, f := range features([]string{word}) {
			sum = combineHashes(sum, f.hash)
		}
	}
	if got, want := [2]uint32{FormatVersion, sum}, [2]uint32{2, 88412869}; got != want {
		t.Errorf("got %v, want %v: raise FormatVersion, refit the calibrator, and note both numbers here", got, want)
	}
}

func TestUnmarshalRefusesOtherVersions(t *testing.T) {
	data := marshal(t, train(t, workshop))
	data[len(magic)]++
	if _, err := Unmarshal(data); !errors.Is(err, ErrFormat) {
		t.Errorf("got %v", err)
	}
}

func TestUnmarshalRefusesDamage(t *testing.T) {
	const header = len(magic) + 4
	data, rng := marshal(t, train(t, workshop)), rand.New(rand.NewPCG(1, 1))
	for _, length := range []int{0, 3, header, header + 4, len(data) / 2, len(data) - 1} {
		if _, err := Unmarshal(data[:length]); !errors.Is(err, errCorrupt) {
			t.Errorf("cut to %d bytes: got %v", length, err)
		}
	}
	for i := range 300 {
		damaged, end := slices.Clone(data), len(data)-4
		at := header + rng.IntN(end-header)
		if i < 60 { // The counts and the names come first.
			at = header + i
		}
		damaged[at] ^= 1 << rng.IntN(8)
		if _, err := Unmarshal(damaged); !errors.Is(err, errCorrupt) {
			t.Fatalf("a flipped bit at %d: got %v", at, err)
		}
		// With a correct checksum, a damaged model is either refused or still able to score.
		order.PutUint32(damaged[end:], crc32.ChecksumIEEE(damaged[:end]))
		if m, err := Unmarshal(damaged); err == nil && len(scores(t, m, "i want to hire a bicycle")) != len(workshop) {
			t.Fatalf("a flipped bit at %d lost a candidate", at)
		}
	}
}
