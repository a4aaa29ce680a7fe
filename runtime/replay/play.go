package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// play is one call, or one piece of the gateway's own work, across all of its commands.
type play struct {
	judge *Judge
	room  *Room
	at    moment
	call  engine.Call
	// recorded has the recorded commands, and request the recorded call. Both are nil for a transcript.
	recorded []*recording.Command
	request  *recording.Request
	// recordedRefusal is the code with which the recorded call was refused, or "".
	recordedRefusal string
	answers         answers
	// onLoad, unless it is nil, is called before each command.
	onLoad func()
	// timeless is true if the source does not say when the call was made.
	timeless bool

	// current is the recorded counterpart of the command that is running. It is empty if there is none.
	current *recording.Command
	// missing describes the first thing that the running command has needed, and that the source does not have.
	missing string
	verdict Verdict
	result  *engine.Result
	// step is nil unless the room is traced.
	step *Step
}

// run decides the call, and goes on for as long as the engine asks to be resumed.
func (p *play) run() Verdict {
	if p.room.lost != "" {
		p.verdict.Doubt = p.room.lost
	}
	if len(p.room.state.Pending()) == 0 {
		p.room.waived = nil
	}
	began, writes := p.at.now, p.room.state.Writes.Count
	for i := 0; ; i++ {
		if p.current = (&recording.Command{}); i < len(p.recorded) {
			p.current, p.at.now = p.recorded[i], latest(p.at.now, began.Add(p.recorded[i].Delay))
		}
		if i == 0 {
			p.call.FinishedWrites = writes - p.current.Overlapped
		}
		if p.result = p.runWithWaivers(); p.result.ResumeAt.IsZero() {
			break
		}
		if p.current.CutShort {
			if p.call.WaitUntil = (time.Time{}); p.result.IsAnswered() {
				break
			}
		} else if p.result.ResumeAt.After(p.at.now) {
			p.at.now = p.result.ResumeAt
			p.answers.timeHasPassed()
		}
		p.call.Earlier = p.result
	}
	if refused := p.result.Answer.Refusal; refused != nil {
		p.verdict.Answer = refused.Code
	}
	return p.verdict
}

func latest(a, b time.Time) time.Time {
	return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare)
}

// runWithWaivers runs a command. If a guard cannot be judged, it runs the command again without that guard, because
// the call really went through, and another rule may still refuse it or a later call.
func (p *play) runWithWaivers() *engine.Result {
	for {
		restore := p.judge.switchOff(p.room.waived)
		result, unjudged := p.runCommand()
		if restore(); unjudged == "" {
			return result
		}
		p.room.waived = append(p.room.waived, unjudged)
		p.answers.rewind()
	}
}

var alwaysTrue, _ = expression.CompileCondition("true")

func (j *Judge) switchOff(rules []string) (restore func()) {
	originals := map[*plan.Guard]plan.Guard{}
	for _, rule := range rules {
		if guard := j.plan.FindGuard(rule); guard != nil {
			originals[guard] = *guard
			guard.Check, guard.Reads, guard.Text = alwaysTrue, nil, nil
		}
	}
	return func() {
		for guard, original := range originals {
			*guard = original
		}
	}
}

// runCommand is the loop. It returns the result, or else the rule of a guard that could not be judged.
func (p *play) runCommand() (_ *engine.Result, unjudged string) {
	state := p.judge.load(p.room, p.at)
	if p.onLoad != nil {
		p.onLoad()
	}
	p.missing, p.call.Nonce = "", p.judge.nextUID()
	isDecided := p.call.Background || p.call.Earlier != nil && p.call.Earlier.IsAnswered()
	command := engine.New(state, p.call)
	for {
		switch action := command.Next().(type) {
		case *engine.Decided:
			if !isDecided && command.HasJudged() {
				if unjudged = p.decide(command, state); unjudged != "" {
					p.judge.commit(p.room, state)
					return nil, unjudged
				}
			}
		case *engine.Commit:
			if p.judge.commit(p.room, state); !p.call.Background {
				state.Room.Active = state.Now
			}
		case *engine.Hold:
			action.Rejected = p.takeSlots(state)
			if state.Room.Active = state.Now; action.Rejected == nil {
				p.judge.commit(p.room, state)
			}
		case *engine.Result:
			p.finish(command, state, action.Answer.Submit)
			return action, ""
		default:
			p.gather(action, state)
		}
	}
}

func (p *play) takeSlots(state *journey.Transition) error {
	if len(state.SlotsTaken) == 0 {
		return nil
	}
	if p.timeless {
		p.doubt("a rate limit applies, and the transcript does not say when the call was made")
		return nil
	}
	for _, id := range state.SlotsReleased {
		p.judge.slots.release(p.room, id)
	}
	state.SlotsReleased = nil
	err := p.judge.slots.take(p.room, state.SlotsTaken, state.Now)
	if errors.Is(err, errOutOfOrder) {
		p.doubt(err.Error())
		return nil
	}
	return err
}

// unknown describes what the command has needed and not found since it was last asked, or returns "".
func (p *play) unknown(state *journey.Transition) string {
	missing, met := p.missing, state.Watch.Met
	p.missing, state.Watch.Met = "", ""
	switch {
	case missing != "" || met == "":
		return missing
	case met == expression.Now:
		return "a rule reads $now, and the transcript does not say when the call was made: give a time with --now"
	case met != expression.Said && slices.Contains(p.at.unknown, met):
		return unknownCaller
	default:
		return fmt.Sprintf("a rule reads a value in %s that was redacted, or that the source does not have", met)
	}
}

// decide takes the verdict once the checks are over. It returns the rule of a guard that could not be judged, or "".
func (p *play) decide(command *engine.Command, state *journey.Transition) (unjudged string) {
	refused, isCertain := command.Refusal(), state.Watch.Met == ""
	unknown := p.unknown(state)
	isGuard := refused != nil && p.judge.plan.FindGuard(refused.Rule) != nil
	switch {
	case p.current.Disturbed:
		p.lose(disturbed)
	case unknown == "", isGuard && refused.Cause == nil && isCertain: // The answer that is missing was only for its message.
		switch {
		case refused == nil || !refusal.InvalidArguments.HasCode(refused.Code) || !bytes.Contains(p.call.Request.Arguments, withheld):
			p.refuse(command, state, refused)
		case refusal.InvalidArguments.HasCode(p.recordedRefusal): // The call has changed nothing, so its room can go on.
			p.doubt("the arguments were refused, and were not recorded because they may hold a redacted value")
		default:
			p.lose("a schema checks an argument that was redacted")
		}
	case isGuard && refused.Cause != nil && !slices.Contains(p.room.waived, refused.Rule):
		p.doubt(refused.Rule + ": " + unknown)
		return refused.Rule
	default:
		p.lose(unknown)
	}
	return ""
}

const disturbed = "the gateway kept a call back because of a busy lock, a missing credential, a shutdown or a host that gave up"

var withheld = []byte(expression.Withheld)

// finish looks at what has happened since the decision: the lines that were held back, and the gateway's own reads.
func (p *play) finish(command *engine.Command, state *journey.Transition, submit *protocol.SubmitResult) {
	held, unknown := command.HeldBack(), p.unknown(state)
	switch {
	case p.current.Disturbed:
		p.lose(disturbed)
	case command.Refusal() != nil: // Looking for the agent's next step changes nothing.
	case unknown == "":
		p.refuse(command, state, held)
	case held != nil || submit != nil && slices.ContainsFunc(submit.Calls, func(call *protocol.CallReport) bool { return call.State == protocol.Held }):
		p.lose(unknown)
	default:
		p.room.lost = cmp.Or(p.room.lost, unknown) // The call has been judged, but the room may not be as it would have been.
	}
}

// refuse notes a refusal, unless it is nil or only passes on a tool server's failure.
func (p *play) refuse(command *engine.Command, state *journey.Transition, refused *refusal.Refusal) {
	if refused == nil || p.room.lost != "" || refusal.UpstreamRefused.HasCode(refused.Code) || refusal.UpstreamUnavailable.HasCode(refused.Code) {
		return
	}
	p.verdict.Refusal = describe(state, p.call.Request, refused)
	p.verdict.Refusal.Values = command.ValuesRead(refused)
}

func (p *play) doubt(reason string) { p.verdict.Doubt = cmp.Or(p.verdict.Doubt, reason) }

// lose gives up on this call and on the rest of its room.
func (p *play) lose(reason string) {
	p.doubt(reason)
	p.room.lost = cmp.Or(p.room.lost, reason)
}
