package upstream

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	reasonUnreadable = "a Secret that holds one of the tool server's headers cannot be read"
	reasonGarbage    = "the tool server's answer is not valid MCP"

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

// judgeFailure says what a request that got no result has done.
func judgeFailure(ctx context.Context, err error, seen witness, current *settings) Result {
	said := serverError(err)
	switch {
	case !seen.connected && ctx.Err() != nil:
		return Result{Outcome: Unreached, Reason: reasonLate(ctx, current)}
	case !seen.connected:
		return Result{Outcome: Unreached, Reason: reasonUnconnected(seen.broken)}
	case seen.status >= http.StatusMultipleChoices:
		return judgeStatus(seen.status, said, current.header)
	case said != nil:
		reason := fmt.Sprintf("the tool server answered error %d: %s", said.Code, quote(said.Message, current.header))
		if slices.Contains(refusingCodes, said.Code) {
			return Result{Outcome: Refused, Reason: reason}
		}
		return Result{Outcome: Unknown, Reason: reason}
	case errors.As(seen.broken, new(*http.MaxBytesError)):
		return Result{Outcome: Unknown, Reason: "the tool server's answer is past the limit of 4 MiB"}
	case ctx.Err() != nil:
		return Result{Outcome: Unknown, Reason: reasonLate(ctx, current)}
	case seen.broken != nil:
		return Result{Outcome: Unknown, Reason: "the connection to the tool server broke before its answer ended"}
	default:
		return Result{Outcome: Unknown, Reason: reasonGarbage}
	}
}

func judgeStatus(status int, said *jsonrpc.Error, secrets http.Header) Result {
	result := Result{
		Outcome: Unknown,
		Reason:  strings.TrimSpace(fmt.Sprintf("the tool server answered HTTP %d %s", status, http.StatusText(status))),
	}
	if slices.Contains(refusingStatuses, status) && (said == nil || said.Code != jsonrpc.CodeInternalError) {
		result.Outcome = Refused
	}
	if status < http.StatusBadRequest {
		result.Reason += ": redirects are not followed, so the station must name the final URL"
	} else if said != nil {
		result.Reason += ": " + quote(said.Message, secrets)
	}
	return result
}

// losesSession reports whether the server turned down the session rather than the request. The
// specification says 404, and many servers answer 400.
func (w witness) losesSession(err error) bool {
	if said := serverError(err); said != nil && (said.Code == jsonrpc.CodeInvalidParams || said.Code == jsonrpc.CodeMethodNotFound) {
		return false
	}
	return w.status == http.StatusNotFound || w.status == http.StatusBadRequest
}

func serverError(err error) *jsonrpc.Error {
	if said, ok := errors.AsType[*jsonrpc.Error](err); ok && said.Code != codeRejected {
		return said
	}
	return nil
}

// judgeToolResult says what the result of tools/call means.
func judgeToolResult(raw json.RawMessage, secrets http.Header) Result {
	var result *struct {
		ResultType string `json:"resultType"`
		IsError    bool   `json:"isError"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	switch err := json.Unmarshal(raw, &result); {
	case err != nil || result == nil:
		return Result{Outcome: Unknown, Reason: reasonGarbage}
	case result.ResultType == "input_required":
		return Result{Outcome: Refused, Reason: "the tool asks for input from a person, which a gateway cannot give"}
	case result.ResultType != "" && result.ResultType != "complete":
		return Result{Outcome: Unknown, Reason: "the tool server's answer is not a final result"}
	case !result.IsError:
		return Result{Outcome: Answered, Raw: raw}
	}
	var texts []string
	for _, block := range result.Content {
		texts = append(texts, block.Text)
	}
	reason := quote(strings.Join(texts, "\n"), secrets)
	if reason == "" {
		reason = "the tool gave no reason"
	}
	return Result{Outcome: Refused, Raw: raw, Reason: reason}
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

// quote makes a server's own words fit for a reason: servers do echo a credential that they refuse.
func quote(words string, secrets http.Header) string {
	return shorten(strings.TrimSpace(hide(words, secrets)))
}

func hide(words string, secrets http.Header) string {
	const shortestSecret = 8 // Hiding a value such as "1" would only garble the words.
	for _, values := range secrets {
		for _, value := range values {
			if credential := value[strings.LastIndexByte(value, ' ')+1:]; len(credential) >= shortestSecret {
				words = strings.ReplaceAll(words, credential, "[secret]")
			}
		}
	}
	return words
}

func shorten(text string) string {
	const longest = 1000
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
