package journey

import (
	"errors"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// GuardEnv returns the variables that a line's guards may read, except the lookups. $selection includes neither
// the line itself nor the line that it replaces, and $history does not include the line.
func (t *Transition) GuardEnv(line *Line) expression.Env {
	env := t.Env().With(expression.Args, line.Args)
	if line.ID != "" {
		env = t.withHistory(env, []*Line{line}, nil)
	}
	if t.Plan.ReadsSelection {
		others := without(t.Room.Lines, line)
		if line.ID == "" {
			others = without(others, t.replacedBy(line))
		}
		env = env.With(expression.Selection, t.selectionData(others))
	}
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
	if holds, err := guard.Check.Holds(env); !holds {
		return GuardRefusal(guard, env, err)
	}
	return nil
}

// GuardRefusal returns the refusal of a guard that is false, or that could not be evaluated because of err.
func GuardRefusal(guard plan.Guard, env expression.Env, err error) *refusal.Refusal {
	saying := func(message string) *refusal.Refusal {
		switch {
		case errors.Is(err, expression.ErrTooMuchWork):
			return refusal.GuardTooCostly.With(message, expression.MaxWork)
		case err != nil:
			return refusal.GuardUnchecked.With(message)
		default:
			return refusal.GuardFailed.With(message)
		}
	}
	refused := saying(guard.Text.Show(env)).Because(guard.Rule, err)
	if len(guard.Text.Reads()) > 0 {
		refused.Unquoted = &saying(guard.Message).Sentence
	}
	return refused
}

// CheckGuardsWithoutLookups runs those of a staged line's guards that need no lookup.
func (t *Transition) CheckGuardsWithoutLookups(line *Line, progress *plan.Progress) *refusal.Refusal {
	guards := filter(t.GuardsOf(line), func(guard plan.Guard) bool {
		return !expression.Uses(guard.Reads, expression.Lookup)
	})
	if len(guards) == 0 {
		return nil
	}
	env := t.GuardEnv(line)
	for _, guard := range guards {
		if refused := CheckGuard(guard, t.EnvWithoutLookups(guard, line, progress, env)); refused != nil {
			return refused
		}
	}
	return nil
}

// CheckGuardsWithKeptValues returns the refusal that a line would get if its lookups gave the same answers again. It is
// only a forecast, so a guard that cannot be evaluated passes.
func (t *Transition) CheckGuardsWithKeptValues(line *Line) *refusal.Refusal {
	if line.Computed == nil || line.Started() {
		return nil
	}
	for _, guard := range filter(t.SkillOf(line).Guards, plan.Guard.FollowsSelection) {
		env := t.EnvWithoutLookups(guard, line, nil, t.GuardEnv(line))
		if holds, err := guard.Check.Holds(env); !holds && err == nil {
			return GuardRefusal(guard, env, nil)
		}
	}
	return nil
}

// EnvWithoutLookups is like EnvForGuard, and also adds the skill's values as far as they are known without a lookup.
func (t *Transition) EnvWithoutLookups(guard plan.Guard, line *Line, progress *plan.Progress, env expression.Env) expression.Env {
	return t.EnvForGuard(guard, line, progress, withoutLookups(env, t.SkillOf(line), line, guard.OfSkill(guard.AllReads())))
}

// EnvForGuard adds to env what a task's guard reads from its playbook. progress may be nil. If not, it must have been
// made from the room's lines, or from LinesWith for a new line.
func (t *Transition) EnvForGuard(guard plan.Guard, line *Line, progress *plan.Progress, env expression.Env) expression.Env {
	task := t.taskOf(line)
	if !guard.InPlaybook || task == nil || !t.IsProcedure() {
		return env
	}
	if progress == nil {
		progress = t.ProgressOf(t.Room.Lines)
	}
	return progress.EnvFor(task.Scope, env, guard.AllReads(), nil, t.indexIn(progress, line))
}

// CheckSubmitGuards checks a selection against the submitGuards of the open playbook, and of each playbook under it
// that has one of the lines that are about to be sent.
func (t *Transition) CheckSubmitGuards(lines, toSend []*Line) (failed []*refusal.Refusal) {
	playbook := t.Playbook()
	if playbook == nil {
		return nil
	}
	for _, scope := range playbook.Scopes {
		if len(scope.SubmitGuards) == 0 || scope != playbook && !slices.ContainsFunc(toSend, func(line *Line) bool { return scope.Parent.Contains(t.taskOf(line)) }) {
			continue
		}
		progress := t.ProgressOf(lines)
		for _, guard := range scope.SubmitGuards {
			if refused := CheckGuard(guard, progress.EnvFor(scope, t.withHistory(t.Env(), toSend, nil), guard.AllReads(), nil, -1)); refused != nil {
				failed = append(failed, refused)
			}
		}
	}
	return failed
}
