package diagram

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

type wait struct {
	on     *plan.Task
	cause  Cause
	labels []string
}

// waits holds the tasks that each task waits for. Each appears once, with the first cause that was added.
type waits map[*plan.Task][]*wait

func edgesOf(playbook *plan.Playbook) (edges []Edge) {
	all := waits{}
	for _, task := range playbook.Tasks {
		all.addOrder(task)
	}
	for _, task := range playbook.Tasks {
		all.addDependencies(task)
		for _, w := range all[task] {
			edges = append(edges, Edge{From: idOf(w.on), To: idOf(task), Cause: w.cause, Label: strings.Join(w.labels, ", ")})
		}
	}
	return edges
}

func (all waits) add(task, on *plan.Task, cause Cause, label string) {
	i := slices.IndexFunc(all[task], func(w *wait) bool { return w.on == on })
	if i < 0 {
		i, all[task] = len(all[task]), append(all[task], &wait{on: on, cause: cause})
	}
	if w := all[task][i]; w.cause == cause && label != "" && !slices.Contains(w.labels, label) {
		w.labels = append(w.labels, label)
	}
}

// addOrder adds the waits that the playbook enforces, with the most informative causes first.
func (all waits) addOrder(task *plan.Task) {
	addInputs := func(inputs []plan.Input, reads []expression.Read, cause Cause, label string) {
		for _, input := range inputs {
			if readsTask(task.Scope.ThroughValues(reads), input.Task) {
				all.add(task, input.Task, cause, label)
			}
		}
	}
	conditions := task.When.Reads()
	for _, method := range task.Methods {
		conditions = slices.Concat(conditions, method.When.Reads())
		for _, binding := range method.Bindings {
			if binding.Value == nil {
				all.add(task, task.Scope.Task(binding.Source.Task), Binding, binding.Param)
			}
			addInputs(method.Inputs, binding.Value.Reads(), Binding, binding.Param)
		}
	}
	for _, joined := range task.AllOf {
		all.add(task, joined, Joins, "")
	}
	addInputs(task.Inputs, conditions, Input, "when")
	addInputs(task.Inputs, task.ForEach.Reads(), Input, "forEach")
	addInputs(task.Inputs, task.Subject.Reads(), Input, "subject")
	for _, earlier := range task.After {
		all.add(task, earlier, After, "")
	}
}

func readsTask(reads []expression.Read, task *plan.Task) bool {
	return expression.UsesField(reads, expression.LastRead, task.Name) || expression.UsesField(reads, expression.Result, task.Name) ||
		slices.ContainsFunc(task.CallsRead, func(call string) bool {
			return expression.UsesField(reads, expression.Submitted, plan.Source{Task: task.Name, Call: call}.String())
		})
}

// addDependencies adds a wait for the first task that uses each skill in a dependsOn. A task that comes later cannot
// be the one that satisfies it, although it may use the same skill.
func (all waits) addDependencies(task *plan.Task) {
	skills := task.DependsOn
	for _, method := range task.Methods {
		skills = slices.Concat(skills, method.Skill.DependsOn)
	}
	for _, skill := range skills {
		for _, other := range task.Scope.Tasks {
			if uses(other, skill) && !all.reaches(other, task, map[*plan.Task]bool{}) {
				all.add(task, other, DependsOn, "")
				break
			}
		}
	}
}

func uses(task *plan.Task, skill *plan.Skill) bool {
	return task.Uses(skill.Name) || task.Sub != nil && slices.ContainsFunc(task.Sub.Tasks, func(inner *plan.Task) bool { return uses(inner, skill) })
}

// reaches reports whether from is to, or waits for it, directly or not.
func (all waits) reaches(from, to *plan.Task, seen map[*plan.Task]bool) bool {
	if seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(all[from], func(w *wait) bool { return all.reaches(w.on, to, seen) })
}
