package journey

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// ViewLine returns a line as the agent sees it.
func (t *Transition) ViewLine(line *Line) protocol.LineView {
	view := protocol.LineView{ID: line.ID, Skill: line.Skill, Kind: line.Kind, Label: line.Label, Item: expression.MaskFields(line.Item), State: line.State()}
	view.PartlySent = line.PartlySent()
	if task := t.taskOf(line); task != nil {
		view.Task = task.Path
	}
	if line.Computed != nil && t.SkillOf(line) != nil {
		view.Values, view.Confirm = expression.MaskFields(t.SentValues(line)), line.Computed.Text
	}
	return view
}

// ViewOffers returns offers as the agent sees them.
func ViewOffers(offers []*Offer) []protocol.OfferView {
	views := make([]protocol.OfferView, len(offers))
	for i, offer := range offers {
		views[i] = protocol.OfferView{ID: offer.ID, Kind: offer.Kind, Label: offer.Label, Item: expression.MaskFields(offer.Item)}
	}
	return views
}

// ViewSelection returns the selection as the agent sees it, with the given blockers.
func (t *Transition) ViewSelection(blockers []*refusal.Refusal) *protocol.SelectionView {
	view := &protocol.SelectionView{Digest: t.Digest(), Lines: []protocol.LineView{}, Blockers: []protocol.BlockerView{}}
	for _, line := range t.Room.Lines {
		view.Lines = append(view.Lines, t.ViewLine(line))
	}
	if lines, isExit := t.LinesToSubmit(); isExit {
		view.Sends = lineIDs(lines)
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
	view := protocol.StepView{
		Task: step.Path, Label: t.stepLabel(step), Required: progress.IsRequired(step), Read: step.IsRead, Exit: step.IsExit(),
		State: protocol.StepDone, MissingKinds: []string{}, Methods: []protocol.MethodView{}, Run: viewRun(progress, step),
	}
	methods := t.methodsFor(progress, step)
	for _, method := range methods {
		view.Methods = append(view.Methods, t.viewMethod(progress, step, method))
	}
	if progress.Done(step) {
		view.Sent = progress.IsSent(step)
		view.Subject = subjectFor(step, progress.Variables(step.Scope))
		return view
	}
	earlier := t.waitsFor(progress, step)
	switch problem := t.problemOf(progress, step, nil); {
	case problem != nil:
		view.State, view.Reason, view.Stalled = protocol.StepWaiting, problem.Error(), true
	case len(earlier) > 0:
		view.State, view.MissingKinds = protocol.StepWaiting, t.kindsFor(progress, earlier...)
	default:
		view.State, view.MissingKinds = protocol.StepOpen, t.kindsFor(progress, step)
		view.Subject = subjectFor(step, progress.Variables(step.Scope))
		view.Setback = t.Room.Journey.Setbacks[step.Path]
		for i, method := range methods {
			view.Methods[i].Obstacle = t.obstacleToMethod(progress, step, method)
		}
		if step.IsRead {
			t.viewRead(progress, step, &view)
		}
	}
	return view
}

// problemOf returns the error that keeps a step from opening. There is none if its conditions read a variable that its
// own line would set, because a line is judged with its variables.
func (t *Transition) problemOf(progress *plan.Progress, step *plan.Task, method *plan.Method) error {
	problem := progress.Problem(step, method)
	if problem == nil || step.Scope.Parent != nil && progress.Problem(step.Scope.Parent, nil) != nil {
		return problem
	}
	reads := step.When.Reads()
	for _, method := range step.Methods {
		reads = slices.Concat(reads, method.When.Reads())
	}
	if readsOwnVariable(progress, step, reads) {
		return nil
	}
	return problem
}

// readsOwnVariable reports whether the reads need a variable that is not set yet, and that a call of the step would set.
func readsOwnVariable(progress *plan.Progress, step *plan.Task, reads []expression.Read) bool {
	reads = step.Scope.ThroughValues(reads)
	for _, method := range step.Methods {
		for name := range method.Subject {
			if _, isSet := progress.Variables(step.Scope)[name]; !isSet && expression.UsesField(reads, expression.Subject, name) {
				return true
			}
		}
	}
	return false
}

func (t *Transition) viewMethod(progress *plan.Progress, step *plan.Task, method *plan.Method) protocol.MethodView {
	view := protocol.MethodView{Name: method.Name, Tool: method.Skill.Tool, Exit: method.Exit, Immediate: method.Skill.Immediate, TakesKind: method.Skill.TakesKind()}
	if len(method.Kinds) == 1 {
		view.Kind = method.Kinds[0]
	}
	if step.OnOpen != nil && progress.IsOpen(step) && !progress.Done(step) {
		args, _ := progress.OnOpenArgs(step)
		view.Args = expression.MaskFields(args)
	}
	if choice := progress.Record.Choices[step.Path]; choice != nil {
		view.Suggested = choice.Suggested == method.Name
	}
	return view
}

var untilNotMet = catalog.Define("UntilNotMet")

// viewRead says why a read step is still open, if a read has been made for it.
func (t *Transition) viewRead(progress *plan.Progress, step *plan.Task, view *protocol.StepView) {
	if step.OnOpen != nil && !readsOwnVariable(progress, step, step.OnOpen.Args.Reads()) {
		if _, err := progress.OnOpenArgs(step); err != nil {
			view.Reason, view.Stalled = err.Error(), true
			return
		}
	}
	if progress.Answer(step).Read != nil {
		view.Reason = t.Say(untilNotMet.With())
	} else if read := t.lastRead; read != nil && step.Uses(read.Skill) {
		view.Reason = progress.WhyUnfit(step, read)
	}
	if wait := t.Room.stored().Waits[step.Path]; wait != nil {
		if wait.Reason != "" && wait.Next.IsZero() {
			view.Setback = protocol.SetbackFailed
		}
		if view.Reason = cmp.Or(wait.Reason, view.Reason); step.Until != nil && (wait.TimedOut || !wait.Next.IsZero()) {
			view.Wait = &protocol.WaitView{Deadline: wait.Deadline, TimedOut: wait.TimedOut}
		}
	}
}

func viewRun(progress *plan.Progress, step *plan.Task) *protocol.RunView {
	for outer := step.Scope.Parent; outer != nil; outer = outer.Scope.Parent {
		if position, count := progress.Position(outer); count > 0 {
			return &protocol.RunView{Position: position, Count: count}
		}
	}
	return nil
}

// stepLabel returns the step's label, which defaults to its skill's name. It uses the task's name instead if the
// caller may not see that skill, if the step has several skills, or if several steps may have that skill.
func (t *Transition) stepLabel(step *plan.Task) string {
	skill := step.Methods[0].Skill
	switch {
	case step.Label != "":
		return step.Label
	case step.IsRead || step.Shared || !t.Caller.MayCall(skill) || slices.ContainsFunc(step.Methods, func(method *plan.Method) bool { return method.Skill != skill }):
		return readable(step.Name)
	default:
		return readable(skill.Name)
	}
}

var separatorsToSpaces = strings.NewReplacer("-", " ", "_", " ", ".", " ")

func readable(name string) string {
	words := []rune(separatorsToSpaces.Replace(name))
	words[0] = unicode.ToUpper(words[0])
	return string(words)
}
