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

// toolServers stands in for all of a station's upstreams.
type toolServers struct {
	answers               Answers
	fail, errors, timeout []string
	got                   []Sent
}

func (t *toolServers) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	t.got = append(t.got, Sent{request.Tool, request.Args})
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

func (*toolServers) Schema(context.Context, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// model stands in for the ranker and its calibration.
type model struct {
	plan   *plan.Plan
	mode   calibration.Mode
	scores map[string]float64
}

func (m *model) Rank(context.Context, activation.Question) activation.Ranking {
	return activation.Ranking{
		Mode:      calibration.Lower(m.mode, calibration.Mode(m.plan.Spec.Guidance.MaxMode)),
		Playbooks: m.scores, Skills: m.skillScores(), Proved: activation.Names(m.plan.Playbooks),
	}
}

// skillScores leaves a name that a playbook has too to the playbook.
func (m *model) skillScores() map[string]float64 {
	scores := map[string]float64{}
	for name, score := range m.scores {
		if m.plan.PlaybookByName[name] == nil {
			scores[name] = score
		}
	}
	return scores
}
