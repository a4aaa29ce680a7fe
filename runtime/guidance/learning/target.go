package learning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol/status"
)

// Target is what one model ranks: a station's playbooks, or the methods of one task under choose: clm. No two
// targets share a model, a label or a proof.
type Target struct {
	Candidates []similarity.Candidate

	// choice is the task, as playbook/task. It is empty for the playbooks.
	choice string
	doors  []calibration.Door
	// names is in the order of Candidates.
	names   []string
	options map[string]option
	// key is a fingerprint of all the inputs of the model, except the labels.
	key string
	// bandKey is a fingerprint of the settings that decide whether the model acts on a score.
	bandKey string
}

// option is a playbook or a method.
type option struct {
	// purpose is a playbook's goal, or a method's intent.
	purpose string
	// mayAct is false for a playbook that a model can only suggest.
	mayAct bool
}

func playbookTarget(p *plan.Plan) *Target {
	t, opened := &Target{doors: calibration.Doors, Candidates: []similarity.Candidate{}, options: map[string]option{}}, []string{}
	for _, playbook := range p.Playbooks {
		t.add(playbook.Candidate(), option{playbook.Goal, playbook.OpensByModel()})
		if playbook.OpensByModel() {
			opened = append(opened, playbook.Name)
		}
	}
	t.key = fingerprint(t.Candidates, embeddingsServer(p), ranker.FormatVersion)
	t.bandKey = fingerprint(p.Spec.Guidance.Enforce, p.Spec.Guidance.Margin, opened)
	return t
}

// choiceTargets returns a target for each of the first status.MaxChoices tasks under choose: clm, sorted by name.
func choiceTargets(p *plan.Plan) []*Target {
	var targets []*Target
	for _, playbook := range p.Playbooks {
		for _, task := range playbook.Tasks {
			if task.ByModel {
				targets = append(targets, choiceTarget(p, task))
			}
		}
	}
	slices.SortFunc(targets, func(a, b *Target) int { return cmp.Compare(a.choice, b.choice) })
	return targets[:min(len(targets), status.MaxChoices)]
}

func choiceTarget(p *plan.Plan, task *plan.Task) *Target {
	t := &Target{choice: task.Choice(), doors: []calibration.Door{calibration.ChoiceDoor(task.Choice())}, options: map[string]option{}}
	for _, method := range task.Methods {
		t.add(method.Candidate(), option{method.Intent, true})
	}
	t.key = fingerprint(t.choice, t.Candidates, embeddingsServer(p), ranker.FormatVersion)
	t.bandKey = fingerprint(p.Spec.Guidance.Enforce, p.Spec.Guidance.Margin)
	return t
}

func (t *Target) add(candidate similarity.Candidate, o option) {
	t.Candidates, t.names, t.options[candidate.Name] = append(t.Candidates, candidate), append(t.names, candidate.Name), o
}

// FindTarget returns the methods of a choice, which is named as playbook/task, or the playbooks if choice is empty.
func FindTarget(p *plan.Plan, choice string) (*Target, error) {
	if choice == "" {
		return playbookTarget(p), nil
	}
	var known []string
	for _, t := range choiceTargets(p) {
		if t.choice == choice {
			return t, nil
		}
		known = append(known, t.choice)
	}
	return nil, withClosest(fmt.Sprintf("the station has no task %.100q under choose: clm", choice), choice, known)
}

// Noun returns "playbook" or "method".
func (t *Target) Noun() string { return t.doors[0].Wording().Noun }

// CheckRowLabel returns an error if a row's label is not one of the candidates, or is required and missing.
func (t *Target) CheckRowLabel(row labels.Row, required bool) error {
	if required && !row.Labelled {
		return fmt.Errorf("there is no label: give a %s's name, or use null or an empty cell if none was wanted", t.Noun())
	}
	return t.checkLabel(row.Label)
}

func (t *Target) hasLabel(label string) bool {
	_, known := t.options[label]
	return known || label == ""
}

func (t *Target) checkLabel(label string) error {
	if t.hasLabel(label) {
		return nil
	}
	return withClosest(fmt.Sprintf("%s has no %s %.100q", cmp.Or(t.choice, "the station"), t.Noun(), label), label, t.names)
}

func withClosest(message, name string, known []string) error {
	if closest := spelling.Closest(name, slices.Values(known)); closest != "" {
		return fmt.Errorf("%s: did you mean %q?", message, closest)
	}
	return errors.New(message)
}

// ownAlarms returns the alarms at the target's doors.
func (t *Target) ownAlarms(all alarms) alarms {
	own := alarms{}
	for _, door := range t.doors {
		if at, fired := all[door]; fired {
			own[door] = at
		}
	}
	return own
}
