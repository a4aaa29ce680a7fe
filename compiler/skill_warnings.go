package compiler

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/spelling"
)

// serialLookup warns about a lock that all calls of a write share, whatever their arguments. If the lookup depends
// on the room or the caller, that may be intended, and lock: true silences the warning.
func serialLookup(k *skill) {
	if !k.IsWrite() {
		return
	}
	guarded := k.readByGuards()
	for i, lookup := range k.Lookups {
		reads := plan.ThroughLookups(k.Lookups[:i], lookup.Reads())
		switch at := k.at.entry("lookups", i); {
		case !lookup.Lock || !expression.UsesField(guarded, expression.Lookup, lookup.Name) || expression.Uses(reads, expression.Args):
		case !expression.Uses(reads, expression.Memory, expression.LastRead, expression.Caller):
			at.warn(SerialLookup, "no argument of the call affects the lookup %q, so all calls of %q wait for each other, in every room: "+
				"pass it an argument, or set lock: false if no write changes its response", lookup.Name, k.Name)
		case k.spec.Lookups[i].Lock == nil:
			at.warn(SerialLookup, "no argument of the call affects the lookup %q, so calls of %q wait for each other in all rooms that pass it the same values: "+
				"set lock: true if that is intended, or lock: false if no write changes its response", lookup.Name, k.Name)
		}
	}
}

// readByGuards lists what the skill's guards read, directly or through its lookups.
func (k *skill) readByGuards() []expression.Read {
	var reads []expression.Read
	for _, guard := range slices.Concat(k.Guards, k.taskGuards) {
		if guard.Check != nil {
			reads = append(reads, guard.Check.Reads()...)
		}
	}
	return plan.ThroughLookups(k.Lookups, reads)
}

// groupDropsLines warns about a grouped call that sends only the first line's data, but marks all its lines as
// sent.
func groupDropsLines(k *skill) {
	for i, call := range k.Submit {
		reads := call.Args.Reads()
		if call.GroupBy == nil || expression.Uses(reads, expression.Items, expression.Selection) {
			continue
		}
		if slices.ContainsFunc(reads, func(read expression.Read) bool {
			return read.Variable == expression.Item && !isPartOf(read, call.GroupBy.Reads())
		}) {
			k.at.entry("submit", i).field("args").warn(GroupDropsLines,
				"the call %q is made once for a group, and $item is only its first line, so the other lines' data is never sent: "+
					"read $items, or $items[0] for a value that the lines share", call.Name)
		}
	}
}

// isPartOf reports whether one of the other reads has a path that is a prefix of read's path.
func isPartOf(read expression.Read, others []expression.Read) bool {
	return slices.ContainsFunc(others, func(other expression.Read) bool {
		return other.Variable == read.Variable && len(other.Path) <= len(read.Path) && slices.Equal(other.Path, read.Path[:len(other.Path)])
	})
}

// readArgument warns about a misspelled argument. Such an argument is always missing, so a call would be sent
// without it, and a guard that uses ?? would always take its default.
func (c exprContext) readArgument(at location, name string) {
	skills := []*skill{c.skill}
	if c.task != nil {
		skills = nil
		for _, m := range c.task.methods {
			skills = append(skills, m.skill)
		}
	}
	var declared []string
	for _, k := range skills {
		if k == nil || k.Input == nil || name == plan.KindArgument {
			return
		}
		declared = append(declared, k.Input.Names()...)
	}
	if slices.Contains(declared, name) {
		return
	}
	if intended := spelling.Closest(name, slices.Values(declared)); intended != "" {
		at.warn(ArgumentMisspelt, "the skill's input has no argument %q, so an agent would never send it: write %q, or add it to the input", name, intended)
	}
}
