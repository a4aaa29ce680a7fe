package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

const (
	// maxRows limits a list on a page, and maxTimeline limits a room's log entries.
	maxRows     = 100
	maxTimeline = 300
	// roomsSearched is how many rooms are read to find the open journeys.
	roomsSearched = 5000
)

func firstRows[T any](rows []T) []T { return rows[:min(len(rows), maxRows)] }

func (c *Console) rooms(r *http.Request) (view, error) {
	page := struct {
		window
		Search  string
		Refused bool
		Found   []protocol.RoomKey
		Rooms   []*roomSummary
		Total   int
	}{Search: r.FormValue("room"), Refused: r.FormValue("show") == eventRefused}
	var err error
	if page.Search != "" {
		page.Found, err = c.Store.CallersOf(r.Context(), page.Search)
	} else {
		page.window, err = c.window(r.Context())
		rooms := slices.DeleteFunc(page.rooms(), func(room *roomSummary) bool { return page.Refused && room.Refusals == 0 })
		page.Rooms, page.Total = firstRows(rooms), len(rooms)
	}
	return view{Name: "rooms", Section: "rooms", Title: "Rooms", Data: page}, err
}

// timelineEntry is a log entry on a room's page.
type timelineEntry struct {
	protocol.LogEntry
	NewDay bool
	// Guard is the rule in the current revision. Edited is true if the entry is from another revision.
	Guard  *plan.Guard
	Edited bool
}

func (m timelineEntry) IsRefusal() bool {
	return m.Event == eventRefused || m.Event == protocol.EventWouldRefuse
}

func (c *Console) room(r *http.Request) (view, error) {
	served, revision := c.Station.Plan()
	page := struct {
		protocol.RoomKey
		Timeline            []timelineEntry
		More, KeepArguments bool
		// State is nil once the room has expired. Its log is kept for longer.
		State *station.RoomView
	}{RoomKey: protocol.RoomKey{Caller: r.FormValue("caller"), Room: r.FormValue("room")}, KeepArguments: served.Spec.Audit.Arguments}
	if page.Caller == "" {
		return view{}, fmt.Errorf("%w: name the room with ?caller=CALLER&room=ROOM", protocol.ErrInvalid)
	}
	state, missing := c.Station.Room(r.Context(), page.Caller, page.Room)
	if missing == nil {
		page.State = &state
	}
	entries, more, err := c.Store.RecentLog(r.Context(), page.RoomKey, maxTimeline)
	if err != nil {
		return view{}, err
	}
	if missing != nil && (len(entries) == 0 || !errors.Is(missing, protocol.ErrNotFound)) {
		return view{}, missing
	}
	page.More = more
	day := 0
	for _, e := range slices.Backward(entries) {
		one := timelineEntry{LogEntry: e, NewDay: e.Time.UTC().YearDay() != day, Guard: withAuditRules(served).FindGuard(e.Rule), Edited: e.Revision != revision}
		page.Timeline, day = append(page.Timeline, one), e.Time.UTC().YearDay()
	}
	return view{Name: "room", Section: "rooms", Title: "Room " + page.Room, Data: page}, nil
}

func (c *Console) attention(r *http.Request) (view, error) {
	unsettled, unsettledErr := c.Station.Unsettled(r.Context())
	approvals, approvalsErr := c.Station.AllApprovals(r.Context())
	journeys, more, err := c.Station.OpenJourneys(r.Context(), roomsSearched)
	slices.Reverse(journeys)
	return view{Name: "attention", Section: "attention", Title: "Needs attention", Data: map[string]any{
		"Unsettled": firstRows(unsettled), "UnsettledTotal": len(unsettled), "Approvals": approvals, "Unreadable": firstRows(c.Station.Unreadable()),
		"Journeys": firstRows(journeys), "JourneysTotal": len(journeys), "MoreRooms": more,
	}}, errors.Join(unsettledErr, approvalsErr, err)
}

// undosLeft lists the calls of an undo that have not been sent, in the order in which they would be.
func undosLeft(line *journey.Line) []*journey.UndoCall {
	return slices.DeleteFunc(slices.Clone(line.Undo.Calls), func(undo *journey.UndoCall) bool {
		return slices.ContainsFunc(line.Calls, func(call *journey.Call) bool { return call.Name == undo.Name() && call.State == protocol.Sent })
	})
}

// formRoute returns a route that passes a form's fields to do, and then redirects to the URL that do returns. It
// requires each field exactly once. An empty value has a meaning, so a missing field must not be read as empty.
func formRoute(do func(context.Context, url.Values) (string, error), fields ...string) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := r.ParseForm(); err != nil {
			return fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
		}
		for _, name := range fields {
			if len(r.PostForm[name]) != 1 {
				return fmt.Errorf("%w: the form must have the field %s exactly once", protocol.ErrInvalid, name)
			}
		}
		next, err := do(r.Context(), r.PostForm)
		if err == nil {
			http.Redirect(w, r, next, http.StatusSeeOther)
		}
		return err
	}
}

func (c *Console) settle(ctx context.Context, form url.Values) (string, error) {
	attempt, err := strconv.Atoi(form.Get("attempt"))
	if err != nil {
		return "", fmt.Errorf("%w: the attempt must be a number", protocol.ErrInvalid)
	}
	settlement := journey.Settlement{Line: form.Get("line"), Call: form.Get("call"), Attempt: &attempt, Outcome: protocol.State(form.Get("outcome")), Reason: form.Get("reason")}
	if response := strings.TrimSpace(form.Get("response")); response != "" {
		if settlement.Response, err = exactjson.Decode([]byte(response)); err != nil {
			return "", fmt.Errorf("%w: the tool server's answer is not JSON: %w", protocol.ErrInvalid, err)
		}
	}
	request := station.SettleRequest{RoomKey: protocol.RoomKey{Caller: form.Get("caller"), Room: form.Get("room")}, Settlement: settlement}
	return Root + "attention?done=settled", c.Station.Settle(ctx, request)
}

func (c *Console) end(ctx context.Context, form url.Values) (string, error) {
	if strings.TrimSpace(form.Get("reason")) == "" {
		return "", fmt.Errorf("%w: give a reason for the log", protocol.ErrInvalid)
	}
	request := station.EndRequest{RoomKey: protocol.RoomKey{Caller: form.Get("caller"), Room: form.Get("room")}, Journey: form.Get("journey"), Reason: form.Get("reason")}
	return roomURL(request.Caller, request.Room) + "&done=ended", c.Station.EndJourney(ctx, request)
}
