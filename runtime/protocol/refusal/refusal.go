// Package refusal lists the reasons for which the gateway refuses a call.
package refusal

import "convoy.dev/convoy/runtime/protocol/catalog"

// Refusal is one refused call, or one blocker of a submit.
type Refusal struct {
	Code     string
	Sentence catalog.Sentence
	// Line is the line at fault, if one is.
	Line string
	// Rule and Cause are for the log, never for the agent: where the rule is written, and why it
	// could not be evaluated.
	Rule  string
	Cause error
}

// Because notes for the log which rule refused, and its evaluation error if it had one.
func (r *Refusal) Because(rule string, cause error) *Refusal {
	r.Rule, r.Cause = rule, cause
	return r
}

// Reason is a code with one of its sentences.
type Reason struct {
	code   string
	phrase catalog.Phrase
}

// With makes a refusal, filling the sentence's blanks in their order.
func (r Reason) With(values ...any) *Refusal {
	return &Refusal{Code: r.code, Sentence: r.phrase.With(values...)}
}

// HasCode reports whether the refusal has this reason's code.
func (r Reason) HasCode(code string) bool { return r.code == code }

func code(name string, blanks ...string) Reason {
	return Reason{name, catalog.Define(name, blanks...)}
}

// or gives the same code another sentence.
func (r Reason) or(name string, blanks ...string) Reason {
	return Reason{r.code, catalog.Define(name, blanks...)}
}

var limitExceeded = Reason{code: "LimitExceeded"}

// Reasons to refuse any call.
var (
	RoomMissing         = code("RoomMissing")
	RoomMalformed       = RoomMissing.or("RoomMalformed", "Limit", "Prefix")
	RoomNeeded          = RoomMissing.or("RoomNeeded", "Tool")
	RoomBusy            = code("RoomBusy")
	LookupBusy          = RoomBusy.or("LookupBusy")
	HostHungUp          = RoomBusy.or("HostHungUp")
	Overloaded          = RoomBusy.or("Overloaded")
	Stopping            = RoomBusy.or("Stopping")
	StateUnreadable     = code("StateUnreadable")
	SubmitInterrupted   = StateUnreadable.or("SubmitInterrupted")
	StoreFull           = StateUnreadable.or("StoreFull")
	RoomDamaged         = StateUnreadable.or("RoomDamaged")
	RoomNewer           = StateUnreadable.or("RoomNewer")
	NotAllowed          = code("NotAllowed")
	Withdrawn           = NotAllowed.or("Withdrawn", "Tool")
	InvalidArguments    = code("InvalidArguments", "Tool", "Cause")
	KeyReused           = InvalidArguments.or("KeyReused")
	Unevaluable         = InvalidArguments.or("Unevaluable", "Tool", "Cause")
	DependencyMissing   = code("DependencyMissing", "Tool", "Other")
	DependencyHidden    = DependencyMissing.or("DependencyHidden", "Tool")
	GuardFailed         = code("GuardFailed", "Message")
	GuardTooCostly      = GuardFailed.or("GuardTooCostly", "Message", "Limit")
	GuardUnchecked      = GuardFailed.or("GuardUnchecked", "Message")
	MemoryConflict      = code("MemoryConflict", "Fact")
	UpstreamUnavailable = code("UpstreamUnavailable", "Tool", "Cause")
	UpstreamRefused     = code("UpstreamRefused", "Tool", "Cause")
	UpstreamErrored     = UpstreamRefused.or("UpstreamErrored", "Tool", "Cause")
	OffersUnreadable    = UpstreamRefused.or("OffersUnreadable", "Tool", "Cause")
	TooManyLines        = limitExceeded.or("TooManyLines", "Limit")
	TooManyElements     = limitExceeded.or("TooManyElements", "Limit")
	RequestTooLong      = limitExceeded.or("RequestTooLong", "Limit")
	TooManyCalls        = limitExceeded.or("TooManyCalls", "Limit")
	TooManyRooms        = limitExceeded.or("TooManyRooms", "Limit")
	RoomTooLarge        = limitExceeded.or("RoomTooLarge", "Limit")
)

// Reasons that concern opening and leaving a playbook.
var (
	UnknownPlaybook = code("UnknownPlaybook")
	PlaybookOpen    = code("PlaybookOpen", "Playbook")
	NoPlaybookOpen  = code("NoPlaybookOpen")
	ExclusiveSkill  = code("ExclusiveSkill", "Tool", "Playbooks")
	RuleUnreadable  = code("RuleUnreadable", "Tool")
	MayNotLeave     = NotAllowed.or("MayNotLeave", "Playbook")
)

// Reasons that come from the open playbook's rules.
var (
	TaskSkipped             = code("TaskSkipped", "Task")
	TaskWaiting             = code("TaskWaiting", "Task", "Other")
	KindNotTaken            = code("KindNotTaken", "Task")
	MethodRuledOut          = code("MethodRuledOut", "Task", "Method")
	MethodUnavailable       = code("MethodUnavailable", "Task", "Method")
	MethodTaken             = code("MethodTaken", "Task", "Method", "Other")
	MethodSent              = MethodTaken.or("MethodSent", "Task", "Method", "Other")
	TwoMethods              = code("TwoMethods", "Task", "Methods")
	RequiredTaskMissing     = code("RequiredTaskMissing", "Task", "Kinds")
	RequiredTaskUnavailable = RequiredTaskMissing.or("RequiredTaskUnavailable", "Task")
	BindingAmbiguous        = code("BindingAmbiguous", "Task", "Other")
)

// Reasons that concern the person's own word.
var (
	ConfirmationNeeded   = code("ConfirmationNeeded")
	ConfirmationDeclined = ConfirmationNeeded.or("ConfirmationDeclined")
)

// Reasons that concern the selection.
var (
	PartFull              = code("PartFull", "Part", "Limit")
	UnknownLine           = code("UnknownLine")
	UnknownOffer          = code("UnknownOffer")
	EmptySelection        = code("EmptySelection")
	SelectionChanged      = code("SelectionChanged")
	PartlySent            = code("PartlySent", "Line")
	LineErrored           = code("LineErrored", "Line", "Cause")
	LineErroredNoRoom     = LineErrored.or("LineErroredNoRoom", "Line", "Cause")
	LineErroredPartlySent = LineErrored.or("LineErroredPartlySent", "Line", "Cause")
	OutcomeUnknown        = code("OutcomeUnknown", "Tool", "Line", "Cause")
	OutcomeUnknownNoRoom  = OutcomeUnknown.or("OutcomeUnknownNoRoom", "Tool", "Line", "Cause")
	OutcomeUnknownYet     = OutcomeUnknown.or("OutcomeUnknownYet", "Tool", "Line", "Cause")
	LookupUnresolved      = OutcomeUnknown.or("LookupInDoubt", "Tool")
)

// Reasons that come from a skill's approval and limits.
var (
	ApprovalPending  = code("ApprovalPending", "Line", "Profiles")
	ApprovalRejected = code("ApprovalRejected", "Line", "Reason")
	RateLimited      = code("RateLimited", "Tool", "Max", "Per", "Wait", "Time")
	RateLimitedGroup = RateLimited.or("RateLimitedGroup", "Tool", "Max", "Per")
)
