package journey

import (
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

// Transition is a change to one room, made under one plan at one moment. Its methods modify Room in
// place and collect Effects. A method that returns a refusal has changed nothing.
type Transition struct {
	Plan *plan.Plan
	Room *Room
	// Caller provides $caller and profiles.
	Caller activation.Principal
	Now    time.Time
	// ClockOffset is how far $now is ahead of Now.
	ClockOffset time.Duration
	// Roomless is true if the call names no room, so that its agent cannot use submit_selection.
	Roomless bool
	// Watch is nil unless some of the room's values may be unknown, as in a replay.
	Watch *expression.Watch
	// Retry names the lines whose errored calls the agent has asked to send again.
	Retry []string
	// Completed names the first playbook that this transition has completed, or is "".
	Completed string
	// Failed is true if a tool server has failed a call of the open journey, and Undone if a journey has ended as undone.
	Failed, Undone bool
	// Revised lists the pending lines whose values it has changed in a way that has to be shown.
	Revised []string
	// WaitStarted is true if it has given the gateway a read to make.
	WaitStarted bool
	Effects

	// lastRead is the read that it has recorded last, or nil.
	lastRead *plan.Read
}

// Say renders a sentence in the station's language.
func (t *Transition) Say(sentence catalog.Sentence) string { return sentence.In(t.Plan.Spec.Language) }

// Playbook returns the open playbook, or nil.
func (t *Transition) Playbook() *plan.Playbook {
	if t.Room.Journey == nil {
		return nil
	}
	return t.Plan.PlaybookByName[t.Room.Journey.Playbook]
}

// Principal returns the caller with this room's memory, history and messages.
func (t *Transition) Principal() activation.Principal {
	env := t.withHistory(t.Caller.Env.Watched(t.Watch).With(expression.Memory, t.Room.Memory), nil, nil)
	if t.Plan.ReadsSaid {
		env = env.With(expression.Said, expression.List(t.Room.Said))
	}
	return activation.Principal{Profiles: t.Caller.Profiles, Env: env}
}

// EmptyEnv returns the start of an environment for an expression that reads nothing of the room.
func (t *Transition) EmptyEnv() expression.Env { return expression.Env{}.Watched(t.Watch) }

// Env returns the variables that any of a skill's expressions may read.
func (t *Transition) Env() expression.Env {
	return t.Principal().Env.With(expression.LastRead, t.Room.Answers).With(expression.Now, t.RuleTime())
}

// RuleTime returns $now.
func (t *Transition) RuleTime() time.Time { return t.Now.Add(t.ClockOffset) }

// SkillOf returns the line's skill, or nil if the plan no longer has it or its kind.
func (t *Transition) SkillOf(line *Line) *plan.Skill {
	if skill := t.Plan.SkillByName[line.Skill]; skill != nil && skill.Kind(line.Kind) != nil {
		return skill
	}
	return nil
}

// selectionData returns $selection for a skill's expressions, with these lines and those of the finished runs.
func (t *Transition) selectionData(lines []*Line) map[string]any {
	var all []plan.Line
	for _, finished := range t.Room.stored().Finished {
		all = append(all, finished.Line())
	}
	for _, line := range lines {
		all = append(all, plan.Line{Skill: line.Skill, Kind: line.Kind, Item: line.Item, Submitted: line.Submitted})
	}
	return plan.SelectionData(all)
}

func without(lines []*Line, left *Line) []*Line {
	return filter(lines, func(line *Line) bool { return line != left })
}
