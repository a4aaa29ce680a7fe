package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// CheckAccess refuses a skill that is not in the caller's tool list.
func (t *Transition) CheckAccess(skill *plan.Skill) *refusal.Refusal {
	switch {
	case !skill.Profiles.Admits(t.Caller.Profiles):
		return refusal.NotAllowed.With()
	case skill.Withdrawn:
		return refusal.Withdrawn.With(skill.Tool)
	default:
		return nil
	}
}

// CheckDependencies refuses a skill until each read that it depends on has answered, and each write that it
// depends on has been submitted or is among lines.
func (t *Transition) CheckDependencies(skill *plan.Skill, lines []*Line) *refusal.Refusal {
	return t.checkDependencies(skill, skill.DependsOn, lines)
}

func (t *Transition) checkDependencies(skill *plan.Skill, dependsOn []*plan.Skill, lines []*Line) *refusal.Refusal {
	for _, earlier := range dependsOn {
		hasLine := slices.ContainsFunc(lines, func(line *Line) bool { return line.Skill == earlier.Name })
		if !hasLine && !slices.Contains(t.Room.Used, earlier.Name) {
			return t.dependencyMissing(skill, earlier)
		}
	}
	return nil
}

func (t *Transition) dependencyMissing(skill, earlier *plan.Skill) *refusal.Refusal {
	if !t.Caller.MayCall(earlier) {
		return refusal.DependencyHidden.With(skill.Tool)
	}
	return refusal.DependencyMissing.With(skill.Tool, earlier.Tool)
}
