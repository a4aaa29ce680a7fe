package journey

import (
	"maps"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
)

// Procedure is what a journey stores beside its lines, if its playbook is more than a set of ordered writes.
type Procedure struct {
	plan.Record
	// Waits has the gateway's reads for the open steps that have onOpen, by the step's path.
	Waits map[string]*Wait `json:"waits,omitempty"`
	// Archives describes the undos of the finished runs of each forEach, by the task's path. Archived counts those runs.
	Archives map[string]*Archive `json:"archives,omitempty"`
	Archived int                 `json:"archived,omitempty"`
	// Caller is who the gateway acts for while no call of theirs is running.
	Caller *StoredCaller `json:"caller,omitempty"`
	// Starts counts, by the step's path, the waits that have started since the agent last read or wrote.
	Starts map[string]int `json:"starts,omitempty"`
	// NotUndone says why a failure could not be undone, by the path of the step that failed.
	NotUndone map[string]string `json:"notUndone,omitempty"`
	// Errored lists the steps whose last call was an immediate write that ended errored, and so left no line.
	Errored []string `json:"errored,omitempty"`
	// UndoesOnLeave tells whether an admin is needed if the playbook is deleted.
	UndoesOnLeave bool `json:"undoesOnLeave,omitempty"`
}

// StoredCaller is a protocol.Caller, without its token and with only the claims that some expression reads.
type StoredCaller struct {
	ID              string         `json:"id"`
	Groups          []string       `json:"groups,omitempty"`
	GroupsUnknown   bool           `json:"groupsUnknown,omitempty"`
	UncertainGroups []string       `json:"uncertainGroups,omitempty"`
	Claims          map[string]any `json:"claims,omitempty"`
}

func (c *StoredCaller) restore() protocol.Caller {
	return protocol.Caller{ID: c.ID, Groups: c.Groups, GroupsUnknown: c.GroupsUnknown, UncertainGroups: c.UncertainGroups, Claims: c.Claims}
}

// IsProcedure reports whether the open playbook is more than a set of ordered writes.
func (t *Transition) IsProcedure() bool {
	playbook := t.Playbook()
	return playbook != nil && playbook.IsProcedure
}

// procedure returns the open journey's Procedure, and creates it if it has none.
func (t *Transition) procedure() *Procedure {
	journey := t.Room.Journey
	if journey.Procedure == nil {
		journey.Procedure = &Procedure{}
	}
	return journey.Procedure
}

// stored returns the open journey's Procedure, or an empty one that is not stored.
func (r *Room) stored() *Procedure {
	if r.Journey == nil || r.Journey.Procedure == nil {
		return &Procedure{}
	}
	return r.Journey.Procedure
}

// KeepCaller stores the caller, so that conditions have the same result when the gateway goes on without them.
func (t *Transition) KeepCaller(caller protocol.Caller) {
	if !t.IsProcedure() {
		return
	}
	if read := t.Plan.ClaimsRead; !slices.Contains(read, "") {
		caller.Claims = maps.Clone(caller.Claims)
		maps.DeleteFunc(caller.Claims, func(name string, _ any) bool { return !slices.Contains(read, name) })
	}
	procedure := t.procedure()
	procedure.Caller = &StoredCaller{caller.ID, caller.Groups, caller.GroupsUnknown, caller.UncertainGroups, caller.Claims}
	procedure.UndoesOnLeave = slices.ContainsFunc(t.Playbook().Scopes, func(scope *plan.Playbook) bool { return scope.Undoes(v1alpha1.UndoOnLeave) })
}

// LastCaller returns the caller as they were at their last call in the open journey, or else one with only this id.
func (r *Room) LastCaller(id string) protocol.Caller {
	if stored := r.stored().Caller; stored != nil {
		return stored.restore()
	}
	return protocol.Caller{ID: id}
}

func (t *Transition) assumeLastCaller() {
	if stored := t.Room.stored().Caller; stored != nil {
		t.Caller = activation.Identify(t.Plan, stored.restore())
	}
}

// Advance applies what follows from the room's facts: an exit that was sent ends the journey, finished runs make way for
// the next, the journey completes, and the gateway's reads become due. whole is true after a submit of the selection.
func (t *Transition) Advance(whole bool) {
	if t.IsProcedure() {
		if exit := first(t.Room.Lines, func(line *Line) bool { return t.isExit(line) && t.isSent(line) }); exit != nil {
			t.tell(protocol.Update{Type: protocol.UpdateExited})
			t.leaveToAdmin(t.unresolvedFailure())
			t.end(protocol.LogEntry{Event: protocol.EventExited, Task: exit.Task})
			return
		}
		t.FinishRuns()
	}
	t.completeIfFinished(whole)
	t.ScheduleReads(t.Room.Lines)
}

// beforeSending stores what may no longer change once these lines have started to be sent.
func (t *Transition) beforeSending(lines []*Line) {
	playbook := t.Playbook()
	if playbook == nil {
		return
	}
	t.Room.Journey.Tasks = pathsOf(playbook)
	if !playbook.IsProcedure {
		return
	}
	var steps []*plan.Task
	for _, line := range lines {
		if task := t.taskOf(line); task != nil {
			steps = appendUnique(steps, task)
		}
	}
	t.procedure().Record = t.ProgressOf(t.Room.Lines).BeforeSending(steps)
}

func pathsOf(playbook *plan.Playbook) []string {
	paths := make([]string, len(playbook.AllTasks))
	for i, task := range playbook.AllTasks {
		paths[i] = task.Path
	}
	return paths
}

// maxUpdates bounds what a room keeps for an agent that does not come back.
const maxUpdates = 32

// tell keeps an update for the agent's next answer.
func (t *Transition) tell(update protocol.Update) {
	if t.Room.Journey != nil && update.Playbook == "" {
		update.Playbook = t.Room.Journey.Playbook
	}
	t.Room.Updates = MergeUpdates(t.Room.Updates, []protocol.Update{update})
}

// MarkUpdatesAsEarlier notes that the updates so far came before the call that is being decided.
func (t *Transition) MarkUpdatesAsEarlier() {
	for i := range t.Room.Updates {
		t.Room.Updates[i].BeforeCall = true
	}
}

// MergeUpdates appends later updates to earlier ones. Of the reads of one step, it keeps only the last.
func MergeUpdates(earlier, later []protocol.Update) []protocol.Update {
	merged := append(filter(earlier, func(old protocol.Update) bool {
		return old.Type != protocol.UpdateRead || !slices.ContainsFunc(later, func(update protocol.Update) bool { return update.Type == old.Type && update.Task == old.Task })
	}), later...)
	return merged[max(0, len(merged)-maxUpdates):]
}

// TellCompleted keeps the news of a journey that has completed while no call of its agent was running.
func (t *Transition) TellCompleted() {
	if t.Completed != "" {
		t.tell(protocol.Update{Type: protocol.UpdateCompleted, Playbook: t.Completed})
	}
}
