package replay

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol"
)

// An agent with no gateway never submits, because its writes go out at once. So a replay does for it what the gateway's
// answers would have told it to do.

// submitIfDue submits the selection after a write, unless something blocks it or the agent's next write belongs in it.
func (l *logged) submitIfDue(result *engine.Result) Verdict {
	if len(l.room.state.Pending()) == 0 {
		l.staged = staged{}
		return Verdict{}
	}
	answer, waited := &result.Answer, l.approveAll()
	if waited || answer.Selection == nil {
		answer = l.view()
	}
	if len(answer.Selection.Blockers) > 0 || l.nextWriteIsOpenIn(answer.Journey) {
		return Verdict{Waited: waited}
	}
	return merge(Verdict{Waited: waited}, l.submit(answer.Selection.Digest))
}

// nextWriteIsOpenIn reports whether the agent goes on with a step that a submit would end the journey without.
func (l *logged) nextWriteIsOpenIn(open *protocol.JourneyView) bool {
	if open == nil {
		return false
	}
	for _, call := range l.calls[l.position+1:] {
		if skill := l.judge.skillFor[call.Tool]; skill != nil && skill.IsWrite() {
			return !skill.Immediate && slices.ContainsFunc(open.Steps, func(step protocol.StepView) bool {
				task := l.judge.plan.PlaybookByName[open.Playbook].TaskAt(step.Task)
				return step.State == protocol.StepOpen && task != nil && task.Uses(skill.Name)
			})
		}
	}
	return false
}

// submitWhatIsLeft ends a conversation. What blocks its pending lines then would have kept them from ever being sent.
func (l *logged) submitWhatIsLeft() Verdict {
	if l.submits || len(l.room.state.Pending()) == 0 {
		return Verdict{}
	}
	return l.submit(l.digest())
}

// submit removes a line whose tool has answered with an error, because the agent saw that error and went on.
func (l *logged) submit(digest string) Verdict {
	answers := &loggedAnswers{logged: l, isSubmit: true}
	verdict, _ := l.callAndConsent(plan.SubmitSelection, exactjson.Encode(map[string]string{"digest": digest}), answers)
	if verdict.Refusal != nil {
		return verdict
	}
	for _, line := range l.room.state.Pending() {
		if state := line.State(); !line.Started() && (state == protocol.Errored || state == protocol.Failed) {
			l.callAndConsent(plan.RemoveFromSelection, exactjson.Encode(map[string]string{"line": line.ID}), answers)
		}
	}
	if len(l.room.state.Pending()) == 0 {
		l.staged = staged{}
	}
	return verdict
}
