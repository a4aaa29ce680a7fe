package journey

import (
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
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

// Remember stores the skill's remember values in the room's memory. env holds $args and $response.
func (t *Transition) Remember(skill *plan.Skill, env expression.Env) *refusal.Refusal {
	if len(skill.Remember) == 0 {
		return nil
	}
	memory := make(map[string]any, len(t.Room.Memory)+len(skill.Remember))
	maps.Copy(memory, t.Room.Memory)
	for _, fact := range skill.Remember {
		value, err := fact.Value.Value(env)
		known, isKnown := memory[fact.Name]
		switch {
		case fact.Once && isKnown && (err != nil || !expression.Equal(known, value)):
			return refusal.MemoryConflict.With(fact.Name).Because("Skill/"+skill.Name+" spec.remember", err)
		case err != nil:
			delete(memory, fact.Name) // A stale value could pass a guard that would fail if the value were absent.
		default:
			memory[fact.Name] = value
		}
	}
	t.Room.Memory = memory
	return nil
}
