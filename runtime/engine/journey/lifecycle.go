package journey

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// CanOpenPlaybook reports whether a playbook could open: either none is open, or the open one has done its required tasks.
func (t *Transition) CanOpenPlaybook() bool { return t.Room.Journey == nil || t.givesWay() }

// Open opens a playbook. CanOpenPlaybook must be true.
func (t *Transition) Open(playbook *plan.Playbook, by activation.Opener) {
	if t.Room.Journey != nil {
		t.complete()
	}
	t.Room.Journey = &Journey{ID: t.Room.nextJourneyID(), Playbook: playbook.Name, OpenedBy: by, OpenedAt: t.Now, Skills: skillsOf(playbook)}
	for i, line := range t.Room.Lines {
		t.AssignTask(line, t.Room.Lines[:i])
	}
	t.Log(protocol.LogEntry{Event: protocol.EventOpened, By: string(by)})
}

func (r *Room) nextJourneyID() string {
	r.Journeys++
	return fingerprint(r.UID, "journey", r.Journeys)[:12]
}

func skillsOf(playbook *plan.Playbook) []string {
	var skills []string
	for _, task := range filter(playbook.AllTasks, func(task *plan.Task) bool { return !task.IsRead }) {
		for _, method := range task.Methods {
			skills = appendUnique(skills, method.Skill.Name)
		}
	}
	return skills
}

// Start opens a playbook by name. Starting the playbook that is already in progress changes nothing.
func (t *Transition) Start(name string, replace bool) *refusal.Refusal {
	playbook := t.Plan.PlaybookByName[name]
	switch {
	case playbook != nil && playbook == t.Playbook() && !replace && !t.requiredTasksDone():
		return nil
	case playbook == nil || !t.Principal().MayOpen(playbook):
		return refusal.UnknownPlaybook.With()
	case t.CanOpenPlaybook():
	case !replace:
		return refusal.PlaybookOpen.With(t.Room.Journey.Playbook)
	default:
		if refused := t.leave(protocol.EventReplaced, "by "+playbook.Name); refused != nil {
			return refused
		}
	}
	t.Open(playbook, activation.ByStart)
	return nil
}

// CompleteBeforeWrite completes the open journey if its required tasks are done, and the write is none of its tasks
// or is about another subject.
func (t *Transition) CompleteBeforeWrite(line *Line) {
	if t.Playbook() != nil && (t.taskOf(line) == nil || t.IsProcedure()) && t.givesWay() && (t.taskOf(line) == nil || t.isAboutOtherSubject(line)) {
		t.complete()
	}
}

func (t *Transition) isAboutOtherSubject(line *Line) bool {
	t.AssignTask(line, t.Room.Lines)
	progress := t.ProgressOf(t.LinesWith(line))
	return progress.Mismatch(&progress.Lines[len(progress.Lines)-1]) != ""
}

// CloseAgain ends the journey that a write has just opened, because the tool server has refused that write. Lines that
// were staged before it stay in the selection. An event's journey stays open, because the event would otherwise be lost.
func (t *Transition) CloseAgain() {
	if journey := t.Room.Journey; journey == nil || journey.OpenedBy == activation.ByEvent || t.hasStarted() {
		return
	}
	t.Log(protocol.LogEntry{Event: protocol.EventAbandoned, By: ByStation, Reason: "the write that opened it was refused"})
	t.Room.Journey = nil
	for _, line := range t.Room.Lines {
		line.Task = ""
	}
}

// Trigger opens the playbook that a write of this skill triggers by autoTrigger or when, unless a journey is open.
func (t *Transition) Trigger(skill *plan.Skill) *refusal.Refusal {
	if t.Room.Journey != nil {
		return nil
	}
	trigger, refused := t.Principal().TriggerFor(skill)
	if trigger.Playbook != nil {
		t.Open(trigger.Playbook, trigger.By)
	}
	return refused
}

// TriggerPending runs the triggers again for the staged lines, because the room may have changed since they were
// added. Their refusals are reported later, as blockers.
func (t *Transition) TriggerPending() {
	if trigger := t.PendingTrigger(); trigger.Playbook != nil {
		t.Open(trigger.Playbook, trigger.By)
	}
}

// PendingTrigger returns the playbook that TriggerPending would open, or the zero value.
func (t *Transition) PendingTrigger() activation.Trigger {
	for _, line := range t.Room.Lines {
		if skill := t.SkillOf(line); t.Room.Journey == nil && skill != nil && len(skill.Playbooks) > 0 && !line.Started() {
			if trigger, _ := t.Principal().TriggerFor(skill); trigger.Playbook != nil {
				return trigger
			}
		}
	}
	return activation.Trigger{}
}

// TriggerByRead opens a read's autoTrigger playbook, unless another playbook is still in progress.
func (t *Transition) TriggerByRead(read *plan.Skill) {
	playbook, open := read.AutoTrigger, t.Playbook()
	if playbook != nil && (open == nil || !open.Includes(playbook.Name)) && t.CanOpenPlaybook() && t.Principal().MayOpen(playbook) {
		t.Open(playbook, activation.ByAutoTrigger)
	}
}

// CheckActivation refuses a write that belongs to a playbook that is not the open one.
func (t *Transition) CheckActivation(skill *plan.Skill) *refusal.Refusal {
	var refused *refusal.Refusal
	principal, open := t.Principal(), t.Playbook()
	switch {
	case open == nil:
		_, refused = principal.TriggerFor(skill)
	case open.NarrowsTools && open.TaskOf(skill.Name) == nil:
		refused = refusal.OutsidePlaybook.With(skill.Tool, open.Name).Because("Playbook/"+open.Name+" spec.tools", nil)
	default:
		refused = principal.CheckOtherTrigger(skill, open)
	}
	if refused != nil {
		return refused
	}
	return principal.CheckExclusive(skill, open)
}

// Values of LogEntry.By for a journey that the caller did not end.
const (
	byAdmin   = "admin"
	ByStation = "station"
)

func (j *Journey) owns(line *Line) bool { return slices.Contains(j.Skills, line.Skill) }

func (t *Transition) hasSubmitted() bool {
	return t.hasFinishedLines() || slices.ContainsFunc(t.Room.Lines, func(line *Line) bool { return line.Submitted && t.Room.Journey.owns(line) })
}

// hasStarted reports whether any call of the open journey may have arrived.
func (t *Transition) hasStarted() bool {
	return t.hasFinishedLines() || slices.ContainsFunc(t.Room.Lines, func(line *Line) bool { return line.Started() && t.Room.Journey.owns(line) })
}

// givesWay reports whether the open journey would complete so that other work can start. A procedure that has sent
// nothing does so if its reads and conditions have left it no required task, or if the caller could abandon it anyway.
func (t *Transition) givesWay() bool {
	if !t.IsProcedure() || t.hasSubmitted() {
		return t.requiredTasksDone()
	}
	progress := t.ProgressOf(t.Room.Lines)
	mayLeave := t.Playbook().Abandon.Admits(t.Caller.Profiles) && t.Room.Journey.OpenedBy != activation.ByEvent
	return !slices.ContainsFunc(t.Room.Lines, t.Room.Journey.owns) && progress.RequiredDone() &&
		(mayLeave || slices.ContainsFunc(t.Playbook().Tasks, func(task *plan.Task) bool { return task.Required }) ||
			slices.ContainsFunc(progress.Steps(), func(step *plan.Task) bool { return step.IsRead && progress.Done(step) }))
}

// onlyOptionalTasksLeft reports whether what the open journey has sent is all that it requires.
func (t *Transition) onlyOptionalTasksLeft() bool {
	isUnfinished := func(line *Line) bool { return line.Started() && !t.isSent(line) && t.Room.Journey.owns(line) }
	return t.Playbook() != nil && t.hasSubmitted() && !slices.ContainsFunc(t.Room.Lines, isUnfinished) &&
		t.ProgressOf(filter(t.Room.Lines, (*Line).Started)).RequiredDone()
}

// requiredTasksDone reports whether the open journey has submitted something, has done its required tasks and has
// nothing pending.
func (t *Transition) requiredTasksDone() bool {
	return t.Playbook() != nil && t.hasSubmitted() && len(t.Room.Pending()) == 0 && t.ProgressOf(t.Room.Lines).RequiredDone()
}

func (t *Transition) complete() {
	t.Completed = cmp.Or(t.Completed, t.Room.Journey.Playbook)
	t.end(protocol.LogEntry{Event: protocol.EventCompleted})
}

// Abandon leaves the open playbook unfinished.
func (t *Transition) Abandon(reason string) *refusal.Refusal {
	if t.Room.Journey == nil {
		return refusal.NoPlaybookOpen.With()
	}
	return t.leave(protocol.EventAbandoned, reason)
}

func (t *Transition) leave(event, reason string) *refusal.Refusal {
	if refused := t.CheckLeaving(); refused != nil {
		return refused
	}
	if len(t.Playbook().Abandon) > 0 && event == protocol.EventAbandoned && !t.onlyOptionalTasksLeft() {
		t.Room.Barred = appendUnique(t.Room.Barred, t.Room.Journey.Playbook)
	}
	update := protocol.Update{Type: protocol.UpdateAbandoned, Playbook: t.Room.Journey.Playbook, Partial: t.hasStarted()}
	update.Lines = t.namesOf(filter(t.Room.Lines, func(line *Line) bool { return !line.Started() && t.Room.Journey.owns(line) }))
	completes := t.onlyOptionalTasksLeft()
	if t.endUnfinished(protocol.LogEntry{Event: event, Reason: reason}); !t.Undone && (!completes || len(update.Lines) > 0) {
		t.tell(update)
	}
	return nil
}

// CheckLeaving refuses to let the caller abandon or replace the open journey.
func (t *Transition) CheckLeaving() *refusal.Refusal {
	journey, allowed := t.Room.Journey, t.Playbook().Abandon
	if !allowed.Admits(t.Caller.Profiles) {
		return t.mayNotLeave()
	}
	undo := t.planUndo(v1alpha1.UndoOnLeave)
	partlySent := first(t.Room.Lines, func(line *Line) bool {
		return line.PartlySent() && journey.owns(line) && (!undo.isPossible() || !slices.Contains(undo.lines, line))
	})
	switch {
	case partlySent != nil:
		return refusal.PartlySent.With(partlySent.ID)
	case len(allowed) > 0 || t.onlyOptionalTasksLeft():
		return nil
	case journey.OpenedBy == activation.ByEvent:
		return t.mayNotLeave()
	case undo.Impossible != "":
		return refusal.MayNotUndo.With(journey.Playbook, undo.Impossible)
	case t.hasStarted() && !undo.undoesAll():
		return t.mayNotLeave()
	default:
		return nil
	}
}

func (t *Transition) mayNotLeave() *refusal.Refusal {
	if playbook := t.Playbook(); playbook.HasExit() {
		return refusal.MustExit.With(playbook.Name)
	}
	return refusal.MayNotLeave.With(t.Room.Journey.Playbook)
}

// EndByAdmin ends the open journey, even if its playbook forbids leaving.
func (t *Transition) EndByAdmin(reason string) *refusal.Refusal {
	if t.Room.Journey == nil {
		return refusal.NoPlaybookOpen.With()
	}
	t.abandonAndBar(byAdmin, reason)
	return nil
}

// EndBySupervisor ends another caller's journey, if its playbook names one of these profiles.
func (t *Transition) EndBySupervisor(by string, profiles []string, reason string) bool {
	playbook := t.Playbook()
	if playbook == nil || !playbook.Abandon.Names(profiles) {
		return false
	}
	t.abandonAndBar(by, reason)
	return true
}

// abandonAndBar ends the journey on someone's authority. The model may then only suggest its playbook in this room.
func (t *Transition) abandonAndBar(by, reason string) {
	t.Room.Barred = appendUnique(t.Room.Barred, t.Room.Journey.Playbook)
	t.endUnfinished(protocol.LogEntry{Event: protocol.EventAbandoned, By: by, Reason: reason})
}

// end closes the journey and discards the pending lines of its tasks, so that leaving is never a way to submit
// what the playbook blocked.
func (t *Transition) end(entry protocol.LogEntry) {
	// A call whose outcome is unknown may have arrived at any time until now.
	t.recordChanges(filter(t.Room.Lines, func(line *Line) bool { return line.UnknownCall() != nil }))
	entry.Lines = t.discard(func(line *Line) bool { return line.Submitted || t.Room.Journey.owns(line) })
	t.Log(entry)
	t.Room.Journey = nil
}

// discard removes lines from the selection, and returns the ids of those that were never sent. A partly sent line
// moves to Stranded, for an admin to settle.
func (t *Transition) discard(matches func(*Line) bool) (dropped []string) {
	for _, line := range filter(t.Room.Lines, matches) {
		if line.PartlySent() {
			t.Room.Stranded = append(t.Room.Stranded, line)
			t.Log(protocol.LogEntry{Event: protocol.EventStranded, Skill: line.Skill, Lines: []string{line.ID}})
		} else if !line.Submitted {
			dropped = append(dropped, line.ID)
			t.recordFinalState(line)
		}
	}
	t.Room.dropLines(matches)
	return dropped
}

// Refresh applies what has happened since the room was stored: time has passed, and the plan may have changed.
// nextUID is used if a new conversation starts. shared is true for the single room that a caller has under
// rooms.fallback. The room must have no submit in flight.
func (t *Transition) Refresh(nextUID string, shared bool) {
	room, spec := t.Room, &t.Plan.Spec
	t.assumeLastCaller()
	t.followRenamedSkills()
	t.followRenamedHistories()
	if t.Plan.AuditPlan == nil {
		room.Audit, room.AuditReads = nil, nil
	}
	if playbook := t.Playbook(); playbook != nil {
		t.followEdit(playbook)
	} else if room.Journey != nil {
		t.endUnfinished(protocol.LogEntry{Event: protocol.EventAbandoned, By: ByStation, Reason: "the playbook was deleted"})
	}
	switch {
	case t.idleFor(spec.Rooms.IdleTimeout.Duration):
		t.expire()
	case shared && t.idleFor(spec.Calibration.SettleAfter.Duration) && room.Journey == nil && len(room.Lines) == 0:
	default:
		return
	}
	room.renew(nextUID)
}

// followRenamedSkills moves the lines of a deleted Skill to the Skill that now has its tool name.
func (t *Transition) followRenamedSkills() {
	for _, line := range slices.Concat(t.Room.Stranded, t.Room.Lines) {
		if skill := cmp.Or(t.Plan.SkillByName[line.Skill], t.Plan.SkillByTool[line.Tool]); skill != nil {
			line.Skill, line.Tool = skill.Name, skill.Tool
		}
	}
}

// ResetByAdmin ends the room's conversation, and starts a new one with nextUID.
func (t *Transition) ResetByAdmin(nextUID, reason string) {
	if t.Room.Journey != nil {
		t.endUnfinished(protocol.LogEntry{Event: protocol.EventAbandoned, By: byAdmin, Reason: reason})
	}
	t.Log(protocol.LogEntry{Event: protocol.EventReset, By: byAdmin, Reason: reason, Lines: t.discard(func(*Line) bool { return true })})
	t.Room.renew(nextUID)
	t.Room.Active = t.Now // The room then expires like any other.
}

func (r *Room) renew(uid string) {
	*r = Room{UID: uid, Serial: r.Serial, Submits: r.Submits, Writes: r.Writes, Stranded: r.Stranded, Updates: r.Updates, ToolList: r.ToolList}
}
