package journey

import (
	"cmp"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Remember stores the facts that a skill remembers after its invoke. env holds $args, $response, and the lookups and
// values that they read.
func (t *Transition) Remember(skill *plan.Skill, env expression.Env) *refusal.Refusal {
	memory, refused := withFacts(t.Room.Memory, skill, factsAfterInvoke(skill), env)
	if refused == nil {
		t.Room.Memory = memory
	}
	return refused
}

func factsAfterInvoke(skill *plan.Skill) []plan.Fact {
	return filter(skill.Remember, func(fact plan.Fact) bool { return !fact.WhenSent })
}

// RememberReads lists what the facts of Remember read.
func RememberReads(skill *plan.Skill) (reads []expression.Read) {
	for _, fact := range factsAfterInvoke(skill) {
		reads = append(reads, fact.Value.Reads()...)
	}
	return reads
}

// withFacts returns a memory with these facts. A fact that may not change keeps its value, and gives a refusal.
func withFacts(before map[string]any, skill *plan.Skill, facts []plan.Fact, env expression.Env) (memory map[string]any, refused *refusal.Refusal) {
	if len(facts) == 0 {
		return before, nil
	}
	memory = make(map[string]any, len(before)+len(facts))
	maps.Copy(memory, before)
	for _, fact := range facts {
		factEnv := env
		if !fact.Once { // Only a fact that may not change is compared with anything.
			factEnv = env.PassingOn()
		}
		value, err := fact.Value.Value(factEnv)
		known, isKnown := memory[fact.Name]
		switch {
		case fact.Once && isKnown && (err != nil || !expression.Equal(known, value)):
			refused = cmp.Or(refused, refusal.MemoryConflict.With(fact.Name).Because("Skill/"+skill.Name+" spec.remember", err))
		case err != nil:
			delete(memory, fact.Name) // A stale value could pass a guard that would fail if the value were absent.
		default:
			memory[fact.Name] = value
		}
	}
	return memory, refused
}

// rememberIfSent stores the facts of a line that has just been sent.
func (t *Transition) rememberIfSent(line *Line) {
	skill := t.SkillOf(line)
	// A stranded line may belong to an earlier conversation, whose facts must not reach this one.
	if skill == nil || len(skill.Remember) == 0 || line.Remembered || !t.isSent(line) || !slices.Contains(t.Room.Lines, line) {
		return
	}
	if len(factsWhenSent(skill)) > 0 {
		t.Room.Memory, line.Remembered, t.RoomChanged = t.memoryAfter([]*Line{line}), true, true
	}
}

func factsWhenSent(skill *plan.Skill) []plan.Fact {
	return filter(skill.Remember, func(fact plan.Fact) bool { return fact.WhenSent })
}

// memoryAfter returns the room's memory with the facts that these lines remember once they are sent.
func (t *Transition) memoryAfter(lines []*Line) map[string]any {
	memory := t.Room.Memory
	for _, line := range lines {
		skill := t.SkillOf(line)
		memory, _ = withFacts(memory, skill, factsWhenSent(skill), t.lineEnv(line).With(expression.Memory, memory).With(expression.Kept, line.kept()))
	}
	return memory
}

// isPredictable reports whether a fact may not change, and its value is known before the line is sent.
func isPredictable(fact plan.Fact) bool {
	return fact.Once && fact.WhenSent && !expression.Uses(fact.Value.Reads(), expression.Kept)
}

func (t *Transition) remembersOnce(line *Line) bool {
	return slices.ContainsFunc(t.SkillOf(line).Remember, isPredictable)
}

// CheckFacts refuses a line that would change a fact which may not change.
func (t *Transition) CheckFacts(line *Line) *refusal.Refusal {
	if line.Started() || !t.remembersOnce(line) {
		return nil
	}
	_, refused := withFacts(t.Room.Memory, t.SkillOf(line), filter(t.SkillOf(line).Remember, isPredictable), t.lineEnv(line))
	return refused
}
