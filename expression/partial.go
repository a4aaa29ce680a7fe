package expression

import (
	"fmt"
	"slices"
)

// PartialList is a list of names of which some may or may not belong to it, such as the profiles of a
// caller for whom one profile could not be evaluated. An expression can test it with `in` for any
// other name. Every other use of it is an error, so that `not in` cannot pass for lack of knowledge.
type PartialList struct {
	members, uncertain []string
	reason             string
}

// ListExcept is List, for names among which the uncertain ones may also be. The reason is for errors.
func ListExcept(names, uncertain []string, reason string) any {
	if len(uncertain) == 0 {
		return List(names)
	}
	return &PartialList{members: names, uncertain: uncertain, reason: reason}
}

func (p *PartialList) contains(e *evaluation, needle any) (bool, error) {
	if name, _ := needle.(string); slices.Contains(p.uncertain, name) {
		return false, fmt.Errorf("it is not known whether the list has this name: %s", p.reason)
	}
	return e.contains(needle, List(p.members))
}
