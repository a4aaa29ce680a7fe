// Package diagram describes a playbook as nodes and edges, for tools that draw it. It does no I/O.
package diagram

import (
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
)

// Graph holds a playbook's tasks and the dependencies between them. It has no cycles.
type Graph struct {
	// Nodes are in the order that the tasks are written.
	Nodes []Node
	Edges []Edge
}

// Shape is the form of a task.
type Shape string

// The shapes.
const (
	Step   Shape = "step"
	Choice Shape = "choice"
	Join   Shape = "join"
)

// Node is a task. Its strings come from the user, and must be escaped for the output format.
type Node struct {
	// ID is made of letters and digits.
	ID          string
	Task, Title string
	Shape       Shape
	Optional    bool
	// Details are the lines under the title: the skill or who chooses, the condition, and the guards.
	Details []string
	// Methods are the alternatives of a choice.
	Methods []Method
	// Column is the length of the longest path that ends at the node, so every edge points to the right.
	Column int
}

// Method is one way of doing a choice.
type Method struct {
	Title   string
	Details []string
}

// Cause is why one task waits for another.
type Cause string

// The causes.
const (
	After     Cause = "after"
	Joins     Cause = "joins"
	Binding   Cause = "binding"
	DependsOn Cause = "dependsOn"
)

// Edge says that the node To waits for the node From.
type Edge struct {
	From, To string
	Cause    Cause
	// Label names the params of a Binding, and is empty otherwise.
	Label string
}

// Of returns the graph of a playbook.
func Of(playbook *plan.Playbook) Graph {
	ids := map[*plan.Task]string{}
	for i, task := range playbook.Tasks {
		ids[task] = fmt.Sprintf("t%d", i+1)
	}
	var g Graph
	for _, task := range playbook.Tasks {
		g.Nodes = append(g.Nodes, node(ids[task], task))
		for _, wait := range waits(playbook, task) {
			g.Edges = append(g.Edges, Edge{From: ids[wait.on], To: ids[task], Cause: wait.cause, Label: strings.Join(wait.params, ", ")})
		}
	}
	columns := map[string]int{}
	for range g.Nodes { // No path has more edges than there are nodes.
		for _, edge := range g.Edges {
			columns[edge.To] = max(columns[edge.To], columns[edge.From]+1)
		}
	}
	for i, n := range g.Nodes {
		g.Nodes[i].Column = columns[n.ID]
	}
	return g
}

func node(id string, task *plan.Task) Node {
	n := Node{ID: id, Task: task.Name, Title: task.Title(), Optional: !task.Required && !task.IsJoin()}
	switch {
	case task.IsJoin():
		n.Shape = Join
	case len(task.Methods) == 1:
		n.Shape, n.Details = Step, describe(task.Methods[0])
	default:
		n.Shape, n.Details = Choice, []string{"the person chooses"}
		if task.ByRule {
			n.Details = []string{"the first that applies"}
		}
		for _, method := range task.Methods {
			n.Methods = append(n.Methods, Method{Title: method.Name, Details: describe(method)})
		}
	}
	if n.Optional {
		n.Details = append(n.Details, "optional")
	}
	if task.When != nil {
		n.Details = append(n.Details, "when "+task.When.String())
	}
	for _, guard := range task.Guards {
		n.Details = append(n.Details, "guard: "+guard.Message)
	}
	return n
}

func describe(method *plan.Method) []string {
	lines := []string{method.Skill.Name}
	if len(method.Kinds) < len(method.Skill.Kinds) {
		lines[0] += " (" + strings.Join(method.Kinds, ", ") + ")"
	}
	if method.When != nil {
		lines = append(lines, "when "+method.When.String())
	}
	return lines
}

type wait struct {
	on     *plan.Task
	cause  Cause
	params []string
}

// waits returns each task that task waits for, once, with the most informative cause.
func waits(playbook *plan.Playbook, task *plan.Task) []*wait {
	var all []*wait
	add := func(on *plan.Task, cause Cause) *wait {
		if i := slices.IndexFunc(all, func(w *wait) bool { return w.on == on }); i >= 0 {
			return all[i]
		}
		all = append(all, &wait{on: on, cause: cause})
		return all[len(all)-1]
	}
	for _, method := range task.Methods {
		for _, binding := range method.Bindings {
			if w := add(playbook.Task(binding.Source.Task), Binding); !slices.Contains(w.params, binding.Param) {
				w.params = append(w.params, binding.Param)
			}
		}
	}
	for _, joined := range task.AllOf {
		add(joined, Joins)
	}
	for _, earlier := range task.After {
		add(earlier, After)
	}
	for _, method := range task.Methods {
		for _, skill := range method.Skill.DependsOn {
			if other := playbook.TaskOf(skill.Name); other != nil && other != task {
				add(other, DependsOn)
			}
		}
	}
	return all
}
