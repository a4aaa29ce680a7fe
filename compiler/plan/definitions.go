package plan

import (
	"slices"

	"convoy.dev/convoy/expression"
)

// Definition is one of a skill's lookups or values. Each is worked out when an expression first reads it.
type Definition struct {
	// Variable is expression.Lookup or expression.Values, and says which of the last two fields is set.
	Variable expression.Variable
	Name     string
	Lookup   *Lookup
	Value    *expression.Template
}

// Reads lists what the definition's own expressions read.
func (d *Definition) Reads() []expression.Read {
	if d.Lookup != nil {
		return slices.Concat(d.Lookup.ForEach.Reads(), d.Lookup.Args.Reads())
	}
	return d.Value.Reads()
}

// IsReadBy reports whether one of the reads may reach the definition directly.
func (d *Definition) IsReadBy(reads []expression.Read) bool {
	return expression.UsesField(reads, d.Variable, d.Name)
}

// Definitions lists lookups and values, each after those that it reads.
type Definitions []*Definition

// Through returns reads, plus the reads of every definition that they need, directly or not.
func (all Definitions) Through(reads []expression.Read) []expression.Read {
	for _, definition := range slices.Backward(all) {
		if definition.IsReadBy(reads) {
			reads = slices.Concat(reads, definition.Reads())
		}
	}
	return reads
}

// LineReads lists what a skill's lines read of its lookups and values once their guards have passed.
type LineReads struct {
	// Sent is what the calls of the line send, and what its data is built from.
	Sent []expression.Read
	// All adds what is read by its label, its confirm, its approval, a limit, an undo, remember, $history or a
	// guard that follows the selection.
	All []expression.Read
	// Selection and Now are true if any of that depends on $selection, or on $now.
	Selection, Now bool
}
