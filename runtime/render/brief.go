package render

import (
	"slices"

	"convoy.dev/convoy/runtime/protocol"
)

// brief returns the structured content for a model, which says what the text says.
func (n *answerText) brief() *protocol.Brief {
	brief := &protocol.Brief{
		Notices: n.Notices, Refusal: n.Refusal, Result: n.Result, Headers: n.headers, Offers: n.Offers, Guidance: n.Guidance, Submit: n.submit, Updates: n.updates, Next: n.Next,
	}
	if n.Submit != nil && n.Submit.State != protocol.Complete && n.Refusal == nil { // The state is partial even if nothing went out.
		brief.Notices = append(slices.Clip(brief.Notices), n.submitSummary().In(n.language))
	}
	if n.call.Completed != "" {
		brief.Updates = append(slices.Clip(brief.Updates), protocol.Update{Type: protocol.UpdateCompleted, Playbook: n.call.Completed})
	}
	if line := n.Line; line != nil && slices.ContainsFunc(n.pending, func(other protocol.LineView) bool { return other.ID == line.ID }) {
		brief.Line = &protocol.BriefLine{ID: line.ID, State: line.State} // The selection has the rest.
	} else if line != nil {
		brief.Line = new(n.briefLine(*line))
	}
	if selection := n.Selection; selection != nil {
		brief.Selection = &protocol.BriefSelection{
			Digest: selection.Digest, Lines: make([]protocol.BriefLine, len(selection.Lines)), Blockers: selection.Blockers, Sends: selection.Sends,
		}
		for i, line := range selection.Lines {
			brief.Selection.Lines[i] = n.briefLine(line)
		}
	}
	if n.Journey != nil {
		brief.Journey = n.briefJourney()
	}
	return brief
}

func (n *answerText) briefLine(line protocol.LineView) protocol.BriefLine {
	brief := protocol.BriefLine{ID: line.ID, Kind: line.Kind, Label: line.Label, State: line.State}
	if line.State == protocol.Submitted {
		return brief
	}
	if brief.Values, brief.Confirm = line.Values, line.Confirm; n.showsAllData() {
		brief.Item = line.Item
	} else {
		brief.Main = n.fieldsToShow(line)
	}
	return brief
}

func (n *answerText) briefJourney() *protocol.BriefJourney {
	brief := &protocol.BriefJourney{Playbook: n.Journey.Playbook}
	if !n.showsSteps() && !slices.ContainsFunc(n.Journey.Steps, func(step protocol.StepView) bool { return step.Reason != "" }) {
		return brief
	}
	for _, step := range n.Journey.Steps {
		short := protocol.BriefStep{Task: step.Task, Label: step.Label, Required: step.Required, State: step.State, Exit: step.Exit, Run: step.Run, Reason: step.Reason}
		if step.State == protocol.StepDone && !step.Read {
			short.Sent = &step.Sent
		}
		brief.Steps = append(brief.Steps, short)
	}
	return brief
}
