package journey

import (
	"cmp"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

// UndoKind is the kind of the line that undoes a journey.
const UndoKind = "undo"

var (
	undoLabel      = catalog.Define("UndoLabel", "Playbook")
	undoMissing    = catalog.Define("UndoMissing", "Line")
	undoUnreadable = catalog.Define("UndoUnreadable", "Line", "Cause")
	undoUncertain  = catalog.Define("UndoUncertain", "Line")
	undoNotKept    = catalog.Define("UndoNotKept", "Task")
	undoDeleted    = catalog.Define("UndoDeleted")
	whyLeft        = map[string]catalog.Phrase{
		protocol.EventAbandoned: catalog.Define("WasAbandoned"),
		protocol.EventReplaced:  catalog.Define("WasReplaced"),
		protocol.EventExpired:   catalog.Define("HasExpired"),
	}
	callFailed = catalog.Define("CallFailed", "Line")
)

// Undo is what a journey that has ended still has to send. It belongs to a line in Room.Stranded, whose Calls say how
// far it has come, so it is journaled, recovered and settled like any other line.
type Undo struct {
	Journey  string `json:"journey"`
	Playbook string `json:"playbook"`
	// Calls are in the order in which they are sent, once Archives is empty.
	Calls []*UndoCall `json:"calls"`
	// Archives describes, by the path of their forEach, the undos that still have to be read from the store.
	Archives map[string]*Archive `json:"archives,omitempty"`
	// Impossible says why the journey could not be undone. Nothing is sent then, and an admin has to look at it.
	Impossible string `json:"impossible,omitempty"`
}

// UndoCall is the undo of one call that was sent.
type UndoCall struct {
	Line  string `json:"line"`
	Call  string `json:"call"`
	Skill string `json:"skill"`
	Task  string `json:"task"`
	Label string `json:"label"`
	// Order is that of the call which it undoes, and Subject holds the variables of that call's run.
	Order   Order          `json:"order"`
	Subject map[string]any `json:"subject,omitempty"`
	Intent  Intent         `json:"intent"`
}

// Name identifies the undo among the Calls of its line.
func (u *UndoCall) Name() string { return u.Line + "." + u.Call }

// Order places a call among those of its room: the number of its submit, and its position in that submit.
type Order [2]int

// undoPlan is what would be undone if a trigger of undoOn occurred now.
type undoPlan struct {
	Undo
	// lines lists the started lines that it covers. covers is true if it covers something that may have been sent, and
	// leavesOut if something else may have been sent too.
	lines             []*Line
	covers, leavesOut bool
}

func (u *undoPlan) hasCalls() bool { return len(u.Calls)+len(u.Archives) > 0 }

// isPossible reports whether there is something to undo, and nothing stands in the way.
func (u *undoPlan) isPossible() bool { return u.hasCalls() && u.Impossible == "" }

// undoesAll reports whether nothing that the journey has sent would be left.
func (u *undoPlan) undoesAll() bool { return u.covers && !u.leavesOut && u.Impossible == "" }

func (t *Transition) planUndo(trigger string) *undoPlan {
	journey, undo := t.Room.Journey, &undoPlan{}
	if !t.IsProcedure() {
		return undo
	}
	undo.Journey, undo.Playbook = journey.ID, journey.Playbook
	var uncertain *Line
	for _, line := range filter(t.Room.Lines, journey.owns) {
		if line.CallToSettle("") != nil {
			uncertain = line
		}
		if task := t.taskOf(line); line.Started() && task != nil && task.Scope.Undoes(trigger) {
			undo.lines, undo.covers = append(undo.lines, line), true
		} else if line.Started() {
			undo.leavesOut = true
		}
	}
	undo.Calls, undo.Impossible = t.undoCallsOf(undo.lines)
	for path, archive := range t.Room.stored().Archives {
		switch loop, run := t.Playbook().TaskAt(path), t.Room.stored().Runs[path]; {
		case run == nil || !run.Sent:
		case loop == nil || !loop.Scope.Undoes(trigger):
			undo.leavesOut = true
		default:
			undo.covers, undo.Impossible = true, max(undo.Impossible, archive.Impossible) // max does not depend on the map's order.
			if archive.Calls > 0 {
				if undo.Archives == nil {
					undo.Archives = map[string]*Archive{}
				}
				undo.Archives[path] = archive
			}
		}
	}
	if uncertain != nil && undo.covers {
		undo.Impossible = t.Say(undoUncertain.With(t.titleOf(uncertain)))
	}
	undo.sort()
	return undo
}

// titleOf names a line in a reason that is logged. Its label would not do, because that can quote the agent's arguments.
func (t *Transition) titleOf(line *Line) string {
	if task := t.taskOf(line); task != nil {
		return task.Title()
	}
	return line.Skill
}

func (u *Undo) sort() {
	slices.SortStableFunc(u.Calls, func(a, b *UndoCall) int { return slices.Compare(a.Order[:], b.Order[:]) })
	slices.Reverse(u.Calls)
}

// undoCallsOf evaluates the undo of each call of these lines that was sent. If one cannot be undone, it also says why.
func (t *Transition) undoCallsOf(lines []*Line) (undos []*UndoCall, impossible string) {
	if len(lines) == 0 {
		return nil, ""
	}
	progress, seen := t.ProgressOf(t.Room.Lines), map[string]bool{}
	for _, line := range lines {
		for _, entry := range filter(line.Calls, func(entry *Call) bool { return entry.State == protocol.Sent && !seen[entry.Key] }) {
			seen[entry.Key] = true // The lines of a group share one call, and so one undo.
			call := t.callNamed(line, entry.Name)
			if call == nil || call.Undo == nil {
				if call == nil || !call.Notify {
					impossible = cmp.Or(impossible, t.Say(undoMissing.With(t.titleOf(line))))
				}
				continue
			}
			group := filter(lines, func(other *Line) bool {
				return other.call(entry.Name).is(protocol.Sent) && other.call(entry.Name).Key == entry.Key
			})
			args, err := t.undoArgs(group, call)
			if task := t.taskOf(line); err != nil {
				impossible = cmp.Or(impossible, t.Say(undoUnreadable.With(t.titleOf(line), err.Error())))
			} else if args != nil {
				intent := Intent{Upstream: call.Undo.Upstream, Tool: call.Undo.Tool, Args: args}
				undos = append(undos, &UndoCall{line.ID, entry.Name, line.Skill, task.Path, line.Label, entry.Order, progress.Variables(task.Scope), intent})
			}
		}
	}
	return undos, impossible
}

// undoArgs returns the arguments of a call's undo, or nil if there is nothing to undo.
func (t *Transition) undoArgs(lines []*Line, call *plan.SubmitCall) (map[string]any, error) {
	undo := call.Undo
	if undo.Tool == "" {
		return nil, nil
	}
	env := t.callEnv(lines, call)
	if undo.When != nil {
		if needed, err := undo.When.Holds(env); !needed {
			return nil, err
		}
	}
	if undo.Args == nil {
		return lines[0].Item, nil
	}
	return undo.Args.Object(env)
}

// fail applies undoOn: [failure], and reports whether the journey was undone.
func (t *Transition) fail(reason string) bool {
	journey, playbook := t.Room.Journey, t.Playbook()
	undo := t.planUndo(v1alpha1.UndoOnFailure)
	if !undo.isPossible() {
		if undo.Impossible != "" {
			t.procedure().NotUndone = undo.Impossible
			t.tell(protocol.Update{Type: protocol.UpdateNotUndone, Reason: undo.Impossible})
		}
		return false
	}
	t.endUndone(undo, protocol.LogEntry{By: ByStation, Reason: reason}, reason)
	// Otherwise a failure would be a way out of a journey that the caller may not leave.
	if len(playbook.Abandon) > 0 || journey.OpenedBy == activation.ByEvent {
		t.Open(playbook, journey.OpenedBy)
		t.procedure().Caller = journey.Procedure.Caller
		t.tell(protocol.Update{Type: protocol.UpdateRestarted})
	}
	return true
}

// failedLine returns the first of the journey's lines that has a request which its tool server has rejected, or
// which could not reach it, in the submit that is ending.
func (t *Transition) failedLine() *Line {
	for _, report := range filter(t.Room.Submit.Calls, func(report *protocol.CallReport) bool { return report.State == protocol.Failed }) {
		if line := first(t.Room.linesOf(report), func(line *Line) bool { return t.isFailure(line, report.Call) }); line != nil {
			return line
		}
	}
	return nil
}

func (t *Transition) isFailure(line *Line, name string) bool {
	entry, call := line.call(name), t.callNamed(line, name)
	return entry.is(protocol.Failed) && entry.Attempt > 0 && !entry.Cancelled && call != nil && !call.Notify && t.taskOf(line) != nil
}

// endUnfinished ends a journey that is left, and applies undoOn: [leave]. If only optional tasks were left, it completes instead.
func (t *Transition) endUnfinished(entry protocol.LogEntry) {
	if t.onlyOptionalTasksLeft() {
		t.complete()
		return
	}
	t.labelChoicesAsLeft(entry)
	undo := t.planUndo(v1alpha1.UndoOnLeave)
	if undo.isPossible() {
		t.labelFromEvent(&entry)
		t.endUndone(undo, protocol.LogEntry{By: entry.By, Reason: strings.TrimSuffix(entry.Event+": "+entry.Reason, ": ")}, t.Say(whyLeft[entry.Event].With()))
		return
	}
	journey, procedure := t.Room.Journey, t.Room.stored()
	if t.Playbook() == nil && procedure.UndoesOnLeave {
		undo.Impossible = t.Say(undoDeleted.With())
	}
	if undo.Impossible = cmp.Or(undo.Impossible, procedure.NotUndone); undo.Impossible != "" && t.hasStarted() {
		undo.Journey, undo.Playbook = journey.ID, journey.Playbook
		t.Log(protocol.LogEntry{Event: protocol.EventStranded, Undo: true, Lines: []string{t.addUndo(undo.Undo).ID}, Reason: undo.Impossible})
	}
	t.end(entry)
}

// endUndone ends the journey, and leaves its undo in the room. The same commit stores both, so a crash cannot lose it.
func (t *Transition) endUndone(undo *undoPlan, entry protocol.LogEntry, reason string) {
	for _, line := range undo.lines {
		t.recordState(line, protocol.Undone)
		t.Room.Used = filter(t.Room.Used, func(skill string) bool { return skill != line.Skill })
	}
	t.Room.dropLines(func(line *Line) bool { return slices.Contains(undo.lines, line) })
	t.addUndo(undo.Undo)
	t.tell(protocol.Update{Type: protocol.UpdateUndone, Reason: reason, Partial: undo.leavesOut})
	entry.Event, t.Undone = protocol.EventUndone, true
	t.end(entry)
}

func (t *Transition) addUndo(undo Undo) *Line {
	line := &Line{ID: t.Room.nextID("u"), Kind: UndoKind, Label: t.Say(undoLabel.With(undo.Playbook)), Item: map[string]any{}, Undo: &undo}
	t.Room.Stranded = append(t.Room.Stranded, line)
	return line
}
