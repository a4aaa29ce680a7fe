package decide

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

// NotObservedMessage is the message of a condition whose reason is NotObserved.
const NotObservedMessage = "the gateway has not reported on this yet"

// Promotion is the mode that a station should be in, and why.
type Promotion struct {
	calibration.ModeStatus
	// Conditions is nil unless the gateway has reported its evidence for the bundle in service.
	Conditions []calibration.Condition
	// Choices has an entry for each task under choose: clm.
	Choices []v1alpha1.ChoiceStatus
}

// Promote decides the modes of a station that serves the given bundle. lastGood is the stored
// bundle, and report is the gateway's report about the served one. Either may be nil.
//
// It uses the counts in the report and ignores the gateway's own conclusions. Without fresh counts
// a mode can only stay or fall, so a restart or an edit neither gains a mode nor loses one.
func Promote(station *v1alpha1.Station, served, lastGood *bundle.Bundle, report *status.Report) Promotion {
	spec := served.Station.Spec.Calibration
	r := promotionRule{calibration.SettingsOf(spec), calibration.Promotion(spec.Promotion), maxMode(&served.Station), station.Approved(), report != nil}
	promotion := Promotion{Choices: r.promoteChoices(station.Status.Guidance.Choices, lastGood, report)}
	if report != nil && hasCounts(report.Model) {
		promotion.Conditions = r.evaluate(report.Model, report.Doors...)
		promotion.ModeStatus = r.inForce(promotion.Conditions)
		return promotion
	}
	previous := calibration.Mode(station.Status.Guidance.MaxMode)
	if lastGood != nil {
		previous = calibration.Lower(previous, lastGood.Mode)
	}
	promotion.ModeStatus = r.withoutCounts(storedCalibration(station), previous)
	return promotion
}

// promotionRule turns evidence into a mode, in the same way for the playbooks and for each choice.
type promotionRule struct {
	settings  calibration.Settings
	promotion calibration.Promotion
	maxMode   calibration.Mode
	approved  bool
	// answered is true if a gateway has reported on the served bundle.
	answered bool
}

func (r promotionRule) inForce(conditions []calibration.Condition) calibration.ModeStatus {
	mode := calibration.EffectiveMode(conditions, r.maxMode, r.promotion, r.approved)
	if mode.Mode == calibration.Suggest {
		mode.Message += "; spec.guidance.maxMode is suggest"
	}
	return mode
}

// withoutCounts returns the mode that the stored conditions allow, up to the previous one.
func (r promotionRule) withoutCounts(stored []calibration.Condition, previous calibration.Mode) calibration.ModeStatus {
	mode := r.inForce(stored)
	previous = calibration.Lower(previous, calibration.Enforce) // An empty mode becomes observe.
	if needsNoEvidence := r.promotion == calibration.Unchecked && r.answered; previous.AtLeast(mode.Mode) || needsNoEvidence {
		return mode
	}
	return calibration.ModeStatus{Mode: previous, Reason: v1alpha1.ReasonNotObserved, Message: "the mode is not raised until the gateway has reported its evidence"}
}

// hasCounts is false while the gateway evaluates its evidence. A gateway whose training has failed
// may never finish that, and its model does not act, so its report is evaluated as it is.
func hasCounts(model status.Model) bool { return !model.Pending || model.Fault != "" }

// evaluate returns the calibration conditions of one model.
func (r promotionRule) evaluate(model status.Model, doors ...calibration.Evidence) []calibration.Condition {
	conditions := calibration.Conditions(r.settings, doors)
	for i, c := range conditions {
		if c.Type == calibration.Calibrated && !c.Status && model.Fault != "" {
			conditions[i].Message = "the last training failed: " + model.Fault + "; " + c.Message
		}
	}
	return conditions
}

// storedCalibration returns the Calibrated condition from the Station's status.
func storedCalibration(station *v1alpha1.Station) []calibration.Condition {
	c := meta.FindStatusCondition(station.Status.Conditions, calibration.Calibrated)
	if c == nil {
		c = &metav1.Condition{Reason: v1alpha1.ReasonNotObserved, Message: NotObservedMessage}
	}
	return []calibration.Condition{{Type: calibration.Calibrated, Status: c.Status == metav1.ConditionTrue, Reason: c.Reason, Message: c.Message}}
}
