package gateway

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	// confirmationKey names the elicitation, and the widget's secret in a result's _meta.
	confirmationKey = "convoy.dev/confirmation"
	// appsExtension is declared by a host that shows MCP Apps.
	appsExtension = "io.modelcontextprotocol/ui"
)

// canAsk reports whether the host can put a form to its person. A stateless server can ask only in
// a result, which older protocols do not allow.
func canAsk(call *mcp.CallToolRequest) bool {
	// The SDK is slow to decode capabilities, and most calls come with no such one.
	if declared, _ := call.Params.Meta[mcp.MetaKeyClientCapabilities].(map[string]any); declared["elicitation"] == nil || call.ProtocolVersion() < typedResults {
		return false
	}
	host := call.ClientCapabilities()
	return host != nil && host.Elicitation != nil && (host.Elicitation.Form != nil || host.Elicitation.URL == nil)
}

// mayShowWidget is true of an older host too, since a stateless server is not told what that one can do.
func mayShowWidget(list *mcp.ListToolsRequest) bool {
	if list.ProtocolVersion() < typedResults {
		return true
	}
	host := list.ClientCapabilities()
	return host != nil && host.Extensions[appsExtension] != nil
}

// consentOf reads the person's answer, if the call brings one.
func consentOf(call *mcp.CallToolParamsRaw) *protocol.Consent {
	answer, answered := call.InputResponses[confirmationKey].(*mcp.ElicitResult)
	if !answered {
		return nil
	}
	return &protocol.Consent{Secret: call.RequestState, Given: answer.Action == "accept"}
}

// elicitation is the result that has the host ask its person, and call again.
func elicitation(prompt *protocol.Prompt) json.RawMessage {
	return exactjson.Encode(map[string]any{
		"resultType":   "input_required",
		"requestState": prompt.Secret,
		"inputRequests": mcp.InputRequestMap{confirmationKey: &mcp.ElicitParams{
			Mode: "form", Message: prompt.Message, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		}},
	})
}

// hostsMeta is the part of an answer that hosts keep from the model.
func hostsMeta(answer protocol.Answer) mcp.Meta {
	if answer.Secret == "" {
		return nil
	}
	return mcp.Meta{confirmationKey: map[string]string{"digest": answer.Selection.Digest, "secret": answer.Secret}}
}
