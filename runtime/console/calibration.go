package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/protocol/status"
)

// evidenceCacheTTL is how long scores are cached while the status is unchanged. It is limited because a label
// can change without changing any count in the status.
const evidenceCacheTTL = time.Minute

// evidenceCache holds the most recently scored evidence. Its mutex lets only one request score at a time.
type evidenceCache struct {
	mutex    sync.Mutex
	status   string
	at       time.Time
	evidence []learning.ScoredDecision
}

func (c *Console) scoredEvidence(ctx context.Context, report status.Report) ([]learning.ScoredDecision, error) {
	cache, current := &c.evidence, fmt.Sprint(report.Revision, report.Model, report.Doors, report.Choices)
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if cache.status != current || c.Now().Sub(cache.at) > evidenceCacheTTL {
		evidence, err := c.Learner.ScoredEvidence(ctx)
		if err != nil {
			return nil, err
		}
		cache.status, cache.at, cache.evidence = current, c.Now(), evidence
	}
	return cache.evidence, nil
}

type calibrationPage struct {
	Settings calibration.Settings
	// Doors holds the evidence in the status, which has the drift alarms.
	Doors []calibration.Evidence
	Model status.Model
	// Choice is nil unless the page shows a choice of method.
	Choice *status.Choice
	// Evidence is counted from the same decisions that the charts show.
	Evidence                       calibration.Evidence
	Needed                         int
	Proof, Reliability, Thresholds *chart
	Confusion                      confusion
}

func (p calibrationPage) Precision() float64 {
	return share(p.Evidence.Right, p.Evidence.Right+p.Evidence.Wrong)
}

func (p calibrationPage) Coverage() float64 {
	return share(p.Evidence.Right+p.Evidence.Wrong, p.Evidence.Rooms)
}

func (c *Console) calibration(r *http.Request) (view, error) {
	served, _ := c.Station.Plan()
	report := c.Status()
	page := calibrationPage{Settings: calibration.SettingsOf(served.Spec.Calibration), Doors: report.AllDoors(), Model: report.Model}
	door := calibration.Door(r.FormValue("door"))
	if !slices.ContainsFunc(page.Doors, func(e calibration.Evidence) bool { return e.Door == door }) {
		door = calibration.StrongestDoor(page.Settings, report.Doors).Door
	}
	for _, choice := range report.Choices {
		if choice.Evidence.Door == door {
			page.Choice, page.Model = &choice, choice.Model
		}
	}
	all, err := c.scoredEvidence(r.Context(), report)
	var evidence []learning.ScoredDecision
	var decisions []calibration.Decision
	for _, d := range all {
		if d.Door == door {
			evidence, decisions = append(evidence, d), append(decisions, d.Decision)
		}
	}
	page.Evidence = calibration.CountEvidence(page.Settings, door, decisions, time.Time{})
	page.Needed = page.Settings.Needed(page.Evidence.Right, page.Evidence.Wrong)
	if len(evidence) > 0 {
		page.Proof, page.Reliability = drawProof(page.Settings, evidence), drawReliability(evidence)
		page.Thresholds = drawThresholds(served.Spec.Guidance, page.Settings, evidence)
		page.Confusion = confusionOf(served.Spec.Guidance, evidence)
	}
	return view{Name: "calibration", Section: "calibration", Title: "Calibration", Data: page}, err
}

// queueLength is the number of decisions on one page. Loading a page scores the evidence again.
const queueLength = 30

func (c *Console) labels(r *http.Request) (view, error) {
	served, _ := c.Station.Plan()
	queue, err := c.Learner.Review(r.Context(), queueLength)
	return view{Name: "labels", Section: "labels", Title: "Labelling", Data: map[string]any{
		"Queue": queue, "HasChoices": slices.ContainsFunc(queue, func(p learning.PendingDecision) bool { return len(p.Methods) > 0 }),
		"Playbooks": served.Playbooks, "SettleAfter": served.Spec.Calibration.SettleAfter.Duration,
		"Why": map[string]string{
			learning.CountsAsWrong:    "Counts as wrong until it has a label",
			learning.WouldBeEvidence:  "A label makes it evidence",
			learning.PlaybookUnproved: "Its playbook has too few right decisions",
			learning.MethodUnproved:   "Its method has too few right decisions",
		},
	}}, err
}

func (c *Console) label(ctx context.Context, form url.Values) (string, error) {
	return Root + "labels?done=labelled", c.Learner.Label(ctx, form.Get("id"), calibration.Door(form.Get("door")), form.Get("label"))
}
