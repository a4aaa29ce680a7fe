package station

import (
	"context"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/render/catalog"
	"convoy.dev/convoy/runtime/store"
)

// command is one try at a call of a tool. A command that loses the race for its room is decided
// again, from a new reading.
type command struct {
	*visit
	request      *protocol.Request
	state        *callState
	args         map[string]any
	answer       protocol.Answer
	refusalEntry *protocol.LogEntry
	// heard holds the tool servers' answers, which outlive a lost race.
	heard *heard
	// locking says whether the lookups of guards are locked, and lineLocks has each line's locks.
	locking   lockMode
	lineLocks map[*journey.Line][]string
	// fingerprint is that of a call of a write, once it has been worked out.
	fingerprint string
	// repeated is true if the call is a repeat that sends nothing.
	repeated bool
	// mayBeOvertaken is true of a write with no key if an equal one has been made, or if that cannot be told.
	mayBeOvertaken bool
	// notice is added to the answer, if it is set.
	notice *catalog.Sentence
	// delivery names the call of a write that the answer is to.
	delivery *store.DeliveryMark
	// currentDigest is the selection's digest, as a submit found it.
	currentDigest string
	// send is set by a command that has lines to send.
	send *sending
	// blocker is what only a submit's lookups found.
	blocker *refusal.Refusal
	// failed is the last guard that refused.
	failed failedGuard
	// consent is the person's word, if it came. asking are the lines that they are to be asked about, under subject.
	consent *protocol.Consent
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
	results map[string]toolcall.Result
}

// handler decides a command. What it did before it refused is kept.
type handler func(c *command, ctx context.Context) *refusal.Refusal

func (v *visit) command(state *callState) *command {
	request, answers := state.request, &state.heard
	v.Caller, v.traceID, v.call = v.served.identify(request.Caller), request.TraceID, state
	v.Roomless = state.roomless
	if answers.results == nil || answers.submits != v.Room.Submits && answers.submits != anyRoom {
		*answers = heard{submits: v.Room.Submits, results: map[string]toolcall.Result{}}
	}
	return &command{visit: v, request: request, state: state, heard: answers, consent: request.Consent}
}

// run decides the command, and acts on the decision.
func (c *command) run(ctx context.Context) error {
	refused := c.handleOnTrial(ctx)
	if c.Room.Submit == nil {
		c.Relabel()
		c.RequestApprovals()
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
	skill, refused := c.accept(ctx)
	switch {
	case refused != nil:
		return refused
	case skill == nil:
		return ownTools[c.request.Tool].handle(c, ctx)
	case c.state.roomless && c.served.needsRoom[skill]:
		return refusal.RoomNeeded.With(skill.Tool)
	case skill.IsWrite():
		return c.write(ctx, skill)
	default:
		return c.read(ctx, skill)
	}
}

// accept checks that the caller may call the tool, and reads the arguments. The skill is nil for a tool of Convoy's own.
func (c *command) accept(ctx context.Context) (*plan.Skill, *refusal.Refusal) {
	if own := ownTools[c.request.Tool]; own != nil {
		return nil, c.decodeArguments(own.input.Prepare)
	}
	skill := c.Plan.SkillByTool[c.request.Tool]
	if skill == nil { // The plan has just changed.
		return nil, refusal.Withdrawn.With(c.request.Tool)
	}
	if refused := c.CheckAccess(skill); refused != nil {
		return nil, refused
	}
	if c.station.callsAppOnlyTool(ctx, skill) {
		return nil, refusal.NotAllowed.With().Because("", toolcall.ErrAppOnly)
	}
	return skill, c.checkArguments(ctx, skill)
}

// hear keeps what the person wants as the room's request text.
func (c *command) hear(words string) *refusal.Refusal {
	if len(words) > protocol.MaxRequestBytes {
		return refusal.RequestTooLong.With(protocol.MaxRequestBytes >> 10)
	}
	if words != "" && !c.state.roomless {
		c.Room.Request = words
	}
	return nil
}

// conclude puts the refusal, if there is one, in the answer and the log.
func (c *command) conclude(refused *refusal.Refusal) {
	if refused != nil {
		c.answer.Raw = nil
		c.answer.Refusal = &protocol.Refusal{Code: refused.Code, Message: c.Say(refused.Sentence)}
		c.refusalEntry = c.logRefusal(refused)
	}
}

// finish completes the answer with the room as the command has left it.
func (c *command) finish() {
	if c.answer.Raw != nil {
		return
	}
	if refused := c.answer.Refusal; refused != nil && c.refusalEntry != nil {
		refused.ID = c.refusalEntry.ID
	}
	if guidance := c.answer.Guidance; guidance != nil {
		activation.AddQuestion(guidance, c.Plan)
	}
	if c.Retry = nil; c.state.roomless { // There is no selection that the agent could come back to.
		c.answer.Text = c.narrate()
		return
	}
	blockers := c.Blockers()
	if c.blocker != nil {
		blockers = append(blockers, c.blocker)
	}
	c.answer.Selection, c.answer.Journey = c.ViewSelection(blockers), c.ViewJourney()
	c.handSecrets()
	c.answer.Text = c.narrate()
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
