package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

// MethodQuestion returns the question for the first task under choose: clm that is open, has no line, and has not been
// scored against the room's request and the methods that apply. It returns nil if there is none. newLine may be nil.
func (t *Transition) MethodQuestion(newLine *Line) *activation.Question {
	if !t.IsProcedure() || !slices.ContainsFunc(t.Playbook().AllTasks, func(task *plan.Task) bool { return task.ByModel }) {
		return nil
	}
	lines := t.Room.Lines
	if newLine != nil { // The variables that it would set may open the task.
		lines = t.LinesWith(newLine)
	}
	progress := t.ProgressOf(lines)
	for _, task := range filter(t.Playbook().AllTasks, func(task *plan.Task) bool { return task.ByModel && progress.IsOpen(task) }) {
		question := &activation.Question{Door: calibration.Method, Room: t.Room.UID, Text: t.Room.Request, Task: task}
		for _, method := range filter(progress.Applicable(task), func(method *plan.Method) bool { return t.Caller.MayCall(method.Skill) }) {
			question.Methods = append(question.Methods, method.Name)
		}
		hasLine := slices.ContainsFunc(t.Room.Lines, func(line *Line) bool { return t.taskOf(line) == task })
		if choice := t.Room.stored().Choices[task.Path]; !hasLine && (choice == nil || choice.Basis != basisOf(question)) {
			return question
		}
	}
	return nil
}

func basisOf(question *activation.Question) string {
	return fingerprint(question.Text, question.Methods)[:12]
}

// RecordChoice stores what follows from the model's scores for a task's methods.
func (t *Transition) RecordChoice(question *activation.Question, ranking activation.Ranking, key protocol.RoomKey) {
	task, procedure := question.Task, t.procedure()
	choice := activation.ChooseMethod(ranking, question, t.Plan.Spec.Guidance)
	choice.Basis, choice.Recorded = basisOf(question), question.Text != "" && len(question.Methods) > 1
	if procedure.Choices == nil {
		procedure.Choices = map[string]*plan.Choice{}
	}
	procedure.Choices[task.Path] = &choice
	decision := protocol.Decision{
		ID: t.decisionID(task), Door: calibration.Method, RoomKey: key, At: t.Now, Text: question.Text, Skill: task.Choice(),
		Mode: calibration.Lower(ranking.Mode, calibration.Enforce),
	}
	if choice.Picked != "" && choice.Fallback {
		t.Log(protocol.LogEntry{Event: protocol.EventChosen, Task: task.Path, By: "fallback", Reason: choice.Picked})
	} else if choice.Picked != "" {
		decision.Opened = choice.Picked
		t.Log(protocol.LogEntry{Event: protocol.EventChosen, Task: task.Path, By: string(activation.ByModel), Reason: choice.Picked})
	}
	for _, method := range filter(task.Methods, func(method *plan.Method) bool { return !slices.Contains(question.Methods, method.Name) }) {
		decision.Excluded = append(decision.Excluded, method.Name)
	}
	if slices.Sort(decision.Excluded); choice.Recorded {
		t.Decisions = append(t.Decisions, decision)
	}
}

func (t *Transition) decisionID(task *plan.Task) string { return t.Room.UID + "/" + task.Choice() }

// labelChoice labels a choice with the method that the room has taken. A method that was imposed proves nothing.
func (t *Transition) labelChoice(line *Line) {
	if choice := t.Room.stored().Choices[line.Task]; choice != nil && choice.Recorded && choice.Picked == "" && t.methodOf(line) != nil {
		t.LabelUpdates = append(t.LabelUpdates, protocol.LabelUpdate{
			Decision: t.decisionID(t.taskOf(line)), Door: calibration.Method, Label: t.methodOf(line).Name, Source: calibration.FromJourney,
		})
	}
}

// labelChoicesAsLeft counts against the model each method that it picked and that the room has left without taking.
func (t *Transition) labelChoicesAsLeft(end protocol.LogEntry) {
	choices := t.Room.stored().Choices
	if len(choices) == 0 || t.Playbook() == nil || end.By == ByStation {
		return
	}
	progress := t.ProgressOf(t.Room.Lines)
	for _, task := range t.Playbook().AllTasks {
		if choice := choices[task.Path]; choice != nil && choice.Recorded && choice.Picked != "" && !choice.Fallback && progress.Started(task) == nil {
			t.LabelUpdates = append(t.LabelUpdates, protocol.LabelUpdate{Decision: t.decisionID(task), Door: calibration.Method, Left: true})
		}
	}
}
