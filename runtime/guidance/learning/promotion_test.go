package learning

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	observe, suggest, enforce = calibration.Observe, calibration.Suggest, calibration.Enforce
	renewal                   = "please renew my loan"
)

func TestTrueLabelsPromoteEveryReplica(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	d.expect(0, observe, calibration.ReasonTooFewRooms)
	if answer := d.newRoom().call("seek_guidance", "request", renewal); answer.Guidance.Band != observe || answer.Guidance.Candidates[0].Score != 0 {
		t.Errorf("an unproved model showed: %s", answer.Text)
	}
	first := d.promoted().report()
	other := d.replica(resources(lowTarget + "}"))
	if second := other.expect(0, enforce, calibration.ReasonProven); second.Model.ID != first.Model.ID || first.Model.Labels == 0 {
		t.Errorf("the replicas serve %+v and %+v", first.Model, second.Model)
	}
	if opened := other.newRoom().seek(renewal); opened != "renew" {
		t.Errorf("opened %q", opened)
	}
	if answer := other.newRoom().call("renew"); answer.Journey != nil {
		t.Errorf("the write door, which has proved nothing, opened %s", answer.Journey.Playbook)
	}
}

func TestFalseOrRepeatedLabelsDoNotPromote(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	few := d.rows(12)
	for _, row := range few[:12] {
		row.Text = "  " + strings.ToUpper(row.Text)
		few = append(few, row)
	}
	if count, err := d.Import(t.Context(), "", slices.Repeat(few, 20)); count != 12 || err != nil {
		t.Errorf("imported %d, %v", count, err)
	}
	d.expect(0, observe, calibration.ReasonTooFewRooms)

	shuffled := d.rows(300)
	for i := range shuffled {
		_, shuffled[i].Label = d.request()
	}
	d.mustImport(shuffled)
	if report := d.after(0); report.Mode != observe {
		t.Errorf("shuffled labels gave %+v", report)
	}
}

func TestABadRowImportsNothing(t *testing.T) {
	d := newDesk(t, "")
	_, err := d.Import(t.Context(), "", append(d.rows(1),
		labels.Row{Line: 2, Text: "a", Label: "reserv", Labelled: true}, labels.Row{Line: 3, Text: " ", Labelled: true},
		labels.Row{Line: 4, Text: "b"}, labels.Row{Line: 5, Text: strings.Repeat("c", 8193), Labelled: true}))
	for _, want := range []string{`line 2: the station has no playbook "reserv": did you mean "reserve"?`, "line 3: the text is empty", "line 4: there is no label", "line 5: the text exceeds the limit of 8 KiB"} {
		if !errors.Is(err, protocol.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if stored := d.stored(calibration.SeekGuidance); stored != "" {
		t.Errorf("stored %s", stored)
	}
}

func TestPromotionRequirements(t *testing.T) {
	d := newDesk(t, lowTarget+"}").promoted()
	for _, c := range []struct {
		spec   string
		limits ModeLimits
		mode   calibration.Mode
		reason string
	}{
		{lowTarget + ", promotion: approved}", ModeLimits{}, observe, calibration.ReasonAwaitingApproval},
		{lowTarget + ", promotion: approved}", ModeLimits{Approved: true}, enforce, calibration.ReasonProven},
		{lowTarget + "}, guidance: {maxMode: suggest}", ModeLimits{}, suggest, calibration.ReasonProven},
		{lowTarget + "}", ModeLimits{Ceiling: new(observe)}, observe, calibration.ReasonCeiling},
		{"calibration: {precision: 0.999, minRooms: 20}", ModeLimits{Ceiling: new(enforce)}, observe, calibration.ReasonTooFewDecisions},
		{"calibration: {precision: 0.999, promotion: unchecked}", ModeLimits{}, enforce, calibration.ReasonUnchecked},
	} {
		d.apply(resources(c.spec), c.limits)
		d.expect(0, c.mode, c.reason)
		if band := d.newRoom().call("seek_guidance", "request", renewal).Guidance.Band; band != c.mode {
			t.Errorf("%s: the band is %s", c.spec, band)
		}
	}
}

func TestAPlaybookWithNoRightDecisionsIsOnlySuggested(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	d.mustImport(slices.DeleteFunc(d.rows(180), func(row labels.Row) bool { return row.Label == "donate" }))
	if report := d.expect(0, enforce, calibration.ReasonProven); !slices.Equal(report.Model.Openable, []string{"renew", "reserve"}) {
		t.Errorf("openable: %v", report.Model.Openable)
	}
	if guidance := d.newRoom().call("seek_guidance", "request", "donate old magazines").Guidance; guidance.Band != suggest || guidance.Question == "" {
		t.Errorf("got %+v", guidance)
	}
}

func TestAnEditIsAssessedAtOnceOnPastTraffic(t *testing.T) {
	d := newDesk(t, lowTarget+"}").promoted()
	before := d.report().Model.ID
	d.apply(strings.Replace(resources(lowTarget+"}"), "goal: renew my loan", "goal: a loan is renewed", 1), ModeLimits{})
	if report := d.report(); report.Mode != observe || !report.Model.Pending || d.newRoom().seek(renewal) != "" {
		t.Errorf("the old model still acts: %+v", report)
	}
	if report := d.expect(0, enforce, calibration.ReasonProven); report.Model.ID == before {
		t.Error("the model was not replaced")
	}
}

func TestAProofSurvivesRetentionButNotAnEdit(t *testing.T) {
	d := newDesk(t, lowTarget+"}").promoted()
	proven := d.report().Model.ID
	if report := d.expect(721*time.Hour, enforce, calibration.ReasonProven); report.Model.ID != proven || d.stored(calibration.SeekGuidance) != "" {
		t.Errorf("after retention: %+v, with %q stored", report.Model, d.stored(calibration.SeekGuidance))
	}
	d.mustImport(d.rows(10))
	if report := d.expect(0, enforce, calibration.ReasonProven); report.Model.ID != proven || d.newRoom().seek(renewal) != "renew" {
		t.Errorf("an unproved model took over: %+v", report.Model)
	}

	d.apply(strings.Replace(resources(lowTarget+"}"), "goal: renew my loan", "goal: a loan is renewed", 1), ModeLimits{})
	d.expect(0, observe, calibration.ReasonTooFewRooms)
	d.apply(resources(lowTarget+"}"), ModeLimits{})
	d.expect(time.Minute, enforce, calibration.ReasonProven)

	d.mustImport(d.rows(120))
	if report := d.expect(0, enforce, calibration.ReasonProven); report.Model.ID == proven {
		t.Error("a proven successor did not take over")
	}
	d.after(721 * time.Hour)
	d.apply(resources(lowTarget+"}, guidance: {enforce: 0.6}"), ModeLimits{})
	d.expect(0, observe, calibration.ReasonTooFewRooms)
}

func TestCorrectedLabelsRefuteAProof(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	rows := d.rows(120)
	d.mustImport(rows)
	d.expect(0, enforce, calibration.ReasonProven)
	for i := range rows {
		rows[i].Label = ""
	}
	d.mustImport(rows)
	if report := d.after(0); report.Mode != observe {
		t.Errorf("got %+v", report)
	}
}

func TestAReplicaThatCannotSeeAlarmsStopsTrustingItsProof(t *testing.T) {
	d := newDesk(t, lowTarget+"}").promoted()
	*d.clock = d.clock.Add(staleAfter)
	if opened := d.newRoom().seek(renewal); opened != "" {
		t.Errorf("opened %s", opened)
	}
}

func TestOneReplicaTrainsAtATime(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	held, err := d.Store.AcquireTrainingLease(t.Context(), d.config.Load().playbooks.key, "another", *d.clock, d.clock.Add(leaseDuration))
	if d.must(err); !held || !d.after(0).Model.Pending {
		t.Error("a model was trained while another replica held the lease")
	}
	if d.after(leaseDuration).Model.Pending {
		t.Error("no model was trained once the lease had run out")
	}
}
