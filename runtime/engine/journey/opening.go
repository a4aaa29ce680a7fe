package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// CanOpenPlaybook reports whether a playbook could open: none is open, or the open one has nothing left that
// it requires.
func (t *Transition) CanOpenPlaybook() bool { return t.Room.Journey == nil || t.requiredTasksDone() }

// Open opens a playbook in a room that is free.
func (t *Transition) Open(playbook *plan.Playbook, by activation.Opener) {
	if t.Room.Journey != nil {
		t.complete()
	}
	t.Room.Journey = &Journey{ID: t.Room.nextJourneyID(), Playbook: playbook.Name, OpenedBy: by, OpenedAt: t.Now, Skills: skillsOf(playbook)}
	for _, line := range t.Room.Lines {
		t.recordTask(line)
	}
	t.Log(protocol.LogEntry{Event: protocol.EventOpened, By: string(by)})
}

func (r *Room) nextJourneyID() string {
	r.Journeys++
	return fingerprint(r.UID, "journey", r.Journeys)[:12]
}

func skillsOf(playbook *plan.Playbook) []string {
	var skills []string
	for _, task := range playbook.Tasks {
		for _, method := range task.Methods {
			if !slices.Contains(skills, method.Skill.Name) {
				skills = append(skills, method.Skill.Name)
			}
		}
	}
	return skills
}

// Start opens a playbook by name. Starting the one that is under way changes nothing.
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

// CompleteBeforeWrite readies the room for a write: a fulfilled journey that has no task for it completes.
func (t *Transition) CompleteBeforeWrite(skill *plan.Skill) {
	if playbook := t.Playbook(); playbook != nil && playbook.TaskOf(skill.Name) == nil && t.requiredTasksDone() {
		t.complete()
	}
}

// Trigger opens, in a room with no journey, what a write of this skill opens by autoTrigger or when.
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

// TriggerPending runs the triggers again for the staged lines, as the room may have changed since
// they were added. What they refuse shows among the blockers.
func (t *Transition) TriggerPending() {
	for _, line := range t.Room.Pending() {
		if skill := t.SkillOf(line); skill != nil && !line.Started() {
			_ = t.Trigger(skill)
		}
	}
}

// TriggerByRead opens a read's autoTrigger, unless another playbook holds the room.
func (t *Transition) TriggerByRead(read *plan.Skill) {
	if playbook := read.AutoTrigger; playbook != nil && playbook != t.Playbook() && t.CanOpenPlaybook() && t.Principal().MayOpen(playbook) {
		t.Open(playbook, activation.ByAutoTrigger)
	}
}

// CheckActivation refuses a write that belongs under another playbook than the one open, if any.
func (t *Transition) CheckActivation(skill *plan.Skill) *refusal.Refusal {
	var refused *refusal.Refusal
	asker, open := t.Principal(), t.Playbook()
	if open != nil {
		refused = asker.CheckOtherTrigger(skill, open)
	} else {
		_, refused = asker.TriggerFor(skill)
	}
	if refused != nil {
		return refused
	}
	return asker.CheckExclusive(skill, open)
}
