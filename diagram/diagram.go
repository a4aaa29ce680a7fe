// Package diagram describes a playbook as nodes and edges, for tools that draw it. It does no I/O.
package diagram

import (
	"fmt"

	"convoy.dev/convoy/compiler/plan"
)

// Graph holds a playbook's tasks and the dependencies between them. It has no cycles.
type Graph struct {
	// Nodes are in the order that the tasks are written.
	Nodes []Node
	Edges []Edge
	// Details describe the whole playbook: its values, its result, its undoOn and its tools.
	Details []string
}

// Shape is the form of a task.
type Shape string

// The shapes.
const (
	Step   Shape = "step"
	Choice Shape = "choice"
	Join   Shape = "join"
	// Group is a task that runs another playbook.
	Group Shape = "group"
)

// Node is a task. Its strings come from the user, and must be escaped for the output format.
type Node struct {
	// ID is made of letters and digits, and is unique among the nodes of every depth.
	ID string
	// Task is the task's name. In a group, it follows the group's Task and a slash.
	Task, Title string
	Shape       Shape
	Optional    bool
	// Read is true for a step or a choice that is done by a read, and Exit for one that always ends the journey.
	Read, Exit bool
	// Details are the lines under the title. The first is the skill, the playbook, or who chooses.
	Details []string
	// Methods are the alternatives of a choice.
	Methods []Method
	// Sub is the playbook that a group runs. Its edges and columns concern only its own nodes.
	Sub *Graph
	// Column is the length of the longest path that ends at the node, so every edge points to the right.
	Column int
}

// Method is one way of doing a choice.
type Method struct {
	Title string
	// Details are the lines under the title. The first is the skill.
	Details []string
	Exit    bool
}

// Cause is why one task waits for another.
type Cause string

// The causes.
const (
	After     Cause = "after"
	Joins     Cause = "joins"
	Binding   Cause = "binding"
	DependsOn Cause = "dependsOn"
	// Input is an expression that reads the other task's answer, result or output.
	Input Cause = "input"
)

// Edge says that the node To waits for the node From.
type Edge struct {
	From, To string
	Cause    Cause
	// Label names the params of a Binding, or the fields that read an Input. It is empty otherwise.
	Label string
}

// Of returns the graph of a playbook.
func Of(playbook *plan.Playbook) Graph {
	g := Graph{Edges: edgesOf(playbook), Details: describePlaybook(playbook)}
	columns := map[string]int{}
	for range playbook.Tasks { // No path has more edges than there are nodes.
		for _, edge := range g.Edges {
			columns[edge.To] = max(columns[edge.To], columns[edge.From]+1)
		}
	}
	for _, task := range playbook.Tasks {
		n := node(task)
		n.Column = columns[n.ID]
		g.Nodes = append(g.Nodes, n)
	}
	return g
}

func idOf(task *plan.Task) string { return fmt.Sprintf("t%d", task.Index+1) }

func node(task *plan.Task) Node {
	n := Node{ID: idOf(task), Task: task.Path, Title: task.Title(), Optional: !task.Required && !task.IsJoin(), Read: task.IsRead, Exit: task.IsExit()}
	switch {
	case task.IsJoin():
		n.Shape = Join
	case task.Sub != nil:
		n.Shape, n.Details, n.Sub = Group, []string{"runs " + task.Sub.Name}, new(Of(task.Sub))
		if task.ForEach != nil {
			n.Details[0] = "repeats " + task.Sub.Name
		}
	case len(task.Methods) == 1:
		n.Shape, n.Details = Step, describeCall(task, task.Methods[0])
	default:
		n.Shape, n.Details = Choice, []string{chooser(task)}
		for i, method := range task.Methods {
			n.Methods = append(n.Methods, Method{Title: method.Name, Details: describeMethod(task, i), Exit: method.Exit})
		}
	}
	n.Details = append(n.Details, describeTask(task)...)
	return n
}
