package journey

import "convoy.dev/convoy/runtime/protocol"

// NoteStepsShown records that the agent now knows these steps, and reports whether they are news. view may be nil.
// It is no news that the step of a line which has just been staged is done. staged is that step's path, or "".
func (t *Transition) NoteStepsShown(view *protocol.JourneyView, staged string) (changed bool) {
	before := t.Room.StepsShown
	t.Room.StepsShown = t.stepsID(view, "")
	return before != t.Room.StepsShown && (staged == "" || before != t.stepsID(view, staged))
}

// stepsID identifies what a stepper shows, as if the step with the path stillOpen were open.
func (t *Transition) stepsID(view *protocol.JourneyView, stillOpen string) string {
	if view == nil {
		return ""
	}
	parts := []any{t.Room.Journey.ID}
	for _, step := range view.Steps {
		if step.Task == stillOpen {
			step.State = protocol.StepOpen
		}
		if parts = append(parts, step.Task, step.State, step.Sent, step.Required); step.Run != nil {
			parts = append(parts, step.Run.Position)
		}
	}
	return fingerprint(parts...)[:12]
}
