package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
)

// ListedWrites returns the writes that the room's tool list has under tools: step. isNarrowed is false if it has all of them.
func (t *Transition) ListedWrites() (skills []string, isNarrowed bool) {
	playbook := t.Playbook()
	if playbook == nil || !playbook.NarrowsTools || t.CanOpenPlaybook() { // Any other write would then complete the journey.
		return nil, false
	}
	progress := t.ProgressOf(t.Room.Lines)
	for _, step := range filter(progress.Steps(), func(step *plan.Task) bool { return !step.IsRead && !progress.IsFull(step, nil) }) {
		for _, method := range progress.Methods(step) {
			if len(progress.WaitsFor(step, method)) == 0 && t.problemOf(progress, step, method) == nil {
				skills = appendUnique(skills, method.Skill.Name)
			}
		}
	}
	for _, skill := range filter(t.Plan.Skills, func(skill *plan.Skill) bool { return skill.AsRead != nil }) { // It is a read too.
		skills = appendUnique(skills, skill.Name)
	}
	slices.Sort(skills)
	return skills, true
}

// UpdateToolList reports whether the room's tool list has changed since it was last called.
func (t *Transition) UpdateToolList() (changed bool) {
	list := ""
	if skills, isNarrowed := t.ListedWrites(); isNarrowed && slices.ContainsFunc(t.Plan.Skills, func(skill *plan.Skill) bool {
		return skill.IsWrite() && t.Caller.MayCall(skill) && !slices.Contains(skills, skill.Name)
	}) {
		list = fingerprint(skills)[:12]
	}
	changed, t.Room.ToolList = list != t.Room.ToolList, list
	return changed
}
