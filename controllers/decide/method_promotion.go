package decide

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

// promoteChoices decides the mode of each task under choose: clm that the gateway reports. Without a
// report, it goes by the stored status.
func (r promotionRule) promoteChoices(stored []v1alpha1.ChoiceStatus, lastGood *bundle.Bundle, report *status.Report) (choices []v1alpha1.ChoiceStatus) {
	if report == nil {
		for _, last := range stored {
			choices = append(choices, r.keepChoice(last, lastGood))
		}
		return choices
	}
	for _, reported := range report.Choices {
		door := calibration.ChoiceDoor(reported.Name)
		choice := v1alpha1.ChoiceStatus{Name: reported.Name, Evidence: v1alpha1.DoorStatus{Door: string(door)}}
		if hasCounts(reported.Model) {
			reported.Evidence.Door = door
			choice.Evidence, choice.DriftAlarm = DoorStatus(reported.Evidence), reported.Evidence.Alarm
			choices = append(choices, withMode(choice, r.inForce(r.evaluate(reported.Model, reported.Evidence))))
			continue
		}
		if i := slices.IndexFunc(stored, func(last v1alpha1.ChoiceStatus) bool { return last.Name == reported.Name }); i >= 0 {
			choice = stored[i]
		}
		choices = append(choices, r.keepChoice(choice, lastGood))
	}
	return choices
}

// keepChoice decides from the counts in the Station's status, so the mode can only stay or fall.
func (r promotionRule) keepChoice(last v1alpha1.ChoiceStatus, lastGood *bundle.Bundle) v1alpha1.ChoiceStatus {
	previous := calibration.Mode(last.MaxMode)
	if lastGood != nil {
		previous = calibration.Lower(previous, lastGood.ChoiceModes[last.Name])
	}
	return withMode(last, r.withoutCounts(r.evaluate(status.Model{}, evidenceOf(last)), previous))
}

func withMode(choice v1alpha1.ChoiceStatus, mode calibration.ModeStatus) v1alpha1.ChoiceStatus {
	choice.MaxMode, choice.Reason, choice.Message = string(mode.Mode), mode.Reason, mode.Message
	return choice
}

// DoorStatus returns a door's evidence as a Station's status shows it.
func DoorStatus(e calibration.Evidence) v1alpha1.DoorStatus {
	return v1alpha1.DoorStatus{Door: string(e.Door), Rooms: int64(e.Rooms), Right: int64(e.Right), Wrong: int64(e.Wrong), Awaiting: int64(e.Awaiting)}
}

func evidenceOf(c v1alpha1.ChoiceStatus) calibration.Evidence {
	e := c.Evidence
	return calibration.Evidence{
		Door: calibration.Door(e.Door), Rooms: int(e.Rooms), Right: int(e.Right), Wrong: int(e.Wrong), Awaiting: int(e.Awaiting), Alarm: c.DriftAlarm,
	}
}

// ChoiceModes returns the value of a bundle's ChoiceModes.
func (p Promotion) ChoiceModes() map[string]calibration.Mode {
	modes := map[string]calibration.Mode{}
	for _, choice := range p.Choices {
		if mode := calibration.Mode(choice.MaxMode); mode != calibration.Observe {
			modes[choice.Name] = mode
		}
	}
	return modes
}
