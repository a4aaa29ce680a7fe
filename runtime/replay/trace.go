package replay

import (
	"encoding/json"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Trace is what a replay has done in one room, up to its first refusal. It has all that a scenario needs.
type Trace struct {
	Room  string
	Steps []*Step
	// Doubt is the first reason for which a call could not be judged, or "".
	Doubt string
	// InAuditMode is true if a rule in audit mode has given the last step's refusal.
	InAuditMode bool
	ended       bool
	position    int
}

// Step is a call, or anything else that has happened in the room.
type Step struct {
	Type recording.Type
	// Time is the rules' time. It is zero if that is not known.
	Time   time.Time
	Caller protocol.Caller
	Tool   string
	Args   json.RawMessage
	Said   []string
	// Answers lists the calls of tool servers that the step has made.
	Answers  []Answer
	Rankings []*recording.Ranking
	// Kind is the kind of the line that remove_from_selection names. Offer is the position, among the latest
	// offers, of the one that add_to_selection names, or -1.
	Kind  string
	Offer int
	// Consented is true if the person has agreed to a prompt, and Prompted if the step has ended with one.
	Consented, Prompted bool
	EventType           string
	// Profiles are those of an approver.
	Profiles []string
	// Refusal is the code of the refusal in the answer, or "". Calls has the state of each call of a submit.
	Refusal string
	Calls   []*protocol.CallReport

	offers []protocol.OfferView
}

// Answer is what a tool has answered.
type Answer struct {
	Tool string
	toolcall.Result
}

// add returns the step as it is kept, or nil if the trace is nil or has ended.
func (t *Trace) add(step Step) *Step {
	if t == nil || t.ended {
		return nil
	}
	t.Steps = append(t.Steps, &step)
	return &step
}

func (t *Trace) addCall(room *Room, request *protocol.Request, at moment) *Step {
	step := t.add(Step{Type: recording.Call, Caller: request.Caller, Tool: request.Tool, Args: request.Arguments, Consented: request.Consent != nil && request.Consent.Given})
	if step == nil {
		return nil
	}
	if !slices.Contains(at.unknown, expression.Now) {
		step.Time = at.ruleTime()
	}
	if request.Words != "" {
		step.Said = []string{request.Words}
	}
	var named struct{ Line, Offer string }
	if slices.Contains(plan.OwnTools, request.Tool) && json.Unmarshal(request.Arguments, &named) == nil {
		if line := room.state.Line(named.Line); line != nil {
			step.Kind = line.Kind
		}
		step.Offer = slices.IndexFunc(t.latestOffers(), func(offer protocol.OfferView) bool { return offer.ID == named.Offer })
	}
	return step
}

func (t *Trace) latestOffers() []protocol.OfferView {
	for _, step := range slices.Backward(t.Steps) {
		if step.offers != nil {
			return step.offers
		}
	}
	return nil
}

// note adds the answer to a step, which may be nil.
func (s *Step) note(result *engine.Result) {
	if s == nil {
		return
	}
	answer := &result.Answer
	if s.offers, s.Prompted = answer.Offers, answer.Prompt != nil; answer.Refusal != nil {
		s.Refusal = answer.Refusal.Code
	}
	if answer.Submit != nil {
		s.Calls = answer.Submit.Calls
	}
}
