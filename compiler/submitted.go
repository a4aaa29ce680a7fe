package compiler

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
)

// submittedRead is a $submitted[task.call].output in a skill's own call. Unlike a binding, it is
// written once for every playbook of the station.
type submittedRead struct {
	at     place
	source plan.Source
	output string
}

// meaning is what the station's playbooks make of one $submitted[task.call].
type meaning struct {
	// task is the first of that name to make the call, and rival one that makes it with other skills.
	task, rival *task
	skills      []*skill
}

func (s *station) resolveSubmitted() {
	read := map[string]bool{}
	for _, k := range s.skills {
		for _, r := range k.submitted {
			read[r.source.Task] = true
		}
	}
	meanings, named, unsure := map[plan.Source]*meaning{}, map[string]bool{}, map[string]bool{}
	for _, p := range s.playbooks {
		for _, t := range p.tasks {
			if read[t.Name] {
				named[t.Name], unsure[t.Name] = true, unsure[t.Name] || !t.resolved()
				addMeanings(meanings, t)
			}
		}
	}
	for _, k := range s.skills {
		for _, r := range k.submitted {
			switch m := meanings[r.source]; {
			case s.unsureTasks || unsure[r.source.Task]:
			case !named[r.source.Task]:
				r.at.refuse(UnknownTask, UntilLater, "no playbook has a task %q, so the call would always be held: name a task, not its skill", r.source.Task)
			case m == nil:
				r.at.refuse(UnknownCall, UntilLater, "no task %q makes a call %q, so this one would always be held: name a submit call of its skill", r.source.Task, r.source.Call)
			default:
				judgeSubmitted(k, r, m)
			}
		}
	}
}

func addMeanings(meanings map[plan.Source]*meaning, t *task) {
	makers := map[string][]*skill{}
	for _, m := range t.methods {
		if m.skill == nil {
			continue
		}
		for _, call := range m.skill.Submit {
			if slices.ContainsFunc(m.Kinds, call.Sends) && !slices.Contains(makers[call.Name], m.skill) {
				makers[call.Name] = append(makers[call.Name], m.skill)
			}
		}
	}
	for call, skills := range makers {
		slices.SortFunc(skills, func(a, b *skill) int { return a.index - b.index })
		source := plan.Source{Task: t.Name, Call: call}
		if known := meanings[source]; known == nil {
			meanings[source] = &meaning{task: t, skills: skills}
		} else if !slices.Equal(known.skills, skills) {
			known.rival = t
		}
	}
}

func judgeSubmitted(k *skill, r submittedRead, m *meaning) {
	staged := find(m.skills, (*skill).isStaged)
	switch {
	case m.rival != nil:
		r.at.refuse(AmbiguousSubmitted, WithOthers,
			"$submitted[%s] is one call in the playbook %q and another in %q, and a skill serves both: "+
				"read a param here and bind it in each playbook, or rename one of the tasks", r.source, m.task.at.name, m.rival.at.name)
	case slices.Contains(m.skills, k):
		r.at.refuse(BindingToSelf, WithOthers, "%q is this skill's own task, which cannot go out before itself: read $kept.%s", r.source.Task, r.source.Call)
	case !keepsOutput(r.at, m.skills, r.source.Call, r.output):
	case k.isImmediate() && staged != nil:
		r.at.refuse(ImmediateAfterStaged, WithOthers, goesOutFirst, k.Name, "reads", staged.Name)
	}
}
