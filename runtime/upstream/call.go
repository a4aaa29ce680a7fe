package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const methodCallTool = "tools/call"

func (s *server) call(ctx context.Context, request toolcall.Request) toolcall.Result {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().timeout)
	defer cancel()
	if len(request.Args) == 0 {
		request.Args = json.RawMessage("{}")
	}
	if s.isREST() {
		return s.callREST(ctx, request)
	}
	owner, endSession := s.sessionOwner(ctx, request.Owner)
	defer endSession()
	result := s.request(ctx, owner, message{
		method: methodCallTool, key: request.Key, progress: request.Progress, params: params{Name: request.Tool, Arguments: request.Args},
	})
	// The server may have restarted with other tools, or may want other arguments repeated in headers.
	if result.SessionLost || result.Fault != nil && hasCode(result.Fault, mcp.CodeHeaderMismatch) {
		s.tools.refreshSoon(missingToolInterval)
	}
	return result
}

// sessionOwner returns the owner of the session that a request uses. Call endSession when the request has ended.
func (s *server) sessionOwner(ctx context.Context, owner toolcall.Owner) (_ toolcall.Owner, endSession func()) {
	switch {
	case s.settings.Load().shared:
		return s.sharedOwner, func() {}
	case owner.Room != "" || owner.HostSession != "" || owner.Call != "":
		return owner, func() {}
	}
	owner.Call = rand.Text() // A request with no owner gets a session of its own.
	return owner, func() {
		held := s.heldBy(owner)
		s.releaseOne(owner, held)
		s.closeSession(context.WithoutCancel(ctx), held)
	}
}

// request sends a message in the owner's session. If the session is lost or the token is rejected, a read is retried
// with a new one. A write is not retried, because it may depend on the lost session's state.
func (s *server) request(ctx context.Context, owner toolcall.Owner, m message) toolcall.Result {
	result, stale := s.attempt(ctx, owner, m)
	if stale && m.key == "" {
		lost := result.SessionLost
		if lost && s.leavesLossToCalls(owner, m) {
			var endSession func()
			owner, endSession = s.sessionOwner(ctx, toolcall.Owner{Caller: owner.Caller})
			defer endSession()
		}
		result, _ = s.attempt(ctx, owner, m)
		result.SessionLost = result.SessionLost || lost
	}
	return result
}

// leavesLossToCalls reports whether a request must not replace a conversation's lost session. Only the answer to a call
// can tell the agent of the loss, and a write must not run on empty state unannounced.
func (s *server) leavesLossToCalls(owner toolcall.Owner, m message) bool {
	return m.method != methodCallTool && !isLocal(owner) && owner != s.sharedOwner
}

// attempt sends a message once. stale is true if it failed because a new handshake or a new token is needed.
func (s *server) attempt(ctx context.Context, owner toolcall.Owner, m message) (result toolcall.Result, stale bool) {
	in, err := s.sessionOf(ctx, owner)
	if err != nil {
		moved := errors.Is(err, errURLChanged)
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error(), SessionLost: moved}, moved
	}
	if in.id != "" {
		defer s.beginCall(ctx, owner, in)()
	}
	if m.method == methodCallTool {
		s.applyToolSettings(ctx, in, &m)
	}
	result, delivery := s.exchange(ctx, in, m)
	switch {
	case result.Outcome == toolcall.Answered:
		return s.awaitFinalResult(ctx, in, m, result, delivery.secrets), false
	case delivery.tokenDiscarded:
		return result, true
	case in.id == "":
		stale = requiresSession(result.Fault)
	default:
		result = s.checkSession(ctx, in, result, delivery)
		stale = result.SessionLost
	}
	if stale && (!result.SessionLost || !s.leavesLossToCalls(owner, m)) {
		_ = s.forget(ctx, owner, in) // If this fails, the next call detects the lost session again.
	}
	return result, stale
}

// applyToolSettings adds to a call what its tool's entry in the list asks for.
func (s *server) applyToolSettings(ctx context.Context, in session, m *message) {
	if s.neverConnected.CompareAndSwap(true, false) { // The call has a session, so a listing would work now.
		s.tools.refreshSoon(0)
	}
	switch called := s.tools.await(ctx).byName[m.params.Name]; {
	case called == nil:
	case in.modern():
		m.mirrored = called.headerParams()
	case called.needsTask:
		m.params.Task = &struct{}{}
	}
}
