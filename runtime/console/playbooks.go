package console

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

// withAuditRules returns the plan that also includes the rules in audit mode.
func withAuditRules(served *plan.Plan) *plan.Plan { return cmp.Or(served.AuditPlan, served) }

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
	used := recent.usages(served)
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
	used := recent.usages(served).of(playbook.Name)
	parents := slices.DeleteFunc(slices.Clone(withAuditRules(served).Playbooks), func(other *plan.Playbook) bool {
		return other == playbook || !other.Includes(playbook.Name)
	})
	return view{Name: "playbook", Section: "playbooks", Title: playbook.Name, Data: map[string]any{
		"Span": recent.Span(), "Playbook": playbook, "Parents": parents, "Usage": used, "Graph": arrange(boxesOf(playbook, used)),
	}}, err
}

func (c *Console) patterns(r *http.Request) (view, error) {
	found, patternsErr := c.Station.Patterns(r.Context())
	suggestions, err := c.Station.Suggestions(r.Context())
	served, _ := c.Station.Plan()
	return view{Name: "patterns", Section: "patterns", Title: "Patterns", Data: map[string]any{
		"Patterns": firstRows(found), "Total": len(found), "Suggestions": suggestions, "Records": served.Spec.Audit.Record,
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
