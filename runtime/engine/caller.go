package engine

import (
	"errors"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
)

// Identify works out a caller's profiles. A caller does not have a profile whose condition cannot be evaluated.
func Identify(p *plan.Plan, caller protocol.Caller) activation.Principal {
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
	return activation.Principal{Profiles: profiles, Env: env.With(expression.Profiles, known)}
}
