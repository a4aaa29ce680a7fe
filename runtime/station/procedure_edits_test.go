package station_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
)

// reasonForAdmin returns why the journeys on the admin's list were not undone.
func (s testStation) reasonForAdmin() string {
	list, err := s.Unsettled(s.t.Context())
	must(s.t, err)
	var reasons []string
	for _, entry := range list {
		reasons = append(reasons, entry.Line.Undo.Impossible)
	}
	return strings.Join(reasons, ", ")
}

func TestAnEditThatLosesTrackOfAForEachEndsTheJourney(t *testing.T) {
	t.Parallel()
	const (
		one  = "Playbook one: tasks: [{name: hold, skill: hold}, {name: move, skill: move, after: [hold]}]"
		loop = "{name: each, playbook: one, forEach: [1, 2]}"
		once = "{name: each, playbook: one}"
		lost = "an edit changed each after it had begun"
	)
	for name, c := range map[string]struct{ before, calls, after, want string }{
		"renamed between two runs": {loop, "hold move", "{name: every, playbook: one, forEach: [1, 2]}", lost},
		"renamed during a run":     {loop, "hold", "{name: every, playbook: one, forEach: [1, 2]}", lost},
		"forEach removed":          {loop, "hold move", once, lost},
		"forEach added":            {once, "hold", loop, lost},
		"another list":             {loop, "hold move", "{name: each, playbook: one, forEach: [3]}", ""},
		"renamed with no forEach":  {once, "hold", "{name: every, playbook: one}", ""},
		"nothing sent":             {loop, "", once, ""},
	} {
		s := bank(t, holdFunds, moveFunds, one, "Playbook p: tasks: ["+c.before+"]")
		s.start("p")
		for tool := range strings.FieldsSeq(c.calls) {
			s.call(tool)
		}
		s.Apply(bankPlan(t, holdFunds, moveFunds, one, "Playbook p: tasks: ["+c.after+"]"), "r2")
		equal(t, name+": the journey is open", s.steps() != "", c.want == "")
		equal(t, name, s.reasonForAdmin(), c.want)
	}
}

func TestACallIsUndoneAlthoughAnEditHasRemovedItsTask(t *testing.T) {
	t.Parallel()
	s := waitingTransfer(t)
	s.Apply(bankPlan(t, getAccount, holdFunds, moveFunds, `Playbook transfer: undoOn: [leave], tasks: [{name: move, skill: move},
		{name: cleared, read: get, after: [move], until: $response.cleared}]`), "r2")
	s.call(plan.AbandonPlaybook)
	equal(t, "calls", s.called(), "hold move get reverse release")
}
