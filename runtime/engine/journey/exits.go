package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

func (t *Transition) isExit(line *Line) bool {
	method := t.methodOf(line)
	return method != nil && method.Exit
}

// LinesToSubmit lists the pending lines that a submit would send. If one is an exit, those are only that line and
// the lines that it waits for.
func (t *Transition) LinesToSubmit() (lines []*Line, isExit bool) {
	pending := t.Room.Pending()
	if !t.IsProcedure() {
		return pending, false
	}
	exit := first(pending, t.isExit)
	if exit == nil {
		return pending, false
	}
	batches := t.order(t.Room.Lines)
	own := first(batches, func(b *batch) bool { return slices.Contains(b.lines, exit) })
	return filter(pending, func(line *Line) bool {
		return line == exit || slices.ContainsFunc(batches, func(b *batch) bool {
			return b != own && slices.Contains(b.lines, line) && own.reaches(b, map[*batch]bool{})
		})
	}), true
}

// LinesKeptByExit lists the selection without the lines that a submit of these lines, which include an exit, leaves out.
func (t *Transition) LinesKeptByExit(toSend []*Line) []*Line {
	return filter(t.Room.Lines, func(line *Line) bool { return line.Started() || slices.Contains(toSend, line) })
}

// CheckExit refuses an exit that skips a task, or sends another task's line, only because of lines that it then leaves
// out. The exit's own condition may depend on them, as in a transfer to a person when the total is too large.
// kept comes from LinesKeptByExit.
func (t *Transition) CheckExit(kept []*Line) *refusal.Refusal {
	leftOut := first(t.Room.Lines, func(line *Line) bool { return !slices.Contains(kept, line) })
	if leftOut == nil {
		return nil
	}
	progress := t.ProgressOf(kept)
	for i, line := range kept {
		fact := progress.Lines[i]
		if line.Started() || fact.Task == nil {
			continue
		}
		if len(progress.WaitsFor(fact.Task, fact.Method)) > 0 || !t.isExit(line) && progress.Check(i) != plan.NoViolation {
			refused := refusal.ExitLeavesOut.With(fact.Task.Title(), leftOut.ID).Because(fact.Task.Rule(), nil)
			refused.Line = leftOut.ID
			return refused
		}
	}
	return nil
}
