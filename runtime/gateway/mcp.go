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
	server := mcp.NewServer(&mcp.Implementation{Name: "convoy", Title: name, Version: version.String()}, nil)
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
			return g.listTools(ctx, request)
		}
		if result, isContent, err := g.serveContent(ctx, method, request); isContent {
			return result, err
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Instructions, result.Capabilities = g.station.Instructions(ctx, callerOf(ctx)), g.capabilities(callerOf(ctx))
		case *mcp.DiscoverResult:
			result.Instructions, result.Capabilities, result.CacheScope = g.station.Instructions(ctx, callerOf(ctx)), g.capabilities(callerOf(ctx)), private
		}
		return result, nil
	}
}

// listTools gives its result no time to live, because a private cache is still shared by one caller's rooms.
func (g *gateway) listTools(ctx context.Context, request *mcp.ListToolsRequest) (mcp.Result, error) {
	var meta mcp.Meta
	if request.Params != nil {
		meta = request.Params.Meta
	}
	room, err := roomOf(meta, request.Extra.Header)
	if err != nil {
		return nil, err
	}
	tools := g.station.Tools(ctx, callerOf(ctx), room)
	if !mayShowWidget(request) {
		tools = slices.DeleteFunc(tools, func(tool protocol.Tool) bool { return tool.ForWidget })
	}
	list := &mcp.ListToolsResult{Cacheable: mcp.Cacheable{CacheScope: private}, Tools: make([]*mcp.Tool, len(tools))}
	for i, tool := range tools {
		list.Tools[i] = &mcp.Tool{Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema}
		if hints := tool.Annotations; hints != (protocol.Annotations{}) {
			list.Tools[i].Annotations = &mcp.ToolAnnotations{
				Title: hints.Title, ReadOnlyHint: hints.ReadOnlyHint, DestructiveHint: hints.DestructiveHint, IdempotentHint: hints.IdempotentHint, OpenWorldHint: hints.OpenWorldHint,
			}
		}
		if tool.OutputSchema != nil {
			list.Tools[i].OutputSchema = tool.OutputSchema
		}
		if tool.ForWidget {
			list.Tools[i].Meta = mcp.Meta{"ui": map[string]any{"visibility": []string{"app"}}}
		} else if tool.ShowsSelection && mayShowWidget(request) {
			list.Tools[i].Meta = widgetToolMeta
		}
	}
	return list, nil
}

func (g *gateway) callTool(ctx context.Context, call *mcp.CallToolRequest) (mcp.Result, error) {
	request, err := newRequest(callerOf(ctx), call.Params, call.Extra.Header)
	if err == nil {
		err = g.checkParamHeaders(ctx, call)
	}
	if err != nil {
		return nil, err
	}
	request.CanAsk, request.Consent = canAsk(call), consentOf(call.Params)
	exchange := exchangeOf(ctx)
	heartbeat := g.startHeartbeat(exchange, call.Params.Meta)
	defer heartbeat.stop()
	request.Connection, request.ID, request.Progress = exchange.connection, exchange.id, heartbeat.reporter()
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
