package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	strictjson "sigs.k8s.io/json"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/httpjson"
)

// direct answers a well-formed tools/call itself, and leaves every other request to the SDK. For each
// request the SDK builds a session and decodes the body several times, which costs more than all else
// in a call. It also keeps a body that is past a limit from reaching the SDK.
func (g *gateway) direct(sdk http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := httpjson.Body(w, r)
		if err != nil {
			httpjson.Fail(w, r, err, g.logger)
			return
		}
		if call, id := ordinaryCall(r, body); call != nil {
			ctx, exchange := begin(r, id)
			// As under the SDK, a call goes on if its client hangs up.
			result, err := g.recovering(g.forCaller(nil))(context.WithoutCancel(ctx), "tools/call", call)
			if err == nil {
				respond(w, id, "result", result.(*rawResult).text)
				exchange.end(w)
				return
			}
			if !isRejection(err) {
				respond(w, id, "error", exactjson.Encode(errInternal))
				return
			}
		}
		g.passToSDK(sdk, w, r, body)
	})
}

// passToSDK first does what a stateless SDK server would not: it notes cancellations and keeps host sessions.
func (g *gateway) passToSDK(sdk http.Handler, w http.ResponseWriter, r *http.Request, body []byte) {
	var message struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params struct {
			RequestID json.RawMessage `json:"requestId"`
		} `json:"params"`
	}
	_ = json.Unmarshal(body, &message) // The SDK says what is wrong with a message.
	switch {
	case r.Method == http.MethodDelete && g.station.HasHostSessions():
		g.endHostSession(w, r)
		return
	case r.Method != http.MethodPost:
	case message.Method == "initialize" && g.station.HasHostSessions():
		beginHostSession(w)
	case message.Method == "notifications/cancelled":
		if err := g.noteCancellation(r, message.Params.RequestID); err != nil {
			httpjson.Fail(w, r, err, g.logger)
			return
		}
	}
	ctx, exchange := begin(r, message.ID)
	r.Body = io.NopCloser(bytes.NewReader(body))
	sdk.ServeHTTP(w, r.WithContext(ctx))
	exchange.end(w)
}

// isRejection reports whether a call was turned away before it did anything. How that is said
// differs from one version of the protocol to the next.
func isRejection(err error) bool {
	rejection, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && rejection.Code == jsonrpc.CodeInvalidParams
}

func respond(w http.ResponseWriter, id json.RawMessage, member string, value json.RawMessage) {
	body := slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"`+member+`":`), value, []byte("}"))
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // If the client has left, nobody is there to tell.
}

var (
	olderProtocols = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", ""}
	ordinaryID     = regexp.MustCompile(`^(?:\d{1,15}|"[\w.:-]*")$`)
)

// ordinaryCall gives nil for a request with anything unusual about it, right or wrong.
func ordinaryCall(r *http.Request, body []byte) (*mcp.CallToolRequest, json.RawMessage) {
	accept := r.Header.Get("Accept")
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || r.Header.Values("Last-Event-Id") != nil ||
		!strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream") {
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
		!ordinaryID.Match(message.ID) || !isInItsProtocol(r.Header, params) {
		return nil, nil
	}
	return &mcp.CallToolRequest{Params: params, Extra: &mcp.RequestExtra{Header: r.Header}}, message.ID
}

func isInItsProtocol(header http.Header, call *mcp.CallToolParamsRaw) bool {
	version, stated := header.Get("Mcp-Protocol-Version"), call.Meta[mcp.MetaKeyProtocolVersion]
	if version != typedResults {
		return stated == nil && slices.Contains(olderProtocols, version)
	}
	_, hasCapabilities := call.Meta[mcp.MetaKeyClientCapabilities].(map[string]any)
	info, isNamed := call.Meta[mcp.MetaKeyClientInfo]
	_, isObject := info.(map[string]any)
	return stated == version && hasCapabilities && isNamed == isObject && header.Get("Mcp-Method") == "tools/call" && header.Get("Mcp-Name") == call.Name
}
