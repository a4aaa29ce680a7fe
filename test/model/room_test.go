package model

import (
	"slices"
	"time"

	"convoy.dev/convoy/test/model/internal/harness"
)

// room is the model's state for one conversation.
type room struct {
	*stationModel
	groups []string
	// lines are those that are pending, and those that the open journey has submitted.
	lines    []*line
	stranded []*line
	open     *playbook
	byEvent  bool
	// used names the reads that have answered, and the writes of which a line has been submitted.
	used    map[string]bool
	flagged bool
	// soldOut is what the stock lookup would say now.
	soldOut bool
}

type line struct {
	// tag is in the line's item and in each of its calls. id is the engine's.
	tag, id       string
	skill, kind   string
	amount, group int
	attempts      map[string]*attempt
	submitted     bool
	// approvedAt is when the line was last approved, and sentAt is when its first call was last sent.
	approvedAt, sentAt time.Time
	rejected           bool
	// retried is true while a submit that names the line in its retry list is under way.
	retried bool
}

// attempt is a call that the tool server has received. The lines of a group share it.
type attempt struct {
	state           state
	key, args, kept string
	// finished is true for an unknown call if the tool server has shown that it is no longer working on it.
	finished bool
}

type state string

const (
	sent    state = "sent"
	failed  state = "failed"
	errored state = "errored"
	unknown state = "unknown"
)

func (l *line) state(call string) state {
	if a := l.attempts[call]; a != nil {
		return a.state
	}
	return ""
}

func (l *line) has(wanted state) bool {
	for _, a := range l.attempts {
		if a.state == wanted {
			return true
		}
	}
	return false
}

// mayStillRun reports whether the tool server may still act on an unknown call of the line.
func (l *line) mayStillRun() bool {
	for _, a := range l.attempts {
		if a.state == unknown && !a.finished {
			return true
		}
	}
	return false
}

// needsRetry reports whether the line has an errored call that only a retry list sends again.
func (r *room) needsRetry(l *line) bool {
	return slices.ContainsFunc(r.callsOf(l), func(c call) bool { return l.state(c.name) == errored && !c.idempotent })
}

// begun reports whether any call of the line may have been sent.
func (l *line) begun() bool { return l.submitted || l.has(sent) || l.has(unknown) }

func (r *room) callsOf(l *line) []call {
	return harness.Filter(r.skill(l.skill).calls, func(c call) bool { return c.only == "" || c.only == l.kind })
}

// unsent returns the line's calls that still have to be sent.
func (r *room) unsent(l *line) []call {
	return harness.Filter(r.callsOf(l), func(c call) bool { return !l.submitted && l.state(c.name) != sent })
}

func (r *room) pending() []*line {
	return harness.Filter(r.lines, func(l *line) bool { return !l.submitted })
}

func (r *room) hasSubmitted() bool {
	return slices.ContainsFunc(r.lines, func(l *line) bool { return l.submitted && r.inJourney(l) })
}

// onlyImmediate reports whether a submit would only finish what immediate writes began.
func (r *room) onlyImmediate() bool {
	return len(r.pending()) > 0 && !slices.ContainsFunc(r.pending(), func(l *line) bool { return !r.skill(l.skill).immediate })
}

func (r *room) has(profile string) bool { return profile == "" || slices.Contains(r.groups, profile) }

func (r *room) eligible(p *playbook) bool { return r.has(p.profile) && (!p.whenFlagged || r.flagged) }

// linesInPart returns the lines in the part that holds this kind, and that part's capacity.
func (r *room) linesInPart(kind string) (lines []*line, capacity int) {
	for _, p := range r.parts {
		if slices.Contains(p.kinds, kind) {
			return harness.Filter(r.lines, func(l *line) bool { return slices.Contains(p.kinds, l.kind) }), p.max
		}
	}
	return nil, 0
}

// with returns a copy of the room with one more line.
func (r *room) with(l *line) *room {
	next := *r
	linesInPart, capacity := r.linesInPart(l.kind)
	next.lines = append(harness.Filter(r.lines, func(old *line) bool { return capacity != 1 || old.begun() || !slices.Contains(linesInPart, old) }), l)
	return &next
}

// markSubmitted marks the lines whose calls have all been sent. A line with no calls is marked if it is among
// those being submitted, once all the others have been sent.
func (r *room) markSubmitted(submitting []*line) {
	rest := slices.ContainsFunc(submitting, func(l *line) bool { return len(r.unsent(l)) > 0 })
	for _, l := range r.pending() {
		if len(r.unsent(l)) == 0 && (len(r.callsOf(l)) > 0 || !rest && slices.Contains(submitting, l)) {
			l.submitted, r.used[l.skill] = true, true
		}
	}
	if r.open == nil {
		r.lines = r.pending()
	}
	r.stranded = harness.Filter(r.stranded, func(l *line) bool { return len(r.unsent(l)) > 0 && l.begun() })
}

// drop removes pending lines. Lines that are partly sent become stranded, for an admin to resolve.
func (r *room) drop(which func(*line) bool) {
	r.stranded = append(r.stranded, harness.Filter(r.pending(), func(l *line) bool { return which(l) && l.begun() })...)
	r.lines = harness.Filter(r.pending(), func(l *line) bool { return !which(l) })
}

func (r *room) inJourney(l *line) bool { return r.open.taskOf(l.skill) != nil }

func (r *room) leave() {
	r.drop(r.inJourney)
	r.open = nil
}

func (r *room) forget() {
	r.drop(func(*line) bool { return true })
	r.open, r.used, r.flagged = nil, map[string]bool{}, false
}
