package footprint

import (
	"slices"
	"testing"
)

func TestMemoryIsGivenBackOnceAfterEachSpellOfWork(t *testing.T) {
	const much, little = 100 * quiet, quiet / 2
	for _, c := range []struct {
		name string
		// allocations are those between one glance and the next.
		allocations []uint64
		want        []int
	}{
		{"a start", []uint64{much, 0, 0, 0}, []int{1}},
		{"steady load", []uint64{much, much, quiet + 1, much}, nil},
		{"two spells", []uint64{much, much, little, 0, much, 0, 0}, []int{2, 5}},
		{"a short burst", []uint64{much, 0, 2 * quiet, 0, 0}, []int{1}},
		{"a trickle", slices.Repeat([]uint64{little}, 40), []int{15, 31}},
	} {
		var work activity
		var total uint64
		var got []int
		for i, allocated := range c.allocations {
			if total += allocated; work.hasSettled(total) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: released at the glances %v, want %v", c.name, got, c.want)
		}
	}
}

func TestTheMemoryLimitGivesWayToALargeLiveHeap(t *testing.T) {
	if small, large := limitFor(softLimit/2), limitFor(2*softLimit); small != softLimit || large != 3*softLimit {
		t.Errorf("the limits are %d and %d MiB", small>>20, large>>20)
	}
}
