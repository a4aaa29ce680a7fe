// Package refusal lists the reasons for which the gateway refuses a call.
package refusal

import "convoy.dev/convoy/runtime/protocol/catalog"

// Refusal is one refused call, or one blocker of a submit.
type Refusal struct {
	Code     string
	Sentence catalog.Sentence
	// Line is the line at fault, if one is.
	Line string
	// Quotes is true if the sentence has an agent's arguments in it, although others with its code do not.
	Quotes bool
	// Unquoted, if set, is logged instead of the sentence unless audit.arguments is on. It has a guard's message as it was
	// written, and no line's label.
	Unquoted *catalog.Sentence
	// Rule and Cause are for the log, never for the agent: where the rule is written, and why it
	// could not be evaluated.
	Rule  string
	Cause error
}

// Because records for the log which rule refused, and its evaluation error if it had one.
func (r *Refusal) Because(rule string, cause error) *Refusal {
	r.Rule, r.Cause = rule, cause
	return r
}

var withCause = catalog.Define("WithCause", "Message", "Cause")

// Explain adds a cause after the sentence.
func (r *Refusal) Explain(cause catalog.Sentence) *Refusal {
	r.Unquoted, r.Sentence = new(r.Sentence), withCause.With(r.Sentence, cause)
	return r
}

// Reason is a code with one of its sentences.
type Reason struct {
	code   string
	phrase catalog.Phrase
}

// With returns a refusal, with the sentence's blanks filled in order.
func (r Reason) With(values ...any) *Refusal {
	return &Refusal{Code: r.code, Sentence: r.phrase.With(values...)}
}

// HasCode reports whether code is this reason's code.
func (r Reason) HasCode(code string) bool { return r.code == code }

func code(name string, blanks ...string) Reason {
	return Reason{name, catalog.Define(name, blanks...)}
}

// variant returns a reason with the same code and another sentence.
func (r Reason) variant(name string, blanks ...string) Reason {
	return Reason{r.code, catalog.Define(name, blanks...)}
}

var limitExceeded = Reason{code: "LimitExceeded"}

// Reasons to refuse any call.
var (
	RoomMissing         = code("RoomMissing")
	RoomMalformed       = RoomMissing.variant("RoomMalformed", "Limit", "Prefix")
	RoomNeeded          = RoomMissing.variant("RoomNeeded", "Tool")
	RoomBusy            = code("RoomBusy")
	LookupBusy          = RoomBusy.variant("LookupBusy")
	HostDisconnected    = RoomBusy.variant("HostDisconnected")
	Overloaded          = RoomBusy.variant("Overloaded")
	Stopping            = RoomBusy.variant("Stopping")
	StateUnreadable     = code("StateUnreadable")
	SubmitInterrupted   = StateUnreadable.variant("SubmitInterrupted")
	StoreFull           = StateUnreadable.variant("StoreFull")
	RoomDamaged         = StateUnreadable.variant("RoomDamaged")
	RoomNewer           = StateUnreadable.variant("RoomNewer")
	NotAllowed          = code("NotAllowed")
	Withdrawn           = NotAllowed.variant("Withdrawn", "Tool")
	InvalidArguments    = code("InvalidArguments", "Tool", "Cause")
	KeyReused           = InvalidArguments.variant("KeyReused")
	Unevaluable         = InvalidArguments.variant("Unevaluable", "Tool", "Cause")
	ValueUnknown        = InvalidArguments.variant("ValueUnknown", "Tool")
	PlaceholderWritten  = InvalidArguments.variant("PlaceholderWritten", "Tool")
	DependencyMissing   = code("DependencyMissing", "Tool", "Other")
	DependencyHidden    = DependencyMissing.variant("DependencyHidden", "Tool")
	GuardFailed         = code("GuardFailed", "Message")
	GuardTooCostly      = GuardFailed.variant("GuardTooCostly", "Message", "Limit")
	GuardUnchecked      = GuardFailed.variant("GuardUnchecked", "Message")
	MemoryConflict      = code("MemoryConflict", "Fact")
	UpstreamUnavailable = code("UpstreamUnavailable", "Tool", "Cause")
	UpstreamRefused     = code("UpstreamRefused", "Tool", "Cause")
	UpstreamErrored     = UpstreamRefused.variant("UpstreamErrored", "Tool", "Cause")
	AnswerDoesNotFit    = limitExceeded.variant("AnswerDoesNotFit", "Tool")
	AnswerTooLarge      = UpstreamRefused.variant("AnswerTooLarge", "Tool", "Limit")
	OffersUnreadable    = UpstreamRefused.variant("OffersUnreadable", "Tool", "Cause")
	TooManyLines        = limitExceeded.variant("TooManyLines", "Limit")
	TooManyElements     = limitExceeded.variant("TooManyElements", "Limit")
	RequestTooLong      = limitExceeded.variant("RequestTooLong", "Limit")
	TooManyCalls        = limitExceeded.variant("TooManyCalls", "Limit")
	TooManyRooms        = limitExceeded.variant("TooManyRooms", "Limit")
	RoomTooLarge        = limitExceeded.variant("RoomTooLarge", "Limit")
)

// Reasons that concern opening and leaving a playbook.
var (
	UnknownPlaybook = code("UnknownPlaybook")
	PlaybookOpen    = code("PlaybookOpen", "Playbook")
	NoPlaybookOpen  = code("NoPlaybookOpen")
	ExclusiveSkill  = code("ExclusiveSkill", "Tool", "Playbooks")
	RuleUnreadable  = code("RuleUnreadable", "Tool")
	MayNotLeave     = NotAllowed.variant("MayNotLeave", "Playbook")
	MustExit        = NotAllowed.variant("MustExit", "Playbook")
	MayNotUndo      = NotAllowed.variant("MayNotUndo", "Playbook", "Cause")
	OutsidePlaybook = code("OutsidePlaybook", "Tool", "Playbook")
)

// Reasons that come from the open playbook's rules.
var (
	TaskSkipped             = code("TaskSkipped", "Task")
	TaskWaiting             = code("TaskWaiting", "Task", "Other")
	TaskAwaitsSending       = TaskWaiting.variant("TaskAwaitsSending", "Task", "Other")
	TaskAwaitsRead          = TaskWaiting.variant("TaskAwaitsRead", "Task", "Other", "Subject")
	TaskStalled             = TaskWaiting.variant("TaskStalled", "Task", "Cause")
	ExitLeavesOut           = TaskWaiting.variant("ExitLeavesOut", "Task", "Line")
	JourneyEnded            = TaskWaiting.variant("JourneyEnded", "Tool")
	TaskRuledOut            = TaskSkipped.variant("TaskRuledOut", "Task")
	TaskDone                = code("TaskDone", "Task")
	SubjectMismatch         = code("SubjectMismatch", "Task", "Name", "Expected", "Given")
	SubjectMissing          = InvalidArguments.variant("SubjectMissing", "Task", "Cause")
	WhenUnreadable          = RuleUnreadable.variant("WhenUnreadable", "Task")
	KindNotTaken            = code("KindNotTaken", "Task")
	MethodRuledOut          = code("MethodRuledOut", "Task", "Method")
	MethodUnavailable       = code("MethodUnavailable", "Task", "Method")
	MethodTaken             = code("MethodTaken", "Task", "Method", "Other")
	MethodSent              = MethodTaken.variant("MethodSent", "Task", "Method", "Other")
	TwoMethods              = code("TwoMethods", "Task", "Methods")
	RequiredTaskMissing     = code("RequiredTaskMissing", "Task", "Kinds")
	RequiredTaskUnavailable = RequiredTaskMissing.variant("RequiredTaskUnavailable", "Task")
	RequiredCallMissing     = RequiredTaskMissing.variant("RequiredCallMissing", "Task", "Tools")
	LineStale               = code("LineStale", "Line", "Other")
	BindingAmbiguous        = code("BindingAmbiguous", "Task", "Other")
)

// Reasons that concern the person's confirmation.
var (
	ConfirmationNeeded   = code("ConfirmationNeeded")
	ConfirmationDeclined = ConfirmationNeeded.variant("ConfirmationDeclined")
)

// Reasons that concern the selection.
var (
	PartFull              = code("PartFull", "Part", "Limit")
	UnknownLine           = code("UnknownLine")
	UnknownOffer          = code("UnknownOffer")
	EmptySelection        = code("EmptySelection")
	SelectionChanged      = code("SelectionChanged")
	ValuesChanged         = SelectionChanged.variant("ValuesChanged", "Lines")
	PartlySent            = code("PartlySent", "Line")
	LineErrored           = code("LineErrored", "Line", "Cause")
	LineErroredNoRoom     = LineErrored.variant("LineErroredNoRoom", "Line", "Cause")
	LineErroredPartlySent = LineErrored.variant("LineErroredPartlySent", "Line", "Cause")
	OutcomeUnknown        = code("OutcomeUnknown", "Tool", "Line", "Cause")
	OutcomeUnknownNoRoom  = OutcomeUnknown.variant("OutcomeUnknownNoRoom", "Tool", "Line", "Cause")
	OutcomeUnknownYet     = OutcomeUnknown.variant("OutcomeUnknownYet", "Tool", "Line", "Cause")
	LookupUnresolved      = OutcomeUnknown.variant("LookupUnresolved", "Tool")
)

// Reasons that come from a skill's approval and limits.
var (
	ApprovalPending  = code("ApprovalPending", "Line", "Profiles")
	ApprovalRejected = code("ApprovalRejected", "Line", "Reason")
	RateLimited      = code("RateLimited", "Tool", "Max", "Per", "Wait", "Time")
	RateLimitedGroup = RateLimited.variant("RateLimitedGroup", "Tool", "Max", "Per")
)
