package engine

import (
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// compute makes the lookups that a line's values and confirmation need. It returns the line as they would leave it, or
// nil if the step has to stop with the outcome.
func (c *Command) compute(s *subject, l *lookups) (*journey.Line, outcome) {
	reads := s.skill.Kind(s.line.Kind).Reads
	need, err := l.resolve(reads.Sent, NoLock)
	if need == nil && err == nil {
		need = l.resolveWhatItCan(reads.All)
	}
	if need != nil {
		return nil, ask(need)
	}
	var next *journey.Line
	if err == nil {
		next, err = c.state.Compute(s.line, l.env)
	}
	if err != nil {
		return nil, refuse(unevaluable(s.skill, "spec.values", err))
	}
	return next, proceed
}

func valuesCanBeComputed(c *Command, s *subject) outcome {
	if !c.state.Computes(s.line) {
		return proceed
	}
	next, outcome := c.compute(s, s.lookups)
	if next != nil {
		s.line.Computed = next.Computed
	}
	return outcome
}

// valuesAreUnchanged works out a line's values again. If what it sends or shows has changed, it takes the new values
// and is not sent. The passing of time alone changes nothing, because the comparison uses the $now of the old values.
func valuesAreUnchanged(c *Command, s *subject) outcome {
	t := c.state
	if !t.Computes(s.line) {
		return proceed
	}
	if s.asShown == nil {
		if s.asShown = s.lookups; s.line.Computed != nil && s.skill.Kind(s.line.Kind).Reads.Now {
			s.asShown = c.newLookups(s)
			s.asShown.env = s.asShown.env.With(expression.Now, s.line.Computed.At)
		}
	}
	next, outcome := c.compute(s, s.asShown)
	if next == nil {
		return outcome
	}
	if !t.Differs(s.line, next) {
		t.TakeValues(s.line, next, false)
		return proceed
	}
	if err := s.asShown.unanswered(); err != nil { // An outage must not replace a price with a question mark.
		return refuse(unevaluable(s.skill, "spec.values", err))
	}
	if next, outcome = c.compute(s, s.lookups); next == nil {
		return outcome
	}
	if t.TakeValues(s.line, next, true); s.is == lineToSend { // The submit is refused once all of its lines are up to date.
		return proceed
	}
	return refuse(refusal.ValuesChanged.With([]string{s.line.ID}))
}

func noLineWasRevised(c *Command) outcome {
	if revised := c.state.Revised; len(revised) > 0 {
		return refuse(refusal.ValuesChanged.With(revised))
	}
	return proceed
}

// followSelection brings up to date what the pending lines show and what their approvers are asked.
func (c *Command) followSelection() {
	c.result.Answer.Notices = append(c.result.Answer.Notices, c.state.FollowSelection()...)
	c.state.Relabel()
	c.state.RequestApprovals()
}
