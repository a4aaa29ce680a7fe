package scenario

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/yamldoc"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/replay"
)

// The written forms of a scenario and a step leave out what is not set, and have their fields in the usual order.
type writtenScenario struct {
	Name   string           `json:"name"`
	Caller *writtenCaller   `json:"caller,omitempty"`
	Mode   calibration.Mode `json:"mode,omitempty"`
	Now    time.Time        `json:"now,omitzero"`
	Steps  []*writtenStep   `json:"steps"`
}

type writtenCaller struct {
	ID     string         `json:"id"`
	Groups []string       `json:"groups,omitempty"`
	Claims map[string]any `json:"claims,omitempty"`
}

type writtenStep struct {
	Call    string         `json:"call,omitempty"`
	Submit  bool           `json:"submit,omitempty"`
	Confirm bool           `json:"confirm,omitempty"`
	Remove  string         `json:"remove,omitempty"`
	Pick    *int           `json:"pick,omitempty"`
	Event   string         `json:"event,omitempty"`
	Approve *writtenCaller `json:"approve,omitempty"`
	Reject  *writtenCaller `json:"reject,omitempty"`
	Wait    string         `json:"wait,omitempty"`

	Args    map[string]any     `json:"args,omitempty"`
	Retry   bool               `json:"retry,omitempty"`
	Caller  *writtenCaller     `json:"caller,omitempty"`
	Said    string             `json:"said,omitempty"`
	Scores  map[string]float64 `json:"scores,omitempty"`
	Tools   map[string]any     `json:"tools,omitempty"`
	Fail    []string           `json:"fail,omitempty"`
	Error   []string           `json:"error,omitempty"`
	Timeout []string           `json:"timeout,omitempty"`
	Expect  map[string]any     `json:"expect,omitempty"`
}

// Write returns a scenario file in which each replayed conversation expects the verdicts of its replay.
func Write(p *plan.Plan, traces []*replay.Trace) ([]byte, error) {
	var file bytes.Buffer
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	for _, trace := range traces {
		w := &writer{plan: p, scenario: &writtenScenario{Name: "conversation " + trace.Room}}
		for _, step := range trace.Steps {
			w.add(step)
		}
		if len(w.scenario.Steps) == 0 {
			return nil, fmt.Errorf("the conversation %q has no call of the station's tools", trace.Room)
		}
		if last := w.scenario.Steps[len(w.scenario.Steps)-1]; trace.InAuditMode && last.Expect["refusal"] != nil {
			last.Expect = map[string]any{"wouldRefuse": last.Expect["refusal"]}
		}
		document, err := yamldoc.FromValue(w.scenario, "tools", "args", "caller", "approve", "reject", "expect", "scores", "fail", "error", "timeout")
		if err == nil {
			err = encoder.Encode(document)
		}
		if err != nil {
			return nil, err
		}
	}
	return file.Bytes(), nil
}

type writer struct {
	plan     *plan.Plan
	scenario *writtenScenario
	// now is the scenario's clock.
	now time.Time
}

func (w *writer) add(step *replay.Step) {
	if w.scenario.Now.IsZero() {
		w.scenario.Now, w.now = step.Time.Truncate(time.Second), step.Time.Truncate(time.Second)
	}
	written := &writtenStep{}
	if pause := step.Time.Truncate(time.Second).Sub(w.now); !step.Time.IsZero() && pause > 0 || step.Type == recording.Work {
		written.Wait, w.now = max(pause, 0).String(), w.now.Add(max(pause, 0))
		if w.scenario.Steps = append(w.scenario.Steps, written); step.Type != recording.Work {
			written = &writtenStep{}
		}
	}
	written.addAnswers(step.Answers)
	switch step.Type {
	case recording.Call:
		w.addCall(written, step)
	case recording.Posted:
		written.Event = step.EventType
	case recording.Approved:
		written.Approve = w.approver(step.Profiles)
	case recording.Rejected:
		written.Reject = w.approver(step.Profiles)
	default: // A scenario has no admin.
		return
	}
	w.scenario.Steps = append(w.scenario.Steps, written)
}

var quotedName = regexp.MustCompile(`['"]([^'"]+)['"]`)

// approver looks for a caller with one of these profiles: among the station's tokens, and then among the names that the
// profiles' conditions mention, as a group or as an id.
func (w *writer) approver(profiles []string) *writtenCaller {
	var candidates []*writtenCaller
	for _, token := range w.plan.Spec.Auth.Tokens {
		candidates = append(candidates, &writtenCaller{ID: token.Name, Groups: token.Groups})
	}
	for _, profile := range w.plan.Profiles {
		for _, match := range quotedName.FindAllStringSubmatch(profile.When.String(), -1) {
			candidates = append(candidates, &writtenCaller{ID: "approver", Groups: match[1:]}, &writtenCaller{ID: match[1]})
		}
	}
	for _, candidate := range candidates {
		has := activation.Identify(w.plan, protocol.Caller{ID: candidate.ID, Groups: candidate.Groups}).Profiles
		if plan.Audience(profiles).Names(has) && (w.scenario.Caller == nil || w.scenario.Caller.ID != candidate.ID) {
			return candidate
		}
	}
	return &writtenCaller{ID: "approver"}
}

func (w *writer) addCall(written *writtenStep, step *replay.Step) {
	w.setCaller(written, step.Caller)
	for _, words := range step.Said {
		if written.Said != "" { // A step passes on only one message.
			w.scenario.Steps = append(w.scenario.Steps, &writtenStep{Call: plan.GetSelection, Said: written.Said})
		}
		written.Said = words
	}
	for _, ranking := range step.Rankings {
		for name, score := range ranking.Scores {
			if written.Scores == nil {
				written.Scores = map[string]float64{}
			}
			if w.scenario.Mode = ranking.Mode; canScore(w.plan, path.Join(ranking.Task, name)) {
				written.Scores[path.Join(ranking.Task, name)] = score
			}
		}
	}
	written.setAction(step)
	written.setExpectation(step)
}

// setCaller keeps only the claims that a rule reads, because the file may well be committed.
func (w *writer) setCaller(written *writtenStep, caller protocol.Caller) {
	if caller.ID == "" {
		return
	}
	own := &writtenCaller{ID: caller.ID, Groups: caller.Groups, Claims: maps.Clone(caller.Claims)}
	if read := cmp.Or(w.plan.AuditPlan, w.plan).ClaimsRead; !slices.Contains(read, "") {
		maps.DeleteFunc(own.Claims, func(name string, _ any) bool { return !slices.Contains(read, name) })
	}
	if w.scenario.Caller == nil {
		w.scenario.Caller = own
	} else if !same(own, w.scenario.Caller) {
		written.Caller = own
	}
}

func (s *writtenStep) setAction(step *replay.Step) {
	_ = exactjson.DecodeInto(step.Args, &s.Args) // Arguments that are no object are left out, and playing the scenario shows that.
	isStale := refusal.SelectionChanged.HasCode(step.Refusal)
	switch {
	case step.Consented || step.Tool == plan.ConfirmSelection && step.Refusal == "":
		s.Confirm, s.Args = true, nil
	case step.Tool == plan.SubmitSelection && !isStale:
		retry, _ := s.Args["retry"].([]any)
		s.Submit, s.Retry, s.Args = true, len(retry) > 0, nil
	case step.Tool == plan.RemoveFromSelection && step.Kind != "":
		s.Remove, s.Args = step.Kind, nil
	case step.Tool == plan.AddToSelection && step.Offer >= 0:
		s.Pick = &step.Offer
		delete(s.Args, "offer")
	default:
		s.Call = step.Tool
	}
}

func (s *writtenStep) setExpectation(step *replay.Step) {
	calls, isPartial := map[string]protocol.State{}, false
	for _, call := range step.Calls {
		calls[call.Call], isPartial = call.State, isPartial || call.State != protocol.Sent
	}
	switch {
	case step.Prompted: // A scenario's host cannot ask the person, who confirms in the next step.
		s.Expect = map[string]any{"refusal": refusal.ConfirmationNeeded.With().Code}
	case step.Refusal != "":
		s.Expect = map[string]any{"refusal": step.Refusal}
	case isPartial:
		s.Expect = map[string]any{"calls": calls}
	}
}

func (s *writtenStep) addAnswers(answers []replay.Answer) {
	for _, answer := range answers {
		switch answer.Outcome {
		case toolcall.Answered:
			if s.Tools == nil {
				s.Tools = map[string]any{}
			}
			s.Tools[answer.Tool] = answer.Response()
		case toolcall.Errored:
			s.Error = append(s.Error, answer.Tool)
		case toolcall.Unknown:
			s.Timeout = append(s.Timeout, answer.Tool)
		default:
			s.Fail = append(s.Fail, answer.Tool)
		}
	}
}
