package upstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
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
)

const (
	reasonUnreadable = "a Secret that holds one of the tool server's headers cannot be read"
	reasonGarbage    = "the tool server's answer is not valid MCP"
	reasonNotResumed = "the tool server's answer broke off, and resuming it gave no result"

	// codeRejected is the SDK's mark on its own transport errors. No server sent it.
	codeRejected = -32005
)

var (
	errOtherAnswer = errors.New("the answer is to another request")
	errNotJSON     = errors.New("the arguments are not JSON")
)

// refusingStatuses are given before a request is acted on. Absent on purpose: 302 and 303, which
// may follow the work; 408 and 499, from a proxy that gave up waiting; 409, for a key whose first
// use is still running; and every 5xx.
var refusingStatuses = []int{
	http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
	http.StatusBadRequest, http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden,
	http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusProxyAuthRequired,
	http.StatusGone, http.StatusLengthRequired, http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong,
	http.StatusUnsupportedMediaType, http.StatusMisdirectedRequest, http.StatusUnprocessableEntity,
	http.StatusUpgradeRequired, http.StatusTooManyRequests, http.StatusRequestHeaderFieldsTooLarge,
}

// refusingCodes say that the request was not accepted. An internal error, or a code of the server's
// own, may come from a tool that had already done its work.
var refusingCodes = []int64{
	jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
	mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities, mcp.CodeUnsupportedProtocolVersion,
	mcp.CodeURLElicitationRequired,
}

// invalidOutput matches what the SDKs say when a tool has run, and its result does not fit its output
// schema. In order: TypeScript and Python, TypeScript's earlier releases, Go, and Python's FastMCP.
var invalidOutput = regexp.MustCompile(`(?i:output validation error)` +
	`|Invalid structured content for tool|has an output schema but no structured content` +
	`|validating tool output: ` +
	`|validation errors? for \w+Output\b`)

// judgeFailure says what a request that got no result has done.
func judgeFailure(ctx context.Context, err error, seen witness, current *settings) toolcall.Result {
	said := serverError(err)
	switch {
	case !seen.connected && ctx.Err() != nil:
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonLate(ctx, current)}
	case !seen.connected:
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonUnconnected(seen.broken)}
	case seen.status >= http.StatusMultipleChoices:
		return judgeStatus(seen, current.secrets)
	case seen.resumed && said != nil: // The server had accepted the call, whatever it says now.
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonNotResumed + ": " + current.secrets.quote(said.Message)}
	case said != nil:
		fault := &toolcall.Fault{Code: &said.Code, Message: current.secrets.quote(said.Message)}
		result := toolcall.Result{Outcome: toolcall.Unknown, Fault: fault, Reason: fmt.Sprintf("the tool server answered error %d: %s", said.Code, fault.Message)}
		if slices.Contains(refusingCodes, said.Code) && !invalidOutput.MatchString(said.Message) {
			result.Outcome = toolcall.Refused
		}
		return result
	case errors.As(seen.broken, new(*http.MaxBytesError)):
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "the tool server's answer is past the limit of 4 MiB"}
	case ctx.Err() != nil:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonLate(ctx, current)}
	case seen.resumed:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonNotResumed}
	case seen.broken != nil:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "the connection to the tool server broke before its answer ended"}
	default:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonGarbage}
	}
}

// judgeStatus judges an answer whose HTTP status is 300 or more.
func judgeStatus(seen witness, hidden secrets) toolcall.Result {
	fault := &toolcall.Fault{Status: seen.status}
	// The SDK's decoder rejects an error whose id is null, which is what most servers send here.
	var body struct {
		Version string         `json:"jsonrpc"`
		Error   *jsonrpc.Error `json:"error"`
	}
	if json.Unmarshal(seen.errorBody, &body) == nil && body.Version == "2.0" && body.Error != nil {
		fault.Code, fault.Message = &body.Error.Code, hidden.quote(body.Error.Message)
	} else {
		fault.Message = hidden.quote(string(seen.errorBody))
	}
	result := toolcall.Result{Outcome: toolcall.Unknown, Fault: fault, Reason: reasonStatus(fault)}
	if slices.Contains(refusingStatuses, seen.status) && !hasCode(fault, jsonrpc.CodeInternalError) && !invalidOutput.MatchString(fault.Message) {
		result.Outcome = toolcall.Refused
	}
	return result
}

func reasonStatus(fault *toolcall.Fault) string {
	reason := strings.TrimSpace(fmt.Sprintf("the tool server answered HTTP %d %s", fault.Status, http.StatusText(fault.Status)))
	switch {
	case fault.Status/100 == 3:
		return reason + ": redirects are not followed, so the station must name the final URL"
	case fault.Message != "":
		return reason + ": " + fault.Message
	default:
		return reason
	}
}

func serverError(err error) *jsonrpc.Error {
	if said, ok := errors.AsType[*jsonrpc.Error](err); ok && said.Code != codeRejected {
		return said
	}
	return nil
}

// judgeToolResult says what the result of tools/call means.
func judgeToolResult(raw json.RawMessage, hidden secrets) toolcall.Result {
	var result *struct {
		ResultType string `json:"resultType"`
		IsError    bool   `json:"isError"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	switch err := json.Unmarshal(raw, &result); {
	case err != nil || result == nil:
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonGarbage}
	case result.ResultType == "input_required":
		return toolcall.Result{Outcome: toolcall.Refused, Reason: "the tool asks for input from a person, which a gateway cannot give"}
	case result.ResultType != "" && result.ResultType != "complete":
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "the tool server's answer is not a final result"}
	case !result.IsError:
		return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}
	}
	var texts []string
	for _, block := range result.Content {
		texts = append(texts, block.Text)
	}
	text := strings.Join(texts, "\n")
	fault := &toolcall.Fault{Message: hidden.quote(text)}
	judged := toolcall.Result{Outcome: toolcall.Errored, Raw: raw, Fault: fault, Reason: cmp.Or(fault.Message, "the tool gave no reason")}
	if invalidOutput.MatchString(text) {
		judged.Outcome = toolcall.Unknown
	}
	return judged
}

func reasonLate(ctx context.Context, current *settings) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Sprintf("the tool server did not answer in time (its timeout is %s)", current.timeout)
	}
	return "the call was cancelled"
}

// reasonUnconnected names the cause without the error's own text, which holds the address.
func reasonUnconnected(err error) string {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the tool server refused the connection"
	case errors.As(err, new(*net.DNSError)):
		return "the tool server's name does not resolve"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "the tool server's certificate is not trusted"
	case errors.As(err, new(tls.RecordHeaderError)):
		return "the tool server does not speak TLS"
	default:
		return "no connection to the tool server could be made"
	}
}

func hasCode(fault *toolcall.Fault, codes ...int64) bool {
	return fault.Code != nil && slices.Contains(codes, *fault.Code)
}
