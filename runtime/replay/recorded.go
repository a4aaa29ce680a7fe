package replay

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// UnknownTool is the code of a recorded call whose tool the station no longer has. A gateway answers it with a JSON-RPC error.
const UnknownTool = "UnknownTool"

// Event plays a room's next recorded event. Events must come in the order of their times, across all rooms, because
// they share the rate limits.
func (j *Judge) Event(room *Room, event *recording.Event) Verdict {
	fallback := j.plan.Spec.Rooms.Fallback
	at := moment{now: event.Time, clockOffset: event.ClockOffset, shared: event.Room == "" && fallback == v1alpha1.FallbackCaller}
	if event.Room == "" && !at.shared {
		at.roomless, room = fallback == v1alpha1.FallbackStateless, &Room{state: j.NewRoom().state, trace: room.trace}
	} else {
		room.checkForGap(event)
	}
	if room.lacksWords = room.lacksWords || event.Request != nil && event.Request.Words == expression.Withheld; room.lacksWords {
		at.unknown = []expression.Variable{expression.Said} // Even the number of different messages is not known.
	}
	switch event.Type {
	case recording.Call, recording.Work:
		return j.playRecorded(room, event, at)
	case recording.Posted:
		room.events = append(room.events, protocol.QueuedEvent{ID: j.nextUID(), Type: event.EventType, At: event.Time})
		room.trace.add(Step{Type: event.Type, Time: at.ruleTime(), EventType: event.EventType})
	default:
		j.intervene(room, event, at)
	}
	return Verdict{}
}

// checkForGap gives up on a room that has done more than its recording shows.
func (r *Room) checkForGap(event *recording.Event) {
	switch before, after := event.Before.Extent, event.After.Extent; {
	case before > r.extent:
		r.lost = cmp.Or(r.lost, "a part of the conversation was not recorded, or came before --since")
	case before == 0 && after > 0:
		r.extent = after
	default:
		r.extent = max(r.extent, after)
	}
}

func (j *Judge) playRecorded(room *Room, event *recording.Event, at moment) Verdict {
	answers := newRecordedAnswers(&room.known, event.Commands)
	defer answers.keep(j.readByGateway)
	p := &play{judge: j, room: room, at: at, recorded: event.Commands, request: event.Request, recordedRefusal: event.Answer.Refusal, answers: answers}
	p.call, p.onLoad = engine.Call{Key: event.RoomKey, Background: event.Request == nil}, sync.OnceFunc(func() { room.pairIDs(event, event.Before) })
	defer room.pairIDs(event, event.After)
	if p.call.Background {
		p.call.Request = &protocol.Request{Caller: room.state.LastCaller(event.Caller)}
		p.step = room.trace.add(Step{Type: event.Type, Time: at.ruleTime()})
		p.run()
		return Verdict{}
	}
	p.call.Request, p.call.WaitUntil = room.requestOf(event), event.Time.Add(engine.MaxWait-event.Request.Queued)
	p.step = room.trace.addCall(room, p.call.Request, at)
	if refused := j.refuseAtTheDoor(event, at); refused != nil {
		return Verdict{Answer: refused.Code, Refusal: refused}
	}
	if len(event.Commands) > 0 && event.Commands[0].Blocked {
		p.call.Blocked = refusal.OutcomeUnknown.With(event.Request.Tool, "", "an equal call has an unknown outcome")
	}
	verdict := p.run()
	if verdict.Answer == "" && verdict.Refusal == nil && answers.hasSkippedEveryWrite() && len(room.state.Pending()) > 0 {
		verdict.Doubt = cmp.Or(verdict.Doubt, "a write that was sent would now wait for a submit or an approval, and the recording cannot show whether it would get one")
	}
	room.handles.learn(event, &p.result.Answer)
	p.step.note(p.result)
	return verdict
}

// pairIDs is called once the room is loaded, because its expiry can give an undo an id, and again after the event.
func (r *Room) pairIDs(event *recording.Event, position recording.Position) {
	if event.After.Serial > 0 { // A plain read is served in a blank room.
		r.handles.advance(position.Serial, r.state.Serial)
	}
}

// refuseAtTheDoor makes the checks that a gateway makes before it loads a room.
func (j *Judge) refuseAtTheDoor(event *recording.Event, at moment) *Refusal {
	tool, language := event.Request.Tool, j.plan.Spec.Language
	skill, rule := j.plan.SkillByTool[tool], "Station/"+j.plan.Name
	var refused *refusal.Refusal
	switch {
	case skill == nil && !slices.Contains(plan.OwnTools, tool):
		return &Refusal{Rule: rule, Code: UnknownTool, Message: "the station has no tool " + tool}
	case at.roomless && !j.plan.ServesWithoutRoom(skill):
		refused = refusal.RoomNeeded.With(tool)
	case event.Room == "" && !at.roomless && !at.shared:
		refused = refusal.RoomMissing.With()
	default:
		return nil
	}
	return &Refusal{Rule: rule + " spec.rooms.fallback", Code: refused.Code, Message: refused.Sentence.In(language)}
}

func (r *Room) requestOf(event *recording.Event) *protocol.Request {
	recorded := event.Request
	request := &protocol.Request{
		Caller: protocol.Caller{ID: event.Caller, Groups: recorded.Groups, GroupsUnknown: recorded.GroupsUnknown, UncertainGroups: recorded.UncertainGroups},
		Room:   event.Room, Tool: recorded.Tool, Arguments: r.handles.inArguments(recorded.Tool, recorded.Arguments),
		Words: recorded.Words, IdempotencyKey: recorded.Key, CanAsk: recorded.CanAsk,
	}
	if recorded.Claims != nil {
		_ = exactjson.DecodeInto(recorded.Claims, &request.Caller.Claims) // A gateway has encoded them from such a map.
	}
	if recorded.Secret != "" || recorded.Declined {
		request.Consent = &protocol.Consent{Secret: r.handles.own(recorded.Secret), Given: !recorded.Declined}
	}
	return request
}

// intervene repeats what an approver, a supervisor or an admin has done, as far as the room and the plan still allow it.
func (j *Judge) intervene(room *Room, event *recording.Event, at moment) {
	state, details := j.load(room, at), cmp.Or(event.Intervention, &recording.Intervention{})
	room.pairIDs(event, event.Before)
	defer room.pairIDs(event, event.After)
	id := room.handles.ownID(details.Line)
	switch event.Type {
	case recording.Approved, recording.Rejected:
		if line := state.Room.Line(id); line != nil && line.Approval != nil && activation.MayApprove(j.plan.SkillByName[line.Skill], details.Profiles) {
			state.Room.Active = state.Now
			_ = state.DecideApproval(line.Approval.ID, approver, event.Type == recording.Approved, "") // It may have been decided already.
		}
	case recording.Abandoned:
		state.EndBySupervisor("supervisor", details.Profiles, "")
	case recording.Ended:
		_ = state.EndByAdmin("") // Under another plan, no journey may be open.
	case recording.Reset:
		state.ResetByAdmin(j.nextUID(), "")
		room.known, room.extent = knownAnswers{}, 0
	case recording.Settled:
		response, _ := exactjson.Decode(details.Response)
		err := state.Settle(journey.Settlement{Line: id, Call: details.Call, Outcome: details.Outcome, Response: response})
		if errors.Is(err, journey.ErrOutputsMissing) || state.Watch.Met != "" {
			room.lost = cmp.Or(room.lost, "a rule needs more of a settled call's answer than was recorded")
		}
		room.known.forget("a call that an admin has settled")
	default:
		room.lost = cmp.Or(room.lost, "the recording has an event that this version of Convoy does not know")
	}
	j.commit(room, state)
	room.trace.add(Step{Type: event.Type, Time: at.ruleTime(), Profiles: details.Profiles})
}

// approver stands for whoever has approved a line, because no rule can read their id.
const approver = "approver"

func (m moment) ruleTime() time.Time { return m.now.Add(m.clockOffset) }
