package controllers

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

// promotion is the mode in force.
type promotion struct {
	calibration.Verdict
	// conditions are nil unless the gateway has weighed its evidence under the bundle in service.
	conditions []calibration.Condition
}

// promote judges the counts that the gateway reports, and takes none of its conclusions. Without
// fresh counts the mode can only fall, so a restart or an edit neither earns a mode nor costs one.
func promote(station *v1alpha1.Station, served, lastGood *bundle.Bundle, report *status.Report) promotion {
	spec := served.Station.Spec.Calibration
	rule := calibration.Promotion(spec.Promotion)
	inForce := func(conditions []calibration.Condition) calibration.Verdict {
		verdict := calibration.InForce(conditions, ceilingOf(&served.Station), rule, station.Approved())
		if verdict.Mode == calibration.Suggest {
			verdict.Message += "; spec.guidance.maxMode is suggest"
		}
		return verdict
	}
	if conditions := weigh(spec, report); conditions != nil {
		return promotion{inForce(conditions), conditions}
	}

	verdict := inForce(lastCalibration(station))
	held := calibration.Lower(calibration.Mode(station.Status.Guidance.MaxMode), calibration.Enforce)
	if lastGood != nil {
		held = calibration.Lower(held, lastGood.Mode)
	}
	needsNoEvidence := rule == calibration.Unchecked && report != nil
	if !held.AtLeast(verdict.Mode) && !needsNoEvidence {
		verdict = calibration.Verdict{Mode: held, Reason: v1alpha1.ReasonNotObserved, Message: "the mode does not rise until the gateway has reported"}
	}
	return promotion{Verdict: verdict}
}

// weigh gives the calibration conditions, or nil while the gateway has no counts to give. One whose
// training has failed may never have any, and its model does not act.
func weigh(spec v1alpha1.Calibration, report *status.Report) []calibration.Condition {
	if report == nil || report.Model.Pending && report.Model.Fault == "" {
		return nil
	}
	settings := calibration.Settings{Precision: spec.Precision, Confidence: spec.Confidence, MinRooms: int(spec.MinRooms)}
	conditions := calibration.Conditions(settings, report.Doors)
	for i, c := range conditions {
		if c.Type == calibration.Calibrated && !c.Status && report.Model.Fault != "" {
			conditions[i].Message = "the last training failed: " + report.Model.Fault + "; " + c.Message
		}
	}
	return conditions
}

func lastCalibration(station *v1alpha1.Station) []calibration.Condition {
	c := meta.FindStatusCondition(station.Status.Conditions, calibration.Calibrated)
	if c == nil {
		c = &metav1.Condition{Reason: notObserved().reason, Message: notObserved().message}
	}
	return []calibration.Condition{{Type: calibration.Calibrated, Status: c.Status == metav1.ConditionTrue, Reason: c.Reason, Message: c.Message}}
}
