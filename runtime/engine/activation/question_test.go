package activation

import (
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

func TestTheQuestionTellsCandidatesApart(t *testing.T) {
	solo := &plan.Playbook{Name: "solo", Goal: "lunch is ordered", Intent: "feed one person"}
	group := &plan.Playbook{Name: "group", Goal: "Lunch is ordered", Intent: "feed a team"}
	twin := &plan.Playbook{Name: "twin", Goal: solo.Goal, Intent: solo.Intent}
	refund := &plan.Playbook{Name: "refund", Goal: "a meal is refunded"}
	for _, c := range []struct {
		language  string
		band      calibration.Mode
		playbooks []*plan.Playbook
		want      string
	}{
		{"en", calibration.Suggest, []*plan.Playbook{solo}, "Is this what you want: “lunch is ordered”?"},
		{"en", calibration.Suggest, []*plan.Playbook{solo, refund}, "Which do you want: “lunch is ordered” or “a meal is refunded”?"},
		{"fr", calibration.Suggest, []*plan.Playbook{solo, group}, "Que voulez-vous : « feed one person » ou « feed a team » ?"},
		{"en", calibration.Suggest, []*plan.Playbook{solo, twin, group, refund}, "Which do you want: “solo”, “twin” or “group”?"},
		{"en", calibration.Observe, []*plan.Playbook{solo, refund}, ""},
		{"en", calibration.Enforce, []*plan.Playbook{solo}, ""},
	} {
		p := &plan.Plan{PlaybookByName: map[string]*plan.Playbook{"solo": solo, "group": group, "twin": twin, "refund": refund}}
		p.Spec.Language = c.language
		guidance := List(c.playbooks, c.band)
		if AddQuestion(&guidance, p); guidance.Question != c.want {
			t.Errorf("got %q, want %q", guidance.Question, c.want)
		}
	}
}
