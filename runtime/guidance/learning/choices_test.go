package learning

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/runtime/store"
)

// The methods of both choices have the names and the descriptions of the desk's playbooks. Evidence that leaked
// from one target to another would therefore prove it.
const inPerson, byPost = "visit/serve", "letter/serve"

func withChoices(spec string) string {
	text := resources(spec)
	for _, playbook := range []string{"visit", "letter"} {
		var methods []string
		for _, name := range playbooks {
			text += fmt.Sprintf(`
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: %[1]s-%[2]s}, spec: {station: desk, cognitive: {objective: %[2]s}, kinds: [{name: %[1]s-%[2]s}], submit: [{name: do, tool: do}]}}`,
				playbook, name)
			methods = append(methods, fmt.Sprintf("{name: %[2]s, skill: %[1]s-%[2]s, intent: %[3]s, examples: [%[4]s]}",
				playbook, name, phrasings[name][0], strings.Join(phrasings[name][1:], ", ")))
		}
		text += fmt.Sprintf(`
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: %s}, spec: {station: desk, tasks: [{name: serve, choose: clm, oneOf: [%s]}]}}`,
			playbook, strings.Join(methods, ", "))
	}
	return text
}

func newDeskWithChoices(t *testing.T, spec string) *desk {
	d := newDesk(t, spec)
	d.apply(withChoices(spec), ModeLimits{})
	return d
}

// record stores decisions at a choice, each from a new room in observe mode that took the wanted method.
func (d *desk) record(choice string, rooms int, changes ...func(*protocol.Decision)) {
	d.Helper()
	commit := store.Commit{Key: protocol.RoomKey{Caller: "kiosk"}}
	for range rooms {
		text, wanted := d.request()
		decision := protocol.Decision{
			ID: d.newRoom().room + "/" + choice, Door: calibration.Method, RoomKey: commit.Key, At: *d.clock, Skill: choice, Text: text,
			Mode: observe, Label: wanted, Source: calibration.FromJourney,
		}
		for _, change := range changes {
			change(&decision)
		}
		commit.Decisions = append(commit.Decisions, decision)
	}
	d.must(d.Store.Commit(d.Context(), commit))
}

func unlabelled(decision *protocol.Decision) {
	decision.Label, decision.Source = "", calibration.Unlabelled
}

func (d *desk) choice(name string) status.Choice {
	choices := d.report().Choices
	return choices[slices.IndexFunc(choices, func(choice status.Choice) bool { return choice.Name == name })]
}

func (d *desk) expectChoice(wait time.Duration, name string, mode calibration.Mode, reason string) status.Choice {
	d.Helper()
	d.after(wait)
	choice := d.choice(name)
	if choice.Mode != mode || choice.Reason != reason {
		d.Fatalf("%s is in %s for %s (%s), want %s for %s", name, choice.Mode, choice.Reason, choice.Message, mode, reason)
	}
	return choice
}

func (d *desk) rankMethods(choice, room string) activation.Ranking {
	playbook, task, _ := strings.Cut(choice, "/")
	return d.Rank(d.Context(), activation.Question{
		Door: calibration.Method, Room: room, Text: renewal, Task: d.config.Load().PlaybookByName[playbook].Task(task), Methods: playbooks,
	})
}

func (d *desk) withProvedChoice() *desk {
	d.Helper()
	d.record(inPerson, 150)
	d.expectChoice(untilIdle, inPerson, enforce, calibration.ReasonProven)
	return d
}

func TestTrueLabelsPromoteOnlyTheirOwnChoice(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}")
	untrained := d.after(0).Model.ID
	if ranking := d.rankMethods(inPerson, "room"); ranking.Mode != "" || ranking.Methods != nil {
		t.Errorf("an unproved model gave %+v", ranking)
	}
	first := d.withProvedChoice().choice(inPerson)

	other := d.replica(withChoices(lowTarget + "}"))
	if second := other.expectChoice(0, inPerson, enforce, calibration.ReasonProven); second.Model.ID != first.Model.ID || first.Model.Labels == 0 {
		t.Errorf("the replicas serve %+v and %+v", first.Model, second.Model)
	}
	if ranking := other.rankMethods(inPerson, "room"); ranking.Mode != enforce || ranking.Methods["renew"] < 0.85 || !slices.Equal(ranking.Proved, playbooks) {
		t.Errorf("got %+v", ranking)
	}
	if choice := other.choice(byPost); choice.Evidence.Rooms != 0 || choice.Model.Labels != 0 || other.rankMethods(byPost, "room").Mode != "" {
		t.Errorf("the other choice has %+v", choice)
	}
	if report := other.report(); report.Mode != observe || report.Model.ID != untrained || len(report.Model.Openable) != 0 || other.newRoom().seek(renewal) != "" {
		t.Errorf("the playbooks have %+v", report)
	}
}

func TestThePlaybooksProofDoesNotPromoteAChoice(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}").promoted()
	if choice := d.expectChoice(0, inPerson, observe, calibration.ReasonTooFewRooms); choice.Model.Labels != 0 || d.rankMethods(inPerson, "room").Mode != "" {
		t.Errorf("got %+v", choice)
	}
}

func TestAGoodChoiceDoesNotCarryOneWithPoorEvidence(t *testing.T) {
	for name, change := range map[string]func(*desk, *protocol.Decision){
		"shuffled labels": func(d *desk, decision *protocol.Decision) { _, decision.Label = d.request() },
		"false labels where it is tested": func(_ *desk, decision *protocol.Decision) {
			if isHeldOut(decision) {
				decision.Label = playbooks[(slices.Index(playbooks, decision.Label)+1)%len(playbooks)]
			}
		},
		"no labels":                 func(_ *desk, decision *protocol.Decision) { unlabelled(decision) },
		"labels after a suggestion": func(_ *desk, decision *protocol.Decision) { decision.Mode = suggest },
		"only one method that applied": func(_ *desk, decision *protocol.Decision) {
			decision.Excluded = slices.DeleteFunc(slices.Clone(playbooks), func(name string) bool { return name == decision.Label })
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeskWithChoices(t, lowTarget+"}")
			d.record(inPerson, 600)
			d.record(byPost, 150, func(decision *protocol.Decision) { change(d, decision) })
			d.expectChoice(untilIdle, inPerson, enforce, calibration.ReasonProven)
			if choice := d.choice(byPost); choice.Mode != observe || d.rankMethods(byPost, "room").Mode != "" {
				t.Errorf("got %+v", choice)
			}
		})
	}
}

func TestARoomIsHeldOutAtEveryDoorOrAtNone(t *testing.T) {
	d := newDeskWithChoices(t, "")
	heldOut := 0
	d.record(inPerson, 100, func(decision *protocol.Decision) {
		room := fmt.Sprint(d.rng.Int64())
		if decision.ID = room + "/" + inPerson; calibration.IsHeldOut(room) {
			heldOut++
			decision.Label = "renew"
		} else {
			unlabelled(decision)
		}
	})
	if d.after(untilIdle); d.choice(inPerson).Evidence.Rooms != heldOut || d.choice(inPerson).Model.Labels != 0 {
		t.Errorf("%d rooms are held out, and the choice has %+v", heldOut, d.choice(inPerson))
	}
}

func TestAMethodWithNoRightDecisionsIsNotPicked(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}")
	d.record(inPerson, 150, func(decision *protocol.Decision) {
		for decision.Label == "donate" {
			decision.Text, decision.Label = d.request()
		}
	})
	d.expectChoice(untilIdle, inPerson, enforce, calibration.ReasonProven)
	if proved := d.rankMethods(inPerson, "room").Proved; !slices.Equal(proved, []string{"renew", "reserve"}) {
		t.Errorf("proved: %v", proved)
	}
}

func TestPromotionRequirementsOfAChoice(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}").withProvedChoice()
	ceiling := func(choice string, mode calibration.Mode) ModeLimits {
		return ModeLimits{Ceiling: new(observe), ChoiceCeilings: map[string]calibration.Mode{choice: mode}}
	}
	for _, c := range []struct {
		spec   string
		limits ModeLimits
		mode   calibration.Mode
		reason string
	}{
		{lowTarget + ", promotion: approved}", ModeLimits{}, observe, calibration.ReasonAwaitingApproval},
		{lowTarget + ", promotion: approved}", ModeLimits{Approved: true}, enforce, calibration.ReasonProven},
		{lowTarget + "}, guidance: {maxMode: suggest}", ModeLimits{}, suggest, calibration.ReasonProven},
		{lowTarget + "}", ModeLimits{Ceiling: new(enforce)}, observe, calibration.ReasonCeiling},
		{lowTarget + "}", ceiling(byPost, enforce), observe, calibration.ReasonCeiling},
		{lowTarget + "}", ceiling(inPerson, suggest), suggest, calibration.ReasonCeiling},
		{lowTarget + "}", ceiling(inPerson, enforce), enforce, calibration.ReasonProven},
		{"calibration: {precision: 0.999, minRooms: 20}", ceiling(inPerson, enforce), observe, calibration.ReasonTooFewDecisions},
		{"calibration: {precision: 0.999, promotion: unchecked}", ModeLimits{}, enforce, calibration.ReasonUnchecked},
	} {
		d.apply(withChoices(c.spec), c.limits)
		d.expectChoice(0, inPerson, c.mode, c.reason)
		if mode := calibration.Lower(d.rankMethods(inPerson, "room").Mode, enforce); mode != c.mode {
			t.Errorf("%s: the ranking is in %s", c.spec, mode)
		}
	}
}

func TestControlRoomsChooseForThemselves(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+", control: 0.5}").withProvedChoice()
	for range 20 {
		if room := d.newRoom().room; (d.rankMethods(inPerson, room).Mode == enforce) == calibration.InControl(room, 0.5) {
			t.Errorf("room %s got %+v", room, d.rankMethods(inPerson, room))
		}
	}
}

func TestDriftDemotesOnlyItsOwnChoice(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}").promoted()
	d.record(byPost, 150)
	d.withProvedChoice()

	var left store.Commit
	d.record(inPerson, 15, unlabelled, func(decision *protocol.Decision) {
		decision.Mode, decision.Opened = enforce, "renew"
		left.LabelUpdates = append(left.LabelUpdates, protocol.LabelUpdate{Decision: decision.ID, Door: calibration.Method, Left: true})
	})
	d.expectChoice(untilIdle, inPerson, enforce, calibration.ReasonProven)
	d.must(d.Store.Commit(t.Context(), left))
	d.expectChoice(0, inPerson, observe, calibration.ReasonDriftAlarm)
	d.expectChoice(0, byPost, enforce, calibration.ReasonProven)
	d.expect(0, enforce, calibration.ReasonProven)
	d.replica(withChoices(lowTarget+"}")).expectChoice(untilIdle, inPerson, observe, calibration.ReasonDriftAlarm)
	d.withProvedChoice()
}

func TestAChoicesProofSurvivesRetentionAndEditsToOtherThings(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}").withProvedChoice()
	edit := func(old, replacement string) {
		d.apply(strings.Replace(withChoices(lowTarget+"}"), old, replacement, 1), ModeLimits{})
	}
	d.expectChoice(721*time.Hour, inPerson, enforce, calibration.ReasonProven)
	if stored := d.stored(calibration.ChoiceDoor(inPerson)); stored != "" {
		t.Errorf("after retention, %s is stored", stored)
	}
	edit("goal: renew my loan", "goal: a loan is renewed")
	d.expectChoice(time.Minute, inPerson, enforce, calibration.ReasonProven)
	edit("letter-renew, intent: renew my loan", "letter-renew, intent: more time")
	d.expectChoice(time.Minute, inPerson, enforce, calibration.ReasonProven)

	edit("visit-renew, intent: renew my loan", "visit-renew, intent: more time")
	if choice := d.choice(inPerson); !choice.Model.Pending || d.rankMethods(inPerson, "room").Mode != "" {
		t.Errorf("the old model still acts: %+v", choice)
	}
	d.expectChoice(time.Minute, inPerson, observe, calibration.ReasonTooFewRooms)
	d.apply(withChoices(lowTarget+"}"), ModeLimits{})
	d.expectChoice(time.Minute, inPerson, enforce, calibration.ReasonProven)
}

func TestRestoringAChoiceDoesNotBringBackAnErasedCallersModel(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}").withProvedChoice()
	d.apply(strings.NewReplacer("name: serve", "name: help").Replace(withChoices(lowTarget+"}")), ModeLimits{})
	d.after(time.Minute)
	d.must(d.station.Erase(t.Context(), "kiosk"))
	d.apply(withChoices(lowTarget+"}"), ModeLimits{})
	if choice := d.expectChoice(time.Minute, inPerson, observe, calibration.ReasonTooFewRooms); choice.Model.Labels != 0 {
		t.Errorf("got %+v", choice)
	}
}

func TestLabellingTheReviewQueuePromotesAChoice(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}")
	wanted := map[string]string{}
	d.record(inPerson, 150, func(decision *protocol.Decision) { wanted[decision.ID] = decision.Label }, unlabelled)
	awaiting := d.expectChoice(untilIdle, inPerson, observe, calibration.ReasonAwaitingLabels).Evidence.Awaiting
	queue, err := d.Review(t.Context(), 1000)
	d.must(err)
	for i, pending := range queue {
		if (pending.Why == CountsAsWrong) != (i < awaiting) || pending.Why == PlaybookUnproved || !slices.Equal(pending.Methods, playbooks) {
			t.Fatalf("entry %d is %+v, with %d awaiting", i, pending, awaiting)
		}
		d.must(d.Label(t.Context(), pending.ID, pending.Door, wanted[pending.ID]))
	}
	d.expectChoice(0, inPerson, enforce, calibration.ReasonProven)
	if err := d.Label(t.Context(), queue[0].ID, queue[0].Door, "visit"); !errors.Is(err, protocol.ErrInvalid) {
		t.Errorf("a playbook's name: %v", err)
	}
	if err := d.Label(t.Context(), queue[0].ID, calibration.ChoiceDoor(byPost), "renew"); !errors.Is(err, protocol.ErrNotFound) {
		t.Errorf("another choice's door: %v", err)
	}

	for id := range wanted {
		d.must(d.Label(t.Context(), id, calibration.Method, ""))
	}
	if d.after(0); d.choice(inPerson).Mode != observe {
		t.Errorf("after the labels were corrected: %+v", d.choice(inPerson))
	}
}

func TestAnImportPromotesAChoice(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}")
	rows := d.rows(120)
	if _, err := d.Import(t.Context(), "visit/serv", rows); !errors.Is(err, protocol.ErrInvalid) || !strings.Contains(err.Error(), `did you mean "visit/serve"?`) {
		t.Errorf("an absent choice: %v", err)
	}
	_, err := d.Import(t.Context(), inPerson, rows)
	d.must(err)
	d.expectChoice(0, inPerson, enforce, calibration.ReasonProven)
	d.expect(0, observe, calibration.ReasonTooFewRooms)

	rows[0].Label = "visit"
	if _, err := d.Import(t.Context(), inPerson, rows); err == nil || !strings.Contains(err.Error(), `line 1: visit/serve has no method "visit"`) {
		t.Errorf("a playbook's name: %v", err)
	}
}

func TestTrafficTakesAChoiceFromObserveToEnforceAndBack(t *testing.T) {
	d := newDeskWithChoices(t, lowTarget+"}")
	visit := func(text string) conversation {
		room := d.newRoom()
		room.seek(text)
		room.call("start_playbook", "playbook", "visit")
		return room
	}
	for range 150 {
		text, wanted := d.request()
		visit(text).write("visit_" + wanted)
	}
	d.expectChoice(0, inPerson, observe, calibration.ReasonTooFewRooms)
	visit(renewal).call("visit_donate")
	proved := d.expectChoice(untilIdle, inPerson, enforce, calibration.ReasonProven)

	for range 20 {
		room := visit(renewal)
		answer, err := d.station.Call(t.Context(), protocol.Request{Caller: protocol.Caller{ID: "kiosk"}, Room: room.room, Tool: "visit_donate", Arguments: []byte("{}")})
		if d.must(err); answer.Refusal == nil {
			t.Fatalf("a method that the model did not pick was accepted: %s", answer.Text)
		}
		room.write("visit_renew")
	}
	if later := d.expectChoice(untilIdle, inPerson, enforce, calibration.ReasonProven); later.Evidence != proved.Evidence || later.Model.Labels != proved.Model.Labels {
		t.Errorf("the model's own picks changed %+v to %+v", proved, later)
	}

	for range 15 {
		visit(renewal).call("abandon_playbook")
	}
	d.expectChoice(0, inPerson, observe, calibration.ReasonDriftAlarm)
	visit(renewal).write("visit_donate")
}
