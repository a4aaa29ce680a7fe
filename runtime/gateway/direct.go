package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	strictjson "sigs.k8s.io/json"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/internal/mcpheader"
)

// direct answers a well-formed tools/call itself, and passes every other request to the SDK. The SDK builds a
// session and decodes the body several times for each request, which costs more than the rest of a call. direct
// also rejects a body that exceeds a limit before it reaches the SDK.
func (g *gateway) direct(sdk http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := httpjson.Body(w, r)
		if err != nil {
			return err
		}
		if g.hasEnded(r) {
			http.Error(w, "Session not found", http.StatusNotFound)
			return nil
		}
		accepts := normalizeHeaders(r.Header)
		if call, id := parseSimpleCall(r, body); call != nil {
			ctx, exchange := beginExchange(w, r, id, accepts)
			// As with the SDK, a call continues if its client disconnects.
			result, err := g.recoverPanics(g.servePerCaller(nil))(context.WithoutCancel(ctx), "tools/call", call)
			if err == nil {
				respond(exchange, id, "result", result.(*rawResult).text)
				exchange.end()
				return nil
			}
			if !isRejection(err) {
				respond(exchange, id, "error", exactjson.Encode(errInternal))
				return nil
			}
		}
		return g.passToSDK(sdk, w, r, body, accepts)
	}
}

// passToSDK handles cancellations and host sessions, which a stateless SDK server ignores, and then passes the
// request to the SDK.
func (g *gateway) passToSDK(sdk http.Handler, w http.ResponseWriter, r *http.Request, body []byte, accepts accepted) error {
	var message struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params struct {
			RequestID json.RawMessage `json:"requestId"`
		} `json:"params"`
	}
	_ = json.Unmarshal(body, &message) // The SDK reports a malformed message.
	switch cancelled := requestID(r.Header, message.Params.RequestID); {
	case r.Method == http.MethodDelete && g.station.HasHostSessions():
		return g.endHostSession(w, r)
	case r.Method != http.MethodPost:
	case message.Method == "initialize" && g.station.HasHostSessions():
		// The ID is only a name that is scoped to its caller, so nothing is stored for it and any replica accepts it.
		w.Header().Set(mcpheader.Session, rand.Text())
	case message.Method == "notifications/cancelled" && cancelled != "":
		if err := g.station.Cancel(r.Context(), callerOf(r.Context()), cancelled); err != nil {
			return err
		}
	}
	ctx, exchange := beginExchange(w, r, message.ID, accepts)
	r.Body = io.NopCloser(bytes.NewReader(body))
	sdk.ServeHTTP(exchange, r.WithContext(ctx))
	exchange.end()
	return nil
}

// isRejection reports whether a call was rejected before it had any effect. Such a call is passed to the SDK,
// because the form of the error depends on the protocol version.
func isRejection(err error) bool {
	rpcError, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (rpcError.Code == jsonrpc.CodeInvalidParams || rpcError.Code == mcp.CodeHeaderMismatch)
}

func respond(w http.ResponseWriter, id json.RawMessage, member string, value json.RawMessage) {
	body := slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"`+member+`":`), value, []byte("}"))
	setJSONHeaders(w.Header())
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // The write fails only if the client has disconnected.
}

var (
	olderProtocols = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", ""}
	simpleID       = regexp.MustCompile(`^(?:\d{1,15}|"[\w.:-]*")$`)
)

// parseSimpleCall returns a plain tools/call request and its ID. It returns nil if anything about the request is
// unusual, whether or not it is valid.
func parseSimpleCall(r *http.Request, body []byte) (*mcp.CallToolRequest, json.RawMessage) {
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != jsonType || r.Header.Get("Accept") != acceptBoth || r.Header.Values("Last-Event-Id") != nil {
		return nil, nil
	}
	var message struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Params  struct {
			Meta      map[string]any  `json:"_meta"`
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"params"`
	}
	unexpected, err := strictjson.UnmarshalStrict(body, &message)
	params := &mcp.CallToolParamsRaw{Meta: message.Params.Meta, Name: message.Params.Name, Arguments: message.Params.Arguments}
	if err != nil || len(unexpected) > 0 || message.Version != "2.0" || message.Method != "tools/call" ||
		!simpleID.Match(message.ID) || !matchesProtocolVersion(r.Header, params) {
		return nil, nil
	}
	return &mcp.CallToolRequest{Params: params, Extra: &mcp.RequestExtra{Header: r.Header}}, message.ID
}

func matchesProtocolVersion(header http.Header, call *mcp.CallToolParamsRaw) bool {
	version, stated := header.Get(mcpheader.Version), call.Meta[mcp.MetaKeyProtocolVersion]
	if version != statelessProtocol {
		return stated == nil && slices.Contains(olderProtocols, version)
	}
	_, hasCapabilities := call.Meta[mcp.MetaKeyClientCapabilities].(map[string]any)
	info, isNamed := call.Meta[mcp.MetaKeyClientInfo]
	_, isObject := info.(map[string]any)
	return stated == version && hasCapabilities && isNamed == isObject && header.Get(mcpheader.Method) == "tools/call" && header.Get(mcpheader.Name) == call.Name
}
