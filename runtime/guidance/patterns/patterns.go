// Package patterns finds patterns in what agents do outside any journey, and turns them into suggested
// playbooks. It keeps the names of skills and arguments but only hashes of values, and does no I/O.
package patterns

import (
	"cmp"
	"slices"
	"strings"
)

// MinRooms is the number of rooms in which a pattern must occur to be reported. A rarer pattern could identify
// one person.
const MinRooms = 5

// Pattern is a write made outside a journey, with the skills that were used before it.
type Pattern struct {
	Skill string `json:"skill"`
	// After is in the order of first use.
	After []string `json:"after"`
	// Count is the number of calls, and Rooms is the number of rooms that made them.
	Count int `json:"count"`
	Rooms int `json:"rooms"`
}

// Common returns the patterns that occur in at least MinRooms rooms, most frequent first.
func Common(counted []Pattern) []Pattern {
	common := slices.DeleteFunc(append([]Pattern{}, counted...), func(p Pattern) bool { return p.Rooms < MinRooms })
	slices.SortFunc(common, func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Skill, b.Skill), slices.Compare(a.After, b.After))
	})
	return common
}

// sequence lists the skills that some rooms used up to their last write, in the order of first use.
type sequence struct {
	skills []string
	rooms  int
}

// sequencesOf rebuilds whole sequences from patterns. A room is counted at each of its writes, so the number of
// rooms that ended at a write is the number that reached it minus the number that continued.
func sequencesOf(counted []Pattern) []sequence {
	ended := make(map[string]*sequence, len(counted))
	for _, p := range counted {
		skills := append(slices.Clone(p.After), p.Skill)
		ended[strings.Join(skills, " ")] = &sequence{skills, p.Rooms}
	}
	for _, p := range counted {
		for n := len(p.After); n > 0; n-- {
			if earlier := ended[strings.Join(p.After[:n], " ")]; earlier != nil {
				earlier.rooms -= p.Rooms
				break
			}
		}
	}
	var sequences []sequence
	for _, t := range ended {
		if t.rooms > 0 {
			sequences = append(sequences, *t)
		}
	}
	return sequences
}

// roomCounts counts the rooms that used each skill, and each ordered pair of skills.
type roomCounts struct {
	rooms int
	with  map[string]int
	pairs map[[2]string]int
}

func countRooms(sequences []sequence) roomCounts {
	t := roomCounts{with: map[string]int{}, pairs: map[[2]string]int{}}
	for _, sequence := range sequences {
		t.rooms += sequence.rooms
		for i, skill := range sequence.skills {
			t.with[skill] += sequence.rooms
			for _, earlier := range sequence.skills[:i] {
				t.pairs[[2]string{earlier, skill}] += sequence.rooms
			}
		}
	}
	return t
}

// before counts the rooms that used one of the first skills, and later one of the second.
func (t roomCounts) before(first, second []string) (rooms int) {
	for _, a := range first {
		for _, b := range second {
			rooms += t.pairs[[2]string{a, b}]
		}
	}
	return rooms
}

func (t roomCounts) both(a, b string) int { return t.pairs[[2]string{a, b}] + t.pairs[[2]string{b, a}] }

func (t roomCounts) any(skills []string) (rooms int) {
	for _, skill := range skills {
		rooms += t.with[skill]
	}
	return rooms
}

// frequent returns the wanted skills that at least minRooms and MinRooms rooms used, most frequent first.
func (t roomCounts) frequent(minRooms float64, wanted func(string) bool) []string {
	var skills []string
	for skill, rooms := range t.with {
		if rooms >= MinRooms && float64(rooms) >= minRooms && wanted(skill) {
			skills = append(skills, skill)
		}
	}
	slices.SortFunc(skills, func(a, b string) int { return cmp.Or(cmp.Compare(t.with[b], t.with[a]), cmp.Compare(a, b)) })
	return skills
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
