// Package engine decides what a call of a tool does. It does no I/O, reads no clock and calls nothing
// that its caller provides.
//
// A Command is a state machine. Next returns the one Action that has to happen before the command can go
// on. The caller performs it, stores the reply in the action, and calls Next again, until it gets a
// *Result. Serving, audit mode and convoy test differ only in how they perform the actions.
package engine

import (
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Call is an agent's request, with what was known when it arrived.
type Call struct {
	Request *protocol.Request
	Key     protocol.RoomKey
	// FinishedWrites is what the room's FinishedWrites returned when the call first saw the room.
	FinishedWrites int
	// Blocked is set for a call with no room that must not add a line, because an equal call has an
	// unknown outcome or because its arguments could not be compared with those of earlier calls.
	Blocked *refusal.Refusal
	// Nonce is random text. It becomes the room's secret key if the room needs a new one.
	Nonce string
	// Earlier is the result of the call's last command, if that asked to be resumed.
	Earlier *Result
	// WaitUntil is the latest time at which the call may be resumed for a wait.
	WaitUntil time.Time
	// Background is true if there is no agent's call, and the command only does the work that is due in the room.
	Background bool
}

// Command is one attempt to decide a call and carry it out. If its commit loses the race for the room,
// the caller starts a new command on the newer room.
type Command struct {
	call  Call
	state *journey.Transition
	// steps is the work that is left. pending is the action that the first step is waiting for.
	steps   []step
	pending Action

	args map[string]any
	// argsArePrepared is true once the tool's schema has accepted them.
	argsArePrepared bool
	consent         *protocol.Consent
	// subject is the read or the line that the call is about.
	subject *subject
	// events lists the events that wait in the room. It is nil until they have been read.
	events *ReadEvents
	repeat repeatState
	submit submitState
	// lastCall is the last call that was sent, for LastSent.
	lastCall madeCall
	stepRead stepReadState
	// undo is the line whose undo the command sends, and undoCall is the call in progress.
	undo     *journey.Line
	undoCall toolcall.Request
	// unauthorized is set if there is no credential for the call or the undo that is about to be made.
	unauthorized *toolcall.Result
	// putOff is true if the command ends without deciding the call, which a later command does.
	putOff bool

	// progress and view describe the room as the command leaves it. See viewRoom.
	progress *plan.Progress
	view     protocol.View

	refused *refusal.Refusal
	// failedGuard is the last guard that refused, for the log.
	failedGuard failedGuard
	result      Result
}

// New starts a command. It changes state.Room in place, and collects in state.Effects what each commit must store.
func New(state *journey.Transition, call Call) *Command {
	state.Caller = activation.Identify(state.Plan, call.Request.Caller)
	return &Command{call: call, state: state, consent: call.Request.Consent, steps: []step{resume, begin}}
}

// Next returns what has to be done now. It must not be called after it has returned a *Result.
func (c *Command) Next() Action {
	for {
		switch outcome := c.steps[0](c); {
		case outcome.action != nil:
			c.pending = outcome.action
			return outcome.action
		case outcome.refused != nil:
			c.refused, c.steps = outcome.refused, []step{decided}
		case outcome.next != nil:
			c.steps = outcome.next
		case len(c.steps) > 1:
			c.steps = c.steps[1:]
		default:
			c.steps = []step{decided}
		}
	}
}

// step is one piece of a command's work. A step that asks for an action runs again once the action has been
// performed, so whatever it does before it asks must be safe to repeat.
type step func(*Command) outcome

// outcome says how a step ended. At most one field is set, and the zero value goes on to the next step.
type outcome struct {
	action  Action
	refused *refusal.Refusal
	next    []step
}

var proceed = outcome{}

// ask waits for an action to be performed, or proceeds if action is nil.
func ask(action Action) outcome { return outcome{action: action} }

// refuse ends the decision with a refusal, or proceeds if refused is nil. What was done before is kept.
func refuse(refused *refusal.Refusal) outcome { return outcome{refused: refused} }

// continueWith replaces the steps that are left.
func continueWith(steps ...step) outcome { return outcome{next: steps} }

func (o outcome) stops() bool { return o.action != nil || o.refused != nil || o.next != nil }

// reply returns the action of this type that has just been performed, or nil if the step has yet to ask for it.
// It returns each action only once.
func reply[T any](c *Command) *T {
	action, performed := c.pending.(*T)
	if performed {
		c.pending = nil
	}
	return action
}

// begin picks the steps for the tool that was called.
func begin(c *Command) outcome {
	request := c.call.Request
	if c.state.Room.Submit == nil {
		c.state.MarkUpdatesAsEarlier()
	}
	if refused := c.keepRequestText(request.Words); refused != nil {
		return refuse(refused)
	}
	c.state.Hear(request.Words)
	if own := ownTools[request.Tool]; own != nil {
		if refused := c.decodeArguments(own.input.Prepare); refused != nil {
			return refuse(refused)
		}
		return continueWith(own.steps...)
	}
	skill := c.state.Plan.SkillByTool[request.Tool]
	if skill == nil { // The plan has changed since the call arrived.
		return refuse(refusal.Withdrawn.With(request.Tool))
	}
	c.subject = &subject{skill: skill, line: &journey.Line{Skill: skill.Name}}
	switch {
	case !skill.IsWrite():
		c.subject.is = readCall
		return continueWith(checkSubject, answerRead)
	case skill.ShowsOffers():
		c.subject.is = offersCall
		return continueWith(checkSubject, showOffers)
	default:
		c.subject.is, c.subject.lock = writeCall, lockModeOf(skill)
		return continueWith(checkSubject, addLineOrAnswerRead)
	}
}

// keepRequestText stores what the person wants, for the model to score.
func (c *Command) keepRequestText(words string) *refusal.Refusal {
	if len(words) > protocol.MaxRequestBytes {
		return refusal.RequestTooLong.With(protocol.MaxRequestBytes >> 10)
	}
	if words != "" && !c.state.Roomless {
		c.state.Room.Request = words
	}
	return nil
}

// decided ends the checks, and goes on to send the lines or to commit the answer.
func decided(c *Command) outcome {
	sends := c.submit.lines != nil
	if reply[Decided](c) == nil {
		switch t := c.state; {
		case sends:
			t.PrepareToSend(c.submit.lines)
		case t.Room.Submit != nil || c.putOff:
		case t.IsProcedure():
			t.Advance(false)
		default:
			t.ScheduleReads(t.Room.Lines) // An edit may have removed a step that the gateway was reading.
		}
		return ask(&Decided{Sends: sends, SendsAlone: c.submit.alone != nil})
	}
	if c.state.Room.Submit == nil {
		c.followSelection()
	}
	if sends {
		c.state.KeepCaller(c.call.Request.Caller)
		return continueWith(beginSending, nextCall)
	}
	c.answerWithRefusal(c.refused)
	c.renewSecretKey()
	c.takeUpdates()
	return continueWith(commit, finish)
}

func commit(c *Command) outcome {
	if reply[Commit](c) == nil {
		return ask(&Commit{})
	}
	return proceed
}
