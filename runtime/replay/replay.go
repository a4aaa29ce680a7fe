package replay

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// Sink receives the conversations of a source.
type Sink interface {
	Transcript(*transcript.Conversation)
	// Event receives recorded events in the order of their times, so rooms are interleaved.
	Event(*recording.Event)
}

// Options says how to replay.
type Options struct {
	Setting
	// Trace is the id of a conversation whose steps the report should have, or "".
	Trace string
	// Examples is how many rooms the report describes for each rule and each reason.
	Examples int
}

// Replay judges conversations, and collects the results. It is not safe for concurrent use.
type Replay struct {
	options Options
	// tracks has one track for the enforced rules, and a second for all rules if some are in audit mode.
	tracks []track
	// sharesRooms is true if a plan serves all of a caller's calls that name no room in one room.
	sharesRooms bool
	open        map[protocol.RoomKey]*conversation
	report      *Report
	// position counts the conversations and events of the source so far.
	position int
}

// track judges each call under a station and under its base, which may be nil.
type track struct{ station, base *Judge }

// New returns a Replay that takes the plans over, as NewJudge does. With a base, it reports only what differs from that.
func New(station, base *plan.Plan, options Options) *Replay {
	r := &Replay{options: options, open: map[protocol.RoomKey]*conversation{}, report: newReport(base != nil, options.Examples)}
	r.sharesRooms = station.Spec.Rooms.Fallback == v1alpha1.FallbackCaller || base != nil && base.Spec.Rooms.Fallback == v1alpha1.FallbackCaller
	r.tracks = []track{{station: NewJudge(station)}}
	if station.AuditPlan != nil {
		r.tracks = append(r.tracks, track{station: NewJudge(station.AuditPlan)})
	}
	if base != nil {
		r.tracks[0].base = NewJudge(base)
	}
	if base != nil && station.AuditPlan != nil {
		r.tracks[1].base = NewJudge(cmp.Or(base.AuditPlan, base))
	}
	return r
}

// conversation is one room on its way through every track.
type conversation struct {
	Room    Place
	calls   int
	courses []course
}

// course is one room on one track.
type course struct {
	room, baseRoom *Room
	outcome
}

func (r *Replay) begin(place Place) *conversation {
	place.position = r.position
	c := &conversation{Room: place, courses: make([]course, len(r.tracks))}
	for i, track := range r.tracks {
		if c.courses[i].room = track.station.NewRoom(); track.base != nil {
			c.courses[i].baseRoom = track.base.NewRoom()
		}
		if place.ID == r.options.Trace && place.ID != "" {
			c.courses[i].room.trace = &Trace{Room: place.ID}
		}
	}
	return c
}

// Transcript judges a conversation up to its first refusal. What the agent did after that, it would not have done.
func (r *Replay) Transcript(source *transcript.Conversation) {
	r.position++
	c := r.begin(Place{ID: source.ID, Source: source.Place})
	passedOver := 0
	for _, call := range source.Calls {
		if judge := r.tracks[0].station; judge.skillFor[call.Tool] == nil && !judge.readByGateway[call.Tool] && !slices.Contains(plan.OwnTools, call.Tool) {
			r.report.countOtherTool(protocol.Truncate(call.Tool, protocol.MaxIDBytes), 1)
			passedOver++
		}
	}
	r.report.StationCalls += len(source.Calls) - passedOver
	for i, track := range r.tracks {
		course := &c.courses[i]
		station := track.station.newLogged(source, r.options.Setting, course.room)
		var base *logged
		if track.base != nil {
			base = track.base.newLogged(source, r.options.Setting, course.baseRoom)
		}
		for position := 0; position <= len(source.Calls) && len(source.Calls) > 0 && !course.isOver; position++ {
			verdict, baseVerdict := station.play(position), Verdict{}
			if base != nil && course.allowed == nil {
				baseVerdict = base.play(position)
			}
			course.add(verdict, baseVerdict, "", func() Call { return station.describe(position) })
		}
		if passedOver > 0 && passedOver == len(source.Calls) && course.doubted == nil {
			course.doubted = &Finding{Call: station.describe(0), Reason: "the station has none of the tools that it calls"}
		}
	}
	r.end(c)
}

// Event judges a room's next recorded event.
func (r *Replay) Event(event *recording.Event) {
	r.position++
	standsAlone := r.standsAlone(event)
	if standsAlone && event.Type != recording.Call {
		return
	}
	c := r.open[event.RoomKey]
	if c == nil {
		c = r.begin(placeOf(event, standsAlone))
		r.open[event.RoomKey] = c
	}
	if event.Request != nil {
		c.calls++
	}
	for i, track := range r.tracks { // A room is played to its end, because it shares the rate limits with the others.
		course := &c.courses[i]
		verdict, baseVerdict := track.station.Event(course.room, event), Verdict{}
		if track.base != nil {
			baseVerdict = track.base.Event(course.baseRoom, event)
		}
		if request := event.Request; request != nil {
			course.add(verdict, baseVerdict, cmp.Or(event.Answer.Refusal, event.Answer.Held), func() Call { return newCall(c.calls, request.Tool, request.Arguments, event.Time) })
		}
	}
	if event.Last || standsAlone {
		delete(r.open, event.RoomKey)
		if c.calls > 0 {
			r.end(c)
		}
	}
}

// standsAlone reports whether an event names no room, and so belongs to no conversation but its own.
func (r *Replay) standsAlone(event *recording.Event) bool { return event.Room == "" && !r.sharesRooms }

func placeOf(event *recording.Event, standsAlone bool) Place {
	if standsAlone {
		return Place{ID: event.Time.Format(time.RFC3339Nano), Caller: event.Caller}
	}
	return Place{ID: cmp.Or(event.Room, protocol.SharedRoom), Caller: event.Caller}
}

// end reports a room by its enforced rules if they refuse it or allow it, and otherwise by all of its rules.
func (r *Replay) end(c *conversation) {
	enforced, reported := &c.courses[0], &c.courses[len(c.courses)-1]
	if enforced.refused != nil || enforced.allowed != nil {
		reported = enforced
	}
	reported.doubted = cmp.Or(enforced.doubted, reported.doubted)
	r.report.add(c.Room, &reported.outcome, reported != enforced)
	if trace := reported.room.trace; trace != nil {
		trace.position, trace.InAuditMode = c.Room.position, reported != enforced && reported.refused != nil
		r.report.Traces = append(r.report.Traces, trace)
	}
}

// Finish ends the rooms that are still open, and returns the report.
func (r *Replay) Finish() *Report {
	byName := func(a, b protocol.RoomKey) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Room, b.Room))
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.open), byName) {
		if c := r.open[key]; c.calls > 0 {
			r.end(c)
		}
	}
	clear(r.open)
	r.report.sort()
	return r.report
}

// outcome is what a room comes to on one track.
type outcome struct {
	// refused is the first call that the station refuses and its base does not, and allowed the first of the reverse.
	// doubted is the first call that could not be judged.
	refused, allowed, doubted *Finding
	waited                    bool
	// isOver is true once the conversation could not have gone on as it really did.
	isOver bool
}

// add takes in the verdicts on one call. recorded is the code with which the call was really refused, or "".
func (c *course) add(verdict, base Verdict, recorded string, call func() Call) {
	if c.isOver {
		return
	}
	if c.waited = c.waited || verdict.Waited; verdict.Doubt != "" && c.doubted == nil {
		c.doubted = &Finding{Call: call(), Reason: verdict.Doubt}
	}
	switch {
	case verdict.Refusal != nil && base.Refusal == nil:
		c.refused, c.isOver = &Finding{Call: call(), Refusal: verdict.Refusal}, true
	case verdict.Refusal != nil:
		c.isOver = recorded == ""
	case base.Refusal != nil && verdict.Doubt == "" && c.allowed == nil:
		c.allowed = &Finding{Call: call(), Refusal: base.Refusal}
	}
	c.isOver = c.isOver || c.room.lost != "" && c.doubted != nil
	if trace := c.room.trace; trace != nil {
		trace.Doubt, trace.ended = cmp.Or(trace.Doubt, verdict.Doubt), c.refused != nil
	}
}
