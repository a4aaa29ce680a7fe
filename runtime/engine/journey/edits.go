package journey

import (
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var undoEdited = catalog.Define("UndoEdited", "Task")

// followEdit adapts the open journey to its playbook, which may have been edited since the room was stored.
func (t *Transition) followEdit(playbook *plan.Playbook) {
	if path := t.lostLoop(playbook); path != "" {
		t.leaveToAdmin(t.Say(undoEdited.With(path)))
		t.end(protocol.LogEntry{Event: protocol.EventAbandoned, By: ByStation, Reason: "an edit changed a forEach that had begun"})
		return
	}
	t.skipAddedTasks(playbook)
	t.Room.Journey.Skills = skillsOf(playbook)
	for _, line := range t.Room.Lines {
		if playbook.IsProcedure && line.Task != "" && line.Started() { // It has to be undone even if its task is gone.
			t.Room.Journey.Skills = appendUnique(t.Room.Journey.Skills, line.Skill)
		}
	}
}

// lostLoop returns the path of a task that has sent something, and that an edit has since renamed, removed, or turned
// into a forEach or out of one. There is then no telling which runs are left. It returns "" if there is no such task.
func (t *Transition) lostLoop(playbook *plan.Playbook) string {
	runs := t.Room.stored().Runs
	if len(runs) == 0 {
		return ""
	}
	for _, path := range slices.Sorted(maps.Keys(runs)) {
		run, task := runs[path], playbook.TaskAt(path)
		hasBegun := run.Sent || slices.ContainsFunc(t.Room.Lines, func(line *Line) bool { return line.Started() && isUnder(line.Task, path) })
		if wasLoop := run.Sent || len(run.Remaining) > 0; hasBegun && wasLoop != (task != nil && task.ForEach != nil) {
			return path
		}
	}
	return ""
}

// skipAddedTasks skips the tasks that an edit has added in front of something that the journey has already sent. It is
// too late to do them in order, and the journey could otherwise never complete.
func (t *Transition) skipAddedTasks(playbook *plan.Playbook) {
	journey := t.Room.Journey
	isNew := func(task *plan.Task) bool { return !slices.Contains(journey.Tasks, task.Path) }
	if journey.Tasks == nil { // Nothing has been sent, or the room is of an earlier format.
		isNew = func(task *plan.Task) bool {
			return !task.IsJoin() && !slices.ContainsFunc(task.Methods, func(m *plan.Method) bool { return slices.Contains(journey.Skills, m.Skill.Name) })
		}
	}
	added := filter(playbook.AllTasks, isNew)
	if len(added) == 0 || !t.hasStarted() {
		return
	}
	progress := t.ProgressOf(t.Room.Lines)
	for _, task := range added {
		// A task that has a line was only renamed.
		if !task.IsJoin() && progress.IsOvertaken(task) && !progress.Done(task) && !progress.HasBegun(task) {
			t.procedure().Skipped = appendUnique(t.procedure().Skipped, task.Path)
		}
	}
	journey.Tasks = pathsOf(playbook)
}
