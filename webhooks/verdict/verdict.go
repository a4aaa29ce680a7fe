// Package verdict decides whether admission allows a change to a Station, Skill or Playbook, and
// with which warnings. Its functions do no I/O and do not modify their arguments.
package verdict

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
)

// gitOpsManagers are the field managers of tools that dry-run a whole change before they apply any of
// it, and that apply Playbooks before Skills.
var gitOpsManagers = []string{
	"kustomize-controller", "helm-controller", "helm", "argocd-controller", "argocd-application-controller",
}

// Change is one create or update.
type Change struct {
	Kind string
	// Object and Old point to objects of that kind. On a create, Old is an empty object.
	Object, Old  metav1.Object
	FieldManager string
}

// Verdict is the decision about a change. The change is allowed if there are no denials.
type Verdict struct {
	Denials, Warnings []string
	// Compiles is true if the whole station compiles with the change applied.
	Compiles bool
}

// Judge compiles the station's stored objects with the change applied, and sorts the findings into
// denials and warnings.
func Judge(c Change, stored compiler.Input) Verdict {
	next := c.appliedTo(stored)
	_, report := compiler.Compile(next)
	if len(report.Refusals) == 0 {
		report.Refusals = bundle.New(next).SizeRefusals(c.Kind, c.Object.GetName())
	}

	result := Verdict{Compiles: len(report.Refusals) == 0}
	var ofOtherObjects []compiler.Finding
	for _, refusal := range report.Refusals {
		switch {
		case !c.isSubjectOf(refusal):
			ofOtherObjects = append(ofOtherObjects, refusal)
		case c.deniedFor(refusal.Scope, next.Station != nil):
			result.Denials = append(result.Denials, describe(refusal))
		default:
			result.Warnings = append(result.Warnings, "not served until this is fixed: "+describe(refusal))
		}
	}
	for _, refusal := range newlyBroken(ofOtherObjects, stored) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"not served until %s %q is fixed: %s", refusal.Kind, refusal.Name, describe(refusal)))
	}
	for _, warning := range report.Warnings {
		if c.isSubjectOf(warning) {
			result.Warnings = append(result.Warnings, describe(warning))
		}
	}
	result.Warnings = truncate(result.Warnings)
	return result
}

// deniedFor reports whether a refusal of the changed object denies the change, or is only a warning.
func (c Change) deniedFor(scope compiler.Scope, stationExists bool) bool {
	return scope == compiler.ScopeObject || scope == compiler.ScopeStation && stationExists && !c.anyOrder() && !c.suspendsSkill()
}

// anyOrder reports whether the change is part of a larger one that may be valid only as a whole.
func (c Change) anyOrder() bool {
	return slices.Contains(gitOpsManagers, c.FieldManager) || c.Object.GetAnnotations()[v1alpha1.AnnotationApplyOrder] == v1alpha1.ApplyOrderAny
}

// suspendsSkill reports whether the change suspends an existing Skill. That must be possible even when
// the station does not compile.
func (c Change) suspendsSkill() bool {
	skill, isSkill := c.Object.(*v1alpha1.Skill)
	old, _ := c.Old.(*v1alpha1.Skill)
	return isSkill && old.Name != "" && skill.Spec.Suspend && !old.Spec.Suspend
}

func (c Change) isSubjectOf(finding compiler.Finding) bool {
	return finding.Kind == c.Kind && finding.Name == c.Object.GetName()
}

func (c Change) appliedTo(in compiler.Input) compiler.Input {
	switch object := c.Object.(type) {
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

// newlyBroken removes the refusals that the stored objects already had before the change.
func newlyBroken(refusals []compiler.Finding, stored compiler.Input) []compiler.Finding {
	if len(refusals) == 0 {
		return nil
	}
	_, before := compiler.Compile(stored)
	known := map[compiler.Finding]bool{}
	for _, refusal := range before.Refusals {
		refusal.Message = "" // The message may list names, and the change may add to that list.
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

// truncate keeps the warnings under 4,096 characters in total, because the API server cuts off the rest.
func truncate(warnings []string) []string {
	const maxWarnings, maxLength = 8, 480
	var short []string
	for i, warning := range warnings {
		if i == maxWarnings {
			return append(short, fmt.Sprintf("and %d more: `convoy validate` lists them all", len(warnings)-maxWarnings))
		}
		short = append(short, fmt.Sprintf("%.*s", maxLength, warning))
	}
	return short
}
