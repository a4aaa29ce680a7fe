package plan

import (
	"slices"

	"convoy.dev/convoy/expression"
)

// Reads lists what the expressions of a skill's guards, calls, lines and limits read.
func (s *Skill) Reads() []expression.Read {
	var reads []expression.Read
	for _, guard := range s.Guards {
		reads = append(reads, guard.Check.Reads()...)
	}
	for _, call := range s.Calls() {
		reads = append(reads, call.Args.Reads()...)
	}
	for _, lookup := range s.Lookups {
		reads = append(reads, lookup.ForEach.Reads()...)
	}
	for _, kind := range s.Kinds {
		reads = slices.Concat(reads, kind.Label.Reads(), kind.Offers.Reads(), kind.Item.Reads())
	}
	for _, call := range s.Submit {
		reads = slices.Concat(reads, call.Keep.Reads(), call.GroupBy.Reads())
	}
	for _, limit := range s.Limits {
		reads = append(reads, limit.Key.Reads()...)
	}
	return reads
}
