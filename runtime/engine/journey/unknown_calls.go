package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// mayStillBeRunning reports whether the tool server may still act on a call whose outcome is unknown.
func (c *Call) mayStillBeRunning() bool { return c.is(protocol.Unknown) && !c.Finished }

// CheckOutcomes refuses a new line that could duplicate the write of an unknown call. While the tool server may
// still be running that call, any line of the skill could. After that, only an equal line could.
func (t *Transition) CheckOutcomes(skill *plan.Skill, line *Line) *refusal.Refusal {
	for _, other := range t.Room.Unsettled() {
		if other != line && t.hasUnknownCallOf(other, skill) && (slices.ContainsFunc(other.Calls, (*Call).mayStillBeRunning) || sameWrite(other, line)) {
			return t.OutcomeUnknown(skill, other)
		}
	}
	return nil
}

// OutcomeUnknown returns the refusal for a line with an unknown call.
func (t *Transition) OutcomeUnknown(skill *plan.Skill, line *Line) *refusal.Refusal {
	unknown := line.UnknownCall()
	switch {
	case !t.MayResend(line):
		return refusal.OutcomeUnknown.With(skill.Tool, line.ID, unknown.Reason)
	case t.Roomless:
		return refusal.OutcomeUnknownNoRoom.With(skill.Tool, line.ID, unknown.Reason)
	default:
		return refusal.OutcomeUnknownYet.With(skill.Tool, line.ID, unknown.Reason)
	}
}

// MayResend reports whether a submit would safely make the line's unknown call again.
func (t *Transition) MayResend(line *Line) bool {
	call := t.callNamed(line, line.UnknownCall().Name)
	return call != nil && call.Idempotent && slices.Contains(t.Room.Lines, line)
}

// hasUnknownCallOf reports whether the line has an unknown call of this skill. If the line's Skill has been
// deleted, it compares the tool that was called.
func (t *Transition) hasUnknownCallOf(line *Line, skill *plan.Skill) bool {
	unknown := line.UnknownCall()
	if unknown == nil || t.Plan.SkillByName[line.Skill] != nil {
		return unknown != nil && line.Skill == skill.Name
	}
	return slices.ContainsFunc(skill.Submit, func(call *plan.SubmitCall) bool {
		return call.Upstream == unknown.Intent.Upstream && call.Tool == unknown.Intent.Tool
	})
}

// unknownEqualTo returns another line that has an unknown call and makes the same write. It returns nil if there
// is none, or if line has already started.
func (t *Transition) unknownEqualTo(line *Line) *Line {
	return first(t.Room.Lines, func(other *Line) bool {
		unknown := other.UnknownCall()
		if unknown == nil || other.Skill != line.Skill || line.Started() {
			return false
		}
		call := t.callNamed(other, unknown.Name)
		return (call == nil || !call.Notify) && sameWrite(other, line)
	})
}

// erroredCall returns the line's first errored call that only an explicit retry sends again, or nil.
func (t *Transition) erroredCall(line *Line) *Call {
	return first(line.Calls, func(entry *Call) bool {
		if entry.State != protocol.Errored {
			return false
		}
		call := t.callNamed(line, entry.Name)
		return call != nil && !call.Idempotent
	})
}

// CheckErrored refuses a line with an errored call that is not idempotent, unless the agent has asked to retry it.
func (t *Transition) CheckErrored(line *Line) *refusal.Refusal {
	switch errored := t.erroredCall(line); {
	case errored == nil || slices.Contains(t.Retry, line.ID):
		return nil
	case t.Roomless:
		return refusal.LineErroredNoRoom.With(line.ID, errored.Reason)
	case line.Started():
		return refusal.LineErroredPartlySent.With(line.ID, errored.Reason)
	default:
		return refusal.LineErrored.With(line.ID, errored.Reason)
	}
}

// NeedsGuards reports whether a line must pass its guards and its limits before its next call. It must if sending
// has not started, or if it retries an errored call that may have taken effect.
func (t *Transition) NeedsGuards(line *Line) bool {
	errored := t.erroredCall(line)
	return !line.Started() || errored != nil && !t.callNamed(line, errored.Name).Notify
}

// resendNeedsGuards reports whether another write could pass the line's guards while its unknown call waits to be
// sent again. It is false if one of the line's calls was sent, because that call may itself have made the guards
// false.
func (t *Transition) resendNeedsGuards(line *Line) bool {
	isSent := func(call *plan.SubmitCall) bool { return !call.Notify && line.call(call.Name).is(protocol.Sent) }
	isLocked := func(lookup *plan.Lookup) bool { return lookup.Lock }
	return !slices.ContainsFunc(t.callsOf(line), isSent) && slices.ContainsFunc(t.SkillOf(line).Lookups, isLocked)
}

// hasWrite reports whether the line has a call that is not a notify.
func (t *Transition) hasWrite(line *Line) bool {
	return slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool { return !call.Notify })
}

// onlyNotifies reports whether a call only announces a write that another call of its lines makes. The locks and
// the rate limit slots of those lines belong to that other call.
func (t *Transition) onlyNotifies(send *Send) bool {
	return send.Call.Notify && t.hasWrite(send.Lines[0])
}

// WaitsForAdmin reports whether the pending lines can only make progress after an admin settles a call.
func (t *Transition) WaitsForAdmin() bool {
	pending, _ := t.LinesToSubmit()
	if t.Roomless && slices.ContainsFunc(pending, func(line *Line) bool { return t.HasUnsentWrite(line) && t.erroredCall(line) != nil }) {
		return true
	}
	waitsForAdmin := func(line *Line) bool { return line.UnknownCall() != nil && !t.MayResend(line) }
	unknown := filter(pending, waitsForAdmin)
	return len(unknown) > 0 && !slices.ContainsFunc(pending, func(line *Line) bool {
		// A line that was held only for the last submit will be sent by the next one.
		heldOnce := slices.ContainsFunc(unknown, func(other *Line) bool {
			return other.Skill == line.Skill && other.UnknownCall().Finished && !sameWrite(other, line) && !t.hasHeldWrite(other)
		})
		heldAlways := slices.ContainsFunc(unknown, func(other *Line) bool {
			return other.Skill == line.Skill && !other.UnknownCall().Finished && slices.Index(pending, other) < slices.Index(pending, line)
		})
		return !waitsForAdmin(line) && len(t.callsOf(line)) > 0 && (line.State() != protocol.Held || heldOnce && !heldAlways)
	})
}

// hasHeldWrite reports whether a call of the line, other than a notify, is held. That holds the later lines of its skill at every submit.
func (t *Transition) hasHeldWrite(line *Line) bool {
	return slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool { return !call.Notify && line.call(call.Name).is(protocol.Held) })
}
