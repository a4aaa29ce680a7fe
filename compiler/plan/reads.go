package plan

import (
	"slices"

	"convoy.dev/convoy/expression"
)

// Reads lists what the expressions of a skill's guards, calls, lines and limits read, with the lookups that they need.
func (s *Skill) Reads() []expression.Read {
	var reads []expression.Read
	for _, guard := range s.Guards {
		reads = append(reads, guard.Check.Reads()...)
	}
	if s.Invoke != nil {
		reads = append(reads, s.Invoke.Args.Reads()...)
	}
	for _, kind := range s.Kinds {
		reads = slices.Concat(reads, kind.Label.Reads(), kind.Offers.Reads(), kind.Item.Reads())
	}
	for _, call := range s.Submit {
		reads = slices.Concat(reads, call.Args.Reads(), call.Keep.Reads(), call.GroupBy.Reads())
	}
	for _, limit := range s.Limits {
		reads = append(reads, limit.Key.Reads()...)
	}
	return ThroughLookups(s.Lookups, reads)
}

// Reads lists what the lookup's expressions read.
func (l *Lookup) Reads() []expression.Read { return slices.Concat(l.ForEach.Reads(), l.Args.Reads()) }

// ThroughLookups adds to some reads those of the lookups that they need, directly or through a later lookup.
func ThroughLookups(lookups []*Lookup, reads []expression.Read) []expression.Read {
	for _, lookup := range slices.Backward(lookups) {
		if expression.UsesField(reads, expression.Lookup, lookup.Name) {
			reads = slices.Concat(reads, lookup.Reads())
		}
	}
	return reads
}
