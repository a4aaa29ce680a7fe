package journey

import (
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

// minInterval keeps a wait from flooding a tool server and the store.
const minInterval = 100 * time.Millisecond

// maxStarts stops steps whose reads keep opening each other again, until the agent next reads or writes.
const maxStarts = 8

var (
	waitTimedOut  = catalog.Define("WaitTimedOut", "Task")
	waitUnsettled = catalog.Define("WaitUnsettled")
)

// Wait is the gateway's work on an open step that has onOpen: one read or, with until, reads up to a deadline.
type Wait struct {
	// Args identifies the arguments. If they change, the wait starts again.
	Args string `json:"args"`
	// Next is when the next read is due. It is zero once the wait has ended, and while its arguments cannot be evaluated.
	Next     time.Time `json:"next,omitzero"`
	Deadline time.Time `json:"deadline"`
	// Ended is true if the gateway reads no more, until the agent's next write or read of the skill.
	Ended    bool `json:"ended,omitempty"`
	TimedOut bool `json:"timedOut,omitempty"`
	// Reason says why the last read had no answer.
	Reason string `json:"reason,omitempty"`
}

// StepRead is a read that the gateway has to make now.
type StepRead struct {
	Step *plan.Task
	Args map[string]any
}

// ScheduleReads starts a wait for each step with onOpen that is open with these lines, and ends those of the other steps.
// It returns the first read that is due, or nil.
func (t *Transition) ScheduleReads(lines []*Line) (due *StepRead) {
	playbook := t.Playbook()
	if playbook == nil {
		return nil
	}
	steps, earlier := filter(playbook.AllTasks, func(task *plan.Task) bool { return task.OnOpen != nil }), t.Room.stored().Waits
	if len(steps)+len(earlier) == 0 {
		return nil
	}
	progress, waits := t.ProgressOf(lines), map[string]*Wait{}
	for _, step := range filter(steps, func(step *plan.Task) bool { return progress.IsOpen(step) && !progress.Done(step) }) {
		wait := earlier[step.Path]
		args, err := progress.OnOpenArgs(step)
		switch {
		case err != nil && wait == nil:
			continue
		case err != nil: // A write that sets the missing variable goes on with this wait.
			wait.Next = time.Time{}
		case wait == nil || wait.Args != argsID(args):
			wait = t.startWait(progress, step, args)
		case wait.Next.IsZero() && !wait.Ended:
			wait.Next = t.Now
		}
		if waits[step.Path] = wait; due == nil && !wait.Next.IsZero() && !wait.Next.After(t.Now) {
			due = &StepRead{step, args}
		}
	}
	t.procedure().Waits = waits
	return due
}

func (t *Transition) startWait(progress *plan.Progress, step *plan.Task, args map[string]any) *Wait {
	wait, procedure := &Wait{Args: argsID(args), Deadline: t.Now.Add(step.OnOpen.Timeout)}, t.procedure()
	if procedure.Starts[step.Path] == maxStarts {
		wait.Ended, wait.Reason = true, t.Say(waitUnsettled.With())
		return wait
	}
	procedure.Starts = with(procedure.Starts, step.Path, procedure.Starts[step.Path]+1)
	wait.Next, t.WaitStarted = t.Now, true
	if t.lastRead != nil && progress.Answer(step).Read == t.lastRead { // The agent has just made this very read.
		wait.Next = t.nextRead(step, wait)
	}
	return wait
}

func argsID(args map[string]any) string { return fingerprint(string(Canonical(args)))[:12] }

// nextRead never goes past the deadline, so that a wait ends with a read.
func (t *Transition) nextRead(step *plan.Task, wait *Wait) time.Time {
	return slices.MinFunc([]time.Time{t.Now.Add(max(step.OnOpen.Interval, minInterval)), wait.Deadline}, time.Time.Compare)
}

// RestartWaits tries again the waits that have ended. For a read it restarts those of that skill, and reports whether
// the skill has any wait. For a write, skill is nil: it restarts all, and makes the next read of the others due now.
func (t *Transition) RestartWaits(skill *plan.Skill) (found bool) {
	waits := t.Room.stored().Waits
	t.Room.stored().Starts = nil
	maps.DeleteFunc(waits, func(path string, wait *Wait) bool {
		if step := t.Playbook().TaskAt(path); skill != nil && (step == nil || !step.Uses(skill.Name)) {
			return false
		}
		if found = true; skill == nil && !wait.Next.IsZero() {
			wait.Next = t.Now
		}
		return wait.Ended
	})
	return found
}

// EndStepRead records how a read of the gateway has ended. reason is empty if it was answered, in which case it must
// have been recorded. isFinal is true if a rule has refused it, so that it would be refused again.
func (t *Transition) EndStepRead(step *plan.Task, lines []*Line, response any, reason string, isFinal bool) {
	wait, progress := t.procedure().Waits[step.Path], t.ProgressOf(lines)
	t.tell(protocol.Update{Type: protocol.UpdateRead, Task: step.Path, Label: t.stepLabel(step), Result: expression.Mask(response), Reason: reason})
	if args, err := progress.OnOpenArgs(step); err == nil { // What the read has remembered must not start the wait again.
		wait.Args = argsID(args)
	}
	switch wait.Reason, wait.Next = reason, (time.Time{}); {
	case progress.Done(step) || !progress.IsOpen(step):
		delete(t.procedure().Waits, step.Path)
	case step.Until == nil || isFinal:
		wait.Ended = true
	case t.Now.Before(wait.Deadline):
		wait.Next = t.nextRead(step, wait)
	default:
		wait.Ended, wait.TimedOut = true, true
		t.Log(protocol.LogEntry{Event: protocol.EventTimedOut, Task: step.Path, Skill: step.Methods[0].Skill.Name})
		t.tell(protocol.Update{Type: protocol.UpdateTimedOut, Task: step.Path, Label: t.stepLabel(step)})
		t.fail(step, t.Say(waitTimedOut.With(step.Title())))
	}
}

// NextReadAt returns when the gateway's next read is due, or zero if it has none to make.
func (r *Room) NextReadAt() (next time.Time) {
	for _, wait := range r.stored().Waits {
		if !wait.Next.IsZero() && (next.IsZero() || wait.Next.Before(next)) {
			next = wait.Next
		}
	}
	return next
}

// DueAt returns when the room next needs the gateway without a call from its agent, or zero if it does not.
func (r *Room) DueAt(now time.Time) time.Time {
	switch hasUndo := r.DueUndo() != nil; {
	case r.Submit != nil && (hasUndo || r.Submit.Undo || r.stored().Caller != nil): // If its replica dies, another takes over.
		return r.Submit.LeaseUntil
	case hasUndo:
		return now
	default:
		return r.NextReadAt()
	}
}

// WaitsForGateway reports whether a new line waits for a step that the gateway is still reading.
func (t *Transition) WaitsForGateway(line *Line) bool {
	task := t.taskOf(line)
	if task == nil {
		return false
	}
	for path, wait := range t.Room.stored().Waits {
		if step := t.Playbook().TaskAt(path); step != nil && task.Follows(step) && !wait.Next.IsZero() {
			progress := t.ProgressOf(t.LinesWith(line))
			return progress.Check(len(progress.Lines)-1) == plan.TaskWaiting
		}
	}
	return false
}
