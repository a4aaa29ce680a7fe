package console

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
)

// A page counts only the newest entries of the last week, so that it stays fast on a large log.
const (
	windowEntries = 10_000
	windowAge     = 7 * 24 * time.Hour
)

const eventRefused = "refused"

// window is the part of the log that a page counts, oldest first.
type window struct {
	entries []protocol.LogEntry
	// truncated is true if the week has more entries than the window.
	truncated bool
}

func (c *Console) window(ctx context.Context) (window, error) {
	entries, more, err := c.Store.RecentLog(ctx, protocol.RoomKey{}, windowEntries)
	read, since := len(entries), c.Now().Add(-windowAge)
	entries = slices.DeleteFunc(entries, func(e protocol.LogEntry) bool { return e.Time.Before(since) })
	slices.Reverse(entries)
	return window{entries, more && len(entries) == read}, err
}

// Span describes the period that the counts cover.
func (w window) Span() string {
	if w.truncated {
		return fmt.Sprintf("The newest %s entries of the log, since %s", number(len(w.entries)), w.entries[0].Time.UTC().Format("2 Jan 15:04 UTC"))
	}
	return "The last 7 days"
}

func keyOf(e *protocol.LogEntry) protocol.RoomKey {
	return protocol.RoomKey{Caller: e.Caller, Room: e.Room}
}

// cause counts the refusals from one rule, or with one code at one tool.
type cause struct {
	Count int
	// Share is Count divided by the count of the most frequent cause.
	Share float64
	Last  *protocol.LogEntry
}

type causes map[string]*cause

func (c causes) add(e *protocol.LogEntry) {
	id := strings.Join([]string{e.Code, cmp.Or(e.Rule, e.Tool), e.Auditing}, " ")
	if c[id] == nil {
		c[id] = &cause{}
	}
	c[id].Count++
	c[id].Last = e
}

// Top lists the most frequent causes.
func (c causes) Top(limit int) (top []cause) {
	ids := slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(c[b].Count-c[a].Count, cmp.Compare(a, b)) })
	for _, id := range ids[:min(len(ids), limit)] {
		top = append(top, cause{c[id].Count, share(c[id].Count, c[ids[0]].Count), c[id].Last})
	}
	return top
}

// roomSummary summarises a room's entries in the window.
type roomSummary struct {
	protocol.RoomKey
	Last     *protocol.LogEntry
	Playbook string
	Refusals int
}

// rooms returns the rooms in the window, most recently active first.
func (w window) rooms() (rooms []*roomSummary) {
	byKey := map[protocol.RoomKey]*roomSummary{}
	for i := range slices.Backward(w.entries) {
		e := &w.entries[i]
		if e.Room == "" {
			continue
		}
		room := byKey[keyOf(e)]
		if room == nil {
			room = &roomSummary{RoomKey: keyOf(e), Last: e}
			byKey[room.RoomKey], rooms = room, append(rooms, room)
		}
		if e.Event != protocol.EventWouldRefuse {
			room.Playbook = cmp.Or(room.Playbook, e.Playbook)
		}
		if e.Event == eventRefused {
			room.Refusals++
		}
	}
	return rooms
}

// trafficSteps are the periods that one bar may cover. The last one is enough for the longest window.
var trafficSteps = []time.Duration{time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour}

// traffic returns a chart of the calls that were sent or refused, or nil if there are none.
func (w window) traffic() *chart {
	const minBars, maxBars = 12, 48
	calls := slices.DeleteFunc(slices.Clone(w.entries), func(e protocol.LogEntry) bool { return e.Event != eventRefused && e.Event != string(protocol.Sent) })
	if len(calls) == 0 {
		return nil
	}
	byTime := func(a, b protocol.LogEntry) int { return a.Time.Compare(b.Time) }
	first, last := slices.MinFunc(calls, byTime).Time, slices.MaxFunc(calls, byTime).Time
	step := trafficSteps[len(trafficSteps)-1]
	if i := slices.IndexFunc(trafficSteps, func(step time.Duration) bool { return last.Sub(first) < (maxBars-1)*step }); i >= 0 {
		step = trafficSteps[i]
	}
	end := last.Truncate(step).Add(step)
	bars := min(max(int(end.Sub(first.Truncate(step))/step), minBars), maxBars)
	start := end.Add(-time.Duration(bars) * step)
	sent, refused, most := make([]int, bars), make([]int, bars), 0
	for _, e := range calls {
		i := max(int(e.Time.Sub(start)/step), 0)
		if e.Event == eventRefused {
			refused[i]++
		} else {
			sent[i]++
		}
		most = max(most, sent[i]+refused[i])
	}
	return drawTraffic(start.UTC(), step, sent, refused, most)
}

func drawTraffic(start time.Time, step time.Duration, sent, refused []int, most int) *chart {
	layout := "15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	} else if step >= time.Hour {
		layout = "Mon 15:04"
	}
	plot := &chart{Summary: "Writes sent and calls refused, over time", XTitle: "UTC", Legend: []key{{"info", "Writes sent"}, {"bad", "Calls refused"}}}
	var top int
	plot.Y, top = integerTicks(most)
	width := share(1, len(sent))
	for i := range sent {
		at, left := start.Add(time.Duration(i)*step).Format(layout), (float64(i)+0.12)*width
		title := fmt.Sprintf("%s: %d sent, %d refused", at, sent[i], refused[i])
		plot.Bars = append(plot.Bars,
			bar{point{left, share(sent[i], top)}, point{0.76 * width, share(sent[i], top)}, "info", title},
			bar{point{left, share(sent[i]+refused[i], top)}, point{0.76 * width, share(refused[i], top)}, "bad", title})
		if every := (len(sent) + 3) / 4; i%every == every/2 {
			plot.X = append(plot.X, tick{point{X: (float64(i) + 0.5) * width}, at})
		}
	}
	return plot
}

type overview struct {
	window
	Report    status.Report
	Rooms     int
	Events    map[string]int
	Traffic   *chart
	Refusals  causes
	Approvals int
}

// OtherJourneys says how many journeys opened, and how many of them exited or were undone, if any did.
func (o overview) OtherJourneys() string {
	text := number(o.Events[protocol.EventOpened]) + " opened"
	for _, end := range []string{protocol.EventExited, protocol.EventUndone} {
		if o.Events[end] > 0 {
			text += ", " + number(o.Events[end]) + " " + end
		}
	}
	return text
}

func (c *Console) overview(r *http.Request) (view, error) {
	recent, err := c.window(r.Context())
	if err != nil {
		return view{}, err
	}
	page := overview{window: recent, Report: c.Status(), Rooms: len(recent.rooms()), Events: map[string]int{}, Traffic: recent.traffic(), Refusals: causes{}}
	for i, e := range recent.entries {
		if page.Events[e.Event]++; e.Event == eventRefused {
			page.Refusals.add(&recent.entries[i])
		}
	}
	approvals, err := c.Station.AllApprovals(r.Context())
	page.Approvals = len(approvals)
	return view{Name: "overview", Section: "overview", Title: "Overview", Data: page}, err
}
