package console

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/diagram"
	"convoy.dev/convoy/runtime/protocol"
)

// withAuditRules returns the plan that also includes the rules in audit mode.
func withAuditRules(served *plan.Plan) *plan.Plan { return cmp.Or(served.AuditPlan, served) }

func isSubmit(tool string) bool { return tool == plan.SubmitSelection || tool == plan.ConfirmSelection }

func usagesIn(recent window, served *plan.Plan) usages {
	return recent.usages(func(name, skill string) bool {
		playbook := served.PlaybookByName[name]
		return playbook != nil && playbook.TaskOf(skill) != nil
	})
}

type playbookRow struct {
	*plan.Playbook
	Usage *usage
}

func (c *Console) playbooks(r *http.Request) (view, error) {
	served, _ := c.Station.Plan()
	recent, err := c.window(r.Context())
	if err != nil {
		return view{}, err
	}
	used := usagesIn(recent, served)
	var rows []playbookRow
	for _, playbook := range withAuditRules(served).Playbooks {
		rows = append(rows, playbookRow{playbook, used.of(playbook.Name)})
	}
	slices.SortStableFunc(rows, func(a, b playbookRow) int { return b.Usage.Opened - a.Usage.Opened })
	auditing, err := c.Station.WouldRefuse(r.Context())
	return view{Name: "playbooks", Section: "playbooks", Title: "Playbooks", Data: map[string]any{"Span": recent.Span(), "Rows": rows, "Auditing": auditing}}, err
}

func (c *Console) playbook(r *http.Request) (view, error) {
	served, _ := c.Station.Plan()
	playbook := withAuditRules(served).PlaybookByName[r.PathValue("name")]
	if playbook == nil {
		return view{}, fmt.Errorf("%w: the station has no playbook %.100q", protocol.ErrNotFound, r.PathValue("name"))
	}
	recent, err := c.window(r.Context())
	used := usagesIn(recent, served).of(playbook.Name)
	return view{Name: "playbook", Section: "playbooks", Title: playbook.Name, Data: map[string]any{
		"Span": recent.Span(), "Playbook": playbook, "Usage": used, "Graph": arrange(boxesOf(playbook, used)),
	}}, err
}

// boxesOf returns a box for each of a playbook's tasks, between an "Opened" and a "Submit" box, annotated with
// what journeys did there.
func boxesOf(playbook *plan.Playbook, used *usage) []*box {
	opened := &box{Class: "terminal", Title: "Opened", Notes: countNotes(used.Opened, "opened", used.left[""], 0)}
	end := &box{Class: "terminal", Title: "Submit", after: []*box{opened}, Notes: countNotes(used.Completed, "completed", 0, used.refusedAtSubmit)}
	graph := diagram.Of(playbook)
	boxes, byID := []*box{opened}, map[string]*box{}
	for _, node := range graph.Nodes {
		b := taskBox(node)
		b.Notes, b.after = append(b.Notes, used.taskNotes(playbook.Task(node.Task))...), []*box{opened}
		boxes, byID[node.ID], end.after = append(boxes, b), b, append(end.after, b)
	}
	for _, edge := range graph.Edges {
		byID[edge.To].after = append(byID[edge.To].after, byID[edge.From])
	}
	return append(boxes, end)
}

func taskBox(node diagram.Node) *box {
	b, details := &box{Class: "task", Title: ellipsize(node.Title, 24)}, node.Details
	if node.Shape == diagram.Join {
		b.Class, details = "join", []string{"once all of them are done"}
	} else if node.Optional {
		b.Class = "optional"
	}
	for _, method := range node.Methods {
		details = slices.Concat(details, []string{"• " + method.Title}, method.Details[1:]) // The first detail is the method's skill.
	}
	for _, detail := range details {
		b.Notes = append(b.Notes, note{"plain", ellipsize(strings.Replace(detail, " $selection.kinds", " selection", 1), 36), detail})
	}
	return b
}

// taskNotes sums what journeys did with a task's skills.
func (u *usage) taskNotes(task *plan.Task) []note {
	seen := map[string]bool{}
	reached, left, refused := 0, 0, 0
	for _, method := range task.Methods {
		if skill := method.Skill.Name; !seen[skill] {
			seen[skill] = true
			reached, left, refused = reached+u.reached[skill], left+u.left[skill], refused+u.refused[skill]
		}
	}
	return countNotes(reached, "reached it", left, refused)
}

func countNotes(journeys int, did string, left, refused int) (notes []note) {
	if journeys > 0 {
		notes = append(notes, note{Tone: "info", Text: count(journeys, "journey") + " " + did})
	}
	if left > 0 {
		notes = append(notes, note{Tone: "warn", Text: number(left) + " stopped here"})
	}
	if refused > 0 {
		notes = append(notes, note{Tone: "bad", Text: count(refused, "call") + " refused"})
	}
	return notes
}

// ellipsize shortens a text to fit in a box, because SVG text does not wrap.
func ellipsize(text string, letters int) string {
	if runes := []rune(text); len(runes) > letters {
		return string(runes[:letters-1]) + "…"
	}
	return text
}

func (c *Console) patterns(r *http.Request) (view, error) {
	found, patternsErr := c.Station.Patterns(r.Context())
	suggestions, err := c.Station.Suggestions(r.Context())
	return view{Name: "patterns", Section: "patterns", Title: "Patterns", Data: map[string]any{
		"Patterns": firstRows(found), "Total": len(found), "Suggestions": suggestions,
	}}, errors.Join(patternsErr, err)
}

func (c *Console) download(w http.ResponseWriter, r *http.Request) error {
	suggestions, err := c.Station.Suggestions(r.Context())
	if err != nil {
		return err
	}
	for _, suggestion := range suggestions {
		if suggestion.Name == r.PathValue("name") {
			w.Header().Set("Content-Type", "application/yaml")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": suggestion.Name + ".yaml"}))
			_, _ = io.WriteString(w, suggestion.YAML) // A failed write means that the browser has disconnected.
			return nil
		}
	}
	return fmt.Errorf("%w: the traffic no longer suggests a playbook %.100q", protocol.ErrNotFound, r.PathValue("name"))
}
