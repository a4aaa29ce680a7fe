package upstream

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// modernProtocol is the first version without sessions, in which each request identifies its client.
	modernProtocol = "2026-07-28"
	// lastSessionProtocol is the last version that has sessions.
	lastSessionProtocol = "2025-11-25"
	// closeTimeout is how long to wait for a server to end sessions. After that, they are left to expire.
	closeTimeout = 5 * time.Second
)

// session is the result of a handshake.
type session struct {
	// id is empty for a stateless server.
	id, version string
}

func (s session) modern() bool { return s.version >= modernProtocol }

// closeSession tells the server that a session has ended.
func (s *server) closeSession(ctx context.Context, ended session) {
	if ended.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if response, err := s.sendInSession(ctx, ended, http.MethodDelete, nil); err == nil {
		_ = response.Body.Close()
	}
}

var (
	saysSessionUnknown     = regexp.MustCompile(`(?i)^(MCP error -?\d+: )?((bad request|not found|unauthorized): )?session not found\.?$`)
	mentionsHandshake      = regexp.MustCompile(`(?i)session|initiali[sz]`)
	mentionsSessionUnknown = regexp.MustCompile(`(?i)session( id)?( \S+)?[ _](not[ _]found|does not exist)|(no such|no valid|unknown|invalid( or \w+)?) session`)
)

// evidence is how strongly an error suggests that the server does not know the session.
type evidence int

const (
	noEvidence evidence = iota
	// vague is a failure with no stated cause. The tool may have run.
	vague
	// likely is a rejection, but it may be about the call itself, or about an unrelated session that the tool
	// manages.
	likely
	certain
)

// sessionLossEvidence rates an error answer. The specification requires a 404 for an unknown session, but servers
// use many statuses.
func sessionLossEvidence(fault *toolcall.Fault) evidence {
	if fault == nil || fault.Code == nil && fault.Status == 0 {
		return noEvidence // A result with isError comes from a tool, so the session exists.
	}
	isAboutCall := hasCode(fault, jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound)
	switch {
	case !isAboutCall && (fault.Status == http.StatusNotFound || saysSessionUnknown.MatchString(fault.Message)):
		return certain
	case mentionsSessionUnknown.MatchString(fault.Message),
		!isAboutCall && (fault.Status == http.StatusBadRequest || fault.Status == http.StatusGone),
		fault.Status == http.StatusForbidden && strings.Contains(strings.ToLower(fault.Message), "session"):
		return likely
	case fault.Status == http.StatusInternalServerError:
		return vague
	default:
		return noEvidence
	}
}

// requiresSession reports whether a stateless server may have restarted as a stateful one.
func requiresSession(fault *toolcall.Fault) bool {
	return sessionLossEvidence(fault) >= likely || fault != nil && fault.Code != nil && mentionsHandshake.MatchString(fault.Message)
}

// checkSession determines whether a request failed because its session was lost. If the answer is ambiguous, it
// checks with a ping, because discarding a live session would lose its state.
func (s *server) checkSession(ctx context.Context, in session, result toolcall.Result, delivery deliveryState) toolcall.Result {
	ping := message{method: "ping"}
	pinged := func() evidence {
		answer, _ := s.exchange(ctx, in, ping)
		return sessionLossEvidence(answer.Fault)
	}
	switch strength := sessionLossEvidence(result.Fault); {
	case strength == certain, strength == likely && pinged() >= likely:
		result.Outcome, result.SessionLost = toolcall.Refused, true
		result.Reason = "the call was not run, because the tool server no longer has its session (" + result.Reason + ")"
	case strength == vague && !s.settings.Load().shared && in != s.heldBy(listOwner):
		result.SessionLost = pinged() != noEvidence && s.request(ctx, listOwner, ping).Outcome == toolcall.Answered
	case delivery.resumed:
		result.SessionLost = pinged() >= likely
	}
	return result
}
