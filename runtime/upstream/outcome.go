package upstream

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream/stdio"
)

const (
	reasonInvalidMCP = "the tool server's answer is not valid MCP"
	reasonNotResumed = "the tool server's answer was interrupted, and resuming it returned no result"

	// codeRejected is the code that the SDK puts on its own transport errors. It does not come from a server.
	codeRejected = -32005
)

// refusingStatuses are the statuses that a server returns before it acts on a request. These are left out on
// purpose: 302 and 303, which may come after the work is done; 408 and 499, from a proxy that timed out; 409, for
// an idempotency key whose first request is still running; and every 5xx.
var refusingStatuses = []int{
	http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
	http.StatusBadRequest, http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden,
	http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusProxyAuthRequired,
	http.StatusGone, http.StatusLengthRequired, http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong,
	http.StatusUnsupportedMediaType, http.StatusMisdirectedRequest, http.StatusUnprocessableEntity,
	http.StatusUpgradeRequired, http.StatusTooManyRequests, http.StatusRequestHeaderFieldsTooLarge,
}

// refusingCodes are the JSON-RPC codes that mean that the request was not accepted. An internal error or a
// server-defined code may come from a tool that had already done its work.
var refusingCodes = []int64{
	jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
	mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities, mcp.CodeUnsupportedProtocolVersion,
	mcp.CodeURLElicitationRequired,
}

// invalidOutput matches the SDKs' errors for a tool that ran but returned a result that does not match its output
// schema. The patterns are, in order, for TypeScript and Python, earlier TypeScript releases, Go, and Python's
// FastMCP.
var invalidOutput = regexp.MustCompile(`(?i:output validation error)` +
	`|Invalid structured content for tool|has an output schema but no structured content` +
	`|validating tool output: ` +
	`|validation errors? for \w+Output\b`)

// classifyFailure determines the outcome of a request that got no result.
func classifyFailure(ctx context.Context, err error, delivery deliveryState, current *settings) toolcall.Result {
	rpcErr := serverError(err)
	switch {
	case errors.Is(delivery.transportErr, stdio.ErrAllBusy), errors.As(delivery.transportErr, new(stdio.StartError)):
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: delivery.transportErr.Error()}
	case !delivery.connected && ctx.Err() != nil:
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonTimeoutOrCancel(ctx, current)}
	case !delivery.connected, delivery.status == 0 && rejectsCertificate(delivery.transportErr):
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonNotConnected("the tool server", delivery.transportErr)}
	case delivery.status >= http.StatusMultipleChoices:
		return classifyStatus(delivery, current.secrets)
	case delivery.resumed && rpcErr != nil: // The server had already accepted the call, so this error does not prove that it had no effect.
		quoted := current.secrets.sanitize(rpcErr.Message)
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonNotResumed + ": " + quoted, Quoted: quoted}
	case rpcErr != nil:
		return classifyRPCError(rpcErr, current.secrets)
	case errors.As(delivery.transportErr, new(*http.MaxBytesError)):
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "the tool server's answer exceeds the limit of 4 MiB"}
	case ctx.Err() != nil:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonTimeoutOrCancel(ctx, current)}
	case delivery.resumed:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonNotResumed}
	case errors.Is(delivery.transportErr, stdio.ErrExited):
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: stdio.ErrExited.Error()}
	case delivery.transportErr != nil:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "the connection to the tool server broke before its answer ended"}
	default:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonInvalidMCP}
	}
}

func classifyRPCError(rpcErr *jsonrpc.Error, credentials secrets) toolcall.Result {
	fault := &toolcall.Fault{Code: &rpcErr.Code, Message: credentials.sanitize(rpcErr.Message)}
	result := toolcall.Result{Outcome: toolcall.Unknown, Fault: fault, Reason: fmt.Sprintf("the tool server answered error %d: %s", rpcErr.Code, fault.Message)}
	if slices.Contains(refusingCodes, rpcErr.Code) && !invalidOutput.MatchString(rpcErr.Message) {
		result.Outcome = toolcall.Refused
	}
	return result
}

// classifyStatus determines the outcome of an answer whose HTTP status is 300 or more.
func classifyStatus(delivery deliveryState, credentials secrets) toolcall.Result {
	fault := &toolcall.Fault{Status: delivery.status}
	if body := decodeReceived(delivery.errorBody); body != nil && body.Error != nil {
		fault.Code, fault.Message = &body.Error.Code, credentials.sanitize(body.Error.Message)
	} else {
		fault.Message = credentials.sanitize(string(delivery.errorBody))
	}
	result := toolcall.Result{Outcome: toolcall.Unknown, Fault: fault, Reason: reasonStatus(fault)}
	if slices.Contains(refusingStatuses, delivery.status) && !hasCode(fault, jsonrpc.CodeInternalError) && !invalidOutput.MatchString(fault.Message) {
		result.Outcome = toolcall.Refused
	}
	return result
}

func reasonStatus(fault *toolcall.Fault) string {
	reason := strings.TrimSpace(fmt.Sprintf("the tool server answered HTTP %d %s", fault.Status, http.StatusText(fault.Status)))
	switch {
	case fault.Status/100 == 3:
		return reason + ": this redirect is not followed, so the station must name the final URL"
	case fault.Message != "":
		return reason + ": " + fault.Message
	default:
		return reason
	}
}

func serverError(err error) *jsonrpc.Error {
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Code != codeRejected {
		return rpcErr
	}
	return nil
}

func reasonTimeoutOrCancel(ctx context.Context, current *settings) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Sprintf("the tool server did not answer in time (its timeout is %s)", current.timeout)
	}
	return "the call was cancelled"
}

// reasonNotConnected describes a connection failure without the error's own text, which contains the address.
func reasonNotConnected(peer string, err error) string {
	if refusal, isRefusal := errors.AsType[proxyRefusal](err); isRefusal {
		return refusal.Error() + " for " + peer
	}
	if failed, isNetwork := errors.AsType[*net.OpError](err); isNetwork && failed.Op == "proxyconnect" {
		peer = "the proxy"
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return peer + " refused the connection"
	case errors.As(err, new(*net.DNSError)):
		return peer + "'s name does not resolve"
	case errors.As(err, new(x509.HostnameError)):
		return peer + "'s certificate is for another name"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return peer + "'s certificate is not trusted, because its certificate authority is unknown"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return peer + "'s certificate is not trusted, because it has expired or is otherwise invalid"
	case rejectsCertificate(err):
		return peer + " wants a client certificate, and the gateway has none that it accepts"
	case errors.As(err, new(tls.RecordHeaderError)):
		return peer + " does not speak TLS"
	default:
		return "no connection to " + peer + " could be made"
	}
}

// rejectsCertificate reports whether a server has ended the TLS handshake because of the client's certificate. Under
// TLS 1.3 the client learns that only after it has written its request, which the server then never reads.
func rejectsCertificate(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if alert, isNetwork := err.(*net.OpError); isNetwork && alert.Op == "remote error" { //nolint:errorlint // Another OpError may wrap it.
			return strings.Contains(alert.Err.Error(), "certificate") // crypto/tls does not export the type of its alerts.
		}
	}
	return false
}

func hasCode(fault *toolcall.Fault, codes ...int64) bool {
	return fault.Code != nil && slices.Contains(codes, *fault.Code)
}
