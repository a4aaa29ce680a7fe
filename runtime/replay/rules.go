package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

func describe(state *journey.Transition, request *protocol.Request, refused *refusal.Refusal) *Refusal {
	described := &Refusal{Rule: cmp.Or(refused.Rule, ruleBehind(state, request, refused)), Code: refused.Code, Message: protocol.Truncate(state.Say(refused.Sentence), protocol.MaxReasonBytes)}
	if guard := state.Plan.FindGuard(refused.Rule); guard != nil {
		described.Rule = cmp.Or(guard.Shared, guard.Rule)
	}
	if refused.Cause != nil {
		described.Error = protocol.Truncate(refused.Cause.Error(), protocol.MaxReasonBytes)
	}
	return described
}

// ruleBehind finds the field that has caused a refusal which names no rule, or else the object that it is about.
func ruleBehind(state *journey.Transition, request *protocol.Request, refused *refusal.Refusal) string {
	skill, open, station := state.Plan.SkillByTool[request.Tool], state.Playbook(), "Station/"+state.Plan.Name
	if line := state.Room.Line(refused.Line); line != nil {
		skill = state.SkillOf(line)
	}
	is := func(reason refusal.Reason) bool { return reason.HasCode(refused.Code) }
	switch {
	case is(refusal.PartFull):
		return station + " spec.selection.parts"
	case is(refusal.ConfirmationNeeded) && (skill == nil || skill.Confirm == nil):
		return station + " spec.selection.confirmation"
	case open != nil && (is(refusal.PlaybookOpen) || skill == nil && is(refusal.MayNotLeave)):
		return "Playbook/" + open.Name
	case skill == nil:
		return station
	case is(refusal.ExclusiveSkill):
		return "Playbook/" + skill.ExclusiveTo[0].Name + " spec.activation.exclusiveSkills"
	case is(refusal.DependencyMissing) && open != nil && open.TaskOf(skill.Name) != nil && state.CheckDependencies(skill, state.Room.Lines) == nil:
		return open.TaskOf(skill.Name).Rule()
	case is(refusal.TaskWaiting) && open != nil && open.TaskOf(skill.Name) != nil:
		return open.TaskOf(skill.Name).Rule()
	}
	return "Skill/" + skill.Name + fieldBehind(skill, is)
}

func fieldBehind(skill *plan.Skill, is func(refusal.Reason) bool) string {
	switch {
	case is(refusal.DependencyMissing):
		return " spec.dependsOn"
	case is(refusal.ConfirmationNeeded):
		return " spec.confirm"
	case is(refusal.InvalidArguments) && skill.Input != nil:
		return " spec.input"
	case is(refusal.NotAllowed) && skill.Withdrawn:
		return " spec.suspend"
	case is(refusal.NotAllowed) && len(skill.Profiles) > 0:
		return " spec.profiles"
	default:
		return ""
	}
}

// FieldOf returns the object and the path of the field at which a Refusal's rule is written.
func FieldOf(p *plan.Plan, rule string) (kind, name, path string) {
	object, path, _ := strings.Cut(rule, " ")
	kind, name, _ = strings.Cut(object, "/")
	task, isTask := strings.CutPrefix(path, "task ")
	if playbook := cmp.Or(p.AuditPlan, p).PlaybookByName[name]; isTask && playbook != nil {
		path = fmt.Sprintf("spec.tasks[%d]", slices.Index(playbook.Tasks, playbook.Task(task)))
	}
	return kind, name, path
}
