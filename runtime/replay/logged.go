package replay

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// Setting supplies what transcripts do not say.
type Setting struct {
	// Caller made every call. If it is nil, a rule that depends on the caller is not judged.
	Caller *protocol.Caller
	// Now is the time of the conversations that have none. If it is zero, a rule that reads a time is not judged for them.
	Now time.Time
}

const unknownCaller = "a rule depends on the caller, which transcripts do not name: give one with --caller"

// SkillsByLoggedName maps the tools' names to their skills. An agent with no gateway knows a tool by its server's name for
// it, so that name stands for a skill too, if only one passes its arguments straight on to that tool.
func SkillsByLoggedName(p *plan.Plan) map[string]*plan.Skill {
	skills := map[string]*plan.Skill{}
	for _, skill := range p.Skills {
		if call := skill.Passthrough(); call != nil {
			if _, isTaken := skills[call.Tool]; isTaken {
				skills[call.Tool] = nil
			} else {
				skills[call.Tool] = skill
			}
		}
	}
	maps.Copy(skills, p.SkillByTool)
	return skills
}

// logged plays a transcript, which is a conversation of an agent that had no gateway in front of its tools.
type logged struct {
	judge   *Judge
	room    *Room
	setting Setting
	calls   []transcript.Call
	clock   loggedClock
	// position is the index of the call that is being played.
	position int
	// submits is true if the agent did have a gateway, and so submits its own selection.
	submits bool
	staged  staged
	// said is what the person has said since the last call that reached the station.
	said []string
}

func (j *Judge) newLogged(conversation *transcript.Conversation, setting Setting, room *Room) *logged {
	submits := slices.ContainsFunc(conversation.Calls, func(call transcript.Call) bool { return call.Tool == plan.SubmitSelection })
	return &logged{judge: j, room: room, setting: setting, calls: conversation.Calls, clock: newLoggedClock(conversation.Calls, setting.Now), submits: submits}
}

// play judges the call at this position. The one after the last stands for the end of the conversation.
func (l *logged) play(position int) Verdict {
	if position == len(l.calls) {
		return l.submitWhatIsLeft()
	}
	l.position = position
	call := &l.calls[position]
	skill := l.judge.skillFor[call.Tool]
	l.said = append(l.said, call.Said...)
	switch {
	case skill == nil && !slices.Contains(plan.OwnTools, call.Tool):
		return l.passOver(call)
	case skill == nil:
		return l.callOwnTool(call)
	case l.setting.Caller == nil && dependsOnProfiles(skill):
		l.room.lost = cmp.Or(l.room.lost, unknownCaller)
	}
	answers := &loggedAnswers{logged: l, call: call, skill: skill}
	verdict, result := l.callAndConsent(skill.Tool, call.Arguments, answers)
	if verdict.Refusal != nil || l.room.lost != "" {
		return verdict
	}
	if !skill.IsWrite() || skill.ShowsOffers() || answers.wasRead {
		if call.Result == nil && (skill.IsStep || skill.IsDependency) && position < len(l.calls)-1 {
			verdict.Doubt = cmp.Or(verdict.Doubt, "a later call may depend on a call of "+call.Tool+" that has no result")
		}
		return verdict
	}
	if !l.submits {
		answers.stage()
		verdict = merge(verdict, l.submitIfDue(result))
	}
	l.room.known.forget(call.Tool)
	return verdict
}

func dependsOnProfiles(skill *plan.Skill) bool {
	return len(skill.Profiles) > 0 || slices.ContainsFunc(skill.Playbooks, func(playbook *plan.Playbook) bool {
		return slices.ContainsFunc(playbook.Scopes, func(scope *plan.Playbook) bool { return len(scope.Profiles) > 0 })
	})
}

// merge adds the verdict on a step that was taken for the agent to that on the agent's own call.
func merge(own, later Verdict) Verdict {
	return Verdict{Answer: cmp.Or(later.Answer, own.Answer), Refusal: later.Refusal, Doubt: cmp.Or(own.Doubt, later.Doubt), Waited: own.Waited || later.Waited}
}

// passOver handles a call of a tool that the station does not offer. Unless a lookup reads it, it may be a write.
func (l *logged) passOver(call *transcript.Call) Verdict {
	isRead := false
	for _, skill := range l.judge.plan.Skills {
		if slices.ContainsFunc(skill.MainCalls(), func(made *plan.Call) bool { return made.Tool == call.Tool }) && skill.IsWrite() {
			l.room.lost = cmp.Or(l.room.lost, call.Tool+" is behind the Skill "+skill.Name+", which has another tool name and other arguments")
		}
		for _, made := range skill.Calls() {
			if made.Tool == call.Tool && !isRead && l.judge.readByGateway[call.Tool] {
				isRead = true
				l.room.known.add(exchangeOf(call, made.Upstream, made.Tool, call.Arguments))
			}
		}
	}
	if !isRead {
		l.room.known.forget(call.Tool)
	}
	return Verdict{Doubt: l.room.lost}
}

// callOwnTool makes a call that the agent made through a gateway, with the digest that the replay has in its place.
func (l *logged) callOwnTool(call *transcript.Call) Verdict {
	arguments := call.Arguments
	if call.Tool == plan.SubmitSelection {
		var given struct {
			Retry []string `json:"retry"`
		}
		_ = json.Unmarshal(arguments, &given) // Without a list, nothing is retried.
		l.approveAll()
		arguments = exactjson.Encode(map[string]any{"digest": l.digest(), "retry": append([]string{}, given.Retry...)})
	}
	verdict, _ := l.callAndConsent(call.Tool, arguments, &loggedAnswers{logged: l})
	if call.Tool == plan.SubmitSelection {
		l.room.known.forget(call.Tool)
	}
	return verdict
}

func (l *logged) moment() (at moment, timeless bool) {
	at = moment{now: latest(l.clock.times[l.position], l.room.now), timesKnownSince: l.clock.knownSince}
	if l.clock.times[l.position].Before(l.clock.knownSince) {
		at.unknown = append(at.unknown, expression.Now)
	}
	if l.setting.Caller == nil {
		at.unknown = append(at.unknown, expression.Caller, expression.Profiles)
	}
	return at, l.calls[l.position].Time.IsZero()
}

// callAndConsent makes a call, and makes it again with the person's agreement if they are asked.
func (l *logged) callAndConsent(tool string, arguments json.RawMessage, answers answers) (Verdict, *engine.Result) {
	request := &protocol.Request{Caller: *cmp.Or(l.setting.Caller, &protocol.Caller{}), Tool: tool, Arguments: arguments, CanAsk: true}
	verdict, result := l.run(request, answers)
	if prompt := result.Answer.Prompt; prompt != nil {
		request.Consent, verdict.Waited = &protocol.Consent{Secret: prompt.Secret, Given: true}, true
		var confirmed Verdict
		confirmed, result = l.run(request, answers)
		verdict = merge(verdict, confirmed)
	}
	return verdict, result
}

// run judges a write at once, on the answers that the agent had, and never waits for a step.
func (l *logged) run(request *protocol.Request, answers answers) (Verdict, *engine.Result) {
	p := &play{judge: l.judge, room: l.room, call: engine.Call{Request: request}, answers: answers}
	p.at, p.timeless = l.moment()
	if p.step = l.room.trace.addCall(l.room, request, p.at); p.step != nil && l.judge.plan.ReadsSaid {
		p.step.Said = l.said
	}
	if len(l.said) > 0 && l.judge.plan.ReadsSaid {
		state := l.judge.load(l.room, p.at)
		for _, words := range l.said {
			state.Hear(words)
		}
	}
	l.said = nil
	verdict := p.run()
	p.step.note(p.result)
	return verdict, p.result
}

// approveAll approves the lines that wait for it, and reports whether there were any.
func (l *logged) approveAll() bool {
	waiting := l.room.state.AwaitingApproval()
	for _, line := range waiting {
		at, _ := l.moment()
		_ = l.judge.load(l.room, at).DecideApproval(line.Approval.ID, approver, true, "") // It fails only if the room has expired.
		l.room.trace.add(Step{Type: recording.Approved, Profiles: l.judge.plan.SkillByName[line.Skill].Approval.Profiles})
	}
	return len(waiting) > 0
}

func (l *logged) digest() string { return l.view().Selection.Digest }

// view returns what get_selection would show now.
func (l *logged) view() *protocol.Answer {
	trace := l.room.trace
	l.room.trace = nil
	_, result := l.callAndConsent(plan.GetSelection, nil, &loggedAnswers{logged: l})
	l.room.trace = trace
	return &result.Answer
}

// describe returns the call at a position as a report may show it, or the submit that follows the last.
func (l *logged) describe(position int) Call {
	if position == len(l.calls) {
		return Call{Number: position + 1, Tool: plan.SubmitSelection, AtTheEnd: true}
	}
	call := l.calls[position]
	if skill := l.judge.skillFor[call.Tool]; skill != nil && redact.HidesArguments(skill.Redact) {
		args := map[string]any{}
		if exactjson.DecodeInto(call.Arguments, &args) == nil {
			call.Arguments = redact.Encode(redact.Arguments(skill.Redact, args))
		} else {
			call.Arguments = exactjson.Encode(expression.Redacted)
		}
	}
	return newCall(position+1, call.Tool, call.Arguments, call.Time)
}
