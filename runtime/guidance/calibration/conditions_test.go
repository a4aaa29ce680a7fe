package calibration

import (
	"strings"
	"testing"
)

var proven = Evidence{Door: SeekGuidance, Rooms: 150, Right: 90}

func TestConditionsSayWhatIsMissing(t *testing.T) {
	alarmed := Evidence{Door: Write, Rooms: 3, Right: 2, Alarm: true}
	for name, c := range map[string]struct {
		doors                     []Evidence
		statuses, reason, message string
	}{
		"no doors":  {nil, "FFTF", ReasonTooFewRooms, "0 of 100 rooms"},
		"few rooms": {[]Evidence{{Rooms: 99, Right: 99}}, "FTTF", ReasonTooFewRooms, "convoy labels import"},
		"few decisions": {[]Evidence{{Rooms: 100, Right: 41, Wrong: 2}},
			"TFTF", ReasonTooFewDecisions, "41 of 43 right; at least 121 more needed"},
		"unlabelled": {[]Evidence{{Rooms: 100, Right: 41, Wrong: 12, Awaiting: 12}},
			"TFTF", ReasonAwaitingLabels, "12 await a label"},
		"a poor model beside an unused door": {[]Evidence{{Door: SeekGuidance}, {Door: Write, Rooms: 200, Right: 80, Wrong: 20}},
			"TFTF", ReasonBelowTarget, "at write, 80 of 100 right"},
		"a stale E":                {[]Evidence{{Rooms: 100, Right: 10, E: 99, Threshold: 20}}, "TFTF", ReasonTooFewDecisions, "69 more"},
		"an alarm":                 {[]Evidence{{Rooms: 60, Right: 50}, alarmed}, "FFFF", ReasonDriftAlarm, "at write"},
		"proven":                   {[]Evidence{{Door: Write, Rooms: 900}, proven}, "TTTT", ReasonProven, "at seek_guidance, 90 of 90 right"},
		"proven at the other door": {[]Evidence{alarmed, proven}, "TTTT", ReasonProven, "over 150 rooms"},
	} {
		conditions, statuses := Conditions(strict, c.doors), ""
		for i, want := range []string{EvidenceSufficient, PrecisionProven, Stable, Calibrated} {
			if conditions[i].Type != want {
				t.Errorf("%s: condition %d is %s", name, i, conditions[i].Type)
			}
			statuses += map[bool]string{true: "T", false: "F"}[conditions[i].Status]
		}
		if last := conditions[3]; statuses != c.statuses || last.Reason != c.reason || !strings.Contains(last.Message, c.message) {
			t.Errorf("%s: %s, %+v", name, statuses, last)
		}
	}
	if got := Conditions(strict, []Evidence{alarmed, proven})[2]; !strings.Contains(got.Message, "there is one at write") {
		t.Errorf("the weaker door's alarm is hidden: %+v", got)
	}
	if got := Conditions(Settings{1, 0.95, 1}, []Evidence{proven})[3]; got.Status || got.Reason != ReasonUnprovable {
		t.Errorf("with a target of 1: %+v", got)
	}
}

func TestModeInForce(t *testing.T) {
	yes, no := Conditions(strict, []Evidence{proven}), Conditions(strict, nil)
	for i, c := range []struct {
		conditions []Condition
		ceiling    Mode
		promotion  Promotion
		approved   bool
		mode       Mode
		reason     string
	}{
		{yes, Enforce, Automatic, false, Enforce, ReasonProven},
		{yes, Suggest, Automatic, false, Suggest, ReasonProven},
		{yes, Observe, Unchecked, true, Observe, ReasonCeiling},
		{yes, "Enforce!", Automatic, false, Observe, ReasonCeiling},
		{no, Enforce, Automatic, true, Observe, ReasonTooFewRooms},
		{nil, Enforce, Automatic, true, Observe, ReasonTooFewRooms},
		{yes, Enforce, Approved, false, Observe, ReasonAwaitingApproval},
		{yes, Enforce, "", false, Observe, ReasonAwaitingApproval},
		{yes, Enforce, Approved, true, Enforce, ReasonProven},
		{no, Enforce, Approved, true, Observe, ReasonTooFewRooms},
		{no, Suggest, Unchecked, false, Suggest, ReasonUnchecked},
	} {
		if got := EffectiveMode(c.conditions, c.ceiling, c.promotion, c.approved); got.Mode != c.mode || got.Reason != c.reason {
			t.Errorf("case %d: %+v, want %s for %s", i, got, c.mode, c.reason)
		}
	}
}

func TestADoorActsOnlyOnItsOwnProof(t *testing.T) {
	for name, c := range map[string]struct{ got, want Mode }{
		"proven":          {ModeAtDoor(Enforce, Automatic, strict, proven), Enforce},
		"a lower station": {ModeAtDoor(Suggest, Automatic, strict, proven), Suggest},
		"unproven":        {ModeAtDoor(Enforce, Automatic, strict, Evidence{}), Observe},
		"unchecked":       {ModeAtDoor(Enforce, Unchecked, strict, Evidence{}), Enforce},
	} {
		if c.got != c.want {
			t.Errorf("%s: %s, want %s", name, c.got, c.want)
		}
	}
}

func TestModesAreOrdered(t *testing.T) {
	modes := []Mode{Observe, Suggest, Enforce}
	for i, a := range modes {
		for j, b := range modes {
			if a.AtLeast(b) != (i >= j) || Lower(a, b) != modes[min(i, j)] {
				t.Errorf("%s and %s are out of order", a, b)
			}
		}
	}
}
