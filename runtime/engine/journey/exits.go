package journey

import "slices"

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
