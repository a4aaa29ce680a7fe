// Package activation decides which playbook opens: eligibility first, then the deterministic
// triggers, then the model's bands. It does no I/O.
package activation

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Principal is a caller in a room, as activation sees it.
type Principal struct {
	Profiles []string
	// Env holds what an activation.when may read.
	Env expression.Env
}

// MayCall reports whether the skill is in this caller's tool list.
func (a Principal) MayCall(skill *plan.Skill) bool {
	return !skill.Withdrawn && skill.Profiles.Admits(a.Profiles)
}

// MayOpen reports whether the playbook is eligible. One that is not must never be named.
func (a Principal) MayOpen(playbook *plan.Playbook) bool {
	eligible, _ := a.isEligible(playbook)
	return eligible
}

func (a Principal) isEligible(playbook *plan.Playbook) (bool, error) {
	if !playbook.Profiles.Admits(a.Profiles) {
		return false, nil
	}
	if playbook.When == nil {
		return true, nil
	}
	return playbook.When.Holds(a.Env)
}

// Eligible keeps the playbooks that the caller may open.
func (a Principal) Eligible(playbooks []*plan.Playbook) []*plan.Playbook {
	return slices.DeleteFunc(slices.Clone(playbooks), func(p *plan.Playbook) bool { return !a.MayOpen(p) })
}

// CheckExclusive refuses an exclusive skill unless the open playbook, which may be nil, lists it.
func (a Principal) CheckExclusive(skill *plan.Skill, open *plan.Playbook) *refusal.Refusal {
	if len(skill.ExclusiveTo) == 0 || slices.Contains(skill.ExclusiveTo, open) {
		return nil
	}
	if eligible := a.Eligible(skill.ExclusiveTo); len(eligible) > 0 {
		return refusal.ExclusiveSkill.With(skill.Tool, alternatives(eligible))
	}
	return refusal.NotAllowed.With()
}

// Names lists the playbooks' names.
func Names(playbooks []*plan.Playbook) []string {
	names := make([]string, len(playbooks))
	for i, playbook := range playbooks {
		names[i] = playbook.Name
	}
	return names
}
