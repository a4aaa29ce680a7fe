package journey

import (
	"slices"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// ViewLine returns a line as the agent sees it.
func (t *Transition) ViewLine(line *Line) protocol.LineView {
	view := protocol.LineView{ID: line.ID, Skill: line.Skill, Kind: line.Kind, Label: line.Label, Item: line.Item, State: line.State()}
	if task := t.taskOf(line); task != nil {
		view.Task = task.Name
	}
	return view
}

// ViewOffers returns offers as the agent sees them.
func ViewOffers(offers []*Offer) []protocol.OfferView {
	views := make([]protocol.OfferView, len(offers))
	for i, offer := range offers {
		views[i] = protocol.OfferView{ID: offer.ID, Kind: offer.Kind, Label: offer.Label, Item: offer.Item}
	}
	return views
}

// ViewSelection returns the selection as the agent sees it, with the given blockers.
func (t *Transition) ViewSelection(blockers []*refusal.Refusal) *protocol.SelectionView {
	view := &protocol.SelectionView{Digest: t.Digest(), Lines: []protocol.LineView{}, Blockers: []protocol.BlockerView{}}
	for _, line := range t.Room.Lines {
		view.Lines = append(view.Lines, t.ViewLine(line))
	}
	for _, blocker := range blockers {
		view.Blockers = append(view.Blockers, protocol.BlockerView{Code: blocker.Code, Message: t.Say(blocker.Sentence), Line: blocker.Line})
	}
	return view
}

// ViewJourney returns the open journey as the agent sees it, or nil if progress is nil.
func (t *Transition) ViewJourney(progress *plan.Progress) *protocol.JourneyView {
	if progress == nil {
		return nil
	}
	playbook := progress.Playbook
	view := &protocol.JourneyView{Playbook: playbook.Name, Goal: playbook.Goal, OpenedBy: string(t.Room.Journey.OpenedBy), Steps: []protocol.StepView{}}
	for _, step := range progress.Steps() {
		view.Steps = append(view.Steps, t.viewStep(progress, step))
	}
	return view
}

func (t *Transition) viewStep(progress *plan.Progress, step *plan.Task) protocol.StepView {
	view := protocol.StepView{Task: step.Name, Label: t.stepLabel(step), Required: step.Required, State: protocol.StepDone, MissingKinds: []string{}, Methods: []protocol.MethodView{}}
	methods := t.methodsFor(progress, step)
	for _, method := range methods {
		shown := protocol.MethodView{Name: method.Name, Tool: method.Skill.Tool}
		if len(method.Kinds) == 1 {
			shown.Kind = method.Kinds[0]
		}
		view.Methods = append(view.Methods, shown)
	}
	if progress.Done(step) {
		return view
	}
	earlier := progress.WaitsFor(step, nil)
	if len(methods) > 0 && !slices.ContainsFunc(methods, func(method *plan.Method) bool { return len(progress.WaitsFor(step, method)) == 0 }) {
		earlier = progress.WaitsFor(step, methods[0])
	}
	if len(earlier) > 0 {
		view.State, view.MissingKinds = protocol.StepWaiting, t.kindsFor(progress, earlier...)
	} else {
		view.State, view.MissingKinds = protocol.StepOpen, t.kindsFor(progress, step)
	}
	return view
}

// stepLabel returns the step's label, which defaults to its skill's name. It uses the task's name instead if the
// caller may not see that skill, or if the step has several skills.
func (t *Transition) stepLabel(step *plan.Task) string {
	skill := step.Methods[0].Skill
	switch {
	case step.Label != "":
		return step.Label
	case !t.Caller.MayCall(skill) || slices.ContainsFunc(step.Methods, func(method *plan.Method) bool { return method.Skill != skill }):
		return readable(step.Name)
	default:
		return readable(skill.Name)
	}
}

func readable(name string) string {
	words := []rune(strings.NewReplacer("-", " ", "_", " ", ".", " ").Replace(name))
	words[0] = unicode.ToUpper(words[0])
	return string(words)
}
