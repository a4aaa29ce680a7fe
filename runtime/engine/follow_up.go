package engine

import (
	"cmp"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
)

// A call can leave work for the gateway: reads of steps that have opened, a wait, a method to score, an undo. Each piece
// is stored in the room first, and is then done by a further command, so that any replica can take it over.

// MaxWait is how long a call stays with a wait, which then goes on without it.
const MaxWait = 20 * time.Second

// resumption is what one command of a call passes on to the next.
type resumption struct {
	// answered is true once the call itself has been decided, so that only the gateway's own work is left.
	answered bool
	// follows is true if the call waits for the journey's wait, up to Call.WaitUntil.
	follows bool
	// waitedIn is the id of the journey in which a write has been put off until a wait is over.
	waitedIn string
	// foundNoJourney is true if no journey was open when the write was judged, so that it has opened any that is open now.
	foundNoJourney bool
	// undoStopped is true if the gateway is stopping, and has left an undo to another replica.
	undoStopped bool
	// guides is true if a tool server's own result needs the journey's next step added.
	guides bool
}

// resume picks the steps for the work that comes before the call, or that is left after it. It proceeds if the call
// itself is next.
func resume(c *Command) outcome {
	if earlier := c.call.Earlier; earlier != nil {
		c.result = *earlier
	}
	room := c.state.Room
	if c.result.resume.answered = c.result.resume.answered || c.call.Background; room.Submit == nil && !c.result.resume.undoStopped {
		if c.undo = room.DueUndo(); c.undo != nil {
			c.putOff = true
			return continueWith(undoSteps()...)
		}
	}
	if c.result.resume.answered {
		return continueWith(followUp)
	}
	return proceed
}

func followUp(c *Command) outcome {
	if c.state.Room.Submit != nil {
		return proceed
	}
	if outcome := c.readDueSteps(nil); outcome.stops() {
		return outcome
	}
	return c.scoreMethods(nil)
}

// scoreMethods has the model score the methods of each open task under choose: clm. newLine may be nil.
func (c *Command) scoreMethods(newLine *journey.Line) outcome {
	if rank := reply[Rank](c); rank != nil {
		c.state.RecordChoice(&rank.Question, rank.Ranking, c.call.Key)
	}
	if question := c.state.MethodQuestion(newLine); question != nil {
		return ask(&Rank{Question: *question})
	}
	return proceed
}

func methodsAreScored(c *Command, s *subject) outcome { return c.scoreMethods(s.line) }

// takeUpdates moves what the agent has not been told from the room to the answer. It must come before the last commit.
func (c *Command) takeUpdates() {
	t, answer := c.state, &c.result.Answer
	switch {
	case t.Room.Submit != nil:
		c.result.StepsChanged = true
	case c.call.Background:
		t.TellCompleted()
	default:
		if t.KeepCaller(c.call.Request.Caller); c.putOff && !c.result.resume.answered {
			t.MarkUpdatesAsEarlier()
		}
		answer.Updates, t.Room.Updates = journey.MergeUpdates(c.call.earlierUpdates(), t.Room.Updates), nil
		answer.ToolsChanged = t.UpdateToolList() || c.call.Earlier != nil && c.call.Earlier.Answer.ToolsChanged
		c.noteWhatIsShown()
	}
}

func (call Call) earlierUpdates() []protocol.Update {
	if call.Earlier == nil {
		return nil
	}
	return call.Earlier.Answer.Updates
}

// planResumption sets when the call has to go on, if it does.
func (c *Command) planResumption() {
	t, state := c.state, &c.result.resume
	state.answered, state.follows = state.answered || !c.putOff, state.follows || t.WaitStarted
	next := slices.MaxFunc([]time.Time{t.Room.NextReadAt(), t.Now}, time.Time.Compare)
	switch c.result.ResumeAt = (time.Time{}); {
	case c.undo != nil:
		c.result.ResumeAt = t.Now
	case !state.answered:
		c.result.ResumeAt = next
	case t.Room.Submit != nil || c.submit.toConfirm != nil:
	case t.Room.DueUndo() != nil && !state.undoStopped || t.MethodQuestion(nil) != nil:
		c.result.ResumeAt = t.Now
	case state.follows && !t.Room.NextReadAt().IsZero() && !next.After(c.call.WaitUntil):
		c.result.ResumeAt = next
	}
}

// IsAnswered is false for the result of a call that has been put off, which is no answer to it.
func (r *Result) IsAnswered() bool { return r.ResumeAt.IsZero() || r.resume.answered }

// putOffUntilWaitEnds ends the command without judging its write, if that write waits for a step that the gateway
// will read again before the call has to answer.
func putOffUntilWaitEnds(c *Command, s *subject) outcome {
	t := c.state
	next := t.Room.NextReadAt()
	if next.IsZero() || next.After(c.call.WaitUntil) || !t.Now.Before(c.call.WaitUntil) || !t.WaitsForGateway(s.line) {
		return proceed
	}
	c.putOff, c.result.resume.waitedIn = true, cmp.Or(c.result.resume.waitedIn, t.Room.Journey.ID)
	return continueWith(decided)
}
