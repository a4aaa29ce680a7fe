package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/internal/version"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	// private is the cache scope that stops a host from showing one caller's results to another.
	private = "private"
	// statelessProtocol is the first protocol version in which a result must have a resultType.
	statelessProtocol = "2026-07-28"
)

// mcpHandler returns a handler with one SDK server. No tools are registered on it, because the tools and
// instructions depend on the caller.
func (g *gateway) mcpHandler(name string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "convoy", Title: name, Version: version.String()}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
	})
	g.addWidget(server)
	server.AddReceivingMiddleware(g.recoverPanics, g.servePerCaller)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: httpjson.MaxRequest,
		// authenticate prevents DNS rebinding by checking the Origin. The SDK's check of the Host would also
		// reject a sidecar or a tunnel, which connect from loopback with the public name.
		DisableLocalhostProtection: true,
	})
}

// recoverPanics is needed because the SDK runs each request in its own goroutine, where net/http cannot recover
// from a panic.
func (g *gateway) recoverPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				g.logger.Error("a request panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
				result, err = nil, errInternal
			}
		}()
		return next(ctx, method, request)
	}
}

var errInternal = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the station failed; see its log for the cause"}

func invalidParams(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

func (g *gateway) servePerCaller(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch request := request.(type) {
		case *mcp.CallToolRequest:
			return g.callTool(ctx, request)
		case *mcp.ListToolsRequest:
			return g.listTools(ctx, request), nil
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Instructions = g.station.Instructions(callerOf(ctx))
		case *mcp.DiscoverResult:
			result.Instructions, result.CacheScope = g.station.Instructions(callerOf(ctx)), private
		}
		return result, nil
	}
}

func (g *gateway) listTools(ctx context.Context, request *mcp.ListToolsRequest) *mcp.ListToolsResult {
	tools := g.station.Tools(ctx, callerOf(ctx), "")
	if !mayShowWidget(request) {
		tools = slices.DeleteFunc(tools, func(tool protocol.Tool) bool { return tool.ForWidget })
	}
	list := &mcp.ListToolsResult{Cacheable: mcp.Cacheable{CacheScope: private}, Tools: make([]*mcp.Tool, len(tools))}
	for i, tool := range tools {
		list.Tools[i] = &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}
		if tool.ReadOnly {
			list.Tools[i].Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
		}
		if tool.ForWidget {
			list.Tools[i].Meta = mcp.Meta{"ui": map[string]any{"visibility": []string{"app"}}}
		} else if tool.ShowsSelection && mayShowWidget(request) {
			list.Tools[i].Meta = widgetToolMeta
		}
	}
	return list
}

func (g *gateway) callTool(ctx context.Context, call *mcp.CallToolRequest) (mcp.Result, error) {
	request, err := newRequest(callerOf(ctx), call.Params, call.Extra.Header)
	if err != nil {
		return nil, err
	}
	request.CanAsk, request.Consent = canAsk(call), consentOf(call.Params)
	exchange := exchangeOf(ctx)
	request.Connection, request.ID = exchange.connection, exchange.id
	answer, err := g.station.Call(withAgentTrace(ctx, call.Params.Meta, call.Extra.Header), request)
	if errors.Is(err, protocol.ErrUnknownTool) {
		return nil, invalidParams("unknown tool %.100q", request.Tool)
	}
	var result json.RawMessage
	if err == nil {
		result, err = toolResult(answer, call.ProtocolVersion() >= statelessProtocol)
	}
	if err != nil {
		g.logger.Error("a call failed", "tool", request.Tool, "error", err)
		return nil, errInternal
	}
	exchange.afterWrite(answer.Written)
	return &rawResult{text: result}, nil
}

func toolResult(answer protocol.Answer, typed bool) (json.RawMessage, error) {
	const complete = "complete"
	if answer.Prompt != nil {
		return elicitation(answer.Prompt), nil
	}
	if answer.Raw == nil {
		result := struct {
			ResultType        string             `json:"resultType,omitempty"`
			Meta              mcp.Meta           `json:"_meta,omitempty"`
			Content           []*mcp.TextContent `json:"content"`
			StructuredContent protocol.Answer    `json:"structuredContent"`
			IsError           bool               `json:"isError,omitempty"`
		}{Meta: hostMeta(answer), Content: []*mcp.TextContent{{Text: answer.Text}}, StructuredContent: answer, IsError: answer.Refusal != nil}
		if typed {
			result.ResultType = complete
		}
		return exactjson.Encode(result), nil
	}
	if !typed {
		return answer.Raw, nil
	}
	// The tool server may speak an older protocol than the agent.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(answer.Raw, &fields); err != nil {
		return nil, err
	}
	fields["resultType"] = exactjson.Encode(complete)
	return exactjson.Encode(fields), nil
}

// rawResult is a result that is already encoded as JSON. The SDK's own type would round a tool server's numbers
// and drop unknown fields.
type rawResult struct {
	mcp.ResultBase
	text json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.text, nil }
