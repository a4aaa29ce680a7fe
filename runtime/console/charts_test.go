package console

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/protocol"
)

func TestChartsCountAsCalibrationDoes(t *testing.T) {
	g := NewWithT(t)
	guidance := v1alpha1.Guidance{Enforce: 0.85, Suggest: 0.5, Margin: new(0.05)}
	settings := calibration.Settings{Precision: 0.9, Confidence: 0.95}
	scored := func(label string, source calibration.Source, scores ...float64) learning.ScoredDecision {
		return learning.ScoredDecision{Decision: calibration.Decision{Best: "a", Label: label, Source: source, Enforces: scores[0] >= 0.85}, Scores: scores, Opens: true}
	}
	evidence := []learning.ScoredDecision{
		scored("a", calibration.FromAdmin, 0.95), scored("a", calibration.FromAdmin, 0.95), scored("", calibration.Unlabelled, 0.95),
		scored("b", calibration.FromAdmin, 0.65), scored("", calibration.FromAdmin, 0.15),
	}
	curves := drawThresholds(guidance, settings, evidence).Lines
	g.Expect(curves[0].Points).To(ContainElements(point{0.1, 0.4}, point{0.6, 0.5}, point{0.85, 2.0 / 3}))
	g.Expect(curves[1].Points).To(ContainElements(point{0.1, 1}, point{0.6, 0.8}, point{0.85, 0.6}, point{0.96, 0}))
	g.Expect(drawReliability(evidence).Dots).To(HaveExactElements(
		HaveField("Title", "Near 0.15: 0 of 1 right"), HaveField("Title", "Near 0.65: 0 of 1 right"), HaveField("Title", "Near 0.95: 2 of 3 right")))
	table := confusionOf(guidance, evidence)
	g.Expect(table.Names).To(Equal([]string{"a", "b", ""}))
	g.Expect([]cell{table.Rows[0][0], table.Rows[1][0], table.Rows[2][0], table.Rows[2][2]}).To(Equal([]cell{{2, "good", 3}, {1, "bad", 3}, {0, "bad", 0}, {1, "good", 3}}))

	needed := settings.Needed(0, 0)
	for right, proved := range map[int]bool{needed - 1: false, needed: true} {
		proof := drawProof(settings, slices.Repeat(evidence[:1], right))
		g.Expect(proof.Dots[0].Y >= proof.Level.Y).To(Equal(proved))
	}
}

func TestTheTrafficFitsItsChartOverAnySpan(t *testing.T) {
	g, start := NewWithT(t), time.Unix(1e9+7, 0)
	for span := time.Millisecond; span < 2*windowAge; span = span * 3 / 2 {
		plot := window{entries: []protocol.LogEntry{{Event: "sent", Time: start}, {Event: "refused", Time: start.Add(min(span, windowAge))}}}.traffic()
		drawn := slices.DeleteFunc(plot.Bars, func(b bar) bool { return b.Size.Y == 0 })
		g.Expect(drawn).To(HaveExactElements(HaveField("Tone", "info"), HaveField("Tone", "bad")), "over %s", span)
		g.Expect(drawn[1].X + drawn[1].Size.X).To(BeNumerically("<=", 1))
	}
}

func TestBoxesNeverOverlapAndComeUnderWhatTheyWaitFor(t *testing.T) {
	g, rng := NewWithT(t), rand.New(rand.NewPCG(1, 1))
	for range 100 {
		var boxes []*box
		waits := map[*box][]*box{}
		for range 1 + rng.IntN(20) {
			b := &box{Class: "task", Notes: make([]note, rng.IntN(5))}
			for range min(len(boxes), rng.IntN(4)) {
				b.after = append(b.after, boxes[rng.IntN(len(boxes))])
			}
			boxes, waits[b] = append(boxes, b), slices.Clone(b.after)
		}
		rng.Shuffle(len(boxes), func(i, j int) { boxes[i], boxes[j] = boxes[j], boxes[i] })
		drawn := arrange(boxes)
		for i, b := range boxes {
			g.Expect(b.X >= 0 && b.X+b.W <= drawn.Width && b.Y+b.H <= drawn.Height).To(BeTrue())
			for _, earlier := range waits[b] {
				g.Expect(earlier.Y + earlier.H).To(BeNumerically("<", b.Y))
			}
			for _, other := range boxes[:i] {
				g.Expect(b.X > other.X+other.W || other.X > b.X+b.W || b.Y > other.Y+other.H || other.Y > b.Y+b.H).To(BeTrue())
			}
		}
	}
}
