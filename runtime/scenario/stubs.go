package scenario

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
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
	// mutex guards received, because the waits of several rooms can be due together.
	mutex sync.Mutex
}

func (s *stubs) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	s.mutex.Lock()
	defer s.mutex.Unlock()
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

func (*stubs) Schema(context.Context, protocol.Caller, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// Rank returns the step's scores. If a playbook and a skill share a name, the score belongs to the playbook.
func (s *stubs) Rank(_ context.Context, question activation.Question) activation.Ranking {
	mode := calibration.Lower(s.mode, calibration.Mode(s.plan.Spec.Guidance.MaxMode))
	if question.Task != nil {
		scores := map[string]float64{}
		for _, method := range question.Methods {
			scores[method] = cmp.Or(s.step.Scores[question.Task.Path+"/"+method], s.step.Scores[question.Task.Name+"/"+method])
		}
		return activation.Ranking{Mode: mode, Methods: scores, Proved: question.Methods}
	}
	skills := maps.Clone(s.step.Scores)
	maps.DeleteFunc(skills, func(name string, _ float64) bool { return s.plan.PlaybookByName[name] != nil })
	return activation.Ranking{Mode: mode, Playbooks: s.step.Scores, Skills: skills, Proved: activation.Names(s.plan.Playbooks)}
}

// canScore reports whether the name is that of a playbook, a skill, or a task under choose: clm and one of its methods.
func canScore(p *plan.Plan, name string) bool {
	return p.PlaybookByName[name] != nil || p.SkillByName[name] != nil || slices.ContainsFunc(cmp.Or(p.AuditPlan, p).Playbooks, func(playbook *plan.Playbook) bool {
		task := playbook.TaskAt(path.Dir(name))
		return task != nil && task.ByModel && task.Method(path.Base(name)) != nil
	})
}
