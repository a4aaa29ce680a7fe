package calibration

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

// inRooms copies a decision into n rooms that are all held out, or all used for training.
func inRooms(d Decision, n int, heldOut bool) []Decision {
	var out []Decision
	for i := 0; len(out) < n; i++ {
		d.Room = fmt.Sprint(d.Best, d.At.Unix(), "-", i)
		if IsHeldOut(d.Room) == heldOut {
			out = append(out, d)
		}
	}
	return out
}

func confirmed(playbook string) Decision {
	return Decision{Mode: Observe, Label: playbook, Source: FromJourney, Best: playbook, Enforces: true}
}

func TestWhatADecisionCountsAs(t *testing.T) {
	type counts struct{ rooms, right, wrong, awaiting int }
	for name, c := range map[string]struct {
		edit func(*Decision)
		want counts
	}{
		"confirmed":              {func(*Decision) {}, counts{1, 1, 0, 0}},
		"another was wanted":     {func(d *Decision) { d.Label = "exchange" }, counts{1, 0, 1, 0}},
		"none was wanted":        {func(d *Decision) { d.Label, d.Source = "", FromAdmin }, counts{1, 0, 1, 0}},
		"no label":               {func(d *Decision) { d.Label, d.Source = "", Unlabelled }, counts{1, 0, 1, 1}},
		"under the band":         {func(d *Decision) { d.Enforces = false }, counts{1, 0, 0, 0}},
		"suggested":              {func(d *Decision) { d.Mode = Suggest }, counts{}},
		"opened":                 {func(d *Decision) { d.Mode, d.Opened = Enforce, true }, counts{}},
		"opened, admin's label":  {func(d *Decision) { d.Mode, d.Opened, d.Source = Enforce, true, FromAdmin }, counts{1, 1, 0, 0}},
		"imported once promoted": {func(d *Decision) { d.Mode, d.Source = Enforce, FromImport }, counts{1, 1, 0, 0}},
	} {
		d := confirmed("refund")
		c.edit(&d)
		heldOut := inRooms(d, 1, true)
		e := CountEvidence(strict, Write, slices.Concat(heldOut, heldOut, inRooms(d, 3, false)), time.Time{})
		if got := (counts{e.Rooms, e.Right, e.Wrong, e.Awaiting}); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
		if got := heldOut[0].AwaitsLabel(); got != (c.want.awaiting == 1) {
			t.Errorf("%s: AwaitsLabel = %v", name, got)
		}
	}
}

func TestOnlyLaterEvidenceClearsAnAlarm(t *testing.T) {
	fired := time.Unix(1000, 0)
	before, after := confirmed("refund"), confirmed("refund")
	before.At, after.At = fired, fired.Add(time.Second)
	for later, active := range map[int]bool{0: true, 99: true, 100: false} {
		e := CountEvidence(strict, Write, append(inRooms(before, 500, true), inRooms(after, later, true)...), fired)
		if e.Alarm != active || e.Right != later || strict.Calibrated(e) == active {
			t.Errorf("with %d later decisions: %+v", later, e)
		}
	}
}

func TestOverwhelmingEvidenceIsStillJSON(t *testing.T) {
	e := CountEvidence(Settings{0.5, 0.95, 1}, Write, inRooms(confirmed("refund"), 3000, true), time.Time{})
	if _, err := json.Marshal(e); err != nil || e.E < e.Threshold {
		t.Errorf("%+v: %v", e, err)
	}
}

func TestOpenableNeedsFiveRightRooms(t *testing.T) {
	low, opened, mistaken := confirmed("low"), confirmed("opened"), confirmed("mistaken")
	low.Enforces, opened.Opened, mistaken.Label = false, true, "other"
	four := inRooms(confirmed("four"), 4, true)
	got := Openable(slices.Concat(inRooms(low, 5, true), inRooms(opened, 9, true), inRooms(mistaken, 9, true), four, four,
		inRooms(confirmed("halves"), 3, true), inRooms(confirmed("halves"), 3, false)))
	if want := []string{"halves", "low"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHeldOutAndControlRoomsAreUniformAndIndependent(t *testing.T) {
	const rooms = 20000
	var heldOut, control, both float64
	for i := range rooms {
		room := fmt.Sprint("room-", i)
		if InControl(room, 0) || !InControl(room, 1) {
			t.Fatalf("%s is misplaced for a share of 0 or 1", room)
		}
		if IsHeldOut(room) {
			heldOut++
		}
		if InControl(room, 0.2) {
			control++
			if IsHeldOut(room) {
				both++
			}
		}
	}
	for want, got := range map[float64]float64{0.5: heldOut / rooms, 0.2: control / rooms, 0.1: both / rooms} {
		if math.Abs(got-want) > 0.01 {
			t.Errorf("a share is %.3f, want %.1f", got, want)
		}
	}
}
