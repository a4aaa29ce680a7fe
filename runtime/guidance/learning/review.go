package learning

import (
	"cmp"
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

// Why a decision is worth an admin's label, from the most useful to the least.
const (
	// CountsAsWrong is a judging decision in the enforce band, which counts against the model until it has a label.
	CountsAsWrong = "CountsAsWrong"
	// WouldBeEvidence is one made after promotion, which counts only if an admin labels it.
	WouldBeEvidence = "WouldBeEvidence"
	// PlaybookUnproved is one for a playbook that has too few right decisions to be opened.
	PlaybookUnproved = "PlaybookUnproved"
)

var usefulness = []string{CountsAsWrong, WouldBeEvidence, PlaybookUnproved}

// Pending is a decision that waits for a label.
type Pending struct {
	ID   string           `json:"id"`
	Door calibration.Door `json:"door"`
	At   time.Time        `json:"at"`
	Text string           `json:"text"`
	Why  string           `json:"why"`
	// Guesses are the model's, best first.
	Guesses []Guess `json:"guesses"`
}

// Guess is a playbook that a request may have wanted.
type Guess struct {
	Playbook string  `json:"playbook"`
	Goal     string  `json:"goal"`
	Score    float64 `json:"score"`
}

// Review lists the decisions that hold the model in service back, most useful first.
func (l *Learner) Review(ctx context.Context, limit int) ([]Pending, error) {
	now, queue := l.state(), []Pending{}
	if now.model == nil {
		return queue, nil
	}
	decisions, err := l.evidence(ctx)
	if err != nil {
		return nil, err
	}
	decisions = slices.DeleteFunc(decisions, isVouchedFor)
	all, err := (&scorer{}).score(ctx, now.subject, now.model, decisions)
	if err != nil {
		return nil, err
	}
	for _, d := range all {
		if why := now.whyLabel(d); why != "" {
			pending := Pending{ID: d.Room, Door: d.stored.Door, At: d.At, Text: d.stored.Text, Why: why}
			for _, score := range d.top {
				pending.Guesses = append(pending.Guesses, Guess{score.Name, now.PlaybookByName[score.Name].Goal, score.Probability})
			}
			queue = append(queue, pending)
		}
	}
	nearest := calibration.Strongest(now.settings, now.standing.Doors).Door
	rank := func(p Pending) int {
		rank := 2 * slices.Index(usefulness, p.Why)
		if p.Door != nearest {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(queue, func(a, b Pending) int {
		// Those that a label would add to the evidence stay in the order of time: to take the surest first would flatter the model.
		if rank(a) != rank(b) || a.Why == WouldBeEvidence {
			return cmp.Compare(rank(a), rank(b))
		}
		return cmp.Compare(b.Guesses[0].Score, a.Guesses[0].Score)
	})
	return queue[:min(len(queue), limit)], nil
}

func (s state) whyLabel(d scored) string {
	door := d.stored.Door
	counts := d.Enforces && calibration.Judges(d.Room) && d.At.After(s.standing.Alarms[door])
	_, openable := slices.BinarySearch(s.standing.Openable, d.Best)
	switch {
	case counts && d.AwaitsLabel():
		return CountsAsWrong
	case counts && !d.IsEvidence():
		return WouldBeEvidence
	case d.Source == calibration.Unlabelled && !d.Opened && !openable && d.top[0].Probability >= s.Spec.Guidance.Suggest &&
		s.PlaybookByName[d.Best].OpensByModel():
		return PlaybookUnproved
	default:
		return ""
	}
}

func isVouchedFor(d protocol.Decision) bool {
	return d.Source == calibration.FromAdmin || d.Source == calibration.FromImport
}
