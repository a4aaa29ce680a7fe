package scenario

import (
	"context"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const outOfOrder = "out of order"

// stubs replaces a station's upstreams, its ranker and its calibration.
type stubs struct {
	plan    *plan.Plan
	mode    calibration.Mode
	answers Answers
	// step is the step that is being played, and received holds the calls that it has made.
	step     *Step
	received []Sent
}

func (s *stubs) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	s.received = append(s.received, Sent{request.Tool, request.Args})
	switch answer, written := s.answers[request.Tool]; {
	case slices.Contains(s.step.Timeout, request.Tool):
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "it timed out"}
	case slices.Contains(s.step.Fail, request.Tool):
		return toolcall.Result{Outcome: toolcall.Refused, Reason: outOfOrder}
	case slices.Contains(s.step.Error, request.Tool):
		return toolcall.Result{Outcome: toolcall.Errored, Reason: outOfOrder, Raw: toolResult(outOfOrder, true), Fault: &toolcall.Fault{Message: outOfOrder}}
	case !written:
		return toolcall.Result{Outcome: toolcall.Answered, Raw: toolResult("{}", false)}
	default:
		value, _ := exactjson.Decode(answer)
		return toolcall.Result{Outcome: toolcall.Answered, Raw: toolResult(exactjson.Text(value), false)}
	}
}

func toolResult(text string, isError bool) []byte {
	return exactjson.Encode(map[string]any{"isError": isError, "content": []any{map[string]string{"type": "text", "text": text}}})
}

func (*stubs) Schema(context.Context, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// Rank returns the step's scores. If a playbook and a skill share a name, the score belongs to the playbook.
func (s *stubs) Rank(context.Context, activation.Question) activation.Ranking {
	skills := maps.Clone(s.step.Scores)
	maps.DeleteFunc(skills, func(name string, _ float64) bool { return s.plan.PlaybookByName[name] != nil })
	return activation.Ranking{
		Mode:      calibration.Lower(s.mode, calibration.Mode(s.plan.Spec.Guidance.MaxMode)),
		Playbooks: s.step.Scores, Skills: skills, Proved: activation.Names(s.plan.Playbooks),
	}
}
