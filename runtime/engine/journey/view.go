package journey

import (
	"slices"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// LineView is a line as the agent sees it.
type LineView struct {
	ID    string         `json:"id"`
	Skill string         `json:"skill"`
	Kind  string         `json:"kind"`
	Task  string         `json:"task,omitempty"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	State State          `json:"state"`
}

// OfferView is an offer as the agent sees it.
type OfferView struct {
	ID    string         `json:"id"`
	Kind  string         `json:"kind"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
}

// BlockerView is one reason why the selection cannot be submitted.
type BlockerView struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Line    string `json:"line,omitempty"`
}

// SelectionView is the selection as the agent sees it.
type SelectionView struct {
	Digest   string        `json:"digest"`
	Lines    []LineView    `json:"lines"`
	Blockers []BlockerView `json:"blockers"`
}

// View is the open journey as the agent sees it.
type View struct {
	Playbook string            `json:"playbook"`
	Goal     string            `json:"goal"`
	OpenedBy activation.Opener `json:"openedBy"`
	Steps    []StepView        `json:"steps"`
}

// The states of a step.
const (
	StepDone    = "done"
	StepOpen    = "open"
	StepWaiting = "waiting"
)

// StepView is one step of the stepper.
type StepView struct {
	Task     string `json:"task"`
	Label    string `json:"label"`
	Required bool   `json:"required"`
	State    string `json:"state"`
	// MissingKinds would do an open step, or the steps that a waiting one waits for.
	MissingKinds []string     `json:"missingKinds"`
	Methods      []MethodView `json:"methods"`
}

// MethodView is one way of doing a step.
type MethodView struct {
	Name string `json:"name"`
	Tool string `json:"tool"`
	Kind string `json:"kind,omitempty"`
}

// ViewLine shows a line.
func (t *Turn) ViewLine(line *Line) LineView {
	view := LineView{ID: line.ID, Skill: line.Skill, Kind: line.Kind, Label: line.Label, Item: line.Item, State: line.State()}
	if task := t.taskOf(line); task != nil {
		view.Task = task.Name
	}
	return view
}

// ViewOffers shows offers.
func ViewOffers(offers []*Offer) []OfferView {
	views := make([]OfferView, len(offers))
	for i, offer := range offers {
		views[i] = OfferView{offer.ID, offer.Kind, offer.Label, offer.Item}
	}
	return views
}

// ViewSelection shows the selection with the given blockers.
func (t *Turn) ViewSelection(blockers []*refusal.Refusal) *SelectionView {
	view := &SelectionView{Digest: t.Digest(), Lines: []LineView{}, Blockers: []BlockerView{}}
	for _, line := range t.Room.Lines {
		view.Lines = append(view.Lines, t.ViewLine(line))
	}
	for _, blocker := range blockers {
		view.Blockers = append(view.Blockers, BlockerView{blocker.Code, t.Say(blocker.Sentence), blocker.Line})
	}
	return view
}

// ViewJourney shows the open journey, or gives nil.
func (t *Turn) ViewJourney() *View {
	playbook := t.Playbook()
	if playbook == nil {
		return nil
	}
	view := &View{Playbook: playbook.Name, Goal: playbook.Goal, OpenedBy: t.Room.Journey.OpenedBy, Steps: []StepView{}}
	progress := progressOf(playbook, t.Room.Lines)
	for _, step := range progress.steps() {
		view.Steps = append(view.Steps, t.viewStep(progress, step))
	}
	return view
}

func (t *Turn) viewStep(progress progress, step *plan.Task) StepView {
	view := StepView{Task: step.Name, Label: t.stepLabel(step), Required: step.Required, State: StepDone, MissingKinds: []string{}, Methods: []MethodView{}}
	methods := t.methodsFor(progress, step)
	for _, method := range methods {
		shown := MethodView{Name: method.Name, Tool: method.Skill.Tool}
		if len(method.Kinds) == 1 {
			shown.Kind = method.Kinds[0]
		}
		view.Methods = append(view.Methods, shown)
	}
	if progress.done(step) {
		return view
	}
	earlier := progress.waitsFor(step, nil)
	if len(methods) > 0 && !slices.ContainsFunc(methods, func(method *plan.Method) bool { return len(progress.waitsFor(step, method)) == 0 }) {
		earlier = progress.waitsFor(step, methods[0])
	}
	if len(earlier) > 0 {
		view.State, view.MissingKinds = StepWaiting, t.kindsFor(progress, earlier...)
	} else {
		view.State, view.MissingKinds = StepOpen, t.kindsFor(progress, step)
	}
	return view
}

// stepLabel falls back on the skill's name, or on the task's where that would name a skill that the
// caller may not see, or only one of several.
func (t *Turn) stepLabel(step *plan.Task) string {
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
