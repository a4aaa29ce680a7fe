package webhooks

import (
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
)

// change is one create or update.
type change struct {
	kind string
	// old is an empty object on a create.
	object, old client.Object
	// anyOrder says that the change is part of a larger one, which is valid only as a whole.
	anyOrder bool
}

type verdict struct {
	denials, warnings []string
	// compiles says that the whole station does, with the change.
	compiles bool
}

// judge weighs a change against the station's stored objects.
func judge(c change, stored compiler.Input) verdict {
	next := c.appliedTo(stored)
	_, report := compiler.Compile(next)
	if len(report.Refusals) == 0 {
		if err := bundle.New(next).Fits(); err != nil {
			report.Refusals = []compiler.Finding{{
				Code: compiler.Invalid, Kind: c.kind, Name: c.object.GetName(), Path: "spec",
				Message: err.Error(), Scope: compiler.WithOthers,
			}}
		}
	}

	result := verdict{compiles: len(report.Refusals) == 0}
	var ofOthers []compiler.Finding
	for _, refusal := range report.Refusals {
		switch {
		case !c.owns(refusal):
			ofOthers = append(ofOthers, refusal)
		case c.deniedFor(refusal.Scope, next.Station != nil):
			result.denials = append(result.denials, describe(refusal))
		default:
			result.warnings = append(result.warnings, "not served until this is mended: "+describe(refusal))
		}
	}
	for _, refusal := range newlyBroken(ofOthers, stored) {
		result.warnings = append(result.warnings, fmt.Sprintf(
			"not served until %s %q is mended: %s", refusal.Kind, refusal.Name, describe(refusal)))
	}
	for _, warning := range report.Warnings {
		if c.owns(warning) {
			result.warnings = append(result.warnings, describe(warning))
		}
	}
	return result
}

func (c change) deniedFor(scope compiler.Scope, stationExists bool) bool {
	return scope == compiler.Alone || scope == compiler.WithOthers && stationExists && !c.anyOrder && !c.withdraws()
}

// withdraws reports whether the change suspends a stored Skill, which must work on a broken station too.
func (c change) withdraws() bool {
	skill, isSkill := c.object.(*v1alpha1.Skill)
	old, _ := c.old.(*v1alpha1.Skill)
	return isSkill && old.Name != "" && skill.Spec.Suspend && !old.Spec.Suspend
}

func (c change) owns(finding compiler.Finding) bool {
	return finding.Kind == c.kind && finding.Name == c.object.GetName()
}

func (c change) appliedTo(in compiler.Input) compiler.Input {
	switch object := c.object.(type) {
	case *v1alpha1.Station:
		in.Station = object
	case *v1alpha1.Skill:
		in.Skills = slices.DeleteFunc(slices.Clone(in.Skills), func(s v1alpha1.Skill) bool { return s.Name == object.Name })
		in.Skills = append(in.Skills, *object)
	case *v1alpha1.Playbook:
		in.Playbooks = slices.DeleteFunc(slices.Clone(in.Playbooks), func(p v1alpha1.Playbook) bool { return p.Name == object.Name })
		in.Playbooks = append(in.Playbooks, *object)
	}
	return in
}

// newlyBroken drops the refusals that the stored objects had already earned.
func newlyBroken(refusals []compiler.Finding, stored compiler.Input) []compiler.Finding {
	if len(refusals) == 0 {
		return nil
	}
	_, before := compiler.Compile(stored)
	known := map[compiler.Finding]bool{}
	for _, refusal := range before.Refusals {
		refusal.Message = "" // It may list names, which the change adds to.
		known[refusal] = true
	}
	return slices.DeleteFunc(refusals, func(refusal compiler.Finding) bool {
		refusal.Message = ""
		return known[refusal]
	})
}

func describe(finding compiler.Finding) string {
	return fmt.Sprintf("%s at %s: %s", finding.Code, finding.Path, finding.Message)
}

// shorten keeps warnings under the 4,096 characters past which the API server cuts them.
func shorten(warnings []string) []string {
	const most, longest = 8, 480
	var short []string
	for i, warning := range warnings {
		if i == most {
			return append(short, fmt.Sprintf("and %d more: `convoy validate` lists them all", len(warnings)-most))
		}
		short = append(short, fmt.Sprintf("%.*s", longest, warning))
	}
	return short
}
