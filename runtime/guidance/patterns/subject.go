package patterns

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// An argument is as good as a constant if one value makes up more than constantShare of its values.
	constantShare = 0.75
	// maxSubjects is the number of subjects that are tried for one procedure.
	maxSubjects = 2
)

var identifierName = regexp.MustCompile(`(^|[_.-])(id|ID)$|[a-z](Id|ID)$`)

// subject ties some of a procedure's skills together. The zero value ties nothing.
type subject struct {
	// anchor is the argument of a write after which the variable is named.
	anchor argument
	// paths has the argument of each skill that is tied.
	paths map[string]string
}

func (s subject) variable() string {
	names := strings.Split(s.anchor.path, ".")
	if len(names) > 1 && strings.EqualFold(names[len(names)-1], "id") { // order.id says more than id.
		return strings.ReplaceAll(strings.Join(names[len(names)-2:], "_"), "-", "_")
	}
	return strings.ReplaceAll(names[len(names)-1], "-", "_")
}

// tiesTasks reports whether the subject is about at least two of the procedure's tasks.
func (s subject) tiesTasks(p *procedure) bool {
	return len(slices.DeleteFunc(slices.Clone(p.tasks), func(t *task) bool {
		return !slices.ContainsFunc(t.skills, func(skill string) bool { return s.paths[skill] != "" })
	})) > 1
}

// subjects returns the best subjects for a procedure. all counts the same rooms as c.
func (c argumentCounts) subjects(p *procedure, all roomCounts) (found []subject) {
	skills, tied := p.skills(), map[argument][]argument{}
	for pair, rooms := range c.matches {
		if a, b := pair[0], pair[1]; rooms >= MinRooms && slices.Contains(skills, a.skill) && slices.Contains(skills, b.skill) &&
			share(rooms, all.both(a.skill, b.skill)) >= usualShare {
			tied[a], tied[b] = append(tied[a], b), append(tied[b], a)
		}
	}
	for _, anchor := range slices.SortedFunc(maps.Keys(tied), argument.compare) {
		if candidate := c.spread(anchor, tied); c.varies(anchor) && candidate.tiesTasks(p) {
			found = append(found, candidate)
		}
	}
	slices.SortStableFunc(found, func(a, b subject) int {
		return cmp.Or(cmp.Compare(len(b.paths), len(a.paths)), cmp.Compare(c.merit(b.anchor), c.merit(a.anchor)), cmp.Compare(len(b.anchor.path), len(a.anchor.path)))
	})
	var best []subject
	for _, candidate := range found {
		if len(best) < maxSubjects && !slices.ContainsFunc(best, func(other subject) bool { return maps.Equal(candidate.paths, other.paths) }) {
			best = append(best, candidate)
		}
	}
	return best
}

// spread follows the ties from one argument, and takes the best matched argument of each skill that it reaches.
func (c argumentCounts) spread(anchor argument, tied map[argument][]argument) subject {
	s := subject{anchor, map[string]string{anchor.skill: anchor.path}}
	for queue := []argument{anchor}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, next := range slices.SortedFunc(slices.Values(tied[from]), func(a, b argument) int {
			return cmp.Or(cmp.Compare(c.matches[pairOf(from, b)], c.matches[pairOf(from, a)]), a.compare(b))
		}) {
			if s.paths[next.skill] == "" {
				s.paths[next.skill], queue = next.path, append(queue, next)
			}
		}
	}
	return s
}

// varies reports whether an argument is one of a write, and is no constant, such as the shop's currency.
func (c argumentCounts) varies(name argument) bool {
	v := c.varieties[name]
	return v != nil && share(slices.Max(slices.Collect(maps.Values(v.counts))), v.total) <= constantShare
}

// merit is higher for an argument that is named like an id, and then for one that has more values.
func (c argumentCounts) merit(name argument) int {
	merit := len(c.varieties[name].counts)
	if identifierName.MatchString(name.path) {
		merit += maxValues
	}
	return merit
}
