package controllers

import (
	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/bundle"
	"convoy.dev/convoy/runtime/admin/status"
	"convoy.dev/convoy/runtime/calibration"
)

// promotion is the mode in force, with the conditions that it rests on if they are fresh.
type promotion struct {
	calibration.Verdict
	conditions []calibration.Condition
}

// promote judges the counts that the gateway reports, and takes none of its conclusions. With no
// report on the bundle in service, the mode can only fall.
func promote(station *v1alpha1.Station, served, lastGood *bundle.Bundle, report *status.Report) promotion {
	ceiling := ceilingOf(&served.Station)
	if report == nil {
		mode := calibration.Lower(calibration.Mode(station.Status.Guidance.MaxMode), ceiling)
		if lastGood != nil {
			mode = calibration.Lower(mode, lastGood.Mode)
		}
		return promotion{Verdict: calibration.Verdict{
			Mode: mode, Reason: calibration.ReasonCeiling, Message: "spec.guidance.maxMode is " + string(ceiling),
		}}
	}
	spec := served.Station.Spec.Calibration
	settings := calibration.Settings{Precision: spec.Precision, Confidence: spec.Confidence, MinRooms: int(spec.MinRooms)}
	conditions := calibration.Conditions(settings, report.Doors)
	return promotion{calibration.InForce(conditions, ceiling, calibration.Automatic, false), conditions}
}
