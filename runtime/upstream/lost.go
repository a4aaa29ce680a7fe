package upstream

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

var (
	saysSessionUnknown     = regexp.MustCompile(`(?i)^(MCP error -?\d+: )?((bad request|not found|unauthorized): )?session not found\.?$`)
	mentionsHandshake      = regexp.MustCompile(`(?i)session|initiali[sz]`)
	mentionsSessionUnknown = regexp.MustCompile(`(?i)session( id)?( \S+)?[ _](not[ _]found|does not exist)|(no such|no valid|unknown|invalid( or \w+)?) session`)
)

// evidence is how strongly an error suggests that the server does not know the session.
type evidence int

const (
	noEvidence evidence = iota
	// vague is a failure that says nothing of its cause. The tool may have run.
	vague
	// likely is a rejection, but it may be of the call, or of some session that the tool deals with.
	likely
	certain
)

// weigh reads an error answer. The specification says 404, but servers use many statuses.
func weigh(fault *toolcall.Fault) evidence {
	if fault == nil || fault.Code == nil && fault.Status == 0 {
		return noEvidence // A result with isError comes from a tool, and so from a session.
	}
	ofTheCall := hasCode(fault, jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound)
	switch {
	case !ofTheCall && (fault.Status == http.StatusNotFound || saysSessionUnknown.MatchString(fault.Message)):
		return certain
	case mentionsSessionUnknown.MatchString(fault.Message),
		!ofTheCall && (fault.Status == http.StatusBadRequest || fault.Status == http.StatusGone),
		fault.Status == http.StatusForbidden && strings.Contains(strings.ToLower(fault.Message), "session"):
		return likely
	case fault.Status == http.StatusInternalServerError:
		return vague
	default:
		return noEvidence
	}
}

// wantsSession reports whether a server that was stateless may have come back as a stateful one.
func wantsSession(fault *toolcall.Fault) bool {
	return weigh(fault) >= likely || fault != nil && fault.Code != nil && mentionsHandshake.MatchString(fault.Message)
}

// checkSession works out whether a request failed because its session is lost. Where the answer
// leaves a doubt, a ping settles it, since to give up a live session would lose its state.
func (s *server) checkSession(ctx context.Context, in session, result toolcall.Result, seen witness) toolcall.Result {
	ping := message{method: "ping"}
	pinged := func() evidence {
		answer, _ := s.exchange(ctx, in, ping)
		return weigh(answer.Fault)
	}
	switch weight := weigh(result.Fault); {
	case weight == certain, weight == likely && pinged() >= likely:
		result.Outcome, result.SessionLost = toolcall.Refused, true
		result.Reason = "the call was not run, because the tool server no longer has its session (" + result.Reason + ")"
	case weight == vague && !s.settings.Load().shared && in != s.heldBy(lister):
		result.SessionLost = pinged() != noEvidence && s.request(ctx, lister, ping).Outcome == toolcall.Answered
	case seen.resumed:
		result.SessionLost = pinged() >= likely
	}
	return result
}
