package patterns

import "slices"

const (
	// Two skills belong to one procedure if at least this share of the rarer skill's rooms also use the other.
	minCooccurrence = 0.2
	// maxShared is the number of skills, such as a closing message, that several procedures may have in common.
	maxShared = 3
)

// partition splits skill sequences into one group for each procedure. It applies the inductive miner's
// exclusive-choice cut, with its filter for infrequent behaviour, to the graph of which writes occur in the
// same room. shared lists the skills that are already treated as common to several procedures.
func partition(sequences []sequence, kinds skillKinds, shared []string, top bool) [][]sequence {
	t := countRooms(sequences)
	minRooms := noiseShare * float64(t.rooms)
	if top {
		minRooms = 0 // A small procedure must not be dropped as the noise of a large one.
	}
	writes := t.frequent(minRooms, func(skill string) bool { return kinds.isWrite(skill) && !slices.Contains(shared, skill) })
	for nShared := 0; nShared <= min(maxShared, len(writes)); nShared++ {
		parts := components(t, writes[nShared:])
		// Inside a procedure, single skills that exclude each other are the methods of a choice, not separate
		// procedures, unless they have reads of their own and little else in common.
		several := len(slices.DeleteFunc(slices.Clone(parts), func(part []string) bool {
			return len(part) == 1 && (len(shared)+nShared > 1 || !hasOwnRead(t, part[0], writes[nShared:], kinds))
		})) > 1
		if !several && (!top || nShared > 0 || len(parts) < 2) {
			continue
		}
		var procedures [][]sequence
		for _, own := range assign(sequences, parts) {
			procedures = append(procedures, partition(own, kinds, slices.Concat(shared, writes[:nShared]), false)...)
		}
		return procedures
	}
	return [][]sequence{sequences}
}

// hasOwnRead reports whether some read usually comes before this write, and before none of the others.
func hasOwnRead(t roomCounts, write string, writes []string, kinds skillKinds) bool {
	return slices.ContainsFunc(t.frequent(0, kinds.isRead), func(read string) bool {
		return isUsualBefore(t, read, write) &&
			!slices.ContainsFunc(writes, func(other string) bool { return other != write && isUsualBefore(t, read, other) })
	})
}

func components(t roomCounts, skills []string) (parts [][]string) {
	placed := map[string]bool{}
	for _, first := range skills {
		if placed[first] {
			continue
		}
		placed[first] = true
		part := []string{first}
		for i := 0; i < len(part); i++ {
			for _, other := range skills {
				if !placed[other] && cooccur(t, part[i], other) {
					placed[other], part = true, append(part, other)
				}
			}
		}
		parts = append(parts, part)
	}
	return parts
}

func cooccur(t roomCounts, a, b string) bool {
	both := t.both(a, b)
	return both >= MinRooms && share(both, min(t.with[a], t.with[b])) >= minCooccurrence
}

// assign puts each sequence in the part that has most of its skills. It drops a sequence if there is a tie.
func assign(sequences []sequence, parts [][]string) [][]sequence {
	partOf, assigned := map[string]int{}, make([][]sequence, len(parts))
	for i, part := range parts {
		for _, skill := range part {
			partOf[skill] = i
		}
	}
	for _, t := range sequences {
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
