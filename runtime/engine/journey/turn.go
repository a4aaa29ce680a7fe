package journey

import (
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/render/catalog"
)

// Transition is one command in one room. Its methods change Room in place, and a method that refuses has
// changed nothing.
type Transition struct {
	Plan *plan.Plan
	Room *Room
	// Caller holds $caller and profiles.
	Caller activation.Principal
	Now    time.Time
	// Changes lists what the turn has done, for the log.
	Changes []Change
	// Lessons lists what the turn has shown about the room's decisions.
	Lessons []protocol.LabelUpdate
	// Steps lists the writes that it has made outside a journey.
	Steps []SkillUse
	// Claims and Released are the places within limits to take and to give back, with the next commit.
	Claims   []RateLimitSlot
	Released []string
	// Doubts are the lookup locks that must outlast their sender, and Unlocked the keys of the calls
	// whose locks need not, from the next commit on.
	Doubts   []CallLocks
	Unlocked []string
	// Receipts lists the writes with an idempotency key that have ended.
	Receipts []Receipt
	// Retry names the lines whose errored calls the agent has asked to send again.
	Retry []string
	// Roomless is true of a call that names no room, whose agent cannot use submit_selection.
	Roomless bool
}

// Change is one thing that happened in a room.
type Change struct {
	Event    Event
	Playbook string
	Skill    string
	Lines    []string
	Call     string
	Key      string
	// By is who or what did it, where that is not plain.
	By        string
	Reason    string
	Arguments any
	// Refusal is set for a line that was refused in the middle of a submit.
	Refusal *refusal.Refusal
}

// Event is the type of a Change. Each call's state is one too.
type Event string

// The events.
const (
	EventOpened    Event = "opened"
	EventCompleted Event = "completed"
	EventAbandoned Event = "abandoned"
	EventReplaced  Event = "replaced"
	EventExpired   Event = "expired"
	EventReset     Event = "reset"
	EventAdded     Event = "added"
	EventRemoved   Event = "removed"
	EventStranded  Event = "stranded"
	EventSettled   Event = "settled"
)

func (t *Transition) note(change Change) {
	if t.Room.Journey != nil {
		change.Playbook = t.Room.Journey.Playbook
	}
	t.Changes = append(t.Changes, change)
	t.labelFromEvent(change)
}

// Say says a sentence in the station's language.
func (t *Transition) Say(sentence catalog.Sentence) string { return sentence.In(t.Plan.Spec.Language) }

// Playbook returns the open playbook, or nil.
func (t *Transition) Playbook() *plan.Playbook {
	if t.Room.Journey == nil {
		return nil
	}
	return t.Plan.PlaybookByName[t.Room.Journey.Playbook]
}

// Principal is the caller with this room's memory.
func (t *Transition) Principal() activation.Principal {
	return activation.Principal{Profiles: t.Caller.Profiles, Env: t.Caller.Env.With(expression.Memory, t.Room.Memory)}
}

// Env holds the variables that any of a skill's expressions may read.
func (t *Transition) Env() expression.Env {
	return t.Principal().Env.With(expression.LastRead, t.Room.Answers).With(expression.Now, t.Now)
}

// skillOf returns the line's skill, or nil if the plan no longer has it or its kind.
func (t *Transition) skillOf(line *Line) *plan.Skill {
	if skill := t.Plan.SkillByName[line.Skill]; skill != nil && skill.Kind(line.Kind) != nil {
		return skill
	}
	return nil
}

// taskOf returns the open playbook's task for the line, or nil.
func (t *Transition) taskOf(line *Line) *plan.Task {
	if playbook := t.Playbook(); playbook != nil {
		return playbook.TaskOf(line.Skill)
	}
	return nil
}

func kindsOf(lines []*Line) []string {
	var kinds []string
	for _, line := range lines {
		if !slices.Contains(kinds, line.Kind) {
			kinds = append(kinds, line.Kind)
		}
	}
	return kinds
}

// selectionData is $selection.
func selectionData(lines []*Line) map[string]any {
	items := make([]any, len(lines))
	for i, line := range lines {
		items[i] = map[string]any{"skill": line.Skill, "kind": line.Kind, "item": line.Item, "submitted": line.Submitted}
	}
	return map[string]any{"kinds": expression.List(kindsOf(lines)), "items": items}
}

func without(lines []*Line, left *Line) []*Line {
	return filter(lines, func(line *Line) bool { return line != left })
}
