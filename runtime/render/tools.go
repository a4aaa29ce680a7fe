package render

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

var (
	describeLeftOver  = catalog.Define("DescribeSubmitLeftOver")
	describeUndo      = catalog.Define("DescribeUndo", "Description")
	describeImmediate = catalog.Define("DescribeImmediate", "Objective")

	ownToolDescriptions = map[string]catalog.Phrase{
		plan.SeekGuidance:        catalog.Define("DescribeSeekGuidance"),
		plan.StartPlaybook:       catalog.Define("DescribeStartPlaybook"),
		plan.AbandonPlaybook:     catalog.Define("DescribeAbandonPlaybook"),
		plan.GetSelection:        catalog.Define("DescribeGetSelection"),
		plan.AddToSelection:      catalog.Define("DescribeAddToSelection"),
		plan.RemoveFromSelection: catalog.Define("DescribeRemoveFromSelection"),
		plan.SubmitSelection:     catalog.Define("DescribeSubmitSelection"),
		plan.ConfirmSelection:    catalog.Define("DescribeConfirmSelection"),
	}
)

// IsListed reports whether a skill is in a caller's tool list. An exclusive skill is listed only if the
// caller could, in some room, open one of its playbooks.
func IsListed(caller activation.Principal, skill *plan.Skill) bool {
	couldOpen := func(playbook *plan.Playbook) bool {
		dependsOnRoom := slices.ContainsFunc(playbook.Scopes, func(scope *plan.Playbook) bool {
			return expression.Uses(scope.When.Reads(), expression.Memory, expression.History, expression.Said)
		})
		return caller.MayOpen(playbook) || dependsOnRoom && playbook.Profiles.Admits(caller.Profiles)
	}
	return caller.MayCall(skill) && (len(skill.ExclusiveTo) == 0 || slices.ContainsFunc(skill.ExclusiveTo, couldOpen))
}

// SkillTool describes a skill for the tool list. details are those of the tool behind it, if it has just one.
func SkillTool(p *plan.Plan, skill *plan.Skill, schema *inputschema.Schema, details toolcall.Details) protocol.Tool {
	tool := protocol.Tool{Name: skill.Tool, Description: skill.Cognitive.Objective, InputSchema: listedSchema(skill, schema)}
	if skill.Passthrough() != nil { // A skill that builds its own arguments may do something far narrower than its tool.
		tool.Title, tool.Annotations = details.Title, details.Annotations
	}
	if skill.IsWrite() && tool.Annotations.ReadOnlyHint { // The server's other hints rest on a claim that the station denies.
		tool.Annotations = protocol.Annotations{Title: tool.Annotations.Title}
	}
	tool.Annotations.ReadOnlyHint = !skill.IsWrite()
	if skill.IsWrite() && (!skill.Immediate || len(skill.Submit) > 1) { // A second call would add a line, or notify again.
		tool.Annotations.IdempotentHint = false
	}
	if len(skill.Redact) == 0 && (!skill.IsWrite() || skill.Immediate && skill.Invoke == nil) { // Others do not answer with the tool's result.
		tool.OutputSchema = listedOutput(details.OutputSchema, !skill.IsWrite())
	}
	if skill.Immediate && hasStagedWrites(p) {
		tool.Description = describeImmediate.With(tool.Description).In(p.Spec.Language)
	}
	// Any other skill usually answers with its tool server's own result, which the widget cannot display.
	tool.ShowsSelection = skill.IsWrite() && (!skill.Immediate || p.MayAskPerson(skill) || len(skill.Playbooks) > 0 || skill.Approval != nil || skill.ShowsOffers())
	return tool
}

// OwnTools describes those of Convoy's own tools that the station has a use for.
func OwnTools(p *plan.Plan, caller activation.Principal) (tools []protocol.Tool) {
	for _, name := range plan.OwnTools {
		if !isUseful(p, name) {
			continue
		}
		tool := protocol.Tool{
			Name: name, Description: ownToolDescriptions[name].With().In(p.Spec.Language), InputSchema: engine.OwnToolSchema(name).Document(),
			Annotations: protocol.Annotations{ReadOnlyHint: name == plan.GetSelection}, ForWidget: name == plan.ConfirmSelection,
			ShowsSelection: name != plan.SeekGuidance && name != plan.AbandonPlaybook,
		}
		if name == plan.SubmitSelection && !hasStagedWrites(p) { // Some hosts do not show the instructions.
			tool.Description = describeLeftOver.With().In(p.Spec.Language)
		}
		if name == plan.StartPlaybook {
			tool.Description += playbookList(p, caller)
		}
		if name == plan.AbandonPlaybook && slices.ContainsFunc(p.Playbooks, func(playbook *plan.Playbook) bool { return playbook.Undoes(v1alpha1.UndoOnLeave) }) {
			tool.Description = describeUndo.With(tool.Description).In(p.Spec.Language)
		}
		tools = append(tools, tool)
	}
	return tools
}

// isUseful reports whether one of Convoy's own tools is worth the space that it takes in a model's context.
func isUseful(p *plan.Plan, tool string) bool {
	switch tool {
	case plan.SeekGuidance: // With no playbook there is no evidence, so only an unchecked model suggests skills.
		return len(p.Playbooks) > 0 || p.Spec.Calibration.Promotion == string(calibration.Unchecked)
	case plan.StartPlaybook, plan.AbandonPlaybook:
		return len(p.Playbooks) > 0
	case plan.AddToSelection:
		return slices.ContainsFunc(p.Skills, (*plan.Skill).ShowsOffers)
	case plan.ConfirmSelection:
		return slices.ContainsFunc(p.Skills, func(skill *plan.Skill) bool { return skill.IsWrite() && p.MayAskPerson(skill) })
	default: // An immediate write can also leave a line, if its outcome is unknown.
		return slices.ContainsFunc(p.Skills, (*plan.Skill).IsWrite)
	}
}

func hasStagedWrites(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Skills, func(skill *plan.Skill) bool { return skill.IsWrite() && !skill.Immediate })
}
