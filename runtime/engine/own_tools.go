package engine

import (
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
)

// ownTool is a tool that Convoy itself provides.
type ownTool struct {
	input *inputschema.Schema
	steps []step
}

// The tools that look at the journey open the playbook of a waiting event before they do. Otherwise an agent could avoid
// that playbook by starting another.
var ownTools = map[string]*ownTool{
	plan.SeekGuidance: newOwnTool(`{"request": {"type": "string"}}, "required": ["request"]`, seekGuidance),
	plan.StartPlaybook: newOwnTool(`{"playbook": {"type": "string"}, "replace": {"type": "boolean"}}, "required": ["playbook"]`,
		takeEvent, startPlaybook),
	plan.AbandonPlaybook: newOwnTool(`{"reason": {"type": "string"}}`, takeEvent, abandonPlaybook),
	plan.GetSelection:    newOwnTool(`{}`, takeEvent),
	plan.AddToSelection: newOwnTool(`{"offer": {"type": "string"}, "quantity": {"type": "integer", "minimum": 1}}, "required": ["offer"]`,
		pickOffer, checkSubject, addLine),
	plan.RemoveFromSelection: newOwnTool(`{"line": {"type": "string"}}, "required": ["line"]`, takeEvent, removeLine),
	plan.SubmitSelection: newOwnTool(
		`{"digest": {"type": "string"}, "retry": {"type": "array", "items": {"type": "string"}, "description": "errored lines to send again"}}, "required": ["digest"]`,
		submitSelection),
	plan.ConfirmSelection: newOwnTool(`{"digest": {"type": "string"}, "secret": {"type": "string"}}, "required": ["digest", "secret"]`,
		takeWidgetConsent, submitSelection),
}

func newOwnTool(properties string, steps ...step) *ownTool {
	input, err := inputschema.Compile([]byte(`{"type": "object", "properties": ` + properties + `}`))
	if err != nil {
		panic(err)
	}
	return &ownTool{input, steps}
}

// OwnToolSchema returns the input schema of one of plan.OwnTools.
func OwnToolSchema(name string) *inputschema.Schema { return ownTools[name].input }
