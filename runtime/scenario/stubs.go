package scenario

import (
	"context"
	"slices"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const outOfOrder = "out of order"

// stubUpstreams replaces all of a station's upstreams.
type stubUpstreams struct {
	answers               Answers
	fail, errors, timeout []string
	received              []Sent
}

func (t *stubUpstreams) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	t.received = append(t.received, Sent{request.Tool, request.Args})
	switch answer, written := t.answers[request.Tool]; {
	case slices.Contains(t.timeout, request.Tool):
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "it timed out"}
	case slices.Contains(t.fail, request.Tool):
		return toolcall.Result{Outcome: toolcall.Refused, Reason: outOfOrder}
	case slices.Contains(t.errors, request.Tool):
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

func (*stubUpstreams) Schema(context.Context, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// stubRanker replaces the ranker and its calibration.
type stubRanker struct {
	plan   *plan.Plan
	mode   calibration.Mode
	scores map[string]float64
}

func (r *stubRanker) Rank(context.Context, activation.Question) activation.Ranking {
	return activation.Ranking{
		Mode:      calibration.Lower(r.mode, calibration.Mode(r.plan.Spec.Guidance.MaxMode)),
		Playbooks: r.scores, Skills: r.skillScores(), Proved: activation.Names(r.plan.Playbooks),
	}
}

// skillScores returns the scores of skills. If a playbook and a skill share a name, the score belongs to the
// playbook.
func (r *stubRanker) skillScores() map[string]float64 {
	scores := map[string]float64{}
	for name, score := range r.scores {
		if r.plan.PlaybookByName[name] == nil {
			scores[name] = score
		}
	}
	return scores
}
