package procedures

import (
	"context"
	"slices"
	"strings"

	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/test/model/internal/harness"
)

// chooser stands in for the ranker. The person's words name the methods that score high.
type chooser struct {
	mode  calibration.Mode
	words string
}

var requests = []string{"m0", "m1", "m0 m1", "anything"}

func (c *chooser) Rank(_ context.Context, question activation.Question) activation.Ranking {
	if question.Task == nil {
		return activation.Ranking{}
	}
	ranking := activation.Ranking{Mode: c.mode, Methods: map[string]float64{}, Proved: question.Methods}
	for _, name := range question.Methods {
		if slices.Contains(strings.Fields(question.Text), name) {
			ranking.Methods[name] = 0.99
		}
	}
	return ranking
}

// pick returns the method that the ranker or the fallback picks for a step, or nil if the person chooses.
func (c *chooser) pick(s *status) *method {
	if s.choose != byModel || c.mode != calibration.Enforce {
		return nil
	}
	best := harness.Filter(s.methods, func(m *method) bool {
		return s.allows(m) == yes && slices.Contains(strings.Fields(c.words), m.name)
	})
	if len(best) == 1 {
		return best[0]
	}
	return s.fallback
}
