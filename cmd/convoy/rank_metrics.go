package main

import (
	"fmt"
	"math"
	"strings"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
)

// A ratio counts how often a condition holds among the cases where it applies.
type ratio struct{ yes, of int }

func (s *ratio) count(applies, holds bool) {
	if applies {
		s.of++
		if holds {
			s.yes++
		}
	}
}

func (s *ratio) percent() string {
	if s.of == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(s.yes)/float64(s.of))
}

// rankMetrics reports the quality of the answers to the labelled requests. It returns "" if there are none.
func rankMetrics(requests []labels.Row, answers []rankAnswer) string {
	const bins = 10
	var accuracy, precision, coverage, unrelated ratio
	var excess [bins]float64 // for each bin of scores: the expected minus the actual number of right answers
	for i, row := range requests {
		if !row.Labelled {
			continue
		}
		answer := answers[i]
		related, opened := row.Label != "", answer.Band == calibration.Enforce
		right := answer.Playbook != nil && *answer.Playbook == row.Label
		accuracy.count(related, right)
		precision.count(opened, right)
		coverage.count(related, opened)
		unrelated.count(!related, opened)
		bin := min(int(answer.Score*bins), bins-1)
		excess[bin] += answer.Score
		if right {
			excess[bin]--
		}
	}
	labelled := accuracy.of + unrelated.of
	if labelled == 0 {
		return ""
	}
	var out strings.Builder
	line := func(name string, s ratio, meaning string) {
		fmt.Fprintf(&out, "%-17s %6s  %d of %d %s\n", name, s.percent(), s.yes, s.of, meaning)
	}
	line("accuracy", accuracy, "requests for a playbook rank it first")
	line("precision", precision, "requests in the enforce band are right")
	line("coverage", coverage, "requests for a playbook reach the enforce band")
	line("unrelated", unrelated, "requests for none reach the enforce band")
	gap := 0.0
	for _, e := range excess {
		gap += math.Abs(e) / float64(labelled)
	}
	fmt.Fprintf(&out, "%-17s %5.1f%%  the mean gap between a score and how often such a score is right\n", "calibration error", 100*gap)
	return out.String()
}
