package station

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/rooms"
)

// scoresKept is how many of the model's best scores are recorded. Only the best two decide which playbook opens.
const scoresKept = 8

// newEvent starts the record of something that happens in a room now. It returns nil unless the station records.
func (s *Station) newEvent(served *rooms.Served, kind recording.Type, key protocol.RoomKey) *recording.Event {
	if !served.Spec.Audit.Record || strings.HasPrefix(key.Room, protocol.CallRoomPrefix) {
		return nil
	}
	if key.Room == protocol.SharedRoom && served.Spec.Rooms.Fallback == v1alpha1.FallbackCaller {
		key.Room = ""
	}
	return &recording.Event{RoomKey: key, Type: kind, Time: s.Now().UTC(), Revision: served.Revision, ClockOffset: s.ClockOffset}
}

func positionOf(room *journey.Room) recording.Position {
	return recording.Position{Extent: room.Extent(), Serial: room.Serial}
}

// tape records what the engine is told during one attempt at a command. A nil tape records nothing.
type tape struct {
	recording.Command
	plan   *plan.Plan
	before recording.Position
	schema *engine.ReadSchema
}

func (c *call) newTape() *tape {
	if c.event == nil {
		return nil
	}
	room := c.txn.State.Room
	return &tape{plan: c.txn.Served.Plan, before: positionOf(room), Command: recording.Command{Overlapped: max(0, room.Writes.Count-c.FinishedWrites()), Blocked: c.blocked != nil}}
}

// note records the reply to an action that has been performed.
func (t *tape) note(action engine.Action) {
	if t == nil {
		return
	}
	switch action := action.(type) {
	case *engine.ReadSchema:
		t.schema = cmp.Or(t.schema, action)
	case *engine.ReadTool:
		exchange := action.Exchange(t.plan)
		exchange.Unresolved = errors.Is(action.LockErr, journey.ErrLockUnresolved)
		if action.LockErr == nil || exchange.Unresolved {
			t.Exchanges = append(t.Exchanges, exchange)
		}
		t.Disturbed = t.Disturbed || errors.Is(action.LockErr, journey.ErrLockTaken)
	case *engine.Send:
		t.Exchanges = append(t.Exchanges, action.Exchange())
	case *engine.Rank:
		t.noteRanking(action)
	case *engine.ReadDelivery:
		t.AnswerLost = action.Unanswered != nil
	case *engine.ExtendLocks:
		t.LocksExtended, t.Disturbed = action.Extended, t.Disturbed || action.Err != nil
	case *engine.Hold:
		t.Disturbed = t.Disturbed || errors.Is(action.Rejected, journey.ErrLockLost)
	case *engine.Authorize:
		t.Disturbed = t.Disturbed || action.Err != nil
	case *engine.CheckShutdown:
		t.Disturbed = t.Disturbed || action.TooLate
	case *engine.CheckConnection:
		t.Disturbed = t.Disturbed || action.Closed || action.Err != nil
	}
}

// noteAuditLookup keeps an answer that only a rule in audit mode has needed, so that a replay can judge that rule.
func (t *tape) noteAuditLookup(read *engine.ReadTool) {
	if t != nil && read.Result.Raw != nil {
		t.Exchanges = append(t.Exchanges, read.Exchange(t.plan))
	}
}

func (t *tape) noteRanking(rank *engine.Rank) {
	ranking, scores := &recording.Ranking{Mode: rank.Ranking.Mode, Scores: map[string]float64{}}, rank.Ranking.Playbooks
	names := rank.Question.Playbooks
	if task := rank.Question.Task; task != nil {
		ranking.Task, scores, names = task.Path, rank.Ranking.Methods, rank.Question.Methods
	}
	names = slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	for _, name := range names[:min(len(names), scoresKept)] {
		if ranking.Scores[name] = scores[name]; slices.Contains(rank.Ranking.Proved, name) {
			ranking.Proved = append(ranking.Proved, name)
		}
	}
	t.Rankings = append(t.Rankings, ranking)
}

// keepTape adds a command that has ended to the call's event.
func (c *call) keepTape(command *engine.Command, result *engine.Result) {
	event, state := c.event, c.txn.State
	if event == nil {
		return
	}
	if c.earlier == nil { // The attempts before this one have changed nothing.
		event.Time, event.Before, event.Commands = state.Now, c.tape.before, nil
	}
	c.tape.Delay = state.Now.Sub(event.Time)
	event.Commands, event.After = append(event.Commands, &c.tape.Command), positionOf(state.Room)
	if c.withoutStore { // Its room was a blank one.
		event.After = event.Before
	}
	if held := command.HeldBack(); held != nil && result.Answer.Refusal == nil {
		event.Answer.Held = held.Code
	}
	if !c.background && (c.earlier == nil || !c.earlier.IsAnswered()) {
		event.Request = c.recordedRequest(command.Arguments())
		c.tape.describeSchema(event.Request, command.Refusal())
	}
}

// describeSchema adds what a replay needs in order to refuse the same arguments with no tool server.
func (t *tape) describeSchema(request *recording.Request, refused *refusal.Refusal) {
	switch read := t.schema; {
	case read == nil || refused == nil:
	case read.Err != nil:
		request.SchemaError = read.Err.Error()
	case read.Skill.Input == nil && refusal.InvalidArguments.HasCode(refused.Code):
		request.Schema = exactjson.Encode(read.Schema.Document())
	}
}

func (c *call) recordedRequest(arguments []byte) *recording.Request {
	request, caller := c.Request, c.Request.Caller
	recorded := &recording.Request{
		Tool: request.Tool, Arguments: arguments, Words: engine.RecordedWords(c.txn.Served.Plan, request.Words), Key: recording.Hash(request.IdempotencyKey),
		Queued: c.event.Time.Sub(c.Arrived()), CanAsk: request.CanAsk, Groups: caller.Groups, GroupsUnknown: caller.GroupsUnknown, UncertainGroups: caller.UncertainGroups,
	}
	if len(caller.Claims) > 0 {
		recorded.Claims = exactjson.Encode(caller.Claims)
	}
	if consent := request.Consent; consent != nil {
		recorded.Secret, recorded.Declined = recording.Hash(consent.Secret), !consent.Given
	}
	var confirmation struct{ Digest, Secret string }
	if request.Tool == plan.ConfirmSelection && exactjson.DecodeInto(arguments, &confirmation) == nil {
		recorded.Arguments = exactjson.Encode(map[string]string{"digest": confirmation.Digest, "secret": recording.Hash(confirmation.Secret)})
	}
	return recorded
}

// recordCall ends the call's event. A call that the engine did not decide is left out, unless it only lacked a room,
// because it was the store or the load that refused it.
func (c *call) recordCall(result *engine.Result) {
	event, answer := c.event, &result.Answer
	if event == nil || c.Roomless && result.Repeated {
		return
	}
	if answer.Refusal != nil {
		event.Answer.Refusal = answer.Refusal.Code
	}
	if len(event.Commands) == 0 {
		if c.Request.Room != "" || !refusal.RoomMissing.HasCode(event.Answer.Refusal) {
			return
		}
		event.Request = c.recordedRequest(engine.UncheckedArguments(c.txn.Served.Plan, c.Request.Tool, c.Request.Arguments))
	}
	if event.Answer.Secret = recording.Hash(answer.Secret); answer.Selection != nil {
		event.Answer.Digest = answer.Selection.Digest
	}
	if answer.Prompt != nil {
		event.Answer.PromptSecret = recording.Hash(answer.Prompt.Secret)
	}
	c.station.record(event)
}

// intervene is administer for a change that a replay has to make too.
func (s *Station) intervene(ctx context.Context, key protocol.RoomKey, kind recording.Type, change func(*journey.Transition, *recording.Intervention) error) error {
	var event *recording.Event
	err := s.administer(ctx, key, true, func(state *journey.Transition) error {
		details, before := &recording.Intervention{}, positionOf(state.Room)
		err := change(state, details)
		if event = s.newEvent(s.rooms.Served(), kind, key); event != nil {
			event.Time, event.Before, event.After, event.Intervention = state.Now, before, positionOf(state.Room), details
		}
		return err
	})
	if err == nil && event != nil {
		s.record(event)
	}
	return err
}
