package engine

import (
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// maxStepReads limits the reads of one command, so that it commits now and then. The rest stay due.
	maxStepReads = 16
	// maxStepAnswerBytes keeps one wait from filling its room.
	maxStepAnswerBytes = 1 << 20
)

// stepReadState is the gateway's read for a step with onOpen, while it goes through the checks of a read.
type stepReadState struct {
	due     *journey.StepRead
	subject *subject
	made    int
}

// readDueSteps makes the reads that are due, and those that become due with their answers. newLine may be nil. If not,
// the steps are judged with the variables that it would set.
func (c *Command) readDueSteps(newLine *journey.Line) outcome {
	t, read := c.state, &c.stepRead
	lines := func() []*journey.Line {
		if newLine == nil || t.Room.Journey == nil {
			return t.Room.Lines
		}
		t.AssignTask(newLine, t.Room.Lines)
		return t.LinesWith(newLine)
	}
	for t.IsProcedure() && !t.Undone {
		if read.due == nil {
			t.FinishRuns()
			if read.due = t.ScheduleReads(lines()); read.due == nil || read.made == maxStepReads {
				read.due = nil
				break
			}
			skill := read.due.Step.Methods[0].Skill
			read.subject, read.made = &subject{is: stepRead, skill: skill, line: &journey.Line{Skill: skill.Name, Args: read.due.Args}}, read.made+1
		}
		outcome := c.runChecks(read.subject)
		if outcome.action != nil {
			return outcome
		}
		response, reason, isFinal := c.recordStepRead(outcome.refused)
		if reason == "" {
			t.LogStepsDone(lines())
		}
		t.EndStepRead(read.due.Step, lines(), response, reason, isFinal)
		read.due = nil
	}
	return proceed
}

// recordStepRead records the answer to the gateway's read, or returns the reason why there is none. isFinal is true
// if that reason is a rule, and not the tool server.
func (c *Command) recordStepRead(refused *refusal.Refusal) (response any, reason string, isFinal bool) {
	s := c.stepRead.subject
	if refused == nil && s.invoked.Outcome != toolcall.Answered {
		refused = refusal.UpstreamRefused.With(s.skill.Tool, s.invoked.Reason)
	}
	if refused == nil && len(s.invoked.Raw) > maxStepAnswerBytes {
		refused = refusal.AnswerTooLarge.With(s.skill.Tool, maxStepAnswerBytes>>20)
	}
	if refused == nil && !c.state.Room.HasSpaceFor(s.invoked.Raw) {
		refused = refusal.AnswerDoesNotFit.With(s.skill.Tool)
	}
	if refused == nil {
		response, refused = c.recordRead(s, c.stepRead.due.Args)
	}
	if refused == nil {
		return response, "", false
	}
	isFinal = !refusal.UpstreamRefused.HasCode(refused.Code) && !refusal.UpstreamUnavailable.HasCode(refused.Code)
	return nil, protocol.Truncate(c.state.Say(refused.Sentence), protocol.MaxReasonBytes), isFinal
}

func stepArgumentsAreValid(c *Command, s *subject) outcome {
	read := reply[ReadSchema](c)
	if read == nil {
		return ask(&ReadSchema{Skill: s.skill})
	}
	if refused := schemaRefusal(read); refused != nil {
		return refuse(refused)
	}
	args, err := prepareForSkill(read, expression.Reveal(s.line.Args).(map[string]any))
	if err != nil && expression.HasSecrets(s.line.Args) {
		err = inputschema.WithoutValues(err)
	}
	if err != nil {
		return refuse(refusal.InvalidArguments.With(s.skill.Tool, err.Error()))
	}
	for name, given := range s.line.Args {
		if expression.HasSecrets(given) { // Revealing it has made args a copy.
			args[name] = expression.Secret(args[name])
		}
	}
	s.line.Args = args
	return proceed
}

// readStepsBeforeWrite gives the open journey's waits another try, so that the write is judged on fresh answers. It
// comes before the skill's guards, which take locks.
func readStepsBeforeWrite(c *Command, s *subject) outcome {
	if waitedIn := c.result.resume.waitedIn; waitedIn != "" && (c.state.Room.Journey == nil || c.state.Room.Journey.ID != waitedIn) {
		return refuse(refusal.JourneyEnded.With(s.skill.Tool))
	}
	if c.result.resume.waitedIn == "" && c.stepRead.made == 0 {
		c.state.RestartWaits(nil)
	}
	return c.readStepsFor(s, nil)
}

// readStepsForLine reads the steps that the write has opened, by opening the journey or by naming its subject.
func readStepsForLine(c *Command, s *subject) outcome { return c.readStepsFor(s, s.line) }

func (c *Command) readStepsFor(s *subject, newLine *journey.Line) outcome {
	t := c.state
	outcome := c.readDueSteps(newLine)
	if outcome.stops() {
		return outcome
	}
	if t.WaitStarted = false; t.Undone { // The write was meant for a journey that is gone.
		return refuse(refusal.JourneyEnded.With(s.skill.Tool))
	}
	if c.stepRead.made > 0 { // Those reads may have changed what the line's rules read.
		s.lookups = nil
	}
	t.AssignTask(s.line, t.Room.Lines)
	t.MarkUpdatesAsEarlier()
	return proceed
}
