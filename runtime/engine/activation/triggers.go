package activation

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Opener is what opened a playbook.
type Opener string

// The openers.
const (
	ByStart       Opener = "start"
	ByEvent       Opener = "event"
	ByAutoTrigger Opener = "autoTrigger"
	ByWhen        Opener = "when"
	ByModel       Opener = "model"
)

// MaxListed is the most playbooks that one answer names.
const MaxListed = 50

// Trigger is a playbook that opens with no model. The zero value opens none.
type Trigger struct {
	Playbook *plan.Playbook
	By       Opener
}

// TriggerFor finds the playbook that a write of this skill opens. A trigger that cannot be evaluated
// refuses the write, which would otherwise slip past that playbook's rules.
func (a Principal) TriggerFor(skill *plan.Skill) (Trigger, *refusal.Refusal) {
	var trigger Trigger
	for _, playbook := range skill.Playbooks {
		automatic := playbook == skill.AutoTrigger
		if !automatic && !playbook.OpensByWhen() {
			continue
		}
		switch eligible, err := a.isEligible(playbook); {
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

// CheckOtherTrigger refuses a write that is none of the open playbook's tasks and would have opened another.
func (a Principal) CheckOtherTrigger(skill *plan.Skill, open *plan.Playbook) *refusal.Refusal {
	if open.TaskOf(skill.Name) != nil {
		return nil
	}
	trigger, refused := a.TriggerFor(skill)
	if trigger.Playbook != nil {
		return refusal.PlaybookOpen.With(open.Name)
	}
	return refused
}

// TriggeredByWhen keeps, of eligible playbooks, those that their when triggers.
func TriggeredByWhen(eligible []*plan.Playbook) []*plan.Playbook {
	return slices.DeleteFunc(slices.Clone(eligible), func(p *plan.Playbook) bool { return !p.OpensByWhen() })
}

func alternatives(playbooks []*plan.Playbook) catalog.AnyOf {
	return Names(playbooks[:min(len(playbooks), MaxListed)])
}
