package journey

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

// Archive describes the undos of the finished runs of one forEach. The undos themselves are stored apart from the
// room, so that a late run costs no more than an early one.
type Archive struct {
	// From is the position of the first ArchivedRun, and Calls counts their undos.
	From  int `json:"from"`
	Calls int `json:"calls"`
	// Impossible says why one of those runs cannot be undone.
	Impossible string `json:"impossible,omitempty"`
}

// ArchivedRun holds the undos of one finished run. It is stored with the room in which the run has finished.
type ArchivedRun struct {
	Journey string `json:"-"`
	// Position counts the journey's archived runs.
	Position int         `json:"position"`
	Calls    []*UndoCall `json:"calls"`
}

// maxRunsAtOnce bounds the work of one call on nested lists whose runs have nothing to do. The next call goes on.
const maxRunsAtOnce = 1000

// FinishRuns opens the next run of each forEach whose current run is finished.
func (t *Transition) FinishRuns() {
	if !t.IsProcedure() || !slices.ContainsFunc(t.Playbook().AllTasks, func(task *plan.Task) bool { return task.ForEach != nil }) {
		return
	}
	for range maxRunsAtOnce {
		progress := t.ProgressOf(t.Room.Lines)
		loop := progress.FinishedRun()
		if loop == nil {
			return
		}
		t.finishRun(progress, loop)
	}
}

func (t *Transition) finishRun(progress *plan.Progress, loop *plan.Task) {
	room, procedure := t.Room, t.procedure()
	isInRun := func(line *Line) bool { return loop.Contains(t.taskOf(line)) }
	lines := filter(room.Lines, isInRun)
	t.Log(protocol.LogEntry{Event: protocol.EventRunFinished, Task: loop.Path, Lines: lineIDs(lines)})
	t.archiveUndos(loop, lines)
	isOutside := func(scope *plan.Playbook) bool { return !loop.Contains(scope.Parent) }
	keepItems := t.Plan.SkillsReadItems || slices.ContainsFunc(t.Playbook().Scopes, func(scope *plan.Playbook) bool { return scope.ReadsItems && isOutside(scope) })
	procedure.Record = progress.AfterRun(loop, room.Clock, keepItems)
	room.dropLines(isInRun)
	forgetUnder(procedure.Waits, loop)
	forgetUnder(procedure.Starts, loop)
	forgetUnder(procedure.NotUndone, loop)
	if len(lines) > 0 {
		t.forgetRun(loop)
	}
}

func isUnder(path, outer string) bool { return strings.HasPrefix(path, outer+"/") }

func forgetUnder[T any](byPath map[string]T, task *plan.Task) {
	maps.DeleteFunc(byPath, func(path string, _ T) bool { return isUnder(path, task.Path) })
}

// forgetRun drops the reads that only the finished run could use, and merges its changes with those of earlier runs.
func (t *Transition) forgetRun(loop *plan.Task) {
	room := t.Room
	room.Reads = filter(room.Reads, func(read *plan.Read) bool {
		steps := t.Playbook().ReadStepsOf(read.Skill)
		return len(steps) == 0 || slices.ContainsFunc(steps, func(step *plan.Task) bool { return !loop.Contains(step) })
	})
	for last := len(room.Changes) - 1; last > 0 && room.Changes[last].Journey == room.Journey.ID && room.Changes[last-1].Journey == room.Journey.ID; last-- {
		room.Changes = append(room.Changes[:last-1:last-1], mergeChanges(room.Changes[last-1], room.Changes[last]))
	}
	room.forgetOldChanges()
}

// archiveUndos keeps what is needed to undo a finished run, if a playbook above it has undoOn.
func (t *Transition) archiveUndos(loop *plan.Task, lines []*Line) {
	procedure := t.procedure()
	archive := *cmp.Or(procedure.Archives[loop.Path], &Archive{From: procedure.Archived})
	for path, inner := range procedure.Archives {
		if isUnder(path, loop.Path) {
			archive = Archive{min(archive.From, inner.From), archive.Calls + inner.Calls, cmp.Or(archive.Impossible, inner.Impossible)}
			delete(procedure.Archives, path)
		}
	}
	if !loop.Scope.Undoes(v1alpha1.UndoOnFailure) && !loop.Scope.Undoes(v1alpha1.UndoOnLeave) {
		if len(lines) > 0 { // An edit may add undoOn later.
			archive.Impossible = t.Say(undoNotKept.With(loop.Title()))
		}
	} else if calls, impossible := t.undoCallsOf(lines); len(calls) > 0 || impossible != "" {
		t.ArchivedRuns = append(t.ArchivedRuns, ArchivedRun{t.Room.Journey.ID, procedure.Archived, calls})
		archive.Calls, archive.Impossible = archive.Calls+len(calls), cmp.Or(archive.Impossible, impossible)
		procedure.Archived++
	}
	for _, path := range filter(procedure.Errored, func(path string) bool { return isUnder(path, loop.Path) }) {
		archive.Impossible = cmp.Or(archive.Impossible, t.Say(undoUncertain.With(path)))
	}
	procedure.Errored = filter(procedure.Errored, func(path string) bool { return !isUnder(path, loop.Path) })
	procedure.Archives = with(procedure.Archives, loop.Path, &archive)
}

// hasFinishedLines reports whether a finished run of the open journey has sent a line.
func (t *Transition) hasFinishedLines() bool { return len(t.Room.stored().Finished) > 0 }
