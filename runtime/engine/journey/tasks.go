package journey

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// taskOf returns the open playbook's task for the line, or nil. A line keeps the task that it was recorded
// under. It is matched by its skill if it has no task yet, or if an edit has removed or changed that task.
func (t *Transition) taskOf(line *Line) *plan.Task {
	playbook := t.Playbook()
	if playbook == nil {
		return nil
	}
	task := playbook.TaskOf(line.Skill)
	if task != nil && task.Shared {
		if own := playbook.TaskAt(line.Task); own != nil && !own.IsRead && own.Uses(line.Skill) {
			return own
		}
	}
	return task
}

// methodOf returns the open playbook's method for the line, or nil.
func (t *Transition) methodOf(line *Line) *plan.Method {
	if task := t.taskOf(line); task != nil {
		return task.MethodFor(line.Skill, line.Kind)
	}
	return nil
}

// AssignTask records on a line which task of the open journey it belongs to. others are the lines that came before it.
func (t *Transition) AssignTask(line *Line, others []*Line) {
	line.Task = ""
	task := t.taskOf(line)
	if task != nil && task.Shared {
		task = t.chooseTask(line, append(slices.Clip(others), line))
	}
	if task != nil {
		line.Task = task.Path
	}
}

// chooseTask picks, among the tasks that share the last line's skill, the first that is neither done nor skipped. It
// passes over a task that is not needed and would refuse the line, and a choice that has ruled the skill out. If no
// task can take the line, it picks the one whose refusal says most.
func (t *Transition) chooseTask(line *Line, lines []*Line) *plan.Task {
	var passedOver, done *plan.Task
	tasks := t.Playbook().TasksOf(line.Skill)
	for _, task := range tasks {
		line.Task = task.Path
		progress, last := t.ProgressOf(lines), len(lines)-1
		violation := progress.Check(last)
		isRuledOut := violation == plan.MethodRuledOut || violation == plan.MethodUnavailable
		switch isExit := t.isExit(line); {
		case progress.Skipped(task):
		case progress.IsFull(task, &progress.Lines[last]):
			done = task
		case isRuledOut || violation != plan.NoViolation && (isExit || !isNeeded(t.ProgressOf(lines[:last]), task)):
			passedOver = cmp.Or(passedOver, task)
		default:
			return task
		}
	}
	return cmp.Or(passedOver, done, tasks[0])
}

func isNeeded(progress *plan.Progress, task *plan.Task) bool {
	return progress.IsRequired(task) && !progress.Skipped(task)
}

// subjectOf evaluates the variables that a line sets. The result is kept for as long as the line is in memory.
func (t *Transition) subjectOf(l *Line, method *plan.Method) (map[string]any, error) {
	if method == nil || len(method.Subject) == 0 {
		return nil, nil
	}
	if l.subject.method != method {
		l.subject.method = method
		l.subject.variables, l.subject.err = plan.Variables(method.Subject, t.ownEnv(l))
	}
	return l.subject.variables, l.subject.err
}

// ownEnv returns what a line's subject and key can read.
func (t *Transition) ownEnv(line *Line) expression.Env {
	return t.EmptyEnv().With(expression.Args, line.Args).With(expression.Item, line.Item)
}

type evaluatedSubject struct {
	method    *plan.Method
	variables map[string]any
	err       error
}

// CheckTaskDependencies refuses a call until the dependsOn of its task is met. A read is refused only if that holds for
// every step that it could do.
func (t *Transition) CheckTaskDependencies(skill *plan.Skill, line *Line) (refused *refusal.Refusal) {
	if task := t.taskOf(line); task != nil {
		return t.checkDependencies(skill, task.DependsOn, without(t.Room.Lines, line))
	}
	if skill.IsStep && t.Playbook() != nil {
		for _, step := range t.Playbook().ReadStepsOf(skill.Name) {
			if refused = t.checkDependencies(skill, step.DependsOn, t.Room.Lines); refused == nil {
				break
			}
		}
	}
	return refused
}
