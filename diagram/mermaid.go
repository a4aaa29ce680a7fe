package diagram

import (
	"fmt"
	"regexp"
	"strings"
)

// Mermaid returns the graph as a Mermaid flowchart.
func (g Graph) Mermaid() string {
	lines := []string{"flowchart LR"}
	add := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)) }
	for _, n := range g.Nodes {
		switch n.Shape {
		case Join:
			add("%s{{%s}}", n.ID, label(n.Title, n.Details, "<br/>"))
		case Step:
			add("%s[%s]", n.ID, label(n.Title, n.Details, "<br/>"))
		case Choice:
			// Mermaid has space for only one line in a subgraph's title.
			add("subgraph %s[%s]", n.ID, label(n.Title, n.Details, " · "))
			for i, method := range n.Methods {
				add("  %sm%d([%s])", n.ID, i+1, label(method.Title, method.Details, "<br/>"))
			}
			add("end")
		}
		if n.Optional {
			add("style %s stroke-dasharray: 5 5", n.ID)
		}
	}
	for _, edge := range g.Edges {
		switch edge.Cause {
		case Binding:
			add("%s -->|%s| %s", edge.From, label(edge.Label, nil, ""), edge.To)
		case DependsOn:
			add("%s -.->|dependsOn| %s", edge.From, edge.To)
		default:
			add("%s --> %s", edge.From, edge.To)
		}
	}
	return strings.Join(lines, "\n") + "\n"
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
