package protocol

// NextStep is what an answer tells the agent to do.
type NextStep struct {
	Advice Advice
	// Tools lists the tools of which one is to be called. Args holds the exact arguments, if they are known, and
	// otherwise Subject may hold the values that the call must be about.
	Tools   []string
	Args    map[string]any
	Subject map[string]any
	// Kinds has, by tool, the only kinds that may be given, if the step does not take all of them.
	Kinds map[string][]string
	// WayOut lists the tools that end the journey, if the answer names them.
	WayOut []string
	// NeedsAdmin is true if the answer says that only an admin or a supervisor could end the journey.
	NeedsAdmin bool
}

// Advice says how strongly a NextStep asks for its call.
type Advice string

// The kinds of advice.
const (
	// AdviseCall urges a call that the gateway knows no reason to refuse.
	AdviseCall Advice = "call"
	// AdviseOptional names a call that is needed only if the person wants it.
	AdviseOptional Advice = "optional"
	// AdviseRetry names a call that has gone wrong before, and leaves it to the person whether to try again.
	AdviseRetry Advice = "retry"
	// AdviseReread names the reads that may give a more complete answer when they are made again.
	AdviseReread Advice = "reread"
	// AdviseFix asks for the same call with other arguments.
	AdviseFix Advice = "fix"
	// AdviseLater names a call that has to wait for an approver, a person or the gateway.
	AdviseLater Advice = "later"
	// AdviseCheck asks the agent to find out whether a line took effect.
	AdviseCheck Advice = "check"
	// AdviseAdmin means that only an admin can move the journey.
	AdviseAdmin Advice = "admin"
	// AdviseTell means that the gateway knows no call that would help.
	AdviseTell Advice = "tell"
	// AdviseNothing means that nothing is left to do.
	AdviseNothing Advice = "nothing"
)
