package station

import (
	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
)

// showsSelection is false of a skill that mostly answers with its tool server's own result, which the widget cannot draw.
func (p *served) showsSelection(skill *plan.Skill) bool {
	asksPerson := p.Spec.Selection.Confirmation == v1alpha1.ConfirmationPerson
	return skill.IsWrite() && (!skill.Immediate || asksPerson || len(skill.Playbooks) > 0 || skill.Approval != nil || skill.ShowsOffers())
}
