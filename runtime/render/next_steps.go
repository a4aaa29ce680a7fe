package render

import (
	"slices"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	nextCall          = catalog.Define("NextCall", "Tools")
	toolWithKind      = catalog.Define("ToolWithKind", "Tool", "Kinds")
	nextCallWith      = catalog.Define("NextCallWith", "Tools", "Args")
	nextCallAbout     = catalog.Define("NextCallAbout", "Tools", "Subject")
	nextCallFirst     = catalog.Define("NextCallFirst", "Tools", "Later")
	nextObstacle      = catalog.Define("NextObstacle", "Tools", "Message")
	nextOptional      = catalog.Define("NextOptional", "Tools")
	nextOptionalAbout = catalog.Define("NextOptionalAbout", "Tools", "Subject")
	nextOptionalFirst = catalog.Define("NextOptionalFirst", "Tools")
	nextSuggested     = catalog.Define("NextSuggested", "Next", "Tool")
	nextStillWaiting  = catalog.Define("NextStillWaiting", "Step", "Tools", "Args")
	nextTimedOut      = catalog.Define("NextTimedOut", "Step", "Tools", "Args")
	nextReadFailed    = catalog.Define("NextReadFailed", "Step", "Tools", "Args")
	nextStalled       = catalog.Define("NextStalled", "Step", "Tools")
	nextCannotStart   = catalog.Define("NextCannotStart", "Step")
	nextAfterSetback  = map[protocol.Setback]catalog.Phrase{
		protocol.SetbackRejected: catalog.Define("NextAfterRejection", "Step", "Tools"),
		protocol.SetbackFailed:   catalog.Define("NextAfterFailure", "Step", "Tools"),
	}
)

// openSteps lists the steps that a call could do. There are none once an exit is staged.
func (n *answerText) openSteps() []protocol.StepView {
	if n.Journey == nil || n.Selection.Sends != nil {
		return nil
	}
	return where(n.Journey.Steps, func(step protocol.StepView) bool { return step.State == protocol.StepOpen && !step.Stalled })
}

// neededSteps lists the open steps that are required.
func (n *answerText) neededSteps() []protocol.StepView {
	return where(n.openSteps(), func(step protocol.StepView) bool { return step.Required })
}

// stalledStep returns the first required step whose conditions cannot be evaluated, or nil.
func (n *answerText) stalledStep() *protocol.StepView {
	if n.Journey == nil {
		return nil
	}
	return find(n.Journey.Steps, func(step protocol.StepView) bool { return step.Required && step.Stalled })
}

func anyMethod(protocol.MethodView) bool      { return true }
func isReady(method protocol.MethodView) bool { return method.Obstacle == nil }

func toolsOf(steps []protocol.StepView, isWanted func(protocol.MethodView) bool) (tools catalog.AnyOf) {
	for _, step := range steps {
		for _, method := range step.Methods {
			if isWanted(method) && !slices.Contains(tools, method.Tool) {
				tools = append(tools, method.Tool)
			}
		}
	}
	return tools
}

// obstacleOf returns the obstacle of one of the steps' methods, if possible one that a call can remove. It may be nil.
func obstacleOf(steps ...protocol.StepView) (obstacle *protocol.Obstacle, tool string) {
	for _, step := range steps {
		for _, method := range step.Methods {
			if method.Obstacle != nil && (obstacle == nil || len(obstacle.CallFirst) == 0 && len(method.Obstacle.CallFirst) > 0) {
				obstacle, tool = method.Obstacle, method.Tool
			}
		}
	}
	return obstacle, tool
}

// removeObstacle names the call that a tool needs first, or else says why the tool cannot be used.
func removeObstacle(obstacle *protocol.Obstacle, tool string) *nextStep {
	switch {
	case len(obstacle.CallFirst) > 0:
		return advise(protocol.AdviseCall, nextCallFirst.With(catalog.AnyOf(obstacle.CallFirst), tool), obstacle.CallFirst...)
	case obstacle.OpenFirst != "":
		return startPlaybook(obstacle.OpenFirst)
	case hasCode(obstacle.Code, refusal.OutcomeUnknown):
		return advise(protocol.AdviseAdmin, nextObstacle.With(tool, obstacle.Message))
	default:
		return advise(protocol.AdviseTell, nextObstacle.With(tool, obstacle.Message))
	}
}

// doNeededStep names the first needed step that can be done, or else what is in the way of one. A selection that
// nothing blocks goes first.
func (n *answerText) doNeededStep() *nextStep {
	steps := n.neededSteps()
	if len(steps) == 0 || len(n.Selection.Blockers) == 0 {
		return nil
	}
	var blocked *nextStep
	for _, step := range steps {
		if slices.ContainsFunc(step.Methods, isReady) {
			return callStep(step)
		}
		switch obstacle, tool := obstacleOf(step); {
		case obstacle == nil:
		case len(obstacle.CallFirst) > 0:
			return removeObstacle(obstacle, tool)
		case blocked == nil:
			blocked = removeObstacle(obstacle, tool)
		}
	}
	if n.blockerWith(func(blocker protocol.BlockerView) bool { return !n.awaitsSubmit(blocker) }) == nil {
		return nil // What is in the way may be a line that has yet to be sent.
	}
	return blocked
}

// readyCalls returns a next step, still without a sentence, for the methods that can be used now. It also returns the
// words for their tools, each with the kinds that the steps take.
func readyCalls(advice protocol.Advice, steps []protocol.StepView) (*nextStep, catalog.OneOf) {
	next := advise(advice, catalog.Sentence{}, toolsOf(steps, isReady)...)
	next.Kinds = map[string][]string{}
	for _, step := range steps {
		for _, method := range where(step.Methods, isReady) {
			if method.TakesKind && method.Kind != "" {
				next.Kinds[method.Tool] = append(next.Kinds[method.Tool], method.Kind)
			}
		}
	}
	words := make(catalog.OneOf, len(next.Tools))
	for i, tool := range next.Tools {
		if words[i] = tool; next.Kinds[tool] != nil {
			words[i] = toolWithKind.With(tool, catalog.AnyOf(next.Kinds[tool]))
		}
	}
	return next, words
}

// callStep names the tools of an open step, with what is known of the arguments that they need.
func callStep(step protocol.StepView) *nextStep {
	steps := []protocol.StepView{step}
	next, tools := readyCalls(protocol.AdviseCall, steps)
	next.sentence = nextCall.With(tools)
	next.Args, next.Subject = step.Methods[0].Args, step.Subject
	switch args := exactjson.Text(next.Args); {
	case step.Wait != nil && step.Wait.TimedOut:
		next.Advice, next.sentence = protocol.AdviseRetry, nextTimedOut.With(step.Label, tools, args)
	case step.Wait != nil:
		next.sentence = nextStillWaiting.With(step.Label, tools, args)
	case step.Setback != "" && next.Args != nil:
		next.Advice, next.sentence = protocol.AdviseRetry, nextReadFailed.With(step.Label, tools, args)
	case step.Setback != "":
		next.Advice, next.sentence = protocol.AdviseRetry, nextAfterSetback[step.Setback].With(step.Label, tools)
	case next.Args != nil:
		next.sentence = nextCallWith.With(tools, args)
	case len(step.Subject) > 0:
		next.sentence = nextCallAbout.With(tools, exactjson.Text(step.Subject))
	}
	return withSuggestion(next, steps)
}

func withSuggestion(next *nextStep, steps []protocol.StepView) *nextStep {
	if suggested := toolsOf(steps, func(method protocol.MethodView) bool { return method.Suggested && isReady(method) }); len(suggested) > 0 {
		next.sentence = nextSuggested.With(next.sentence, suggested)
	}
	return next
}

// offerOptionalSteps names the optional steps without asking for any.
func (n *answerText) offerOptionalSteps() *nextStep {
	steps := where(n.openSteps(), func(step protocol.StepView) bool { return !step.Exit && step.Setback == "" })
	if ready := find(steps, func(step protocol.StepView) bool { return slices.ContainsFunc(step.Methods, isReady) }); ready != nil {
		// One sentence can give only one subject.
		steps = where(steps, func(step protocol.StepView) bool {
			return exactjson.Text(knownValues(step)) == exactjson.Text(knownValues(*ready))
		})
	}
	next, tools := readyCalls(protocol.AdviseOptional, steps)
	if len(next.Tools) == 0 {
		obstacle, tool := obstacleOf(steps...)
		if obstacle == nil || len(obstacle.CallFirst) == 0 {
			return nil
		}
		next = removeObstacle(obstacle, tool)
		next.Advice, next.sentence = protocol.AdviseOptional, nextOptionalFirst.With(catalog.AnyOf(obstacle.CallFirst))
		return next
	}
	next.sentence = nextOptional.With(tools)
	if next.Subject = knownValues(steps[0]); len(next.Subject) > 0 {
		next.sentence = nextOptionalAbout.With(tools, exactjson.Text(next.Subject))
	}
	return withSuggestion(next, steps)
}

// knownValues returns the arguments of a step's call or else its subject, or nil if nothing is known.
func knownValues(step protocol.StepView) map[string]any {
	if len(step.Methods) > 0 && len(step.Methods[0].Args) > 0 {
		return step.Methods[0].Args
	}
	if len(step.Subject) > 0 {
		return step.Subject
	}
	return nil
}

// readAgain names the reads whose answers a stalled step may be unable to use.
func (n *answerText) readAgain() *nextStep {
	done := where(n.Journey.Steps, func(step protocol.StepView) bool { return step.Read && step.State == protocol.StepDone })
	if tools := toolsOf(done, anyMethod); len(tools) > 0 {
		return advise(protocol.AdviseReread, nextStalled.With(n.stalledStep().Label, tools), tools...)
	}
	return advise(protocol.AdviseTell, nextCannotStart.With(n.stalledStep().Label))
}
