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

// action is something that a step can do. To add one, add a field to Step and an entry to actions.
type action struct {
	name      string
	isWritten func(*Step) bool
	do        func(*stepRun, context.Context) (protocol.Answer, error)
	takesArgs bool
	// external is true for actions that the agent does not perform. After such an action, the selection is fetched
	// only if the step has expectations, because fetching it counts as a call in the room.
	external bool
}

var actions = []*action{
	{name: "call", isWritten: func(s *Step) bool { return s.Call != "" }, do: (*stepRun).call, takesArgs: true},
	{name: "submit", isWritten: func(s *Step) bool { return s.Submit }, do: (*stepRun).submit},
	{name: "confirm", isWritten: func(s *Step) bool { return s.Confirm }, do: (*stepRun).confirm},
	{name: "remove", isWritten: func(s *Step) bool { return s.Remove != "" }, do: (*stepRun).remove},
	{name: "pick", isWritten: func(s *Step) bool { return s.Pick != nil }, do: (*stepRun).pick, takesArgs: true},
	{name: "event", isWritten: func(s *Step) bool { return s.Event != "" }, do: (*stepRun).event, external: true},
	{name: "approve", isWritten: func(s *Step) bool { return s.Approve != nil }, do: (*stepRun).decideApproval, external: true},
	{name: "reject", isWritten: func(s *Step) bool { return s.Reject != nil }, do: (*stepRun).decideApproval, external: true},
	{name: "wait", isWritten: func(s *Step) bool { return s.Wait != nil }, do: (*stepRun).wait, external: true},
}

// stepRun is the state of the step that is being played.
type stepRun struct {
	*scenarioRun
	step   *Step
	caller protocol.Caller
	room   string
	// updates lists the types of the updates in the step's answers.
	updates []string
}

func (r *stepRun) callTool(ctx context.Context, tool string, args any) (protocol.Answer, error) {
	answer, err := r.station.Call(ctx, protocol.Request{Caller: r.caller, Room: r.room, Tool: tool, Arguments: exactjson.Encode(args), Words: r.step.Said})
	for _, update := range answer.Updates {
		r.updates = append(r.updates, update.Type)
	}
	r.coverSteps(answer.Journey)
	return answer, err
}

// getSelection returns the room as the agent would see it now.
func (r *stepRun) getSelection(ctx context.Context) (protocol.Answer, error) {
	room, err := r.callTool(ctx, plan.GetSelection, nil)
	if err == nil && room.Selection == nil {
		err = errors.New(room.Refusal.Message)
	}
	return room, err
}

func (r *stepRun) call(ctx context.Context) (protocol.Answer, error) {
	answer, err := r.callTool(ctx, r.step.Call, r.step.Args)
	if skill := r.plan.SkillByName[r.step.Call]; err != nil && skill != nil {
		err = fmt.Errorf("%w: that skill's tool is %s", err, skill.Tool)
	}
	if answer.Offers != nil {
		r.offers = answer.Offers
	}
	return answer, err
}

func (r *stepRun) submit(ctx context.Context) (protocol.Answer, error) {
	room, err := r.getSelection(ctx)
	if err != nil {
		return room, err
	}
	args := map[string]any{"digest": room.Selection.Digest}
	if r.step.Retry {
		errored := []string{}
		for _, blocker := range room.Selection.Blockers {
			if refusal.LineErrored.HasCode(blocker.Code) {
				errored = append(errored, blocker.Line)
			}
		}
		args["retry"] = errored
	}
	return r.callTool(ctx, plan.SubmitSelection, args)
}

func (r *stepRun) confirm(ctx context.Context) (protocol.Answer, error) {
	room, err := r.getSelection(ctx)
	if err != nil {
		return room, err
	}
	return r.callTool(ctx, plan.ConfirmSelection, map[string]string{"digest": room.Selection.Digest, "secret": room.Secret})
}

func (r *stepRun) remove(ctx context.Context) (protocol.Answer, error) {
	room, err := r.getSelection(ctx)
	if err != nil {
		return room, err
	}
	lines := pending(room)
	i := slices.IndexFunc(lines, func(line protocol.LineView) bool { return line.Kind == r.step.Remove })
	if i < 0 {
		return room, fmt.Errorf("the selection has no pending line of kind %q", r.step.Remove)
	}
	return r.callTool(ctx, plan.RemoveFromSelection, map[string]string{"line": lines[i].ID})
}

func (r *stepRun) pick(ctx context.Context) (protocol.Answer, error) {
	n := *r.step.Pick
	if n < 0 || n >= len(r.offers) {
		return protocol.Answer{}, fmt.Errorf("there is no offer %d: the last list had %d offers, numbered from 0", n, len(r.offers))
	}
	args := Answers{"offer": exactjson.Encode(r.offers[n].ID)}
	maps.Copy(args, r.step.Args)
	return r.callTool(ctx, plan.AddToSelection, args)
}

func (r *stepRun) event(ctx context.Context) (protocol.Answer, error) {
	if len(r.plan.Spec.Events.Profiles) == 0 {
		return protocol.Answer{}, errors.New("nobody could post this event: the station has no events.profiles")
	}
	r.events++
	event := protocol.Event{ID: strconv.Itoa(r.events), Type: r.step.Event, Caller: r.caller.ID, Room: r.room}
	return protocol.Answer{}, r.station.Deliver(ctx, "scenario", event)
}

// decideApproval approves or rejects a line. It returns a NotAllowed refusal if the approver is not permitted to
// decide.
func (r *stepRun) decideApproval(ctx context.Context) (protocol.Answer, error) {
	decision := station.ApprovalDecision{Decision: station.Approve, Reason: r.step.Reason}
	if r.step.Reject != nil {
		decision.Decision = station.Reject
	}
	approver, err := r.identify(cmp.Or(r.step.Approve, r.step.Reject))
	if err != nil {
		return protocol.Answer{}, err
	}
	room, err := r.station.Room(ctx, r.caller.ID, r.room)
	lines := (&journey.Room{Lines: room.Lines}).AwaitingApproval()
	if err != nil || len(lines) == 0 {
		return protocol.Answer{}, errors.New("no line in the room is waiting for approval")
	}
	if err = r.station.DecideApproval(ctx, approver, lines[0].Approval.ID, decision); errors.Is(err, protocol.ErrForbidden) && r.step.Expect.Refusal != "" {
		return protocol.Answer{Refusal: &protocol.Refusal{Code: "NotAllowed", Message: err.Error()}}, nil
	}
	return protocol.Answer{}, err
}

// wait moves the clock, and stops at each moment at which the gateway has a read to make or an undo to send.
func (r *stepRun) wait(ctx context.Context) (protocol.Answer, error) {
	for end := r.now.Add(r.step.Wait.Duration); ; {
		due, err := r.station.NextDue(ctx)
		switch {
		case err != nil:
			return protocol.Answer{}, err
		case due.IsZero() || due.After(end):
			r.now = end
			return protocol.Answer{}, r.station.Maintain(ctx)
		case due.After(r.now):
			r.now = due
		}
		if err := r.station.RunDue(ctx); err != nil {
			return protocol.Answer{}, err
		}
	}
}

func pending(room protocol.Answer) []protocol.LineView {
	return slices.DeleteFunc(slices.Clone(room.Selection.Lines), func(line protocol.LineView) bool { return line.State == protocol.Submitted })
}
