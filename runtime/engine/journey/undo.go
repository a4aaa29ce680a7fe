package journey

import (
	"cmp"
	"errors"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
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
	// Others has the ids of the other lines that shared the call.
	Others []string `json:"others,omitempty"`
}

func (u *UndoCall) lines() []string { return append([]string{u.Line}, u.Others...) }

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
	// runsLeftOut counts the finished runs that it does not cover.
	runsLeftOut int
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
	uncertain := cmp.Or(t.Room.stored().Errored...)
	for _, line := range filter(t.Room.Lines, journey.owns) {
		if line.CallToSettle("") != nil {
			uncertain = t.titleOf(line)
		}
		if line.Started() && line.Task != "" && t.scopeOf(line).Undoes(trigger) {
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
			undo.leavesOut, undo.runsLeftOut = true, undo.runsLeftOut+run.Finished
		default:
			undo.covers, undo.Impossible = true, max(undo.Impossible, archive.Impossible) // max does not depend on the map's order.
			if archive.Calls > 0 {
				undo.Archives = with(undo.Archives, path, archive)
			}
		}
	}
	if uncertain != "" && undo.covers {
		undo.Impossible = t.Say(undoUncertain.With(uncertain))
	}
	undo.sort()
	return undo
}

// scopeOf returns the playbook of a line's task. If an edit has removed that task, it returns the open playbook.
func (t *Transition) scopeOf(line *Line) *plan.Playbook {
	if task := t.taskOf(line); task != nil {
		return task.Scope
	}
	return t.Playbook()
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
			if err != nil {
				impossible = cmp.Or(impossible, t.Say(undoUnreadable.With(t.titleOf(line), err.Error())))
			} else if args != nil {
				intent := Intent{Upstream: call.Undo.Upstream, Tool: call.Undo.Tool, Args: args}
				undos = append(undos, &UndoCall{line.ID, entry.Name, line.Skill, line.Task, line.Label, entry.Order, progress.Variables(t.scopeOf(line)), intent, lineIDs(without(group, line))})
			}
		}
	}
	return undos, impossible
}

var errUndoOfGroup = errors.New("the call was made once for several lines, and its undo is not the same for all of them")

// undoArgs returns the arguments of the undo of a call that these lines share, or nil if there is nothing to undo.
func (t *Transition) undoArgs(lines []*Line, call *plan.SubmitCall) (args map[string]any, err error) {
	if call.Undo.Tool == "" {
		return nil, nil
	}
	env := t.callEnv(lines, call).With(expression.Params, lines[0].call(call.Name).Params)
	for i, line := range lines {
		own, err := t.evaluateUndo(call.Undo, line, t.withLine(env, line))
		if err == nil && i > 0 && ((own == nil) != (args == nil) || !sameData(own, args)) {
			err = errUndoOfGroup
		}
		if args = own; err != nil {
			return nil, err
		}
	}
	return args, nil
}

func (t *Transition) evaluateUndo(undo *plan.Undo, line *Line, env expression.Env) (map[string]any, error) {
	if undo.When != nil {
		if needed, err := undo.When.Holds(env); !needed {
			return nil, err
		}
	}
	if undo.Args == nil {
		return line.Item, nil
	}
	return undo.Args.Object(t.withhold(env, line, &undo.Call))
}
