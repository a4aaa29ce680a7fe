package compiler

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// link works out what follows from all of a skill's expressions, and from those that name it. Nothing in the station
// may have been refused.
func (k *skill) link() {
	k.ReadsRoom, k.Borrows = readsRoom(k.Skill), k.borrowedInput()
	for _, call := range k.Calls() {
		call.Withheld = k.withheld(call.Args)
	}
	for _, kind := range k.Kinds {
		kind.ItemReadsValues, kind.Withheld = expression.Uses(kind.Item.Reads(), expression.Values), k.withheld(kind.Item)
		kind.Reads = k.lineReads(kind)
	}
	if k.ReadWhen != nil {
		k.AsRead = asRead(k.Skill)
	}
}

func readsRoom(k *plan.Skill) bool {
	return expression.Uses(k.Reads(), expression.Memory, expression.LastRead, expression.Selection, expression.Submitted, expression.History, expression.Said)
}

func (k *skill) lineReads(kind *plan.Kind) plan.LineReads {
	var item []expression.Read
	if kind.ItemReadsValues {
		item = kind.Item.Reads()
	}
	reads, later := plan.LineReads{Sent: item}, slices.Concat(kind.Label.Reads(), k.Confirm.Reads())
	for _, call := range k.Submit {
		if call.Sends(kind.Name) {
			reads.Sent = slices.Concat(reads.Sent, call.Args.Reads(), call.GroupBy.Reads())
			later = slices.Concat(later, call.Keep.Reads(), call.Undo.Reads())
		}
	}
	for _, fact := range k.Remember {
		if fact.WhenSent {
			later = append(later, fact.Value.Reads()...)
		}
	}
	for _, limit := range k.Limits {
		later = append(later, limit.Key.Reads()...)
	}
	for _, guard := range k.Guards {
		if guard.FollowsSelection() {
			later = append(later, guard.Check.Reads()...)
		}
	}
	if k.Approval != nil {
		later = append(later, k.Approval.When.Reads()...)
	}
	if k.KeepsHistory && len(k.definitions[expression.Values]) > 0 {
		later = append(later, expression.Read{Variable: expression.Values})
	}
	reads.All = slices.DeleteFunc(slices.Concat(reads.Sent, later), func(read expression.Read) bool {
		return read.Variable != expression.Values && read.Variable != expression.Lookup
	})
	inputs := k.Definitions.Through(slices.Concat(reads.All, k.Confirm.Reads(), item, kind.Label.Reads()))
	reads.Selection, reads.Now = expression.Uses(inputs, expression.Selection), expression.Uses(inputs, expression.Now)
	return reads
}

// asRead returns the read that a write with readWhen acts as. It meets no dependsOn and remembers nothing, because
// those stand for the write.
func asRead(write *plan.Skill) *plan.Skill {
	read := *write
	read.Write, read.Invoke = write, &write.Submit[0].Call
	read.Kinds, read.Submit, read.Remember, read.Limits, read.Approval, read.Confirm, read.ReadWhen = nil, nil, nil, nil, nil, nil, nil
	read.Immediate, read.IsDependency, read.AnswerIsRead, read.Playbooks = false, false, false, nil
	read.ReadsRoom = readsRoom(&read)
	return &read
}
