package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/learning"
)

// isRight uses the same rule as package calibration: a decision with no label is wrong.
func isRight(d learning.ScoredDecision) bool { return d.Label != "" && d.Label == d.Best }

func score(at float64) string { return fmt.Sprintf("%g", at) }

// drawProof plots the e-value after each decision, on a logarithmic scale.
func drawProof(settings calibration.Settings, evidence []learning.ScoredDecision) *chart {
	const maxPoints, floor = 400, -6
	goal := math.Log10(settings.Threshold())
	powers, low, high := []float64{0}, 0.0, goal
	right, wrong := 0, 0
	for _, d := range evidence {
		if d.Enforces && isRight(d) {
			right++
		} else if d.Enforces {
			wrong++
		}
		power := max(math.Log10(settings.E(right, wrong)), floor)
		powers, low, high = append(powers, power), min(low, power), max(high, power)
	}
	low, high = math.Floor(low), math.Floor(high+0.2)+1
	height := func(power float64) float64 { return (power - low) / (high - low) }

	first, last := evidence[0].At.UTC().Format("2 Jan"), evidence[len(evidence)-1].At.UTC().Format("2 Jan")
	plot := &chart{
		Summary: fmt.Sprintf("The evidence is %.3g, and %.3g proves the precision", settings.E(right, wrong), settings.Threshold()),
		XTitle:  "Decisions in time order, " + first + " to " + last,
		Level:   &tick{point{Y: height(goal)}, fmt.Sprintf("proved from %.4g", settings.Threshold())},
		Lines:   []line{{Tone: "info"}},
	}
	if first == last {
		plot.XTitle = "Decisions in time order, on " + first
	}
	for power := low; power <= high; power += math.Ceil((high - low) / 5) {
		plot.Y = append(plot.Y, tick{point{Y: height(power)}, fmt.Sprintf("%.5g", math.Pow(10, power))})
	}
	var end int
	plot.X, end = integerTicks(len(evidence))
	for i, power := range powers {
		if i%(len(powers)/maxPoints+1) == 0 || i == len(evidence) {
			plot.Lines[0].Points = append(plot.Lines[0].Points, point{share(i, end), height(power)})
		}
	}
	plot.Dots = []dot{{point{share(len(evidence), end), height(powers[len(evidence)])}, 4, plot.Summary}}
	return plot
}

// drawReliability groups the scores into ten bins, and plots how often the model was right in each.
func drawReliability(evidence []learning.ScoredDecision) *chart {
	var bins [10]struct {
		decisions, right int
		scores           float64
	}
	for _, d := range evidence {
		bin := &bins[min(int(d.Scores[0]*10), len(bins)-1)]
		bin.decisions, bin.scores = bin.decisions+1, bin.scores+d.Scores[0]
		if isRight(d) {
			bin.right++
		}
	}
	plot := &chart{
		Summary: "How often the model was right, by the score that it gave", XTitle: "Best score", X: quarterTicks(score), Y: quarterTicks(percent),
		Lines:  []line{{"ideal", []point{{0, 0}, {1, 1}}}},
		Legend: []key{{"info", "Share right; a larger dot has more decisions"}},
	}
	for _, bin := range bins {
		if bin.decisions > 0 {
			at := point{bin.scores / float64(bin.decisions), share(bin.right, bin.decisions)}
			radius := 3 + int(9*math.Sqrt(share(bin.decisions, len(evidence))))
			plot.Dots = append(plot.Dots, dot{at, radius, fmt.Sprintf("Near %.2f: %d of %d right", at.X, bin.right, bin.decisions)})
		}
	}
	return plot
}

// drawThresholds plots precision and coverage for each value of the enforce threshold, with the current margin.
func drawThresholds(guidance v1alpha1.Guidance, settings calibration.Settings, evidence []learning.ScoredDecision) *chart {
	precision, coverage := line{Tone: "info"}, line{Tone: "good"}
	for hundredths := 1; hundredths <= 100; hundredths++ {
		tried := guidance
		tried.Enforce = share(hundredths, 100)
		tried.Suggest = min(tried.Suggest, tried.Enforce)
		opened, right := 0, 0
		for _, d := range evidence {
			if _, band := activation.Best(d.Scores, tried); band == calibration.Enforce && d.Opens {
				if opened++; isRight(d) {
					right++
				}
			}
		}
		coverage.Points = append(coverage.Points, point{tried.Enforce, share(opened, len(evidence))})
		if opened > 0 {
			precision.Points = append(precision.Points, point{tried.Enforce, share(right, opened)})
		}
	}
	return &chart{
		Summary: "Precision and coverage at each value of the enforce threshold", XTitle: "spec.guidance.enforce", X: quarterTicks(score), Y: quarterTicks(percent),
		Lines: []line{precision, coverage}, Legend: []key{{"info", "Precision"}, {"good", "Coverage"}, {"ideal", "Target"}},
		Level: &tick{point: point{Y: settings.Precision}}, Mark: &tick{point{X: guidance.Enforce}, "now " + score(guidance.Enforce)},
	}
}

// confusion is a confusion matrix. Its rows are the playbooks or methods that were wanted, and its columns are those
// that the model would suggest or act on.
type confusion struct {
	Names []string
	Rows  [][]cell
	// Omitted is the number of playbooks that are left out because they have fewer mistakes.
	Omitted int
}

type cell struct {
	Count int
	Tone  string
	// Heat is the cell's share of its row, on a scale of 0 to 3.
	Heat int
}

func confusionOf(guidance v1alpha1.Guidance, evidence []learning.ScoredDecision) confusion {
	const maxPlaybooks = 6
	pairs, wanted, mistakes := map[[2]string]int{}, map[string]int{}, map[string]int{}
	for _, d := range evidence {
		if d.Source == calibration.Unlabelled {
			continue
		}
		guess, mistake := d.Best, 0
		if _, band := activation.Best(d.Scores, guidance); band == calibration.Observe {
			guess = ""
		}
		if guess != d.Label {
			mistake = 1
		}
		pairs[[2]string{d.Label, guess}]++
		wanted[d.Label]++
		mistakes[d.Label] += mistake
		mistakes[guess] += mistake
	}
	delete(mistakes, "")
	names := slices.SortedFunc(maps.Keys(mistakes), func(a, b string) int { return cmp.Or(mistakes[b]-mistakes[a], cmp.Compare(a, b)) })
	table := confusion{Omitted: max(len(names)-maxPlaybooks, 0)}
	table.Names = append(slices.Clone(names[:len(names)-table.Omitted]), "")
	for _, label := range table.Names {
		var row []cell
		for _, guess := range table.Names {
			one := cell{Count: pairs[[2]string{label, guess}], Tone: "bad"}
			if one.Heat = int(math.Ceil(3 * share(one.Count, wanted[label]))); guess == label {
				one.Tone = "good"
			}
			row = append(row, one)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
