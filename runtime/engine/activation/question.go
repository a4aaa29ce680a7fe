package activation

import (
	"cmp"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

// maxChoices limits a question to as many choices as a person can keep in mind.
const maxChoices = 3

var (
	askWhether = catalog.Define("AskWhether", "Goal")
	askWhich   = catalog.Define("AskWhich", "Goals")
	quoted     = catalog.Define("Quoted", "Text")
)

// AddQuestion adds a question that asks the person which playbook to open. It does so only in the suggest band.
func AddQuestion(g *protocol.Guidance, p *plan.Plan) {
	var top []*plan.Playbook
	for _, candidate := range g.Candidates {
		if candidate.Type == protocol.TypePlaybook && len(top) < maxChoices {
			top = append(top, p.PlaybookByName[candidate.Name])
		}
	}
	switch language := p.Spec.Language; {
	case g.Band != calibration.Suggest || len(top) == 0:
	case len(top) == 1:
		g.Question = askWhether.With(quoted.With(top[0].Goal)).In(language)
	default:
		var choices catalog.AnyOf
		for _, description := range distinctDescriptions(top) {
			choices = append(choices, quoted.With(description).In(language))
		}
		g.Question = askWhich.With(choices).In(language)
	}
}

// distinctDescriptions describes the playbooks by goal, else by intent, else by name: the first of these that is
// different for each.
func distinctDescriptions(playbooks []*plan.Playbook) []string {
	for _, describe := range []func(*plan.Playbook) string{
		func(p *plan.Playbook) string { return p.Goal },
		func(p *plan.Playbook) string { return cmp.Or(p.Intent, p.Goal) },
	} {
		var descriptions []string
		for _, playbook := range playbooks {
			if description := describe(playbook); !slices.ContainsFunc(descriptions, func(other string) bool { return strings.EqualFold(other, description) }) {
				descriptions = append(descriptions, description)
			}
		}
		if len(descriptions) == len(playbooks) {
			return descriptions
		}
	}
	return Names(playbooks)
}
