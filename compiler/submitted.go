package compiler

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
)

// submittedRead is a $submitted[task.call].output in a skill's own call. Unlike a binding, it applies to every
// playbook of the station.
type submittedRead struct {
	at     location
	source plan.Source
	output string
}

// submittedTarget is what one $submitted[task.call] refers to in the station's playbooks.
type submittedTarget struct {
	// task is the first task with that name that makes the call. conflicting is another such task that uses different
	// skills.
	task, conflicting *task
	skills            []*skill
}

func (s *station) resolveSubmitted() {
	read := map[string]bool{}
	for _, k := range s.skills {
		for _, r := range k.submitted {
			read[r.source.Task] = true
		}
	}
	targets, named, unresolved := map[plan.Source]*submittedTarget{}, map[string]bool{}, map[string]bool{}
	for _, p := range s.playbooks {
		for _, t := range p.tasks {
			if read[t.Name] {
				named[t.Name], unresolved[t.Name] = true, unresolved[t.Name] || !t.resolved()
				addTargets(targets, t)
			}
		}
	}
	for _, k := range s.skills {
		for _, r := range k.submitted {
			switch m := targets[r.source]; {
			case s.tasksIncomplete || unresolved[r.source.Task]:
			case !named[r.source.Task]:
				r.at.refuse(UnknownTask, ScopeDeferred, "no playbook has a task %q, so the call would always be held: name a task, not its skill", r.source.Task)
			case m == nil:
				r.at.refuse(UnknownCall, ScopeDeferred, "no task %q makes a call %q, so this call would always be held: name a submit call of its skill", r.source.Task, r.source.Call)
			default:
				checkSubmitted(k, r, m)
			}
		}
	}
}

func addTargets(targets map[plan.Source]*submittedTarget, t *task) {
	callers := map[string][]*skill{}
	for _, m := range t.methods {
		if m.skill == nil {
			continue
		}
		for call := range m.callsMade() {
			if !slices.Contains(callers[call], m.skill) {
				callers[call] = append(callers[call], m.skill)
			}
		}
	}
	for call, skills := range callers {
		slices.SortFunc(skills, func(a, b *skill) int { return a.index - b.index })
		source := plan.Source{Task: t.Name, Call: call}
		if known := targets[source]; known == nil {
			targets[source] = &submittedTarget{task: t, skills: skills}
		} else if !slices.Equal(known.skills, skills) {
			known.conflicting = t
		}
	}
}

func checkSubmitted(k *skill, r submittedRead, m *submittedTarget) {
	staged := find(m.skills, (*skill).isStaged)
	switch {
	case m.conflicting != nil:
		r.at.refuse(AmbiguousSubmitted, ScopeStation,
			"$submitted[%s] refers to one call in the playbook %q and to a different call in %q, but a skill is shared by all playbooks: "+
				"read a param here and bind it in each playbook, or rename one of the tasks", r.source, m.task.at.name, m.conflicting.at.name)
	case slices.Contains(m.skills, k):
		r.at.refuse(BindingToSelf, ScopeStation, "%q is this skill's own task, which cannot be sent before itself: read $kept.%s instead", r.source.Task, r.source.Call)
	case !checkOutputKept(r.at, m.skills, r.source.Call, r.output):
	case k.isImmediate() && staged != nil:
		r.at.refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage, k.Name, "reads", staged.Name)
	}
}
