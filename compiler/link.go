package compiler

import (
	"math/big"
	"slices"

	"convoy.dev/convoy/compiler/plan"
)

// link completes a playbook as the root of a tree: it gives each task that runs a playbook its own copy of it, and
// works out what concerns the whole tree. Nothing in the station may have been refused.
func (p *playbook) link() {
	root := p.Playbook
	p.linkScope(root, "", 0)
	for _, t := range root.AllTasks {
		t.Earlier, t.Shared, t.TakesOneLine = nil, false, false
	}
	users := map[*plan.Skill][]*plan.Task{}
	for _, t := range root.AllTasks {
		earlierThan(t)
		root.WritesOnce = root.WritesOnce || t.IsRead || t.Again
		root.IsProcedure = root.IsProcedure || isProcedural(t)
		for _, m := range t.Methods {
			if !t.IsRead {
				users[m.Skill] = appendNew(users[m.Skill], t)
			}
		}
	}
	root.IsProcedure = root.IsProcedure || len(root.Values)+len(root.UndoOn) > 0 || root.NarrowsTools
	for skill, tasks := range users {
		isAgain := slices.ContainsFunc(tasks, func(t *plan.Task) bool {
			return slices.ContainsFunc(t.Methods, func(m *plan.Method) bool { return m.Skill == skill && !m.Exit })
		})
		for _, t := range tasks {
			t.Shared, t.TakesOneLine = t.Shared || len(tasks) > 1, t.TakesOneLine || len(tasks) > 1 && isAgain
		}
	}
}

// linkScope fills in scope, which is this playbook or a copy of it. Its first task has the given index.
func (p *playbook) linkScope(scope *plan.Playbook, prefix string, first int) {
	scope.AllTasks, scope.Scopes = nil, []*plan.Playbook{scope}
	for i, t := range scope.Tasks {
		t.Path, t.Index, t.Scope = prefix+t.Name, first+len(scope.AllTasks), scope
		scope.AllTasks = append(scope.AllTasks, t)
		if sub := p.tasks[i].sub; sub != nil {
			t.Sub = copyOf(sub.Playbook)
			t.Sub.Parent = t
			sub.linkScope(t.Sub, t.Path+"/", t.Index+1)
			scope.AllTasks, scope.Scopes = append(scope.AllTasks, t.Sub.AllTasks...), append(scope.Scopes, t.Sub.Scopes...)
		}
	}
}

// copyOf copies a playbook's own tasks and methods. Expressions and skills are shared.
func copyOf(original *plan.Playbook) *plan.Playbook {
	copied := new(*original)
	copied.Tasks = make([]*plan.Task, len(original.Tasks))
	copies := map[*plan.Task]*plan.Task{}
	for i, t := range original.Tasks {
		copied.Tasks[i] = new(*t)
		copies[t] = copied.Tasks[i]
	}
	tasks := func(originals []*plan.Task) (list []*plan.Task) {
		for _, t := range originals {
			list = append(list, copies[t])
		}
		return list
	}
	inputs := func(originals []plan.Input) (list []plan.Input) {
		for _, input := range originals {
			list = append(list, plan.Input{Task: copies[input.Task], Sent: input.Sent})
		}
		return list
	}
	for _, t := range copied.Tasks {
		t.AllOf, t.After, t.Inputs, t.Methods = tasks(t.AllOf), tasks(t.After), inputs(t.Inputs), slices.Clone(t.Methods)
		for i, m := range t.Methods {
			t.Methods[i] = new(*m)
			if t.Methods[i].Inputs = inputs(m.Inputs); t.Fallback == m {
				t.Fallback = t.Methods[i]
			}
		}
	}
	return copied
}

// earlierThan sets and returns the task's Earlier. Waiting for a task means waiting for all that runs under it.
func earlierThan(t *plan.Task) *big.Int {
	if t.Earlier != nil {
		return t.Earlier
	}
	t.Earlier = new(big.Int)
	if parent := t.Scope.Parent; parent != nil {
		t.Earlier.Set(earlierThan(parent))
	}
	direct, inputs := slices.Concat(t.After, t.AllOf), t.Inputs
	for _, m := range t.Methods {
		inputs = slices.Concat(inputs, m.Inputs)
	}
	for _, input := range inputs {
		direct = append(direct, input.Task)
	}
	for _, earlier := range direct {
		t.Earlier.Or(t.Earlier, earlierThan(earlier)).SetBit(t.Earlier, earlier.Index, 1)
		if earlier.Sub != nil {
			for _, inner := range earlier.Sub.AllTasks {
				t.Earlier.SetBit(t.Earlier, inner.Index, 1)
			}
		}
	}
	return t.Earlier
}

func isProcedural(t *plan.Task) bool {
	return t.IsRead || t.Sub != nil || t.Again || t.ByModel || t.When.Expression() != nil || slices.ContainsFunc(t.Methods, func(m *plan.Method) bool {
		return m.Exit || len(m.Subject) > 0 || m.When.Expression() != nil
	})
}

// topLevel returns the playbook's own task that is this task, or that it runs under.
func (p *playbook) topLevel(inner *plan.Task) *task {
	return find(p.tasks, func(t *task) bool { return t.Contains(inner) })
}

// locate returns where to report a finding about a task at any depth.
func (p *playbook) locate(inner *plan.Task) location { return p.topLevel(inner).at }
