package plan

import (
	"cmp"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
)

// Reads lists what the expressions of a skill's guards, calls, lines and limits read, with the lookups that they need.
func (s *Skill) Reads() []expression.Read {
	var reads []expression.Read
	for _, guard := range s.Guards {
		reads = append(reads, guard.AllReads()...)
	}
	if s.Invoke != nil {
		reads = append(reads, s.Invoke.Args.Reads()...)
	}
	for _, kind := range s.Kinds {
		reads = slices.Concat(reads, kind.Label.Reads(), kind.Offers.Reads(), kind.Item.Reads(), kind.Key.Reads())
	}
	for _, call := range s.Submit {
		reads = slices.Concat(reads, call.Args.Reads(), call.Keep.Reads(), call.GroupBy.Reads(), call.Undo.Reads())
	}
	for _, fact := range s.Remember {
		reads = append(reads, fact.Value.Reads()...)
	}
	if s.Approval != nil {
		reads = append(reads, s.Approval.When.Reads()...)
	}
	for _, limit := range s.Limits {
		reads = append(reads, limit.Key.Reads()...)
	}
	return s.Definitions.Through(slices.Concat(reads, s.Confirm.Reads(), s.ReadWhen.Reads()))
}

// NeedsRoom is false for a read or an immediate write that does not depend on or affect the rest of a conversation.
func (p *Plan) NeedsRoom(skill *Skill) bool {
	waits := skill.IsWrite() && (!skill.Immediate || skill.ShowsOffers() || skill.Approval != nil || p.MayAskPerson(skill))
	inPlaybook := len(skill.Playbooks)+len(skill.ExclusiveTo) > 0 || skill.AutoTrigger != nil
	return waits || inPlaybook || len(skill.DependsOn)+len(skill.Remember) > 0 || skill.IsDependency ||
		skill.ReadsRoom
}

// ServesWithoutRoom reports whether some call of a skill could be served under rooms.fallback: stateless. skill is nil for
// one of Convoy's own tools. With readWhen, the engine still refuses a call that turns out to be a write and needs a room.
func (p *Plan) ServesWithoutRoom(skill *Skill) bool {
	return skill != nil && !p.NeedsRoom(cmp.Or(skill.AsRead, skill))
}

// NeedsStore is false for a read that can be served while the store is down.
func (p *Plan) NeedsStore(skill *Skill) bool {
	hasRules := len(skill.DependsOn)+len(skill.Guards)+len(skill.Lookups)+len(skill.Remember)+len(skill.Playbooks) > 0
	return skill.IsWrite() || hasRules || skill.IsDependency || skill.AnswerIsRead || skill.KeepsHistory || skill.ReadsRoom ||
		skill.AutoTrigger != nil || p.Spec.Audit.Reads
}

// TaskNamedBy returns the name of the task in a read of $read, $result or $submitted, and "" for any other read.
func TaskNamedBy(read expression.Read) string {
	if len(read.Path) == 0 || read.Variable != expression.LastRead && read.Variable != expression.Result && read.Variable != expression.Submitted {
		return ""
	}
	name, _, _ := strings.Cut(read.Path[0], ".")
	return name
}

// Reads lists what the undo's expressions read. The undo may be nil.
func (u *Undo) Reads() []expression.Read {
	if u == nil {
		return nil
	}
	return slices.Concat(u.Args.Reads(), u.When.Reads())
}
