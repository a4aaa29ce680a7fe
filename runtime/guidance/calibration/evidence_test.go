package calibration

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

// spread copies a decision into n rooms of the judging half, or of the other.
func spread(d Decision, n int, judging bool) []Decision {
	var out []Decision
	for i := 0; len(out) < n; i++ {
		d.Room = fmt.Sprint(d.Best, d.At.Unix(), "-", i)
		if Judges(d.Room) == judging {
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
		judging := spread(d, 1, true)
		e := Weigh(strict, Write, slices.Concat(judging, judging, spread(d, 3, false)), time.Time{})
		if got := (counts{e.Rooms, e.Right, e.Wrong, e.Awaiting}); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
		if got := judging[0].AwaitsLabel(); got != (c.want.awaiting == 1) {
			t.Errorf("%s: AwaitsLabel = %v", name, got)
		}
	}
}

func TestOnlyLaterEvidenceLiftsAnAlarm(t *testing.T) {
	rang := time.Unix(1000, 0)
	before, after := confirmed("refund"), confirmed("refund")
	before.At, after.At = rang, rang.Add(time.Second)
	for later, stands := range map[int]bool{0: true, 99: true, 100: false} {
		e := Weigh(strict, Write, append(spread(before, 500, true), spread(after, later, true)...), rang)
		if e.Alarm != stands || e.Right != later || strict.Calibrated(e) == stands {
			t.Errorf("with %d later decisions: %+v", later, e)
		}
	}
}

func TestOverwhelmingEvidenceIsStillJSON(t *testing.T) {
	e := Weigh(Settings{0.5, 0.95, 1}, Write, spread(confirmed("refund"), 3000, true), time.Time{})
	if _, err := json.Marshal(e); err != nil || e.E < e.Threshold {
		t.Errorf("%+v: %v", e, err)
	}
}

func TestOpenableNeedsFiveRightRooms(t *testing.T) {
	low, opened, mistaken := confirmed("low"), confirmed("opened"), confirmed("mistaken")
	low.Enforces, opened.Opened, mistaken.Label = false, true, "other"
	four := spread(confirmed("four"), 4, true)
	got := Openable(slices.Concat(spread(low, 5, true), spread(opened, 9, true), spread(mistaken, 9, true), four, four,
		spread(confirmed("halves"), 3, true), spread(confirmed("halves"), 3, false)))
	if want := []string{"halves", "low"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHalvesAndControlAreEvenAndIndependent(t *testing.T) {
	const rooms = 20000
	var judging, control, both float64
	for i := range rooms {
		room := fmt.Sprint("room-", i)
		if InControl(room, 0) || !InControl(room, 1) {
			t.Fatalf("%s escapes a share of 0 or 1", room)
		}
		if Judges(room) {
			judging++
		}
		if InControl(room, 0.2) {
			control++
			if Judges(room) {
				both++
			}
		}
	}
	for want, got := range map[float64]float64{0.5: judging / rooms, 0.2: control / rooms, 0.1: both / rooms} {
		if math.Abs(got-want) > 0.01 {
			t.Errorf("a share is %.3f, want %.1f", got, want)
		}
	}
}
