package engine

import (
	"errors"
	"time"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Action is something that a command needs its caller to do: a pointer to one of the structs in this file. The caller sets
// the reply, which is the last group of the struct's fields. A caller that cannot perform an action drops the command.
type Action any

// ReadSchema asks for the input schema of a skill.
type ReadSchema struct {
	Skill *plan.Skill

	Schema *inputschema.Schema
	// Err is toolcall.ErrAppOnly if the skill calls a tool that models must not be given.
	Err error
}

// ReadTool asks for a tool call that is safe to repeat: a lookup or an invoke. An equal action must get
// the same result, until something is sent or the lookup is newly locked.
type ReadTool struct {
	Request toolcall.Request
	Purpose Purpose
	// Clock tells apart the reads for steps, each of which has to be made after the one before.
	Clock int
	// LockName names the lock to take before the call, unless Lock is NoLock.
	LockName string
	Lock     LockMode

	// LockErr is set, and no call is made, if the lock was not granted. It is journey.ErrLockUnresolved or, only
	// after a Hold, journey.ErrLockTaken or ErrLockWaited.
	LockErr error
	Result  toolcall.Result

	secrets
}

// Purpose says what a read is made for.
type Purpose int

const (
	// ForAgent is the invoke of a read, or of a skill that shows offers. Its result is the answer to the call.
	ForAgent Purpose = iota
	// ForLine is the invoke of a write, whose result becomes a part of its line.
	ForLine
	// ForRule is a lookup, and ForStep is the read of a step with onOpen. The gateway makes them by itself.
	ForRule
	ForStep
)

// IsByGateway reports whether the read is the gateway's own, and not the invoke of the agent's call.
func (r *ReadTool) IsByGateway() bool { return r.Purpose == ForRule || r.Purpose == ForStep }

// secrets says what is redacted in a call of a tool server.
type secrets struct {
	rules []plan.Redaction
	// args are the arguments of the request, with their secrets marked.
	args map[string]any
}

// LockMode says whether a guard's lookup is locked, and what happens if another write holds the lock.
type LockMode int

const (
	// NoLock is for a read, and for a write that is only staged.
	NoLock LockMode = iota
	// LockOrWait gives up the call's other locks and joins the queue.
	LockOrWait
	// LockOrGiveUp keeps the call's other locks, and therefore must not wait.
	LockOrGiveUp
)

// ErrLockWaited means that the call gave up its other locks in order to wait for one, so its guards must start again.
var ErrLockWaited = errors.New("the earlier locks were given up to wait for this one")

// ExtendLocks asks to keep the locks of an unknown call, which is about to be sent again.
type ExtendLocks struct {
	CallKey string

	// Extended is false if the locks have already ended.
	Extended bool
	Err      error
}

// ReadEvents asks for the events that wait in the room, oldest first.
type ReadEvents struct {
	Events []protocol.QueuedEvent
}

// ReadReceipt asks for a recorded answer.
type ReadReceipt struct {
	Name string

	// Receipt is nil if there is none.
	Receipt *journey.Receipt
}

// ReadArchive asks for the undos of a journey's finished runs.
type ReadArchive struct {
	Journey string

	Runs []journey.ArchivedRun
}

// ReadDelivery asks whether the answer to one of the room's earlier writes has reached the agent.
type ReadDelivery struct {
	Number int
	// Wait asks the caller to wait briefly if that is not known yet.
	Wait bool

	// Unanswered is nil if the answer was delivered.
	Unanswered *journey.UnansweredWrite
	// Lost is true if the answer is recorded as lost.
	Lost bool
}

// ReadDigest asks for the digest of the selection that the agent has been shown. An audit run takes it from
// the real room, because a playbook in audit mode may bind values that the agent has never seen.
type ReadDigest struct {
	Digest string
}

// Rank asks the model to score a request.
type Rank struct {
	Question activation.Question

	// Ranking is the zero value if there is no model, or if it failed.
	Ranking activation.Ranking
}

// CheckConnection asks whether the agent's host has given up on this call.
type CheckConnection struct {
	// Write, unless it is 0, is the call's number in the room. A cancellation at any replica then counts too.
	Write int

	Closed bool
	Err    error
}

// CheckShutdown asks whether the gateway could be stopped before a call to this upstream times out.
type CheckShutdown struct {
	Upstream string

	TooLate bool
}

// Authorize asks to get the credential for a call to this upstream, before the intent to make that call is stored.
type Authorize struct {
	Upstream string

	// Err says why there is none, in words that the agent may read.
	Err error
}

// Decided reports that the checks are over. Nothing has been stored or sent yet.
type Decided struct {
	// Sends is true if lines will be sent. SendsAlone is true if that is the one line of an immediate write.
	Sends, SendsAlone bool
}

// Commit asks to store the room and the effects of a command that sends nothing.
type Commit struct{}

// Hold asks to store the effects of a submit so far, and to hold the room under a new lease.
type Hold struct {
	// KeepLocks names the locks that the call still needs. The commit releases all others.
	KeepLocks []string
	// BeforeSend is true if the commit stores an intent, so enough of the lease must be left to make the call.
	BeforeSend bool

	// Rejected is a *journey.RateLimitError or journey.ErrLockLost if the store did not accept the intent.
	Rejected error
}

// Send asks to make a call whose intent has been stored. It must be made at most once.
type Send struct {
	Request toolcall.Request

	Result toolcall.Result

	secrets
}

// Result is the last action of a command. It holds the answer, and what is needed to put it into words.
type Result struct {
	Answer protocol.Answer
	// RefusalEntry is the log entry of the answer's refusal, if the command has made one.
	RefusalEntry *protocol.LogEntry
	// Write is set if the answer is to a write, whose delivery must be recorded.
	Write *AnsweredWrite
	// ResumeAt is set if the call has more to do. The caller then releases the room, and at that time starts
	// another command with this result in Call.Earlier.
	ResumeAt time.Time
	resume   resumption

	Tool string
	Args map[string]any
	// Completed names the playbook that the command has completed, or is "".
	Completed string
	// Repeated is true if the call was a repeat that added no line and sent nothing.
	Repeated bool
	// Resumable is true if the call named no room, and has left a line that an equal call would resume.
	Resumable bool
	// WaitsForAdmin is true if only an admin can move what is pending.
	WaitsForAdmin bool
	// InProcedure is true if the open playbook is more than ordered writes. MayAbandon is true if the caller may leave
	// the open playbook, and MayStart if another could open without that.
	InProcedure, MayAbandon, MayStart bool
	// StepsChanged is true if the agent has not been shown the journey's steps as they are now.
	StepsChanged bool
	// DigestIsKnown is true if the call was refused, and the agent has already been told to submit the selection as it is.
	DigestIsKnown bool
	// Obstacle is what would refuse any call of the tool that was refused or, if none was, of the best candidate.
	Obstacle *protocol.Obstacle
	// Opens names the playbooks in which the caller could use a tool that was refused outside them.
	Opens []string
	// OpensAtSubmit names the playbook that the pending lines have come to trigger since they were staged, or is "".
	OpensAtSubmit string
	// CanAsk is true if the host can ask the person. ReadFailed is true if the tool server answered a read with an error.
	CanAsk, ReadFailed bool
	// Undoing is true while the room has an undo that is being sent, or is about to be.
	Undoing bool
	// Guides is true if the answer is a tool server's own result, to which the state of the journey has to be added.
	Guides bool
}

// AnsweredWrite identifies the write that an answer belongs to.
type AnsweredWrite struct {
	Number int
	// IsRepeat is true if an earlier call made the write.
	IsRepeat bool
}
