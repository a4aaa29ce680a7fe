package activation

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// ChooseMethod says what follows from the scores of a task's methods: a method is picked, or the person chooses.
func ChooseMethod(ranking Ranking, question *Question, thresholds v1alpha1.Guidance) plan.Choice {
	scores := make([]float64, len(question.Methods))
	for i, name := range question.Methods {
		scores[i] = ranking.Methods[name]
	}
	best, band := Best(scores, thresholds)
	switch fallback := question.Task.Fallback; {
	case ranking.Mode == calibration.Enforce && band == calibration.Enforce && slices.Contains(ranking.Proved, question.Methods[best]):
		return plan.Choice{Picked: question.Methods[best]}
	case ranking.Mode == calibration.Enforce && fallback != nil && slices.Contains(question.Methods, fallback.Name):
		return plan.Choice{Picked: fallback.Name, Fallback: true}
	case ranking.Mode.AtLeast(calibration.Suggest) && band == calibration.Enforce:
		return plan.Choice{Suggested: question.Methods[best]}
	default:
		return plan.Choice{}
	}
}
