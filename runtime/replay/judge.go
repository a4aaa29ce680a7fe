// Package replay plays past conversations through a station, and reports what its rules would have refused.
//
// It is one more gatherer around the engine: it keeps rooms in memory, and answers the engine's actions from a
// recording or a transcript. It does no I/O and reads no clock.
package replay

import (
	"slices"
	"strconv"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
)

// Judge decides past calls under one plan. It is not safe for concurrent use.
type Judge struct {
	plan  *plan.Plan
	slots slots
	// readByGateway names the upstream tools that a lookup or the gateway's own read can call.
	readByGateway map[string]bool
	// skillFor has the skill that a transcript's tool stands for.
	skillFor map[string]*plan.Skill
	// rooms counts the conversations so far, to give each its own UID.
	rooms int
}

// NewJudge returns a Judge that takes the plan over. It switches guards off in it for a moment, so nothing else may use it.
func NewJudge(p *plan.Plan) *Judge {
	j := &Judge{slots: slots{}}
	j.Apply(p)
	return j
}

// Apply replaces the plan, as an edit of a running station would.
func (j *Judge) Apply(p *plan.Plan) {
	j.plan, j.readByGateway, j.skillFor = p, toolsReadByGateway(p), SkillsByLoggedName(p)
}

func toolsReadByGateway(p *plan.Plan) map[string]bool {
	tools := map[string]bool{}
	for _, skill := range p.Skills {
		for _, lookup := range skill.Lookups {
			tools[lookup.Tool] = true
		}
		if skill.Invoke != nil && (skill.IsStep || skill.IsWrite()) {
			tools[skill.Invoke.Tool] = true
		}
	}
	return tools
}

// Verdict is what would have become of one call.
type Verdict struct {
	// Answer is the code of the refusal in the agent's answer, or "". It can also stand for a tool server's failure.
	Answer string
	// Refusal is nil unless the station's own rules have refused the call, or have held back a line of its submit.
	Refusal *Refusal
	// Doubt says why the call could not be judged in full, or is "". A Refusal beside it is certain all the same.
	Doubt string
	// Waited is true if a transcript's call needed an approval or a confirmation, which was taken as given.
	Waited bool
}

// Refusal is a call that a rule refuses.
type Refusal struct {
	// Rule says where the rule is written, in the form that the audit log uses.
	Rule    string `json:"rule"`
	Code    string `json:"code"`
	Message string `json:"message"`
	// Error says why the rule could not be evaluated.
	Error string `json:"error,omitempty"`
	// Values holds what a guard has read, as JSON, by path.
	Values map[string]string `json:"values,omitempty"`
}

// Room is what a Judge keeps of one conversation, in the place of the store.
type Room struct {
	state *journey.Room
	// now is the time of the latest command.
	now      time.Time
	events   []protocol.QueuedEvent
	receipts map[string]*journey.Receipt
	archive  []journey.ArchivedRun
	// lastWrite is the answer that a repeat of the latest write would get.
	lastWrite *journey.UnansweredWrite
	slots     map[string][]slotKey

	known knownAnswers
	// waived lists the guards that could not be judged for a line which may still be pending.
	waived []string
	// lost says why nothing more can be judged in the room, or is "".
	lost string

	// lacksWords is true once the recording has withheld something that the person said.
	lacksWords bool

	handles handles
	// extent is the largest that the recording has shown for the conversation.
	extent int
	// trace is nil unless the room is to be written as a scenario.
	trace *Trace
}

// NewRoom starts a conversation.
func (j *Judge) NewRoom() *Room { return &Room{state: &journey.Room{UID: j.nextUID()}} }

func (j *Judge) nextUID() string {
	j.rooms++
	return strconv.Itoa(j.rooms)
}

// moment is when, and under which conditions, a command runs.
type moment struct {
	now         time.Time
	clockOffset time.Duration
	// roomless and shared say how the plan's rooms.fallback serves a call that names no room.
	roomless, shared bool
	// unknown lists the variables that the source does not have.
	unknown []expression.Variable
	// timesKnownSince is when the conversation's real times begin.
	timesKnownSince time.Time
}

// load brings a room up to date, as reading it from the store does.
func (j *Judge) load(room *Room, at moment) *journey.Transition {
	if at.now.After(room.now) {
		room.now = at.now
	}
	state := &journey.Transition{
		Plan: j.plan, Room: room.state, Now: room.now, ClockOffset: at.clockOffset, Roomless: at.roomless,
		Watch: &expression.Watch{Unknown: at.unknown, KnownSince: at.timesKnownSince},
	}
	uid, active := state.Room.UID, state.Room.Active
	if state.Refresh(j.nextUID(), at.shared); state.Room.UID != uid {
		room.receipts, room.known = nil, knownAnswers{}
	}
	if state.Room.Active.IsZero() {
		room.forgetOldEvents(state, active)
	}
	return state
}

// forgetOldEvents drops the events that a gateway would have pruned, because their room was not stored.
func (r *Room) forgetOldEvents(state *journey.Transition, lastActive time.Time) {
	idle := state.Plan.Spec.Rooms.IdleTimeout.Duration
	isKept := len(state.Room.Stranded) > 0 || state.Room.HasExpiryNotice() && state.Now.Sub(lastActive) < 2*idle
	r.events = slices.DeleteFunc(r.events, func(event protocol.QueuedEvent) bool { return !isKept && state.Now.Sub(event.At) > idle })
}

// commit keeps those effects of a command that later commands can read.
func (j *Judge) commit(room *Room, state *journey.Transition) {
	effects := state.Effects
	state.Effects = journey.Effects{}
	for _, id := range effects.SlotsReleased {
		j.slots.release(room, id)
	}
	for _, receipt := range effects.Receipts {
		if room.receipts == nil {
			room.receipts = map[string]*journey.Receipt{}
		}
		room.receipts[receipt.Name] = withoutContent(&receipt)
	}
	if write := effects.Unanswered; write != nil {
		room.lastWrite = &journey.UnansweredWrite{Number: write.Number, Receipt: withoutContent(write.Receipt)}
	}
	room.archive = append(room.archive, effects.ArchivedRuns...)
	room.events = slices.DeleteFunc(room.events, func(event protocol.QueuedEvent) bool { return slices.Contains(effects.EventsTaken, event) })
}

// withoutContent keeps only the part of a receipt that decides a verdict, because many rooms can be open at once.
func withoutContent(receipt *journey.Receipt) *journey.Receipt {
	if receipt == nil {
		return nil
	}
	return &journey.Receipt{Fingerprint: receipt.Fingerprint, Answer: protocol.Answer{Refusal: receipt.Answer.Refusal}}
}
