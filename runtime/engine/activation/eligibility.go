// Package activation decides which playbook opens: eligibility first, then the deterministic
// triggers, then the model's bands. It does no I/O.
package activation

import (
	"errors"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Principal is a caller in a room, as activation sees it.
type Principal struct {
	Profiles []string
	// Env holds what an activation.when may read.
	Env expression.Env
}

// Identify works out a caller's profiles. A caller does not have a profile whose condition cannot be evaluated.
func Identify(p *plan.Plan, caller protocol.Caller) Principal {
	fields := map[string]any{"id": caller.ID, "claims": caller.Claims}
	if !caller.GroupsUnknown {
		fields["groups"] = expression.ListExcept(caller.Groups, caller.UncertainGroups, "the station does not compile, and its new auth changes the caller's groups")
	}
	env := expression.Env{}.With(expression.Caller, fields)
	var profiles, uncertain []string
	for _, profile := range p.Profiles {
		has, err := profile.When.Holds(env)
		// A caller who lacks a claim simply lacks the profile. After any other error, or if the groups
		// are unknown, "not in profiles" must not be true either.
		_, isAbsent := errors.AsType[*expression.AbsentError](err)
		if has {
			profiles = append(profiles, profile.Name)
		} else if err != nil && (!isAbsent || caller.GroupsUnknown) {
			uncertain = append(uncertain, profile.Name)
		}
	}
	known := expression.ListExcept(profiles, uncertain, "a profile's when cannot be evaluated for this caller")
	return Principal{Profiles: profiles, Env: env.With(expression.Profiles, known)}
}

// MayCall reports whether the skill is in this caller's tool list.
func (caller Principal) MayCall(skill *plan.Skill) bool {
	return !skill.Withdrawn && skill.Profiles.Admits(caller.Profiles)
}

// MayApprove reports whether a caller with these profiles may decide on the lines of a skill, which may be nil.
func MayApprove(skill *plan.Skill, profiles []string) bool {
	return skill != nil && skill.Approval != nil && skill.Approval.Profiles.Names(profiles)
}

// MayOpen reports whether the playbook is eligible. One that is not must never be named.
func (caller Principal) MayOpen(playbook *plan.Playbook) bool {
	eligible, _ := caller.isEligible(playbook)
	return eligible
}

// isEligible requires the caller to be eligible for each playbook that this one runs, too.
func (caller Principal) isEligible(playbook *plan.Playbook) (bool, error) {
	if slices.ContainsFunc(playbook.Scopes, func(scope *plan.Playbook) bool { return !scope.Profiles.Admits(caller.Profiles) }) {
		return false, nil
	}
	for _, scope := range playbook.Scopes {
		if scope.When == nil {
			continue
		}
		if holds, err := scope.When.Holds(caller.Env); !holds {
			return false, err
		}
	}
	return true, nil
}

// Eligible returns the playbooks that the caller may open.
func (caller Principal) Eligible(playbooks []*plan.Playbook) []*plan.Playbook {
	return slices.DeleteFunc(slices.Clone(playbooks), func(p *plan.Playbook) bool { return !caller.MayOpen(p) })
}

// CheckExclusive refuses an exclusive skill unless the open playbook, which may be nil, or one that it runs lists it.
func (caller Principal) CheckExclusive(skill *plan.Skill, open *plan.Playbook) *refusal.Refusal {
	if len(skill.ExclusiveTo) == 0 || open != nil && slices.ContainsFunc(skill.ExclusiveTo, func(p *plan.Playbook) bool { return open.Includes(p.Name) }) {
		return nil
	}
	if eligible := caller.Eligible(skill.ExclusiveTo); len(eligible) > 0 {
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
