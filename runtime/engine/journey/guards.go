package journey

import (
	"errors"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// GuardEnv returns the variables that a line's guards may read, except the lookups. $selection includes neither
// the line itself nor the line that it replaces.
func (t *Transition) GuardEnv(line *Line) expression.Env {
	others := without(t.Room.Lines, line)
	if line.ID == "" {
		others = without(others, t.replacedBy(line))
	}
	env := t.Env().With(expression.Args, line.Args).With(expression.Selection, selectionData(others))
	if line.Item != nil {
		env = env.With(expression.Item, line.Item)
	}
	return env
}

// TaskGuards lists what the open playbook adds to a skill's own guards.
func (t *Transition) TaskGuards(line *Line) []plan.Guard {
	if task := t.taskOf(line); task != nil {
		return task.Guards
	}
	return nil
}

// GuardsOf lists every guard of a staged line.
func (t *Transition) GuardsOf(line *Line) []plan.Guard {
	return slices.Concat(t.SkillOf(line).Guards, t.TaskGuards(line))
}

// CheckGuard refuses unless the guard holds.
func CheckGuard(guard plan.Guard, env expression.Env) *refusal.Refusal {
	switch holds, err := guard.Check.Holds(env); {
	case errors.Is(err, expression.ErrTooMuchWork):
		return refusal.GuardTooCostly.With(guard.Message, expression.MaxWork).Because(guard.Rule, err)
	case err != nil:
		return refusal.GuardUnchecked.With(guard.Message).Because(guard.Rule, err)
	case !holds:
		return refusal.GuardFailed.With(guard.Message).Because(guard.Rule, nil)
	default:
		return nil
	}
}

// CheckGuardsWithoutLookups runs those of a staged line's guards that need no lookup.
func (t *Transition) CheckGuardsWithoutLookups(line *Line) *refusal.Refusal {
	guards := filter(t.GuardsOf(line), func(guard plan.Guard) bool {
		return !expression.Uses(guard.Check.Reads(), expression.Lookup)
	})
	if len(guards) == 0 {
		return nil
	}
	env := t.GuardEnv(line)
	for _, guard := range guards {
		if refused := CheckGuard(guard, env); refused != nil {
			return refused
		}
	}
	return nil
}

// CheckSubmitGuards checks a whole selection against the open playbook's submitGuards.
func (t *Transition) CheckSubmitGuards(lines []*Line) []*refusal.Refusal {
	playbook := t.Playbook()
	if playbook == nil || len(playbook.SubmitGuards) == 0 {
		return nil
	}
	var failed []*refusal.Refusal
	env := t.Env().With(expression.Selection, selectionData(lines))
	for _, guard := range playbook.SubmitGuards {
		if refused := CheckGuard(guard, env); refused != nil {
			failed = append(failed, refused)
		}
	}
	return failed
}
