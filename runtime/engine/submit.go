package engine

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// submitState is what a command knows about the lines that it sends.
type submitState struct {
	// digest is the one that the agent gave to submit_selection.
	digest string
	// toCheck lists the lines whose guards have yet to be checked. locks has the locks that each line's guards took.
	toCheck []*subject
	locks   map[*journey.Line][]string
	// checked is true if the guards of all lines have just held, under their locks.
	checked bool
	// blocker is a refusal that only the submit's lookups revealed.
	blocker *refusal.Refusal
	// toConfirm lists the lines that the person must be asked about, and confirmDigest is their digest.
	toConfirm     []*journey.Line
	confirmDigest string

	// lines is set once it is decided to send. alone is the skill of an immediate line that is sent on its own.
	lines    []*journey.Line
	alone    *plan.Skill
	dispatch *journey.Dispatch
	// send is the call in progress, and attempts lists the calls that have been made.
	send     *journey.Send
	attempts []attempt
}

func (s *submitState) receiptName() string { return "digest " + hash([]byte(s.digest)) }

func (s *submitState) addLock(line *journey.Line, name string) {
	if s.locks == nil {
		s.locks = map[*journey.Line][]string{}
	}
	s.locks[line] = append(s.locks[line], name)
}

func (s *submitState) locksOf(lines []*journey.Line) (names []string) {
	for _, line := range lines {
		names = append(names, s.locks[line]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func submitSelection(c *Command) outcome {
	c.submit.digest = protocol.Truncate(c.args["digest"].(string), protocol.MaxIDBytes)
	return continueWith(replaySubmit, takeEvent, digestIsCurrent, runTriggers)
}

func replaySubmit(c *Command) outcome { return c.replayReceipt(c.submit.receiptName()) }

func digestIsCurrent(c *Command) outcome {
	switch current := reply[ReadDigest](c); {
	case current == nil:
		return ask(&ReadDigest{})
	case current.Digest != c.submit.digest:
		return refuse(refusal.SelectionChanged.With())
	default:
		return proceed
	}
}

func runTriggers(c *Command) outcome {
	before := c.state.Room.Journey
	c.state.TriggerPending()
	steps := []step{digestIsCurrent, nothingBlocks, pendingGuardsHold, noLineWasRevised, sendSelection}
	if c.state.Room.Journey == before { // Only a playbook that has just opened can bind other values.
		steps = steps[1:]
	}
	return continueWith(steps...)
}

// nothingBlocks refuses a submit that has a blocker, and otherwise queues the guards of its lines.
func nothingBlocks(c *Command) outcome {
	t := c.state
	retry, _ := c.args["retry"].([]any)
	for _, id := range retry {
		t.Retry = append(t.Retry, id.(string))
	}
	if blockers := c.blockers(t.ProgressOf(t.Room.Lines), pendingLine); len(blockers) > 0 {
		return refuse(blockers[0])
	}
	// The locks of the room's own unknown call must not refuse the submit that would send that call again.
	// In that case each line takes its locks when its turn comes.
	pending, _ := t.LinesToSubmit()
	lock := NoLock
	if c.submit.checked = !slices.ContainsFunc(pending, func(line *journey.Line) bool { return line.UnknownCall() != nil }); c.submit.checked {
		lock = LockOrWait
	}
	c.queueGuards(slices.DeleteFunc(pending, func(line *journey.Line) bool { return !t.NeedsGuards(line) }), lineToSend, lock)
	return proceed
}

func (c *Command) queueGuards(lines []*journey.Line, is occasion, lock LockMode) {
	c.submit.toCheck = nil
	for _, line := range lines {
		c.submit.toCheck = append(c.submit.toCheck, &subject{is: is, skill: c.state.SkillOf(line), line: line, lock: lock})
	}
}

// checkQueued checks the queued lines in order. If one is refused, it is left at the front of the queue.
func (c *Command) checkQueued() outcome {
	for ; len(c.submit.toCheck) > 0; c.submit.toCheck = c.submit.toCheck[1:] {
		if outcome := c.runChecks(c.submit.toCheck[0]); outcome.stops() {
			return outcome
		}
	}
	return proceed
}

func pendingGuardsHold(c *Command) outcome {
	outcome := c.checkQueued()
	if outcome.refused != nil {
		outcome.refused.Line, c.submit.blocker = c.submit.toCheck[0].line.ID, outcome.refused
	}
	return outcome
}

func sendSelection(c *Command) outcome {
	lines, _ := c.state.LinesToSubmit()
	return refuse(c.sendIfConfirmed(lines, nil, c.submit.digest))
}

// sendAlone decides to send an immediate line whose guards have just held.
func (c *Command) sendAlone(s *subject) *refusal.Refusal {
	digest := ""
	if c.state.PersonConfirms(s.line) {
		digest = c.state.LineDigest(s.line)
	}
	c.submit.checked = true
	return c.sendIfConfirmed([]*journey.Line{s.line}, s.skill, digest)
}
