package activation

import (
	"cmp"
	"math"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

// maxSuggested keeps a suggestion short enough to choose from.
const maxSuggested = 10

// Ranking holds the model's scores for one request. The zero value stands for a model that has failed.
type Ranking struct {
	// Mode is the mode in force, which caps the band.
	Mode calibration.Mode
	// Playbooks and Skills hold the scores by name. A missing name scores 0.
	Playbooks, Skills, Methods map[string]float64
	// Proved lists the playbooks that the evidence allows the model to open, or the methods that it may pick.
	Proved []string
}

// Eligible holds the candidates of one decision.
type Eligible struct {
	Playbooks []*plan.Playbook
	Skills    []*plan.Skill
	// Barred names the playbooks that may only be suggested here.
	Barred []string
}

// Decide sorts the scores into bands. In the observe band it returns no candidates, so the agent sees nothing of the model.
func Decide(ranking Ranking, eligible Eligible, thresholds v1alpha1.Guidance) protocol.Guidance {
	guidance := protocol.Guidance{Band: calibration.Observe, Candidates: []protocol.Candidate{}}
	if !ranking.Mode.AtLeast(calibration.Suggest) {
		return guidance
	}
	suggest := func(kind, name, description string, score float64) {
		if rounded := thousandths(score); rounded >= max(1, thousandths(thresholds.Suggest)) {
			guidance.Band = calibration.Suggest
			guidance.Candidates = append(guidance.Candidates, protocol.Candidate{
				Type: kind, Name: name, Description: description, Score: float64(rounded) / 1000, Band: calibration.Suggest,
			})
		}
	}
	scores := make([]float64, len(eligible.Playbooks))
	for i, playbook := range eligible.Playbooks {
		scores[i] = ranking.Playbooks[playbook.Name]
	}
	if best, band := Best(scores, thresholds); band == calibration.Enforce && mayOpen(ranking, eligible, eligible.Playbooks[best]) {
		guidance.Opened = eligible.Playbooks[best].Name
	}
	for i, playbook := range eligible.Playbooks {
		suggest(protocol.TypePlaybook, playbook.Name, playbook.Goal, scores[i])
		if playbook.Name == guidance.Opened {
			guidance.Candidates[len(guidance.Candidates)-1].Band = calibration.Enforce
		}
	}
	for _, skill := range eligible.Skills {
		suggest(protocol.TypeSkill, skill.Tool, skill.Cognitive.Objective, ranking.Skills[skill.Name])
	}
	if guidance.Opened != "" {
		guidance.Band = calibration.Enforce
	}
	slices.SortStableFunc(guidance.Candidates, func(a, b protocol.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	guidance.Candidates = guidance.Candidates[:min(len(guidance.Candidates), maxSuggested)]
	return guidance
}

func mayOpen(ranking Ranking, eligible Eligible, playbook *plan.Playbook) bool {
	return ranking.Mode == calibration.Enforce && playbook.OpensByModel() &&
		slices.Contains(ranking.Proved, playbook.Name) && !slices.Contains(eligible.Barred, playbook.Name)
}

// Best returns the index of the highest score, or -1 if there is none, and its band before the mode caps it.
func Best(scores []float64, thresholds v1alpha1.Guidance) (int, calibration.Mode) {
	if len(scores) == 0 {
		return -1, calibration.Observe
	}
	best, runnerUp := 0, -1
	for i := 1; i < len(scores); i++ {
		lower := i
		if scores[i] > scores[best] {
			best, lower = i, best
		}
		runnerUp = max(runnerUp, thousandths(scores[lower]))
	}
	top, enforce := thousandths(scores[best]), thousandths(thresholds.Enforce)
	switch {
	case top < max(1, thousandths(thresholds.Suggest)):
		return best, calibration.Observe
	case top < enforce, runnerUp >= enforce && top-runnerUp <= thousandths(*thresholds.Margin):
		return best, calibration.Suggest
	default:
		return best, calibration.Enforce
	}
}

// thousandths rounds a score so that comparisons are exact. In floating point, 0.9 - 0.85 exceeds 0.05.
func thousandths(score float64) int { return int(math.Round(score * 1000)) }

// List returns guidance that lists playbooks in the given band, without scores.
func List(playbooks []*plan.Playbook, band calibration.Mode) protocol.Guidance {
	guidance := protocol.Guidance{Band: band, Candidates: []protocol.Candidate{}}
	for _, playbook := range playbooks[:min(len(playbooks), MaxListed)] {
		guidance.Candidates = append(guidance.Candidates, protocol.Candidate{Type: protocol.TypePlaybook, Name: playbook.Name, Description: playbook.Goal, Band: band})
	}
	return guidance
}

// Question asks the model to score one request.
type Question struct {
	Door calibration.Door
	// Room is the UID of the conversation.
	Room string
	Text string
	// Playbooks and Skills name the eligible candidates.
	Playbooks, Skills []string
	// Task and Methods are set at the method door: the task under choose: clm, and the names of the methods that apply.
	Task    *plan.Task
	Methods []string
}
