package console

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/diagram"
)

// boxesOf returns a box for each of a playbook's tasks, between a box for its opening and one for its end, annotated
// with what journeys did there.
func boxesOf(playbook *plan.Playbook, used *usage) []*box {
	graph := diagram.Of(playbook)
	opened := &box{Class: "terminal", Title: "Opened", Notes: slices.Concat(
		detailNotes(graph.Details), countNote("info", used.Opened, "journey", "opened"), used.at("").notes())}
	end := &box{Class: "terminal", Title: "Submit", Notes: slices.Concat(
		countNote("info", used.Completed, "journey", "completed"), countNote("info", used.Exited, "journey", "exited"),
		countNote("bad", used.refusedAtSubmit, "call", "refused"))}
	if playbook.IsProcedure { // It may have several submits, and may end at a read.
		end.Title = "End"
	}
	end.after = taskBoxes(graph, used)
	for _, b := range end.after {
		b.after = append(b.after, opened)
	}
	return slices.Concat([]*box{opened}, end.after, []*box{end})
}

func taskBoxes(graph diagram.Graph, used *usage) (boxes []*box) {
	byID := map[string]*box{}
	for _, node := range graph.Nodes {
		byID[node.ID] = taskBox(node, used)
		boxes = append(boxes, byID[node.ID])
	}
	for _, edge := range graph.Edges {
		byID[edge.To].after = append(byID[edge.To].after, byID[edge.From])
	}
	return boxes
}

func taskBox(node diagram.Node, used *usage) *box {
	b, details := &box{Class: "task", Title: ellipsize(node.Title, 24), Optional: node.Optional}, node.Details
	switch {
	case node.Shape == diagram.Join:
		b.Class, details = "join", append([]string{"once all of them are done"}, details...)
	case node.Shape == diagram.Group:
		b.Class, details, b.Inner = "group", slices.Concat(details, node.Sub.Details), new(arrange(taskBoxes(*node.Sub, used)))
	case node.Read:
		b.Class = "read"
	case node.Exit:
		b.Class = "exit"
	}
	for _, method := range node.Methods {
		details = slices.Concat(details, []string{"• " + method.Title}, method.Details[1:]) // The first detail is the method's skill.
	}
	b.Notes = slices.Concat(detailNotes(details), used.at(node.Task).notes())
	return b
}

func detailNotes(details []string) (notes []note) {
	for _, detail := range details {
		notes = append(notes, note{"plain", ellipsize(strings.Replace(detail, " $selection.kinds", " selection", 1), 36), detail})
	}
	return notes
}

func (t *taskUsage) notes() []note {
	return slices.Concat(
		countNote("info", t.reached, "journey", "reached it"), countNote("info", t.runs, "run", "finished"),
		countNote("warn", t.timedOut, "wait", "timed out"), countNote("warn", t.left, "", "stopped here"),
		countNote("warn", t.undone, "journey", "undone from here"), countNote("bad", t.refused, "call", "refused"))
}

// countNote returns a note such as "2 calls refused", or none for a count of zero. The noun may be empty.
func countNote(tone string, n int, noun, happened string) []note {
	switch {
	case n == 0:
		return nil
	case noun == "":
		return []note{{Tone: tone, Text: number(n) + " " + happened}}
	default:
		return []note{{Tone: tone, Text: count(n, noun) + " " + happened}}
	}
}

// ellipsize shortens a text to fit in a box, because SVG text does not wrap.
func ellipsize(text string, letters int) string {
	if runes := []rune(text); len(runes) > letters {
		return string(runes[:letters-1]) + "…"
	}
	return text
}
