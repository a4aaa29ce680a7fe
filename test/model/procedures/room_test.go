package procedures

import (
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// moment orders the reads and the writes of a conversation.
type moment int

// room is the model's state for one conversation.
type room struct {
	*stationModel
	isManager bool
	// lines are those that are pending, and those that were sent while the journey has been open.
	lines    []*line
	stranded []*line
	journey  *journey
	answers  []*answer
	// forgetsUpTo is when a run last finished that had sent something. The engine may then forget earlier reads.
	forgetsUpTo moment
	// changes are the calls and the undos of all the room's journeys that may have arrived.
	changes []change
	// readSkills are the reads that have answered, for dependsOn.
	readSkills map[*skill]bool
	choices    *chooser
	// unseen is a line that conditions on the selection ignore. With ignoresStaged, they ignore all that have not begun.
	unseen        *line
	ignoresStaged bool
}

type journey struct {
	*run
	byEvent bool
	// lingers is true once only a line that belongs to no task, or one that was then removed, has kept the journey open.
	lingers bool
	// errored lists the steps whose last call was an immediate write that errored, and so left no line.
	errored []place
}

// run is one pass through a playbook: the journey itself, a sub-playbook, or one element of a forEach.
type run struct {
	*playbook
	parent *run
	// path is the prefix of the names of its steps.
	path string
	// runs has the runs of each playbook task. All but the last are finished.
	runs map[*task][]*run
	// Only reads made after since count.
	since moment
	// finishedFor is the element of a run of a forEach, once that run is finished.
	finishedFor string
	// finishedAbout holds the parent's id and zone at that time, and the id that the parent had handed to the run.
	finishedAbout [3]string
}

// arguments are those of a read or a write. An empty id is left out.
type arguments struct {
	ID     string `json:"id,omitempty"`
	View   string `json:"view,omitempty"`
	Tag    string `json:"tag,omitempty"`
	Zone   string `json:"zone,omitempty"`
	Amount *int   `json:"amount,omitempty"`
	Slot   string `json:"slot,omitempty"`
}

const (
	fullView = "full"
	// keptReads is how many reads a room is sure to keep.
	keptReads = 64
)

// response is what the tool server says. A read may leave out its flag and its names, and a write its receipt.
type response struct {
	Serial   int      `json:"serial"`
	ID       string   `json:"id,omitempty"`
	Flag     *bool    `json:"flag,omitempty"`
	OK       bool     `json:"ok"`
	Solved   bool     `json:"solved"`
	Names    []string `json:"names,omitzero"`
	Receipt  object   `json:"receipt"`
	Rejected bool     `json:"rejected,omitempty"`
}

// answer is a read that the tool server has answered without an error.
type answer struct {
	skill *skill
	args  arguments
	response
	at moment
}

type change struct {
	journey *journey
	// id is the subject of the run that made the call, if it had one.
	id string
	at moment
}

type line struct {
	arguments
	// id is the engine's name for the line.
	id    string
	skill *skill
	// place is the line's step in the open journey. It is the zero value for a line that belongs to no task.
	place
	attempts map[string]*attempt
	// before is the progress of the line's run just before the line began to go out.
	before *progress
	// retried is true while a submit that names the line in its retry list is under way.
	retried bool
}

type place struct {
	run  *run
	task *task
}

// attempt is a call that the tool server has received.
type attempt struct {
	state state
	param any
	response
	// madeAt is when it was received. at is the same, until an admin settles it.
	at, madeAt moment
}

type state string

const (
	sent    state = "sent"
	failed  state = "failed"
	errored state = "errored"
	unknown state = "unknown"
	dropped state = "dropped"
)

func (l *line) state(call string) state {
	if a := l.attempts[call]; a != nil {
		return a.state
	}
	return ""
}

func (l *line) has(wanted state) bool {
	return slices.ContainsFunc(l.skill.calls, func(c call) bool { return l.state(c.name) == wanted })
}

// begun reports whether the line has a call that was sent or may have been. It can then no longer be removed.
func (l *line) begun() bool { return l.has(sent) || l.has(unknown) }

func (l *line) pending() bool {
	return slices.ContainsFunc(l.skill.calls, func(c call) bool { return l.state(c.name) != sent })
}

// outstanding reports whether other tasks still wait for the line. A notify call only has to have been tried.
func (l *line) outstanding() bool {
	return slices.ContainsFunc(l.skill.calls, func(c call) bool { return l.state(c.name) != sent && (!c.notify || l.state(c.name) == "") })
}

func (l *line) sentAt() (at moment) {
	for _, c := range l.skill.calls {
		if a := l.attempts[c.name]; a != nil && !c.notify {
			at = max(at, a.at)
		}
	}
	return at
}

func (l *line) method() *method { return l.task.methodFor(l.skill) }
func (l *line) inJourney() bool { return l.task != nil }
func (l *line) isExit() bool    { return l.inJourney() && l.method().exit }

// within reports whether a run is this one, or is under it.
func (r *run) within(outer *run) bool {
	return r != nil && (r == outer || r.parent.within(outer))
}

// isFinished reports whether the run, or one above it, is a finished run of a forEach.
func (r *run) isFinished() bool { return r != nil && (r.finishedFor != "" || r.parent.isFinished()) }

func (r *run) startRun(t *task, since moment) {
	r.runs[t] = append(r.runs[t], &run{playbook: t.playbook, parent: r, path: r.path + t.name + "/", runs: map[*task][]*run{}, since: since})
}

func (r *room) pending() []*line      { return harness.Filter(r.lines, (*line).pending) }
func (r *room) journeyLines() []*line { return harness.Filter(r.lines, (*line).inJourney) }

func (r *room) linesAt(at place) []*line {
	return harness.Filter(r.lines, func(l *line) bool { return l.place == at })
}

func (r *room) linesUnder(outer *run) []*line {
	return harness.Filter(r.lines, func(l *line) bool { return l.run.within(outer) })
}

func (r *room) hasSent() bool {
	return slices.ContainsFunc(r.journeyLines(), func(l *line) bool { return !l.pending() })
}

func (r *room) hasPending() bool { return slices.ContainsFunc(r.journeyLines(), (*line).pending) }

// mayHaveForgotten reports whether a new journey could use a read that the engine need not have kept.
func (r *room) mayHaveForgotten() bool {
	return slices.ContainsFunc(r.answers, func(a *answer) bool {
		isStale := slices.ContainsFunc(r.changes, func(c change) bool { return c.at > a.at && c.id == "" })
		return !isStale && (a.at <= r.forgetsUpTo || len(r.answers) > keptReads)
	})
}

// without returns a copy of the room that lacks some lines.
func (r *room) without(lines ...*line) *room {
	next := *r
	next.lines = harness.Filter(r.lines, func(l *line) bool { return !slices.Contains(lines, l) })
	return &next
}

// forgetSent drops the sent lines that no journey holds.
func (r *room) forgetSent() {
	r.lines = harness.Filter(r.lines, func(l *line) bool { return l.pending() || r.journey != nil })
	r.stranded = harness.Filter(r.stranded, func(l *line) bool { return l.pending() && l.begun() })
}

// drop removes lines. Those that are partly sent become stranded, for an admin to resolve.
func (r *room) drop(lines []*line) {
	r.stranded = append(r.stranded, harness.Filter(lines, func(l *line) bool { return l.pending() && l.begun() })...)
	r.lines = r.without(lines...).lines
}
