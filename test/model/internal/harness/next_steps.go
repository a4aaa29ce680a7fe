package harness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// maxFollowed is more calls than any generated journey needs.
	maxFollowed = 400
	// patience is how often the follower does the same thing in the same state before it takes a way out.
	patience = 3
)

// HonestAgent is what a model test knows about its stations, and an answer does not say.
type HonestAgent struct {
	Caller protocol.Caller
	// Arguments lists harmless arguments for a skill's tool. At least one of them must be accepted.
	Arguments func(tool string, next protocol.NextStep) []any
	// Respond is a tool server that gives every guard and condition a good answer.
	Respond func(toolcall.Request) toolcall.Result
	// Excuses reports whether a refusal depends on the arguments, so that the gateway could not have known it. It may be nil.
	Excuses func(args any, refusal *protocol.Refusal) bool
}

// CheckNextSteps follows the next steps from an answer, on a copy of its room, until the journey has ended or waits for
// someone else. It checks each of those steps on the way. It stops early at a state that it has followed before.
func (w *World) CheckNextSteps(room string, agent HonestAgent, answer protocol.Answer) {
	stored, _, err := w.store.Room(w.T.Context(), protocol.RoomKey{Caller: agent.Caller.ID, Room: room})
	if w.Must(err); stored == nil {
		stored = journey.EncodeRoom(&journey.Room{UID: room})
	}
	f := &follower{World: w, agent: agent, visits: map[string]int{}, choices: rand.New(rand.NewPCG(uint64(w.turns), 0))}
	f.at = rehearsal{plan: w.plan, caller: agent.Caller, now: w.Now, room: stored, answer: answer, respond: agent.Respond}
	for calls := 0; f.follow(); calls++ {
		f.require("AWayOnOrOut", calls < maxFollowed, "the journey does not end")
	}
	for state := range f.visits {
		w.leadOn[state] = true
	}
}

// follower does what each answer says.
type follower struct {
	*World
	agent HonestAgent
	at    rehearsal
	// visits counts how often each instruction was given in each state.
	visits map[string]int
	path   []string
	// choices picks among the tools and the kinds that a next step allows.
	choices *rand.Rand
	// wasExcused is true once a call was refused for its arguments, or after a new read.
	wasExcused bool
}

func (f *follower) require(invariant string, holds bool, format string, args ...any) {
	if !holds {
		f.Require(invariant, false, "%s\nafter following, on a copy of the room:\n%s\n%s\nthe real conversation:", fmt.Sprintf(format, args...), strings.Join(f.path, "\n"), f.at.answer.Text)
	}
}

// follow takes one step, and reports whether there may be another.
func (f *follower) follow() bool {
	answer := f.at.answer
	next := answer.NextStep
	if answer.Next == "" { // It is a tool's own result.
		return f.take(f.at.after(plan.GetSelection, Object{}), plan.GetSelection)
	}
	f.Reached["the next step is "+string(next.Advice)]++
	f.checkWhatIsUrged(answer)
	waysOn, waysOut := f.tryEach(next), []rehearsal(nil)
	for _, tool := range next.WayOut {
		waysOut = append(waysOut, f.tryEach(protocol.NextStep{Tools: []string{tool}, Subject: subjectOf(answer, tool)})...)
	}
	state := stateOf(answer)
	if f.leadOn[state] && len(f.path) > 0 && f.visits[state] == 0 {
		return false
	}
	f.visits[state]++
	switch visits := f.visits[state]; {
	case slices.Contains([]protocol.Advice{protocol.AdviseNothing, protocol.AdviseOptional, protocol.AdviseLater, protocol.AdviseAdmin}, next.Advice):
		return false
	case next.Advice == protocol.AdviseCheck && visits == 1:
		return f.settle(next.Args["line"].(string))
	case (answer.Refusal != nil || next.Advice == protocol.AdviseFix) && len(waysOn) == 0 && visits == 1:
		return f.take(f.at.after(plan.GetSelection, Object{}), plan.GetSelection)
	case len(waysOut) > 0 && (len(waysOn) == 0 || visits > patience):
		f.Reached["a rehearsal takes the way out"]++
		return f.take(waysOut[0], answer.Next)
	case next.NeedsAdmin && (len(waysOn) == 0 || visits > patience):
		f.Reached["a rehearsal needs an admin"]++
		return false
	case len(waysOn) > 0 && visits <= 4*patience:
		return f.take(waysOn[f.choices.IntN(len(waysOn))], answer.Next)
	default:
		f.require("AWayOnOrOut", answer.Journey == nil && next.Advice != protocol.AdviseCall || f.wasExcused, "the agent is stuck")
		return false
	}
}

func (f *follower) take(next rehearsal, why string) bool {
	f.path, f.at = append(f.path, "  "+why), next
	return true
}

// settle acts as an agent that has found out that an errored call had no effect.
func (f *follower) settle(id string) bool {
	before := f.at.answer.Selection
	line := before.Lines[slices.IndexFunc(before.Lines, func(line protocol.LineView) bool { return line.ID == id })]
	if line.PartlySent {
		// Other lines may have got an error too.
		var errored []string
		for _, blocker := range before.Blockers {
			errored = append(errored, blocker.Line)
		}
		return f.take(f.try(plan.SubmitSelection, protocol.NextStep{Args: Object{"digest": before.Digest, "retry": errored}}), "retry "+id)
	}
	return f.take(f.remove(id), "remove "+id)
}

// remove removes a line, and checks that the answer does not simply ask for it again if it was rejected or got an error.
func (f *follower) remove(id string) rehearsal {
	before, after := f.at.answer.Selection, f.at.after(plan.RemoveFromSelection, Object{"line": id})
	wentWrong := slices.ContainsFunc(before.Blockers, func(blocker protocol.BlockerView) bool {
		return blocker.Line == id && (blocker.Code == "LineErrored" || blocker.Code == "ApprovalRejected")
	})
	if next := after.answer.NextStep; wentWrong && next.Advice == protocol.AdviseCall {
		line := before.Lines[slices.IndexFunc(before.Lines, func(line protocol.LineView) bool { return line.ID == id })]
		steps := stepsOf(after.answer, next.Tools)
		f.require("NoRetryIsUrged", len(steps) != 1 || steps[0].Task != line.Task, "after the removal of %s, the answer says: %s", id, after.answer.Next)
	}
	return after
}

// tryEach calls each tool that a next step names, checks that none is refused, and returns the results.
func (f *follower) tryEach(next protocol.NextStep) (results []rehearsal) {
	if next.Advice == protocol.AdviseFix || next.Advice == protocol.AdviseLater {
		return nil
	}
	for _, tool := range next.Tools {
		if result := f.try(tool, next); result.answer.Refusal == nil {
			results = append(results, result)
		}
	}
	return results
}

func (f *follower) try(tool string, next protocol.NextStep) (result rehearsal) {
	candidates := []any{Object(next.Args)}
	switch {
	case tool == plan.RemoveFromSelection:
		result, candidates = f.remove(next.Args["line"].(string)), nil
	case tool == plan.AbandonPlaybook:
		candidates = []any{Object{}}
	case tool == plan.StartPlaybook && next.Args == nil:
		candidates = []any{Object{"playbook": f.at.answer.Guidance.Candidates[0].Name}}
	case !slices.Contains(plan.OwnTools, tool):
		candidates = f.agent.Arguments(tool, next)
	}
	f.choices.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	for _, args := range candidates {
		result = f.at.after(tool, args)
		if result.answer.Refusal == nil {
			return result
		}
		if hasReadFirst(result.answer) || f.agent.Excuses != nil && f.agent.Excuses(args, result.answer.Refusal) {
			f.wasExcused = true
			return result
		}
	}
	f.require("TheNextStepWorks", result.answer.Refusal == nil, "%s %+v is refused: %+v", tool, candidates, result.answer.Refusal)
	return result
}

// hasReadFirst reports whether the gateway got a new answer before it judged the call, which it could not have known.
func hasReadFirst(answer protocol.Answer) bool {
	return slices.ContainsFunc(answer.Updates, func(update protocol.Update) bool {
		return update.Type == protocol.UpdateRead && update.BeforeCall && update.Reason == ""
	})
}

// checkWhatIsUrged checks that an answer asks for no optional task, and for no submit of a line that has gone wrong.
func (f *follower) checkWhatIsUrged(answer protocol.Answer) {
	next := answer.NextStep
	f.require("BothFormsAgree", strings.HasSuffix(answer.Text, answer.Next) && (answer.Brief == nil || answer.Brief.Next == answer.Next), "the next step is %q", answer.Next)
	if next.Advice != protocol.AdviseCall || answer.Selection == nil {
		return
	}
	if slices.Contains(next.Tools, plan.SubmitSelection) {
		for _, line := range answer.Selection.Lines {
			isSent := answer.Selection.Sends == nil || slices.Contains(answer.Selection.Sends, line.ID)
			f.require("NoRetryIsUrged", !isSent || line.State != protocol.Errored && line.State != protocol.Failed, "%s is %s", line.ID, line.State)
		}
	}
	if answer.Refusal == nil && len(stepsOf(answer, next.Tools)) > 0 {
		f.require("NothingOptionalIsUrged", slices.ContainsFunc(answer.Journey.Steps, func(step protocol.StepView) bool {
			return step.Required && step.State != protocol.StepDone
		}), "no required step is left")
	}
}

// stepsOf lists the open steps that one of the tools would do.
func stepsOf(answer protocol.Answer, tools []string) []protocol.StepView {
	if answer.Journey == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(answer.Journey.Steps), func(step protocol.StepView) bool {
		return step.State != protocol.StepOpen || !slices.ContainsFunc(step.Methods, func(method protocol.MethodView) bool { return slices.Contains(tools, method.Tool) })
	})
}

func subjectOf(answer protocol.Answer, tool string) map[string]any {
	if steps := stepsOf(answer, []string{tool}); len(steps) > 0 {
		return steps[0].Subject
	}
	return nil
}

// stateOf identifies an instruction and the state in which it is given, apart from ids and digests.
func stateOf(answer protocol.Answer) string {
	parts := []any{answer.NextStep.Advice, answer.NextStep.Tools, answer.Refusal != nil}
	if answer.Selection != nil {
		for _, line := range answer.Selection.Lines {
			parts = append(parts, line.Kind, line.State)
		}
	}
	if answer.Journey != nil {
		for _, step := range answer.Journey.Steps {
			parts = append(parts, step.Task, step.State, step.Run)
		}
	}
	return string(exactjson.Encode(parts))
}
