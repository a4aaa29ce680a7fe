package diagram

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Mermaid returns the graph as a Mermaid flowchart.
func (g Graph) Mermaid() string {
	var chart flowchart
	chart.add("flowchart LR")
	chart.indent++
	chart.addNote("playbook", g.Details)
	chart.addGraph(g)
	return chart.String()
}

type flowchart struct {
	strings.Builder
	indent int
}

func (f *flowchart) add(format string, args ...any) {
	fmt.Fprintf(f, strings.Repeat("  ", f.indent)+format+"\n", args...)
}

func (f *flowchart) addGraph(g Graph) {
	for _, n := range g.Nodes {
		f.addNode(n)
		if n.Optional {
			f.add("style %s stroke-dasharray: 5 5", n.ID)
		}
	}
	for _, edge := range g.Edges {
		switch edge.Cause {
		case Binding, Input:
			f.add("%s -->|%s| %s", edge.From, label(edge.Label, nil, ""), edge.To)
		case DependsOn:
			f.add("%s -.->|dependsOn| %s", edge.From, edge.To)
		default:
			f.add("%s --> %s", edge.From, edge.To)
		}
	}
}

func (f *flowchart) addNode(n Node) {
	switch n.Shape {
	case Join:
		f.add("%s{{%s}}", n.ID, label(n.Title, n.Details, "<br/>"))
	case Step:
		f.add(outline("%s[%s]", n.Read, n.Exit), n.ID, label(n.Title, n.Details, "<br/>"))
	case Choice:
		f.addFrame(n, n.Details[1:], func() {
			for i, method := range n.Methods {
				f.add(outline("%s([%s])", n.Read, method.Exit), fmt.Sprintf("%sm%d", n.ID, i+1), label(method.Title, method.Details, "<br/>"))
			}
		})
	case Group:
		f.addFrame(n, slices.Concat(n.Details[1:], n.Sub.Details), func() {
			f.add("direction TB")
			f.addGraph(*n.Sub)
		})
	}
}

// outline returns the format of a call's node, which takes an ID and a label. plain is that of an ordinary write.
func outline(plain string, read, exit bool) string {
	switch {
	case read:
		return "%s[/%s/]"
	case exit:
		return "%s>%s]"
	default:
		return plain
	}
}

// addFrame adds a subgraph. Mermaid has space for only one line in its title, so the other details go in a note.
func (f *flowchart) addFrame(n Node, note []string, addContent func()) {
	f.add("subgraph %s[%s]", n.ID, label(n.Title, n.Details[:1], " · "))
	f.indent++
	f.addNote(n.ID+"note", note)
	addContent()
	f.indent--
	f.add("end")
}

func (f *flowchart) addNote(id string, lines []string) {
	if len(lines) > 0 {
		f.add("%s[%s]", id, label(lines[0], lines[1:], "<br/>"))
		f.add("style %s fill: none, stroke: none", id)
	}
}

func label(title string, details []string, separator string) string {
	lines := []string{escape(title)}
	for _, detail := range details {
		lines = append(lines, escape(detail))
	}
	return `"` + strings.Join(lines, separator) + `"`
}

// markup matches text that Mermaid, Markdown or HTML could interpret as syntax. Mermaid interprets "direction TB"
// even inside quotes.
var markup = regexp.MustCompile(`[^\pL\pN\pM ,.'’()/?!_-]|^(?:-|\d+[.)])|\b_+|_+\b|direction `)

func escape(text string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(found string) string {
		var escaped strings.Builder
		for _, r := range found {
			if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
				escaped.WriteRune(r)
			} else {
				fmt.Fprintf(&escaped, "#%d;", r)
			}
		}
		return escaped.String()
	})
}
