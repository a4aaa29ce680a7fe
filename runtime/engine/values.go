package engine

import (
	"errors"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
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
		return nil, refuse(valueUnknown(s.skill, err))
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
	shown, outcome := c.compute(s, s.asShown)
	next := shown
	if shown != nil && s.asShown != s.lookups {
		next, outcome = c.compute(s, s.lookups)
	}
	if next == nil {
		return outcome
	}
	if !t.Differs(s.line, shown) && !t.NeedsMoreConsent(s.line, next) {
		t.TakeValues(s.line, shown, false)
		return proceed
	}
	if err := s.asShown.unanswered(); err != nil { // An outage must not replace a price with a question mark.
		return refuse(valueUnknown(s.skill, err))
	}
	if t.TakeValues(s.line, next, true); s.is == lineToSend { // The submit is refused once all of its lines are up to date.
		return proceed
	}
	return refuse(refusal.ValuesChanged.With([]string{s.line.ID}))
}

// guardsHoldForShownValues runs the guards once more if time may have changed a value that the line sends. They have judged
// the value as it is now, and the line sends the one that was shown.
func guardsHoldForShownValues(c *Command, s *subject) outcome {
	if s.asShown == nil || !s.skill.Kind(s.line.Kind).Reads.Now {
		return proceed
	}
	if s.lookups != s.asShown {
		s.lookups = c.newLookups(s)
		maps.Copy(s.lookups.values, c.state.SentValues(s.line))
		s.asShown = s.lookups
	}
	return c.checkGuards(s, slices.DeleteFunc(slices.Clone(s.skill.Guards), func(guard plan.Guard) bool {
		return !expression.Uses(guard.Reads, expression.Values)
	}))
}

func valueUnknown(skill *plan.Skill, err error) *refusal.Refusal {
	if _, isAbsent := errors.AsType[*expression.AbsentError](err); isAbsent {
		return unevaluable(skill, "spec.values", err)
	}
	return lookupRefusal(skill, err, refusal.ValueUnknown.With(skill.Tool)).Because("Skill/"+skill.Name+" spec.values", err)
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
