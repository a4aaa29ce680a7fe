package activation

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Opener is what opened a playbook.
type Opener string

// The ways in which a playbook can open.
const (
	ByStart       Opener = "start"
	ByEvent       Opener = "event"
	ByAutoTrigger Opener = "autoTrigger"
	ByWhen        Opener = "when"
	ByModel       Opener = "model"
)

// MaxListed is the maximum number of playbooks that one answer names.
const MaxListed = 50

// Trigger is a playbook that opens without the model. The zero value opens nothing.
type Trigger struct {
	Playbook *plan.Playbook
	By       Opener
}

// TriggerFor finds the playbook that a write of this skill opens. If a trigger cannot be evaluated, it refuses the
// write, which could otherwise bypass that playbook's rules.
func (caller Principal) TriggerFor(skill *plan.Skill) (Trigger, *refusal.Refusal) {
	var trigger Trigger
	for _, playbook := range skill.Playbooks {
		automatic := playbook == skill.AutoTrigger
		if !automatic && !playbook.OpensByWhen() {
			continue
		}
		switch eligible, err := caller.isEligible(playbook); {
		case err != nil:
			return Trigger{}, refusal.RuleUnreadable.With(skill.Tool).Because("Playbook/"+playbook.Name+" spec.activation.when", err)
		case eligible && automatic:
			trigger = Trigger{playbook, ByAutoTrigger}
		case eligible && trigger.Playbook == nil:
			trigger = Trigger{playbook, ByWhen}
		}
	}
	return trigger, nil
}

// CheckOtherTrigger refuses a write that belongs to no task of the open playbook and would have opened another playbook.
func (caller Principal) CheckOtherTrigger(skill *plan.Skill, open *plan.Playbook) *refusal.Refusal {
	if open.TaskOf(skill.Name) != nil {
		return nil
	}
	trigger, refused := caller.TriggerFor(skill)
	if trigger.Playbook != nil {
		return refusal.PlaybookOpen.With(open.Name)
	}
	return refused
}

// TriggeredByWhen returns those of the eligible playbooks whose when is a trigger.
func TriggeredByWhen(eligible []*plan.Playbook) []*plan.Playbook {
	return slices.DeleteFunc(slices.Clone(eligible), func(p *plan.Playbook) bool { return !p.OpensByWhen() })
}

func alternatives(playbooks []*plan.Playbook) catalog.AnyOf {
	return Names(playbooks[:min(len(playbooks), MaxListed)])
}
