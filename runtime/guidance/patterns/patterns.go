// Package patterns turns what agents do outside any journey into patterns, and those into suggested
// playbooks. It sees only the names of skills, and does no I/O.
package patterns

import (
	"cmp"
	"slices"
	"strings"
)

// MinRooms is how many rooms must show a thing for it to be reported. Fewer could tell of one person.
const MinRooms = 5

// Pattern is a write made outside a journey, after these other skills.
type Pattern struct {
	Skill string `json:"skill"`
	// After is in the order of first use.
	After []string `json:"after"`
	// Count is how many calls there were, in how many Rooms.
	Count int `json:"count"`
	Rooms int `json:"rooms"`
}

// Common keeps the patterns that enough rooms show, the most frequent first.
func Common(counted []Pattern) []Pattern {
	common := slices.DeleteFunc(append([]Pattern{}, counted...), func(p Pattern) bool { return p.Rooms < MinRooms })
	slices.SortFunc(common, func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Skill, b.Skill), slices.Compare(a.After, b.After))
	})
	return common
}

// trail is all the skills that some rooms used up to their last write, in the order of first use.
type trail struct {
	skills []string
	rooms  int
}

// trailsOf recovers whole trails from patterns. A room is counted at each of its writes, so those
// that ended at one are those that reached it, less those that went on.
func trailsOf(counted []Pattern) []trail {
	ended := make(map[string]*trail, len(counted))
	for _, p := range counted {
		skills := append(slices.Clone(p.After), p.Skill)
		ended[strings.Join(skills, " ")] = &trail{skills, p.Rooms}
	}
	for _, p := range counted {
		for n := len(p.After); n > 0; n-- {
			if earlier := ended[strings.Join(p.After[:n], " ")]; earlier != nil {
				earlier.rooms -= p.Rooms
				break
			}
		}
	}
	var trails []trail
	for _, t := range ended {
		if t.rooms > 0 {
			trails = append(trails, *t)
		}
	}
	return trails
}

// tally counts, over some trails, the rooms that used each skill, and each pair in order.
type tally struct {
	rooms int
	with  map[string]int
	pairs map[[2]string]int
}

func tallyOf(trails []trail) tally {
	t := tally{with: map[string]int{}, pairs: map[[2]string]int{}}
	for _, trail := range trails {
		t.rooms += trail.rooms
		for i, skill := range trail.skills {
			t.with[skill] += trail.rooms
			for _, earlier := range trail.skills[:i] {
				t.pairs[[2]string{earlier, skill}] += trail.rooms
			}
		}
	}
	return t
}

// before counts the rooms that used one of the first skills, and later one of the second.
func (t tally) before(first, second []string) (rooms int) {
	for _, a := range first {
		for _, b := range second {
			rooms += t.pairs[[2]string{a, b}]
		}
	}
	return rooms
}

func (t tally) both(a, b string) int { return t.pairs[[2]string{a, b}] + t.pairs[[2]string{b, a}] }

func (t tally) any(skills []string) (rooms int) {
	for _, skill := range skills {
		rooms += t.with[skill]
	}
	return rooms
}

// frequent lists the wanted skills that at least so many rooms used, the most frequent first.
func (t tally) frequent(least float64, wanted func(string) bool) []string {
	var skills []string
	for skill, rooms := range t.with {
		if rooms >= MinRooms && float64(rooms) >= least && wanted(skill) {
			skills = append(skills, skill)
		}
	}
	slices.SortFunc(skills, func(a, b string) int { return cmp.Or(cmp.Compare(t.with[b], t.with[a]), cmp.Compare(a, b)) })
	return skills
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
