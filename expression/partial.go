package expression

import (
	"fmt"
	"slices"
)

// PartialList is a list of names in which the membership of some names is unknown, such as a caller's profiles
// when one profile could not be evaluated. An expression can use `in` to test for any other name. Every other use
// is an error, so that `not in` cannot succeed because of missing information.
type PartialList struct {
	members, uncertain []string
	reason             string
}

// ListExcept is like List, but the list may or may not also contain the uncertain names. reason appears in errors.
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
