package station

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/render/catalog"
)

// schemaWait is how long a tool list waits, in all, for schemas that were never learnt.
const schemaWait = 2 * time.Second

// ownTool is a tool of Convoy's own.
type ownTool struct {
	description catalog.Phrase
	input       *inputschema.Schema
	handle      handler
	readOnly    bool
}

var ownTools map[string]*ownTool

// The handlers refer back to the table, which a variable's initializer may not do.
func init() {
	ownTools = map[string]*ownTool{
		plan.SeekGuidance: own("DescribeSeekGuidance", (*command).seekGuidance,
			`{"request": {"type": "string"}}, "required": ["request"]`),
		plan.StartPlaybook: own("DescribeStartPlaybook", (*command).startPlaybook,
			`{"playbook": {"type": "string"}, "replace": {"type": "boolean"}}, "required": ["playbook"]`),
		plan.AbandonPlaybook: own("DescribeAbandonPlaybook", (*command).abandonPlaybook,
			`{"reason": {"type": "string"}}`),
		plan.GetSelection: own("DescribeGetSelection", (*command).getSelection, `{}`),
		plan.AddToSelection: own("DescribeAddToSelection", (*command).addToSelection,
			`{"offer": {"type": "string"}, "quantity": {"type": "integer", "minimum": 1}}, "required": ["offer"]`),
		plan.RemoveFromSelection: own("DescribeRemoveFromSelection", (*command).removeFromSelection,
			`{"line": {"type": "string"}}, "required": ["line"]`),
		plan.SubmitSelection: own("DescribeSubmitSelection", (*command).submitSelection,
			`{"digest": {"type": "string"}, "retry": {"type": "array", "items": {"type": "string"}, "description": "errored lines to send again"}}, "required": ["digest"]`),
		plan.ConfirmSelection: own("DescribeConfirmSelection", (*command).confirmSelection,
			`{"digest": {"type": "string"}, "secret": {"type": "string"}}, "required": ["digest", "secret"]`),
	}
	ownTools[plan.GetSelection].readOnly = true
}

func own(description string, handle handler, properties string) *ownTool {
	input, err := inputschema.Compile([]byte(`{"type": "object", "properties": ` + properties + `}`))
	if err != nil {
		panic(err)
	}
	return &ownTool{description: catalog.Define(description), input: input, handle: handle}
}

var (
	instructions      = catalog.Define("Instructions")
	aboutPlaybooks    = catalog.Define("InstructionsForPlaybooks")
	listPlaybooks     = catalog.Define("ListPlaybooks")
	listMore          = catalog.Define("ListMore", "Count")
	describeImmediate = catalog.Define("DescribeImmediate", "Objective")
)

// Tools lists a caller's tools. The list never depends on a room.
func (s *Station) Tools(ctx context.Context, caller protocol.Caller) []protocol.Tool {
	ctx, cancel := context.WithTimeout(ctx, schemaWait)
	defer cancel()
	served := s.served.Load()
	asker, language := served.identify(caller), served.Spec.Language
	var tools []protocol.Tool
	stages := served.stages()
	for _, skill := range served.Skills {
		if !asker.MayCall(skill) || !mayQualify(asker, skill) || s.callsAppOnlyTool(ctx, skill) {
			continue
		}
		schema, err := s.schemaOf(ctx, skill)
		if err != nil {
			schema = inputschema.Any
		}
		tool := protocol.Tool{Name: skill.Tool, Description: skill.Cognitive.Objective, InputSchema: listedSchema(skill, schema), ReadOnly: !skill.IsWrite()}
		if skill.Immediate && stages {
			tool.Description = describeImmediate.With(tool.Description).In(language)
		}
		tool.ShowsSelection = served.showsSelection(skill)
		tools = append(tools, tool)
	}
	for _, name := range plan.OwnTools {
		if !served.hasUseFor(name) {
			continue
		}
		own := ownTools[name]
		tool := protocol.Tool{Name: name, Description: own.description.With().In(language), InputSchema: own.input.Document(), ReadOnly: own.readOnly}
		tool.ForWidget = name == plan.ConfirmSelection
		tool.ShowsSelection = name != plan.SeekGuidance && name != plan.AbandonPlaybook
		if name == plan.StartPlaybook {
			tool.Description += served.goals(asker)
		}
		tools = append(tools, tool)
	}
	return tools
}

// callsAppOnlyTool reports whether a skill would hand the model a tool that its server keeps for its own app.
func (s *Station) callsAppOnlyTool(ctx context.Context, skill *plan.Skill) bool {
	return slices.ContainsFunc(skill.Calls()[len(skill.Lookups):], func(call *plan.Call) bool {
		_, err := s.Upstreams.Schema(ctx, call.Upstream, call.Tool)
		return errors.Is(err, toolcall.ErrAppOnly)
	})
}

// hasUseFor reports whether one of Convoy's own tools is worth its place in a model's context.
func (p *served) hasUseFor(tool string) bool {
	switch tool {
	case plan.SeekGuidance: // With no playbook there is no evidence, so only an unchecked model suggests skills.
		return len(p.Playbooks) > 0 || p.Spec.Calibration.Promotion == string(calibration.Unchecked)
	case plan.StartPlaybook, plan.AbandonPlaybook:
		return len(p.Playbooks) > 0
	case plan.AddToSelection:
		return slices.ContainsFunc(p.Skills, (*plan.Skill).ShowsOffers)
	case plan.ConfirmSelection:
		return p.Spec.Selection.Confirmation == v1alpha1.ConfirmationPerson
	default: // An immediate write can leave a line too, if its outcome is unknown.
		return slices.ContainsFunc(p.Skills, (*plan.Skill).IsWrite)
	}
}

// stages reports whether any write waits for a submit.
func (p *served) stages() bool {
	return slices.ContainsFunc(p.Skills, func(skill *plan.Skill) bool { return skill.IsWrite() && !skill.Immediate })
}

// mayQualify reports whether the caller could, in some room, open a playbook that an exclusive skill needs.
func mayQualify(asker activation.Principal, skill *plan.Skill) bool {
	return len(skill.ExclusiveTo) == 0 || slices.ContainsFunc(skill.ExclusiveTo, func(playbook *plan.Playbook) bool {
		dependsOnRoom := playbook.When != nil && expression.Uses(playbook.When.Reads(), expression.Memory)
		return asker.MayOpen(playbook) || dependsOnRoom && playbook.Profiles.Admits(asker.Profiles)
	})
}

// Instructions tells an agent how a selection works, and which goals its caller may open.
func (s *Station) Instructions(caller protocol.Caller) string {
	served := s.served.Load()
	var sentences []string
	if served.stages() {
		sentences = append(sentences, instructions.With().In(served.Spec.Language))
	}
	if len(served.Playbooks) > 0 {
		sentences = append(sentences, aboutPlaybooks.With().In(served.Spec.Language))
	}
	return strings.Join(sentences, " ") + served.goals(served.identify(caller))
}

// Discovery gives the station's public URL and its OIDC issuer, either of which may be "".
func (s *Station) Discovery() (publicURL, issuer string) {
	if served := s.served.Load(); served != nil && served.Spec.Auth.OIDC != nil {
		return served.Spec.PublicURL, served.Spec.Auth.OIDC.Issuer
	}
	return "", ""
}

// goals lists the playbooks that a caller may open in a new room.
func (p *served) goals(asker activation.Principal) string {
	asker.Env = asker.Env.With(expression.Memory, map[string]any{})
	eligible := asker.Eligible(p.Playbooks)
	if len(eligible) == 0 {
		return ""
	}
	lines := []string{"", listPlaybooks.With().In(p.Spec.Language)}
	for _, playbook := range eligible[:min(len(eligible), activation.MaxListed)] {
		lines = append(lines, "- "+playbook.Name+": "+playbook.Goal)
	}
	if more := len(eligible) - activation.MaxListed; more > 0 {
		lines = append(lines, listMore.With(more).In(p.Spec.Language))
	}
	return strings.Join(lines, "\n")
}
