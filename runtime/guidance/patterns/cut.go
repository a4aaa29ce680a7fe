package patterns

import "slices"

const (
	// related is the share of a skill's rooms that must have another for the two to be of one procedure.
	related = 0.2
	// maxShared is how many skills, such as a closing message, several procedures may have in common.
	maxShared = 3
)

// cut splits trails into those of each procedure. It is the inductive miner's exclusive-choice cut with
// its filter for rare behaviour, on which writes meet in a room. shared are those already set aside.
func cut(trails []trail, isWrite func(string) bool, shared []string, top bool) [][]trail {
	t := tallyOf(trails)
	least := rare * float64(t.rooms)
	if top {
		least = 0 // A small procedure is no noise of a large one.
	}
	writes := t.frequent(least, func(skill string) bool { return isWrite(skill) && !slices.Contains(shared, skill) })
	for aside := 0; aside <= min(maxShared, len(writes)); aside++ {
		parts := components(t, writes[aside:])
		// Within a procedure, skills that exclude each other one for one are the methods of a choice.
		several := len(slices.DeleteFunc(slices.Clone(parts), func(part []string) bool { return len(part) == 1 })) > 1
		if !several && (!top || aside > 0 || len(parts) < 2) {
			continue
		}
		var procedures [][]trail
		for _, own := range assign(trails, parts) {
			procedures = append(procedures, cut(own, isWrite, slices.Concat(shared, writes[:aside]), false)...)
		}
		return procedures
	}
	return [][]trail{trails}
}

func components(t tally, skills []string) (parts [][]string) {
	placed := map[string]bool{}
	for _, first := range skills {
		if placed[first] {
			continue
		}
		placed[first] = true
		part := []string{first}
		for i := 0; i < len(part); i++ {
			for _, other := range skills {
				if !placed[other] && meet(t, part[i], other) {
					placed[other], part = true, append(part, other)
				}
			}
		}
		parts = append(parts, part)
	}
	return parts
}

func meet(t tally, a, b string) bool {
	both := t.both(a, b)
	return both >= MinRooms && share(both, min(t.with[a], t.with[b])) >= related
}

// assign gives each trail to the part that has the most of its skills, and drops one that ties.
func assign(trails []trail, parts [][]string) [][]trail {
	partOf, assigned := map[string]int{}, make([][]trail, len(parts))
	for i, part := range parts {
		for _, skill := range part {
			partOf[skill] = i
		}
	}
	for _, t := range trails {
		votes, best, tied := map[int]int{}, -1, false
		for _, skill := range t.skills {
			part, found := partOf[skill]
			if !found {
				continue
			}
			if votes[part]++; part == best || votes[part] > votes[best] {
				best, tied = part, false
			} else if votes[part] == votes[best] {
				tied = true
			}
		}
		if best >= 0 && !tied {
			assigned[best] = append(assigned[best], t)
		}
	}
	return assigned
}
