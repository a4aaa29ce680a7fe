package gateway

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/widget"
)

const (
	// confirmationKey is the key of the elicitation request, and of the widget's secret in a result's _meta.
	confirmationKey = "convoy.dev/confirmation"
	// appsExtension is declared by a host that shows MCP Apps.
	appsExtension = "io.modelcontextprotocol/ui"
)

// canAsk reports whether the host can show a form to the person. A stateless server can request input only in a
// result, which older protocol versions do not allow.
func canAsk(call *mcp.CallToolRequest) bool {
	// Check the raw map first: the SDK is slow to decode capabilities, and most calls do not declare elicitation.
	if declared, _ := call.Params.Meta[mcp.MetaKeyClientCapabilities].(map[string]any); declared["elicitation"] == nil || call.ProtocolVersion() < statelessProtocol {
		return false
	}
	host := call.ClientCapabilities()
	return host != nil && host.Elicitation != nil && (host.Elicitation.Form != nil || host.Elicitation.URL == nil)
}

// mayShowWidget reports whether the host might show the widget. It returns true for an older host, because a
// stateless server does not learn that host's capabilities.
func mayShowWidget(list *mcp.ListToolsRequest) bool {
	if list.ProtocolVersion() < statelessProtocol {
		return true
	}
	host := list.ClientCapabilities()
	return host != nil && host.Extensions[appsExtension] != nil
}

// consentOf returns the person's answer, or nil if the call has none.
func consentOf(call *mcp.CallToolParamsRaw) *protocol.Consent {
	answer, answered := call.InputResponses[confirmationKey].(*mcp.ElicitResult)
	if !answered {
		return nil
	}
	return &protocol.Consent{Secret: call.RequestState, Given: answer.Action == "accept"}
}

// elicitation returns a result that tells the host to ask the person and then repeat the call.
func elicitation(answer protocol.Answer) json.RawMessage {
	result := map[string]any{
		"resultType":   "input_required",
		"requestState": answer.Prompt.Secret,
		"inputRequests": mcp.InputRequestMap{confirmationKey: &mcp.ElicitParams{
			Mode: "form", Message: answer.Prompt.Message, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		}},
	}
	if answer.ToolsChanged {
		result["_meta"] = mcp.Meta{toolsChangedKey: true}
	}
	return exactjson.Encode(result)
}

// widgetResourceMeta requests no network access and no border. The widget draws its own border when it has
// something to show.
var widgetResourceMeta = mcp.Meta{"ui": map[string]any{"prefersBorder": false, "csp": map[string]any{}}}

// widgetToolMeta is the _meta of a tool whose answers the widget can show.
var widgetToolMeta = mcp.Meta{"ui": map[string]any{"resourceUri": widget.URI}}

var widgetResource = &mcp.Resource{
	URI: widget.URI, MIMEType: widget.MIMEType, Name: "selection", Description: "The selection, its steps, and a confirm button.", Meta: widgetResourceMeta,
}

func (g *gateway) addWidget(server *mcp.Server) {
	server.AddResource(widgetResource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		page, err := widget.Page(g.station.Language())
		return &mcp.ReadResourceResult{
			Cacheable: mcp.Cacheable{CacheScope: private},
			Contents:  []*mcp.ResourceContents{{URI: widget.URI, MIMEType: widget.MIMEType, Text: page, Meta: widgetResourceMeta}},
		}, err
	})
}
