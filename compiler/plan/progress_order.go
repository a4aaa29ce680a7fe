package plan

import "slices"

// Prerequisites lists the tasks that must come before a line or a read of this task and method. method may be nil.
// A join stands for the tasks that it joins, and a skipped task for none. A sub-playbook without a line has nothing
// that would keep its own place in the order, so it brings its prerequisites with it.
func (p *Progress) Prerequisites(task *Task, method *Method) []Input {
	var inputs, seen []Input
	var add func(input Input)
	addAll := func(tasks []*Task, read []Input) {
		for _, earlier := range tasks {
			add(Input{Task: earlier})
		}
		for _, input := range read {
			add(input)
		}
	}
	add = func(input Input) {
		// A read of what a staged line will change would prove nothing, and an immediate line cannot queue behind another.
		input.Sent = input.Sent || task.IsRead || p.Playbook.IsProcedure && task.isImmediate() && p.hasLine(input.Task, isPartlySent)
		if slices.Contains(seen, input) || p.Skipped(input.Task) {
			return
		}
		if seen = append(seen, input); input.Task.IsJoin() {
			addAll(input.Task.AllOf, input.Task.Inputs)
		}
		if earlier := input.Task; earlier.Sub != nil && !p.hasLine(earlier, anyLine) && !p.HasBegun(earlier) {
			addAll(earlier.After, earlier.Inputs)
		}
		if !input.Task.IsJoin() || p.verdict(input.Task).unreadable != nil {
			inputs = append(inputs, input)
		}
	}
	for outer := task; outer != nil; outer = outer.Scope.Parent {
		addAll(outer.After, outer.Inputs)
	}
	if method != nil {
		addAll(nil, method.Inputs)
	}
	if rival := p.waitingRival(task); rival != nil {
		add(Input{Task: rival})
	}
	return inputs
}

// waitingRival returns the earlier task that would get this task's next line through again, if it cannot take it yet.
// This task then has to wait for it, even if the tasks between them are skipped.
func (p *Progress) waitingRival(task *Task) *Task {
	if !task.TakesOneLine || p.hasLine(task, anyLine) {
		return nil
	}
	rival := find(p.Playbook.AllTasks, func(earlier *Task) bool {
		return earlier.TakesOneLine && task.Follows(earlier) && !p.hasLine(earlier, anyLine) && p.IsRequired(earlier) && !p.Skipped(earlier) && !p.verdict(earlier).over &&
			slices.ContainsFunc(p.Methods(earlier), func(method *Method) bool { return task.Uses(method.Skill.Name) })
	})
	if rival == nil || len(p.WaitsFor(rival, nil)) == 0 {
		return nil
	}
	return rival
}

func (p *Progress) isReady(input Input) bool {
	return p.Done(input.Task) && (!input.Sent || p.Optimistic || !p.hasLine(input.Task, isUnsent))
}

// WaitsFor lists the prerequisites that are not done, or that have to be sent and are not.
func (p *Progress) WaitsFor(task *Task, method *Method) (tasks []*Task) {
	for _, input := range p.Prerequisites(task, method) {
		if !p.isReady(input) {
			tasks = append(tasks, input.Task)
		}
	}
	return tasks
}

// StepsLeft returns the task itself or, if it runs a playbook, the steps under it that keep it from being done or sent.
func (p *Progress) StepsLeft(task *Task) []*Task {
	if task.Sub == nil {
		return []*Task{task}
	}
	return filter(p.Steps(), func(step *Task) bool {
		return task.Contains(step) && (step.Required && !p.Done(step) || p.hasLine(step, isUnsent))
	})
}

// AwaitsSending reports whether a task waits, directly or not, for a pending line to be sent. Such a task cannot
// block the submit of that line.
func (p *Progress) AwaitsSending(task *Task) bool {
	state := p.state(task)
	if state.awaitsSending == nil {
		inputs := p.Prerequisites(task, nil)
		for _, method := range filter(task.Methods, func(method *Method) bool { return len(method.Inputs) > 0 }) {
			inputs = append(inputs, p.Prerequisites(task, method)...)
		}
		state.awaitsSending = new(slices.ContainsFunc(inputs, func(input Input) bool {
			return !p.isReady(input) && (p.needsSending(input) || slices.ContainsFunc(p.StepsLeft(input.Task), p.AwaitsSending))
		}))
	}
	return *state.awaitsSending
}

// needsSending reports whether an input stays unready until one of its own pending lines is sent. A run of a forEach
// is finished only when its lines are, and those that its conditions depend on.
func (p *Progress) needsSending(input Input) bool {
	isUnsentRun := func(task *Task) bool {
		return task.ForEach != nil && p.hasLine(task, isPending) || p.hasNothingLeftInRun(task)
	}
	return input.Sent && p.hasLine(input.Task, isUnsent) || isUnsentRun(input.Task) ||
		input.Task.Sub != nil && slices.ContainsFunc(input.Task.Sub.AllTasks, isUnsentRun)
}

// Violation is a rule of the playbook that a line breaks.
type Violation int

// The violations, in the order in which they are checked.
const (
	NoViolation Violation = iota
	SubjectUnreadable
	SubjectMismatch
	TaskSkipped
	WhenUnreadable
	TaskDone
	// TaskStalled means that the forEach or the subject of a task above the line's cannot be evaluated.
	TaskStalled
	TaskWaiting
	KindNotTaken
	MethodRuledOut
	MethodUnavailable
	MethodTaken
)

// Check returns the first rule that Lines[i] breaks. The line must have a task.
func (p *Progress) Check(i int) Violation {
	line := &p.Lines[i]
	violation := p.check(line)
	if violation != TaskWaiting || !line.New || line.Method == nil || line.Method.Skill.Immediate {
		return violation
	}
	// A line can be staged in front of a task that only this line makes apply. That task then blocks the submit.
	without := p.hiding(func(other *Line) bool { return other == line })
	waitsFor := p.WaitsFor(line.Task, line.Method)
	if slices.ContainsFunc(without.Prerequisites(line.Task, line.Method), func(input Input) bool { return slices.Contains(waitsFor, input.Task) }) {
		return violation
	}
	return without.check(line)
}

func (p *Progress) check(line *Line) Violation {
	task, method := line.Task, line.Method
	switch v := p.verdict(task); {
	case line.SubjectErr != nil:
		return SubjectUnreadable
	case p.Mismatch(line) != "":
		return SubjectMismatch
	case !v.applies || p.Skipped(task):
		return TaskSkipped
	case v.unreadable != nil || v.unreadableMethods[method] != nil:
		return WhenUnreadable
	case p.IsFull(task, line):
		return TaskDone
	case v.stalled != nil:
		return TaskStalled
	case len(p.WaitsFor(task, method)) > 0:
		return TaskWaiting
	case method == nil:
		return KindNotTaken
	case method == p.Started(task):
		return NoViolation
	case v.picked != nil && method != v.picked:
		return MethodRuledOut
	case slices.Contains(v.excluded, method):
		return MethodUnavailable
	case len(p.Taken(task)) > 1:
		return MethodTaken
	default:
		return NoViolation
	}
}

// IsFull reports whether a task has no place for this line. line is nil for one that has not been made yet.
func (p *Progress) IsFull(task *Task, line *Line) bool {
	lines, isNew := p.state(task).lines, line == nil || line.New
	return p.verdict(task).over || task.TakesOneLine && len(lines) > 0 && lines[0] != line ||
		p.Playbook.WritesOnce && isNew && p.Started(task) != nil
}
