package learning

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

const untilIdle = 31 * time.Minute

func TestWhereALabelComesFrom(t *testing.T) {
	for name, c := range map[string]struct {
		play        func(conversation)
		seek, write string
	}{
		"walking away":              {func(conversation) {}, "/", ""},
		"a second request":          {func(c conversation) { c.seek("or not") }, "/", ""},
		"the next completed":        {func(c conversation) { c.complete("donate"); c.complete("renew") }, "donate/journey", ""},
		"writes outside":            {func(c conversation) { c.write("donate") }, "donate/writes", "donate/writes"},
		"writes that cover two":     {func(c conversation) { c.write("donate"); c.write("renew") }, "/", "/"},
		"a journey after writes":    {func(c conversation) { c.write("donate"); c.complete("renew") }, "renew/journey", "renew/journey"},
		"writes after a journey":    {func(c conversation) { c.complete("renew"); c.write("donate") }, "renew/journey", "donate/writes"},
		"a write that is only kept": {func(c conversation) { c.call("donate") }, "/", "/"},
		"an abandoned journey": {func(c conversation) {
			c.call("start_playbook", "playbook", "donate")
			c.call("abandon_playbook")
		}, "/", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "")
			room := d.newRoom()
			room.seek(renewal)
			c.play(room)
			d.after(untilIdle)
			if seek, write := d.stored(calibration.SeekGuidance), d.stored(calibration.Write); seek != c.seek || write != c.write {
				t.Errorf("got %q and %q", seek, write)
			}
		})
	}
}

func TestADecisionCountsOnceItsRoomIsIdle(t *testing.T) {
	d := newDesk(t, "")
	room := d.newRoom()
	room.seek(renewal)
	d.after(20 * time.Minute)
	room.call("start_playbook", "playbook", "renew")
	if d.after(20 * time.Minute); d.stored(calibration.SeekGuidance) != "" {
		t.Error("a room that is in use counts")
	}
	if d.after(11 * time.Minute); d.stored(calibration.SeekGuidance) != "/" {
		t.Error("a quiet room does not count")
	}
	room.write("renew")
	if d.after(0); d.stored(calibration.SeekGuidance) != "renew/journey" {
		t.Error("a late label was lost")
	}
}

func TestCompletingWhatTheModelOpenedProvesNothing(t *testing.T) {
	d := newDesk(t, lowTarget+", promotion: unchecked}")
	d.after(0)
	for range 60 {
		room := d.newRoom()
		room.write(room.seek("renew my loan"))
	}
	if report := d.after(untilIdle); report.Doors[0].Rooms != 0 || report.Model.Labels != 0 || len(report.Model.Openable) != 0 {
		t.Errorf("got %+v", report)
	}
}

// serve simulates rooms with an agent that always picks the right playbook. Rooms are held out at random, so
// tests use enough rooms for any split to give sufficient evidence.
func (d *desk) serve(rooms int) {
	for range rooms {
		text, wanted := d.request()
		room := d.newRoom()
		room.seek(text)
		room.complete(wanted)
	}
}

func TestTrafficPromotesAndDriftDemotes(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	d.serve(150)
	d.expect(0, observe, calibration.ReasonTooFewRooms)
	d.expect(untilIdle, enforce, calibration.ReasonProven)

	for range 30 { // Leaving a playbook open is not a sign of drift.
		d.newRoom().seek(renewal)
	}
	d.expect(25*time.Hour, enforce, calibration.ReasonProven)
	for range 15 {
		room := d.newRoom()
		room.seek(renewal)
		room.call("abandon_playbook")
	}
	d.expect(0, observe, calibration.ReasonDriftAlarm)
	d.replica(resources(lowTarget+"}")).expect(untilIdle, observe, calibration.ReasonDriftAlarm)

	d.serve(150)
	d.expect(untilIdle, enforce, calibration.ReasonProven)
}

func TestControlRoomsKeepEvidenceComing(t *testing.T) {
	d := newDesk(t, lowTarget+", control: 0.5}").promoted()
	before := d.report().Doors[0].Rooms
	d.serve(160)
	// A quarter of the rooms are both in the control group and held out.
	if gained := d.after(untilIdle).Doors[0].Rooms - before; gained < 10 || gained > 70 {
		t.Errorf("%d rooms of 160 became evidence", gained)
	}
}

func TestLabellingTheReviewQueuePromotes(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	wanted := map[string]string{}
	for range 150 {
		text, playbook := d.request()
		wanted[text] = playbook
		d.newRoom().seek(text)
	}
	report := d.expect(untilIdle, observe, calibration.ReasonAwaitingLabels)
	queue, err := d.Review(t.Context(), 1000)
	d.must(err)
	for i, pending := range queue {
		if (pending.Why == CountsAsWrong) != (i < report.Doors[0].Awaiting) {
			t.Fatalf("entry %d is %+v, with %d awaiting", i, pending, report.Doors[0].Awaiting)
		}
		d.must(d.Label(t.Context(), pending.ID, pending.Door, wanted[pending.Text]))
	}
	d.expect(0, enforce, calibration.ReasonProven)
	if err := d.Label(t.Context(), "nowhere", calibration.Write, ""); !errors.Is(err, protocol.ErrNotFound) {
		t.Errorf("an absent decision: %v", err)
	}
	if err := d.Label(t.Context(), queue[0].ID, queue[0].Door, "nothing"); !errors.Is(err, protocol.ErrInvalid) {
		t.Errorf("an absent playbook: %v", err)
	}
}

func TestAnAdminsLabelOverridesTheRoomsLabel(t *testing.T) {
	d := newDesk(t, "")
	room := d.newRoom()
	room.seek(renewal)
	d.after(untilIdle)
	for decision, err := range d.Store.SettledDecisions(t.Context()) {
		d.must(err)
		d.must(d.Label(t.Context(), decision.ID, decision.Door, "donate"))
	}
	room.complete("renew")
	if got := d.stored(calibration.SeekGuidance); got != "donate/admin" {
		t.Errorf("got %s", got)
	}
}

func TestTheWriteDoorIsProvenSeparately(t *testing.T) {
	d := newDesk(t, lowTarget+"}")
	for range 150 {
		_, wanted := d.request()
		d.newRoom().write(wanted)
	}
	d.expect(untilIdle, enforce, calibration.ReasonProven)
	if answer := d.newRoom().call("renew"); answer.Journey == nil || answer.Journey.OpenedBy != "model" {
		t.Errorf("got %s", answer.Text)
	}
	if opened := d.newRoom().seek(renewal); opened != "" {
		t.Errorf("seek_guidance, which has proved nothing, opened %s", opened)
	}
}

func TestWithoutItsEmbeddingsServerTheBandIsObserve(t *testing.T) {
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		var data []string
		for i, text := range request.Input {
			data = append(data, fmt.Sprintf(`{"index": %d, "embedding": [1, %d, %d, %d]}`,
				i, strings.Count(text, "loan"), strings.Count(text, "room"), strings.Count(text, "magazines")))
		}
		fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(data, ","))
	}))
	defer server.Close()
	d := newDesk(t, fmt.Sprintf(lowTarget+"}, ranker: {embeddings: {url: %q, model: mini, timeout: 1m}}", server.URL)).promoted()
	if opened := d.newRoom().seek(renewal); opened != "renew" {
		t.Errorf("opened %q", opened)
	}

	down.Store(true)
	if guidance := d.newRoom().call("seek_guidance", "request", renewal+" now").Guidance; guidance.Band != observe {
		t.Errorf("got %+v", guidance)
	}
	d.mustImport(d.rows(10))
	if _, err := d.refresh(t.Context()); err != nil || d.Learn(t.Context()) == nil || !strings.Contains(d.report().Model.Fault, "status 502") {
		t.Errorf("got %v, %+v", err, d.report().Model)
	}
	down.Store(false)
	if report := d.expect(0, enforce, calibration.ReasonProven); report.Model.Fault != "" {
		t.Errorf("got %+v", report.Model)
	}
}

func TestTheNextModelIsNotTrainedOnAnErasedCaller(t *testing.T) {
	d := newDesk(t, "")
	untrained := d.after(0).Model
	d.serve(40)
	if trained := d.after(untilIdle).Model; trained.Labels == 0 {
		t.Fatalf("got %+v", trained)
	}
	d.must(d.station.Erase(t.Context(), "kiosk"))
	if next := d.after(0).Model; next.ID != untrained.ID {
		t.Errorf("got %+v, want %+v", next, untrained)
	}
}
