package replay

import (
	"cmp"
	"errors"
	"slices"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// gather replies to an action from the source and the room. The actions that it passes over ask whether something has
// gone wrong, and their zero reply says no.
func (p *play) gather(action engine.Action, state *journey.Transition) {
	switch need := action.(type) {
	case *engine.ReadSchema:
		p.readSchema(need)
	case *engine.ReadTool:
		p.readTool(need)
	case *engine.Send:
		exchange := cmp.Or(p.answers.write(need.Request), unrecorded)
		need.Result = p.use(need.Request, exchange)
	case *engine.ReadEvents:
		need.Events = slices.Clone(p.room.events)
	case *engine.ReadReceipt:
		need.Receipt = p.room.receipts[need.Name]
	case *engine.ReadArchive:
		need.Runs = slices.DeleteFunc(slices.Clone(p.room.archive), func(run journey.ArchivedRun) bool { return run.Journey != need.Journey })
	case *engine.ReadDigest:
		need.Digest = state.Digest()
	case *engine.ReadDelivery:
		if last := p.room.lastWrite; p.current.AnswerLost && last != nil && last.Number == need.Number {
			need.Unanswered = last
		} else if p.current.AnswerLost {
			need.Unanswered = &journey.UnansweredWrite{Number: need.Number}
		}
	case *engine.ExtendLocks:
		need.Extended = p.current.LocksExtended
	case *engine.Rank:
		need.Ranking = p.ranking(need.Question)
	}
}

// readSchema accepts any arguments for a skill with no input of its own, unless the tool server's schema has refused them.
func (p *play) readSchema(need *engine.ReadSchema) {
	need.Schema = cmp.Or(need.Skill.Input, inputschema.Any)
	switch request := p.request; {
	case request == nil || need.Skill.Tool != request.Tool:
	case request.SchemaError == toolcall.ErrAppOnly.Error():
		need.Err = toolcall.ErrAppOnly
	case need.Skill.Input != nil:
	case request.SchemaError != "":
		need.Err = errors.New(request.SchemaError)
	case request.Schema != nil:
		if schema, err := inputschema.CompileServed(request.Schema); err == nil {
			need.Schema = schema
		}
	}
}

func (p *play) readTool(need *engine.ReadTool) {
	exchange := p.answers.read(need)
	switch {
	case exchange != nil && exchange.Unresolved:
		need.LockErr = journey.ErrLockUnresolved
	case exchange != nil:
		need.Result = p.use(need.Request, exchange)
	case need.Purpose == engine.ForAgent: // The recorded call was refused before it got this far.
		need.Result = p.use(need.Request, unrecorded)
	default:
		p.missing = cmp.Or(p.missing, p.room.known.whyNot(need.Request))
		need.Result = toolcall.Result{Outcome: toolcall.Unreached, Reason: "its answer is not known"}
	}
}

// use returns an exchange as the result of a request.
func (p *play) use(request toolcall.Request, exchange *recording.Exchange) toolcall.Result {
	result := toolcall.Result{Outcome: exchange.Outcome, Raw: exchange.Result, Headers: exchange.Headers, Reason: exchange.Reason, Fault: exchange.Fault}
	if p.step != nil {
		p.step.Answers = append(p.step.Answers, Answer{Tool: request.Tool, Result: result})
	}
	return result
}

// ranking returns the recorded scores for a question. Without any, the model opens nothing, as in observe mode.
func (p *play) ranking(question activation.Question) activation.Ranking {
	for _, recorded := range p.current.Rankings {
		if question.Task == nil && recorded.Task == "" || question.Task != nil && question.Task.Path == recorded.Task {
			if p.step != nil {
				p.step.Rankings = append(p.step.Rankings, recorded)
			}
			mode := calibration.Lower(recorded.Mode, calibration.Mode(p.judge.plan.Spec.Guidance.MaxMode))
			return activation.Ranking{Mode: mode, Playbooks: recorded.Scores, Methods: recorded.Scores, Proved: recorded.Proved}
		}
	}
	return activation.Ranking{}
}
