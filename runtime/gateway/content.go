package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/mcpheader"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/widget"
)

// serveContent answers a request about resources or prompts. isContent is false for any other request, and for the widget.
func (g *gateway) serveContent(ctx context.Context, method string, request mcp.Request) (_ mcp.Result, isContent bool, err error) {
	list, isList := toolcall.ContentLists[method]
	content := toolcall.Content{Method: method}
	var meta mcp.Meta
	switch params := request.GetParams().(type) {
	case *mcp.ReadResourceParams:
		content.URI, meta = params.URI, params.Meta
	case *mcp.GetPromptParams:
		if content.Name, meta = params.Name, params.Meta; params.Arguments != nil {
			content.Arguments = exactjson.Encode(params.Arguments)
		}
	case *mcp.CompleteParams:
		if content.Completion, meta = completionOf(params), params.Meta; content.Completion == nil {
			return nil, true, invalidParams("a completion needs a ref")
		}
	default:
		if !isList {
			return nil, false, nil
		}
		_ = json.Unmarshal(exactjson.Encode(params), &struct {
			Meta *mcp.Meta `json:"_meta"`
		}{&meta}) // Each list has its own type of params, which may be nil.
	}
	if content.URI == widget.URI {
		return nil, false, nil
	}
	header := request.GetExtra().Header
	from := protocol.Request{Caller: callerOf(ctx), HostSession: header.Get(mcpheader.Session)}
	if from.Room, err = roomOf(meta, header); err != nil {
		return nil, true, err
	}
	defer g.startHeartbeat(exchangeOf(ctx), meta).stop()
	var fields map[string]json.RawMessage
	if isList {
		fields, err = g.listContent(ctx, from, list)
	} else {
		fields, err = g.getContent(ctx, from, content, header.Get(mcpheader.Version))
	}
	if errors.Is(err, protocol.ErrThrottled) {
		err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	if err != nil {
		return nil, true, err
	}
	if header.Get(mcpheader.Version) >= statelessProtocol { // The tool server's own scope does not know of the station's profiles.
		fields["resultType"], fields["cacheScope"], fields["ttlMs"] = exactjson.Encode(resultComplete), exactjson.Encode(private), exactjson.Encode(0)
	}
	return &rawResult{text: exactjson.Encode(fields)}, true, nil
}

func completionOf(params *mcp.CompleteParams) *toolcall.Completion {
	if params.Ref == nil {
		return nil
	}
	completion := &toolcall.Completion{Ref: toolcall.Reference{Type: params.Ref.Type, Name: params.Ref.Name, URI: params.Ref.URI}, Argument: params.Argument}
	if params.Context != nil {
		completion.Context = params.Context
	}
	return completion
}

func (g *gateway) listContent(ctx context.Context, from protocol.Request, list toolcall.ContentList) (map[string]json.RawMessage, error) {
	entries, err := g.station.ListContent(ctx, from, list)
	if list.Member == "resources" {
		entries = slices.DeleteFunc(entries, func(entry json.RawMessage) bool { return list.NameOf(entry) == widget.URI })
		entries = append(entries, exactjson.Encode(widgetResource))
	}
	return map[string]json.RawMessage{list.Member: exactjson.Encode(entries)}, err
}

func (g *gateway) getContent(ctx context.Context, from protocol.Request, content toolcall.Content, version string) (fields map[string]json.RawMessage, _ error) {
	switch result, err := g.station.GetContent(ctx, from, content); {
	case errors.Is(err, protocol.ErrNotFound) && content.URI != "":
		return nil, mcp.ResourceNotFoundError(content.URI)
	case errors.Is(err, protocol.ErrNotFound):
		return nil, invalidParams("unknown prompt or resource %.100q", content.Subject())
	case err != nil:
		return nil, err
	case result.Fault != nil && result.Fault.Code != nil && slices.Contains(codesAboutContent, *result.Fault.Code):
		return nil, contentError(result.Fault, content.URI, version)
	case result.Outcome != toolcall.Answered || json.Unmarshal(result.Raw, &fields) != nil:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: result.Reason}
	default:
		return fields, nil
	}
}

// contentError passes on a tool server's error in the form of the host's protocol. uri is "" unless a resource was read.
func contentError(fault *toolcall.Fault, uri, version string) error {
	passed := &jsonrpc.Error{Code: *fault.Code, Message: fault.Message}
	if passed.Code == codeUnknownResource && version >= statelessProtocol {
		passed.Code = jsonrpc.CodeInvalidParams
	}
	if uri != "" {
		passed.Data = exactjson.Encode(map[string]string{"uri": uri})
	}
	return passed
}

// codeUnknownResource is used only before protocol 2026-07-28.
const codeUnknownResource = -32002

// codesAboutContent are the errors of a tool server that are about the host's request, and not about the gateway's own
// connection.
var codesAboutContent = []int64{jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound, codeUnknownResource}

// capabilities returns what the station offers to a caller.
func (g *gateway) capabilities(caller protocol.Caller) *mcp.ServerCapabilities {
	offered := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}}
	hasResources, hasPrompts := g.station.HasContent(caller)
	if hasPrompts {
		offered.Prompts = &mcp.PromptCapabilities{}
	}
	if hasResources || hasPrompts {
		offered.Completions = &mcp.CompletionCapabilities{}
	}
	return offered
}
