package station

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/activation"
	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/refusal"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/upstream"
)

const (
	// MaxRequestBytes bounds the text of a request.
	MaxRequestBytes = 8 << 10
	// maxIDBytes bounds the ids that clients choose.
	maxIDBytes = 256
	// logGrace is how long a refusal waits to be logged in a store that may be down.
	logGrace = time.Second
)

// command is one try at a call of a tool. A command that loses the race for its room is decided
// again, from a new reading.
type command struct {
	*visit
	request *Request
	args    map[string]any
	answer  Answer
	// heard holds the tool servers' answers, which outlive a lost race.
	heard *heard
	// send is set by a command that has lines to send.
	send *sending
	// blocker is what only a submit's lookups found.
	blocker *refusal.Refusal
	// failed is the last guard that refused.
	failed failedGuard
	// consent is the person's word, if it came. asking are the lines that they are to be asked about, under subject.
	consent *Consent
	asking  []*journey.Line
	subject string
	// failure is set if the store could not be read.
	failure error
	// ranking is what the model said, if it was asked.
	ranking activation.Ranking
	// real is set in a trial of auditing rules, which is cutShort if it gets further than that command did.
	real     *command
	cutShort bool
}

// heard is what the tool servers have answered in one command, since a write last went out.
type heard struct {
	submits int
	results map[string]upstream.Result
}

// handler decides a command. What it did before it refused is kept.
type handler func(c *command, ctx context.Context) *refusal.Refusal

// Call serves one call of a tool. A refusal is an answer: the only error is ErrUnknownTool.
func (s *Station) Call(ctx context.Context, request Request) (Answer, error) {
	served := s.served.Load()
	own, skill := ownTools[request.Tool], served.SkillByTool[request.Tool]
	if own == nil && skill == nil {
		return Answer{}, fmt.Errorf("%w: %s", ErrUnknownTool, clip(request.Tool, maxIDBytes))
	}
	key, refused := served.roomOf(request.Caller.ID, request.Room)
	if throttled, logged := s.throttle(key.Caller); throttled != nil {
		return s.refuseOutright(ctx, key, &request, throttled, logged), nil
	}
	if refused != nil {
		return s.refuseOutright(ctx, key, &request, refused, true), nil
	}

	var c *command
	heard := &heard{}
	read, isPlain := readInRoom{key, request.Tool}, served.isPlain(skill, &request)
	if isPlain {
		if answer, passed := s.pass(ctx, read, &request, heard); passed {
			return answer, nil
		}
	}
	exclusive := own != nil && !own.readOnly || skill != nil && skill.IsWrite()
	err := s.decide(ctx, key, exclusive, func(v *visit) error {
		c = v.command(&request, heard)
		return c.run(ctx)
	})
	switch {
	case err == nil:
		if isPlain {
			c.told(read)
		}
		return c.answer, nil
	case errors.Is(err, errRoomBusy):
		refused = refusal.RoomBusy.With()
	case errors.Is(err, errRoomTooLarge):
		refused = refusal.RoomTooLarge.With(MaxRoomBytes >> 20)
	case errors.Is(err, errTooManyRooms):
		refused = refusal.TooManyRooms.With(served.Spec.PerCaller.Rooms)
	case errors.Is(err, errInterrupted):
		refused = refusal.SubmitInterrupted.With().Because("", err)
	case skill != nil && needsNoRoom(served.Plan, skill):
		c = s.blank(key).command(&request, heard)
		c.conclude(c.handle(ctx))
		return c.finish(), nil
	default:
		refused = refusal.StateUnreadable.With().Because("", err)
	}
	if refused.Cause != nil && ctx.Err() == nil {
		s.Logger.Error("A call failed in the store", "caller", key.Caller, "room", key.Room, "tool", request.Tool, "error", err)
	}
	return s.refuseOutright(ctx, key, &request, refused, true), nil
}

func (p *served) roomOf(caller, room string) (store.RoomKey, *refusal.Refusal) {
	switch {
	case room == "" && p.Spec.Rooms.Fallback == v1alpha1.FallbackCaller:
		return store.RoomKey{Caller: caller, Room: SharedRoom}, nil
	case room == "":
		return store.RoomKey{Caller: caller}, refusal.RoomMissing.With()
	case !IsID(room):
		return store.RoomKey{Caller: caller}, refusal.RoomMalformed.With(maxIDBytes)
	default:
		return store.RoomKey{Caller: caller, Room: room}, nil
	}
}

// IsID reports whether a text can name a caller, a room or an event.
func IsID(id string) bool {
	return id != "" && len(id) <= maxIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}

// refuseOutright answers a call that got no room. It is logged if the store allows.
func (s *Station) refuseOutright(ctx context.Context, key store.RoomKey, request *Request, refused *refusal.Refusal, logged bool) Answer {
	c := s.blank(key).command(request, nil)
	c.conclude(refused)
	ctx, cancel := context.WithTimeout(ctx, logGrace)
	defer cancel()
	if logged && c.commit(ctx) != nil {
		c.answer.Refusal.entry.ID = ""
		s.publish(c.answer.Refusal.entry)
	}
	c.answer.Refusal.ID = c.answer.Refusal.entry.ID
	c.answer.Text = c.narrate()
	return c.answer
}

func (v *visit) command(request *Request, answers *heard) *command {
	v.Caller, v.traceID = v.served.identify(request.Caller), request.TraceID
	if answers != nil && (answers.results == nil || answers.submits != v.Room.Submits && answers.submits != anyRoom) {
		*answers = heard{submits: v.Room.Submits, results: map[string]upstream.Result{}}
	}
	return &command{visit: v, request: request, heard: answers, consent: request.Consent}
}

// run decides the command, and acts on the decision.
func (c *command) run(ctx context.Context) error {
	refused := c.handleOnTrial(ctx)
	if c.Room.Submit == nil {
		c.AskApprovals()
	}
	var err error
	switch {
	case c.failure != nil:
		return c.failure
	case c.send != nil:
		err = c.dispatch(ctx)
	default:
		c.conclude(refused)
		c.seal()
		err = c.settle(ctx, true)
	}
	if err == nil {
		c.finish()
	}
	return err
}

func (c *command) handle(ctx context.Context) *refusal.Refusal {
	if refused := c.hear(c.request.Words); refused != nil {
		return refused
	}
	if own := ownTools[c.request.Tool]; own != nil {
		if refused := c.decodeArguments(own.input.Check); refused != nil {
			return refused
		}
		return own.handle(c, ctx)
	}
	skill := c.Plan.SkillByTool[c.request.Tool]
	if skill == nil { // The plan has just changed.
		return refusal.Withdrawn.With(c.request.Tool)
	}
	if refused := c.CheckAccess(skill); refused != nil {
		return refused
	}
	if refused := c.checkArguments(ctx, skill); refused != nil {
		return refused
	}
	if skill.IsWrite() {
		return c.write(ctx, skill)
	}
	return c.read(ctx, skill)
}

// hear keeps what the person wants as the room's request text.
func (c *command) hear(words string) *refusal.Refusal {
	if len(words) > MaxRequestBytes {
		return refusal.RequestTooLong.With(MaxRequestBytes >> 10)
	}
	if words != "" {
		c.Room.Request = words
	}
	return nil
}

// conclude puts the refusal, if there is one, in the answer and the log.
func (c *command) conclude(refused *refusal.Refusal) {
	if refused != nil {
		c.answer.Raw = nil
		c.answer.Refusal = &Refusal{Code: refused.Code, Message: c.Say(refused.Sentence), entry: c.logRefusal(refused)}
	}
}

// finish completes the answer with the room as the command has left it.
func (c *command) finish() Answer {
	if c.answer.Raw != nil {
		return c.answer
	}
	if refused := c.answer.Refusal; refused != nil && refused.entry != nil {
		refused.ID = refused.entry.ID
	}
	if guidance := c.answer.Guidance; guidance != nil {
		guidance.Ask(c.Plan)
	}
	blockers := c.Blockers()
	if c.blocker != nil {
		blockers = append(blockers, c.blocker)
	}
	c.answer.Selection, c.answer.Journey = c.ViewSelection(blockers), c.ViewJourney()
	c.handSecrets()
	c.answer.Text = c.narrate()
	return c.answer
}

// completed names the playbook that the command has completed, if any.
func (c *command) completed() string {
	for _, change := range c.Changes {
		if change.Event == journey.EventCompleted {
			return change.Playbook
		}
	}
	return ""
}

// needsNoRoom reports whether a skill is a read that can be served while the store is down.
func needsNoRoom(p *plan.Plan, skill *plan.Skill) bool {
	if skill.IsWrite() || len(skill.DependsOn)+len(skill.Guards)+len(skill.Lookups)+len(skill.Remember)+len(skill.Playbooks) > 0 {
		return false
	}
	reads := skill.Invoke.Args.Reads()
	return !skill.Awaited && !skill.AnswerRead && skill.AutoTrigger == nil && !p.Spec.Audit.Reads &&
		!expression.Uses(reads, expression.Memory) && !expression.Uses(reads, expression.LastRead)
}
