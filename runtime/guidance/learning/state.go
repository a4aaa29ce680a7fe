package learning

import (
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

// state is the model that may serve one target of the current plan, with its assessment.
type state struct {
	*config
	target *Target
	// model is nil if no model has been trained yet.
	model      *model
	assessment calibration.Assessment
	labels     int
	// assessed is false until the model has been assessed for the current plan.
	assessed bool
}

// staleAfter is how long a replica trusts its assessment while it cannot read the store. It is short because a
// drift alarm may have fired in the meantime.
const staleAfter = 30 * time.Second

func (l *Learner) state(config *config, t *Target) state {
	current, snap := state{config: config, target: t}, l.snap.Load()
	if stored := snap.models[t.key]; stored.model != nil {
		current.model, current.labels = stored.model, stored.record.Labels
		if current.assessed = stored.record.Bands == t.bandKey && l.Now().Sub(snap.at) < staleAfter; current.assessed {
			current.assessment = stored.record.Assessment
		}
	}
	current.assessment = current.assessment.Refresh(current.settings, t.doors, snap.alarms)
	return current
}

func (s state) promotion() calibration.Promotion {
	return calibration.Promotion(s.Spec.Calibration.Promotion)
}

// effectiveMode returns the mode that the evidence allows, limited by the ceiling in the Station's status.
func (s state) effectiveMode() (calibration.ModeStatus, []calibration.Condition) {
	conditions, ceiling, field := calibration.Conditions(s.settings, s.assessment.Doors), s.limits.Ceiling, "maxMode"
	if choice := s.target.choice; ceiling != nil && choice != "" {
		ceiling, field = new(calibration.Lower(s.limits.ChoiceCeilings[choice], calibration.Enforce)), "choices["+choice+"].maxMode"
	}
	effective := calibration.EffectiveMode(conditions, calibration.Mode(s.Spec.Guidance.MaxMode), s.promotion(), s.limits.Approved || ceiling != nil)
	if ceiling != nil && !ceiling.AtLeast(effective.Mode) {
		effective = calibration.ModeStatus{
			Mode: calibration.Lower(*ceiling, effective.Mode), Reason: calibration.ReasonCeiling,
			Message: "the Station's status.guidance." + field + " is " + string(*ceiling),
		}
	}
	return effective, conditions
}

// Report fills in the fields of a status report that describe the models.
func (l *Learner) Report(report *status.Report) {
	config := l.config.Load()
	playbooks := l.state(config, config.playbooks)
	effective, conditions := playbooks.effectiveMode()
	report.Mode, report.Reason, report.Message = effective.Mode, effective.Reason, effective.Message
	report.Conditions, report.Doors, report.Model = conditions, playbooks.assessment.Doors, l.describe(playbooks)
	for _, t := range config.choices {
		choice := l.state(config, t)
		effective, _ := choice.effectiveMode()
		report.Choices = append(report.Choices, status.Choice{Name: t.choice, ModeStatus: effective, Evidence: choice.assessment.Doors[0], Model: l.describe(choice)})
	}
}

func (l *Learner) describe(s state) status.Model {
	described := status.Model{ID: s.model.storedID(), Labels: s.labels, Openable: append([]string{}, s.assessment.Openable...), Pending: !s.assessed}
	if lastError := l.lastError.Load(); lastError != nil {
		described.Fault = *lastError
	}
	return described
}
