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
}

// Promote decides the mode of a station that serves the given bundle. lastGood is the stored
// bundle, and report is the gateway's report about the served one. Either may be nil.
//
// It uses the counts in the report and ignores the gateway's own conclusions. Without fresh counts
// the mode can only stay or fall, so a restart or an edit neither gains a mode nor loses one.
func Promote(station *v1alpha1.Station, served, lastGood *bundle.Bundle, report *status.Report) Promotion {
	spec := served.Station.Spec.Calibration
	rule := calibration.Promotion(spec.Promotion)
	inForce := func(conditions []calibration.Condition) calibration.ModeStatus {
		mode := calibration.EffectiveMode(conditions, maxMode(&served.Station), rule, station.Approved())
		if mode.Mode == calibration.Suggest {
			mode.Message += "; spec.guidance.maxMode is suggest"
		}
		return mode
	}
	if conditions := evaluateEvidence(spec, report); conditions != nil {
		return Promotion{inForce(conditions), conditions}
	}

	mode := inForce(storedCalibration(station))
	previous := calibration.Lower(calibration.Mode(station.Status.Guidance.MaxMode), calibration.Enforce) // An empty mode becomes observe.
	if lastGood != nil {
		previous = calibration.Lower(previous, lastGood.Mode)
	}
	needsNoEvidence := rule == calibration.Unchecked && report != nil
	if !previous.AtLeast(mode.Mode) && !needsNoEvidence {
		mode = calibration.ModeStatus{Mode: previous, Reason: v1alpha1.ReasonNotObserved, Message: "the mode is not raised until the gateway has reported its evidence"}
	}
	return Promotion{ModeStatus: mode}
}

// evaluateEvidence returns the calibration conditions, or nil while the gateway has no counts to
// report. A gateway whose training has failed may never have any, and its model does not act, so
// its report is evaluated as it is.
func evaluateEvidence(spec v1alpha1.Calibration, report *status.Report) []calibration.Condition {
	if report == nil || report.Model.Pending && report.Model.Fault == "" {
		return nil
	}
	conditions := calibration.Conditions(calibration.SettingsOf(spec), report.Doors)
	for i, c := range conditions {
		if c.Type == calibration.Calibrated && !c.Status && report.Model.Fault != "" {
			conditions[i].Message = "the last training failed: " + report.Model.Fault + "; " + c.Message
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
