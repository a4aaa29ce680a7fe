package plan

import (
	"slices"

	"convoy.dev/convoy/expression"
)

// Progress says how far a journey has come. It is the only evaluator of a playbook's order and conditions: the
// gateway uses it for real rooms, and the compiler for the selections that it searches. It evaluates each task when
// that is first asked about, so its fields must not change after the first call of a method.
type Progress struct {
	// Playbook is a root.
	Playbook *Playbook
	// Lines are in the order in which they were added, and Reads and Changes are oldest first.
	Lines   []Line
	Reads   []*Read
	Changes []Change
	Record  Record

	// Env holds $caller, profiles, $memory and $now. SkillAnswers has the last answer of each read, for guards.
	Env          expression.Env
	SkillAnswers map[string]any
	// Outputs returns what a task's call has kept, or nil.
	Outputs func(task *Task, call string) map[string]any

	// AssumeDone holds the tasks that count as done although they have no line.
	AssumeDone map[*Task]bool
	// Optimistic treats suspended skills as if they were in service, and whatever depends on data as if it allowed every line.
	Optimistic bool

	// hides, if set, selects the lines that conditions do not see in $selection.
	hides  func(*Line) bool
	states []taskState
	kinds  []string
	// begun lists the tasks of the lines that have started, and the forEach tasks whose finished runs have sent one.
	begun     []*Task
	variables map[*Playbook]map[string]any
}

// taskState holds a task's lines, and what has been evaluated about it so far.
type taskState struct {
	lines   []*Line
	verdict *verdict
	answer  *Answer
	// replacements has the later answers that the task's expressions have used, by step. See evaluateFor.
	replacements map[*Task]*Answer
	// awaitsSending is nil until it is known.
	awaitsSending *bool
}

func (p *Progress) state(task *Task) *taskState {
	if p.states == nil {
		p.index()
	}
	return &p.states[task.Index]
}

func (p *Progress) index() {
	p.states = make([]taskState, len(p.Playbook.AllTasks))
	for i := range p.Lines {
		line := &p.Lines[i]
		if p.sees(line) && !slices.Contains(p.kinds, line.Kind) {
			p.kinds = append(p.kinds, line.Kind)
		}
		if line.Method == nil {
			continue
		}
		p.states[line.Task.Index].lines = append(p.states[line.Task.Index].lines, line)
		if line.Started && !slices.Contains(p.begun, line.Task) {
			p.begun = append(p.begun, line.Task)
		}
	}
	for path, run := range p.Record.Runs {
		if task := p.Playbook.TaskAt(path); task != nil && run.Sent {
			p.begun = append(p.begun, task)
		}
	}
}

// hiding returns a fresh evaluation in which conditions do not see some lines. They still do their tasks and set variables.
func (p *Progress) hiding(hides func(*Line) bool) *Progress {
	fresh := *p
	fresh.hides, fresh.states, fresh.kinds, fresh.begun, fresh.variables = hides, nil, nil, nil, nil
	return &fresh
}

func (p *Progress) sees(line *Line) bool { return p.hides == nil || !p.hides(line) }

// Taken lists the task's methods that have a line, in their written order.
func (p *Progress) Taken(task *Task) []*Method {
	lines := p.state(task).lines
	return filter(task.Methods, func(method *Method) bool {
		return slices.ContainsFunc(lines, func(line *Line) bool { return line.Method == method })
	})
}

// Started returns the method whose line may have been sent, or nil. That method stays the task's
// method, whatever its conditions say later.
func (p *Progress) Started(task *Task) *Method {
	if line := find(p.state(task).lines, func(line *Line) bool { return line.Started }); line != nil {
		return line.Method
	}
	return nil
}

// HasBegun reports whether a line of the task, or of any task under it, may have been sent.
func (p *Progress) HasBegun(task *Task) bool {
	p.state(task)
	return slices.ContainsFunc(p.begun, task.Contains)
}

// IsOvertaken reports whether a line that waits for the task, directly or not, may have been sent.
func (p *Progress) IsOvertaken(task *Task) bool {
	p.state(task)
	return slices.ContainsFunc(p.begun, func(later *Task) bool { return later.Follows(task) })
}

// hasLine reports whether the task, or any task under it, has a line that matches.
func (p *Progress) hasLine(task *Task, matches func(*Line) bool) bool {
	return slices.ContainsFunc(p.state(task).lines, matches) || task.Sub != nil && slices.ContainsFunc(task.Sub.AllTasks, func(inner *Task) bool {
		return slices.ContainsFunc(p.state(inner).lines, matches)
	})
}

func anyLine(*Line) bool           { return true }
func isUnsent(line *Line) bool     { return !line.Sent }
func isPartlySent(line *Line) bool { return line.Started && !line.Sent }

// Skipped reports whether a task does not apply. If the rule picks a suspended skill, the task is
// skipped, and the next method is not tried.
func (p *Progress) Skipped(task *Task) bool {
	v := p.verdict(task)
	applies := v.applies && (v.picked == nil || p.isAvailable(v.picked))
	return !applies && !p.HasBegun(task) && !p.isFrozen(task)
}

func (p *Progress) isAvailable(method *Method) bool { return p.Optimistic || !method.Skill.Withdrawn }

// Methods lists the task's methods that apply, or that may apply once their conditions can be evaluated.
func (p *Progress) Methods(task *Task) []*Method {
	if started := p.Started(task); started != nil {
		return []*Method{started}
	}
	v := p.verdict(task)
	return filter(task.Methods, func(method *Method) bool {
		return p.isAvailable(method) && !slices.Contains(v.excluded, method) && (v.picked == nil || method == v.picked)
	})
}

// Done reports whether a task is done. A write is done if it has a line of a method that applies, and no line of another method.
func (p *Progress) Done(task *Task) bool {
	switch {
	case p.AssumeDone[task] || p.Started(task) != nil:
		return true
	case task.IsRead:
		return p.Answer(task).DoneAt > 0
	case !p.verdict(task).isDecided():
		return false
	case task.ForEach != nil && !p.Optimistic:
		return p.verdict(task).over
	case task.Sub != nil:
		return p.requiredDone(task.Sub) && (p.hasLine(task, anyLine) || len(p.WaitsFor(task, nil)) == 0)
	}
	taken := p.Taken(task)
	return len(taken) == 1 && slices.Contains(p.Methods(task), taken[0])
}

// IsSent reports whether a task has lines, and all of them have been sent.
func (p *Progress) IsSent(task *Task) bool {
	return p.hasLine(task, anyLine) && !p.hasLine(task, isUnsent)
}

// IsOpen reports whether nothing but its own call or lines keeps a task from being done.
func (p *Progress) IsOpen(task *Task) bool {
	v := p.verdict(task)
	return !p.Skipped(task) && v.isDecided() && !v.over && len(p.WaitsFor(task, nil)) == 0
}

// Steps lists the steps that are not skipped. Of a forEach, it lists those of the current run.
func (p *Progress) Steps() []*Task {
	return filter(p.Playbook.AllTasks, func(task *Task) bool { return task.IsStep() && !p.Skipped(task) && !p.verdict(task).over })
}

// IsRequired reports whether the journey needs the task. It needs an optional sub-playbook once that has a line.
func (p *Progress) IsRequired(task *Task) bool {
	parent := task.Scope.Parent
	return p.isRequiredInScope(task) && (parent == nil || p.IsRequired(parent))
}

func (p *Progress) isRequiredInScope(task *Task) bool {
	return task.Required || task.Sub != nil && (p.hasLine(task, anyLine) || p.HasBegun(task))
}

// RequiredDone reports whether every required task is done.
func (p *Progress) RequiredDone() bool { return p.requiredDone(p.Playbook) }

func (p *Progress) requiredDone(scope *Playbook) bool {
	return !slices.ContainsFunc(scope.Tasks, func(task *Task) bool { return p.isRequiredInScope(task) && !p.Done(task) && !p.Skipped(task) })
}

// AllDone reports whether the optional steps are done too. It ignores exits, and steps that have a read in skill,
// because those never show as done.
func (p *Progress) AllDone() bool {
	return p.RequiredDone() && !slices.ContainsFunc(p.Steps(), func(step *Task) bool {
		return !p.Done(step) && slices.ContainsFunc(p.Methods(step), func(method *Method) bool { return step.IsRead || method.Skill.IsWrite() && !method.Exit })
	})
}

func filter[T any](list []*T, keep func(*T) bool) (kept []*T) {
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}
