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
	// Roomless is true if the call names no room, so that its agent cannot use submit_selection.
	Roomless bool
	// Retry names the lines whose errored calls the agent has asked to send again.
	Retry []string
	// Completed names the first playbook that this transition has completed, or is "".
	Completed string
	Effects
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

// Principal returns the caller with this room's memory.
func (t *Transition) Principal() activation.Principal {
	return activation.Principal{Profiles: t.Caller.Profiles, Env: t.Caller.Env.With(expression.Memory, t.Room.Memory)}
}

// Env returns the variables that any of a skill's expressions may read.
func (t *Transition) Env() expression.Env {
	return t.Principal().Env.With(expression.LastRead, t.Room.Answers).With(expression.Now, t.Now)
}

// SkillOf returns the line's skill, or nil if the plan no longer has it or its kind.
func (t *Transition) SkillOf(line *Line) *plan.Skill {
	if skill := t.Plan.SkillByName[line.Skill]; skill != nil && skill.Kind(line.Kind) != nil {
		return skill
	}
	return nil
}

// taskOf returns the open playbook's task for the line, or nil. A line keeps the task that it was recorded
// under. It is matched by its skill if it has no task yet, or if an edit has removed or changed that task.
func (t *Transition) taskOf(line *Line) *plan.Task {
	playbook := t.Playbook()
	if playbook == nil {
		return nil
	}
	if task := playbook.Task(line.Task); task != nil && task.MethodFor(line.Skill, line.Kind) != nil {
		return task
	}
	return playbook.TaskOf(line.Skill)
}

// methodOf returns the open playbook's method for the line, or nil.
func (t *Transition) methodOf(line *Line) *plan.Method {
	if task := t.taskOf(line); task != nil {
		return task.MethodFor(line.Skill, line.Kind)
	}
	return nil
}

// recordTask stores on a line which task of the open journey it belongs to.
func (t *Transition) recordTask(line *Line) {
	if task := t.taskOf(line); task != nil {
		line.Task = task.Name
	}
}

// selectionData returns $selection.
func selectionData(lines []*Line) map[string]any {
	var kinds []string
	items := make([]any, len(lines))
	for i, line := range lines {
		kinds = appendUnique(kinds, line.Kind)
		items[i] = map[string]any{"skill": line.Skill, "kind": line.Kind, "item": line.Item, "submitted": line.Submitted}
	}
	return map[string]any{"kinds": expression.List(kinds), "items": items}
}

func without(lines []*Line, left *Line) []*Line {
	return filter(lines, func(line *Line) bool { return line != left })
}
