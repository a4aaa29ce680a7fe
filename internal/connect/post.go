package connect

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/mcpheader"
)

const methodListTools = "tools/list"

// post sends a request to the station, and passes its progress on to the host. A stdio host sets no headers, so the relay
// repeats in them the arguments that the tool's schema marks.
func (r *relay) post(ctx context.Context, version, method string, params object) (json.RawMessage, error) {
	send := func() (json.RawMessage, error) {
		request := request{version: version, method: method, params: params, notify: func(notification *jsonrpc.Request) {
			r.notify(ctx, notification.Method, notification.Params)
		}}
		if marked, isKnown := r.mirrored.Load(field[string](params, "name")); isKnown && method == methodCallTool {
			request.mirrored = marked.(mcpheader.Params)
		}
		return r.station.post(ctx, request)
	}
	result, err := send()
	if refusal, isRefusal := errors.AsType[*jsonrpc.Error](err); isRefusal && refusal.Code == mcp.CodeHeaderMismatch && method == methodCallTool {
		// The station has not acted on the call. The host has not listed this tool, or its schema has changed since.
		if _, listErr := r.post(ctx, version, methodListTools, object{"_meta": params["_meta"]}); listErr == nil {
			return send()
		}
	}
	if method == methodListTools {
		r.noteMarkedArguments(result)
	}
	return result, err
}

func (r *relay) noteMarkedArguments(result json.RawMessage) {
	var list struct {
		Tools []struct {
			Name        string
			InputSchema map[string]any
		}
	}
	_ = json.Unmarshal(result, &list) // An error has no tools.
	for _, tool := range list.Tools {
		r.mirrored.Store(tool.Name, mcpheader.ParamsOf(tool.InputSchema))
	}
}
