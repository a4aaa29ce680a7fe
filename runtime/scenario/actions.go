package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/station"
)

// action is one thing that a step can do. A new one is a field of Step and an entry of actions.
type action struct {
	name      string
	isWritten func(*Step) bool
	do        func(*move, context.Context) (protocol.Answer, error)
	takesArgs bool
	// offstage is true of what the agent does not do. The room is then looked at only if the step
	// expects something, since a look is a call of the room.
	offstage bool
}

var actions = []*action{
	{name: "call", isWritten: func(s *Step) bool { return s.Call != "" }, do: (*move).call, takesArgs: true},
	{name: "submit", isWritten: func(s *Step) bool { return s.Submit }, do: (*move).submit},
	{name: "confirm", isWritten: func(s *Step) bool { return s.Confirm }, do: (*move).confirm},
	{name: "remove", isWritten: func(s *Step) bool { return s.Remove != "" }, do: (*move).remove},
	{name: "pick", isWritten: func(s *Step) bool { return s.Pick != nil }, do: (*move).pick, takesArgs: true},
	{name: "event", isWritten: func(s *Step) bool { return s.Event != "" }, do: (*move).event, offstage: true},
	{name: "approve", isWritten: func(s *Step) bool { return s.Approve != nil }, do: (*move).rule, offstage: true},
	{name: "reject", isWritten: func(s *Step) bool { return s.Reject != nil }, do: (*move).rule, offstage: true},
	{name: "wait", isWritten: func(s *Step) bool { return s.Wait != nil }, do: (*move).wait, offstage: true},
}

// move is a step being played.
type move struct {
	*stage
	step   *Step
	caller protocol.Caller
	room   string
}

func (m *move) ask(ctx context.Context, tool string, args any) (protocol.Answer, error) {
	return m.station.Call(ctx, protocol.Request{Caller: m.caller, Room: m.room, Tool: tool, Arguments: exactjson.Encode(args)})
}

// look shows the room as the agent would see it now.
func (m *move) look(ctx context.Context) (protocol.Answer, error) {
	room, err := m.ask(ctx, plan.GetSelection, nil)
	if err == nil && room.Selection == nil {
		err = errors.New(room.Refusal.Message)
	}
	return room, err
}

func (m *move) call(ctx context.Context) (protocol.Answer, error) {
	answer, err := m.ask(ctx, m.step.Call, m.step.Args)
	if skill := m.plan.SkillByName[m.step.Call]; err != nil && skill != nil {
		err = fmt.Errorf("%w: that skill's tool is %s", err, skill.Tool)
	}
	if answer.Offers != nil {
		m.offers = answer.Offers
	}
	return answer, err
}

func (m *move) submit(ctx context.Context) (protocol.Answer, error) {
	room, err := m.look(ctx)
	if err != nil {
		return room, err
	}
	args := map[string]any{"digest": room.Selection.Digest}
	if m.step.Retry {
		errored := []string{}
		for _, blocker := range room.Selection.Blockers {
			if refusal.LineErrored.HasCode(blocker.Code) {
				errored = append(errored, blocker.Line)
			}
		}
		args["retry"] = errored
	}
	return m.ask(ctx, plan.SubmitSelection, args)
}

func (m *move) confirm(ctx context.Context) (protocol.Answer, error) {
	room, err := m.look(ctx)
	if err != nil {
		return room, err
	}
	return m.ask(ctx, plan.ConfirmSelection, map[string]string{"digest": room.Selection.Digest, "secret": room.Secret})
}

func (m *move) remove(ctx context.Context) (protocol.Answer, error) {
	room, err := m.look(ctx)
	if err != nil {
		return room, err
	}
	lines := pending(room)
	i := slices.IndexFunc(lines, func(line protocol.LineView) bool { return line.Kind == m.step.Remove })
	if i < 0 {
		return room, fmt.Errorf("the selection has no pending line of kind %q", m.step.Remove)
	}
	return m.ask(ctx, plan.RemoveFromSelection, map[string]string{"line": lines[i].ID})
}

func (m *move) pick(ctx context.Context) (protocol.Answer, error) {
	n := *m.step.Pick
	if n < 0 || n >= len(m.offers) {
		return protocol.Answer{}, fmt.Errorf("there is no offer %d: the last offers were %d, numbered from 0", n, len(m.offers))
	}
	args := Answers{"offer": exactjson.Encode(m.offers[n].ID)}
	maps.Copy(args, m.step.Args)
	return m.ask(ctx, plan.AddToSelection, args)
}

func (m *move) event(ctx context.Context) (protocol.Answer, error) {
	if len(m.plan.Spec.Events.Profiles) == 0 {
		return protocol.Answer{}, errors.New("nobody could post this event: the station has no events.profiles")
	}
	m.events++
	event := protocol.Event{ID: strconv.Itoa(m.events), Type: m.step.Event, Caller: m.caller.ID, Room: m.room}
	return protocol.Answer{}, m.station.Deliver(ctx, "scenario", event)
}

// rule answers with NotAllowed if the approver may not decide.
func (m *move) rule(ctx context.Context) (protocol.Answer, error) {
	ruling := station.ApprovalDecision{Decision: station.Approve, Reason: m.step.Reason}
	if m.step.Reject != nil {
		ruling.Decision = station.Reject
	}
	approver, err := m.identify(cmp.Or(m.step.Approve, m.step.Reject))
	if err != nil {
		return protocol.Answer{}, err
	}
	room, err := m.station.Room(ctx, m.caller.ID, m.room)
	lines := (&journey.Room{Lines: room.Lines}).AwaitingApproval()
	if err != nil || len(lines) == 0 {
		return protocol.Answer{}, errors.New("no line of the room awaits an approval")
	}
	if err = m.station.DecideApproval(ctx, approver, lines[0].Approval.ID, ruling); errors.Is(err, protocol.ErrForbidden) && m.step.Expect.Refusal != "" {
		return protocol.Answer{Refusal: &protocol.Refusal{Code: "NotAllowed", Message: err.Error()}}, nil
	}
	return protocol.Answer{}, err
}

func (m *move) wait(ctx context.Context) (protocol.Answer, error) {
	m.now = m.now.Add(m.step.Wait.Duration)
	return protocol.Answer{}, m.station.Maintain(ctx)
}

func pending(room protocol.Answer) []protocol.LineView {
	return slices.DeleteFunc(slices.Clone(room.Selection.Lines), func(line protocol.LineView) bool { return line.State == protocol.Submitted })
}
