package gateway

import (
	"context"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/mcpheader"
)

const (
	jsonType = "application/json"
	// acceptBoth is what the specification tells a host to accept, and what the SDK insists on.
	acceptBoth = jsonType + ", " + eventstream.MediaType
)

// accepted says in which forms a host can read an answer.
type accepted struct{ json, stream bool }

// normalizeHeaders rewrites the headers that hosts may send and the SDK would refuse, and returns what the host accepts.
// A host gets an event stream only if it names that type.
func normalizeHeaders(header http.Header) (accepts accepted) {
	if name, ok := mcpheader.Decode(header.Get(mcpheader.Name)); ok && name != header.Get(mcpheader.Name) {
		header.Set(mcpheader.Name, name)
	}
	listed := strings.ToLower(strings.Join(header.Values("Accept"), ","))
	if listed == acceptBoth {
		return accepted{true, true}
	}
	for entry := range strings.SplitSeq(listed, ",") {
		switch mediaType, _, _ := strings.Cut(entry, ";"); strings.TrimSpace(mediaType) {
		case "", "*/*", "application/*", jsonType:
			accepts.json = true
		case "text/*", eventstream.MediaType:
			accepts.stream = true
		}
	}
	if accepts.json || accepts.stream {
		header.Set("Accept", acceptBoth)
	}
	return accepts
}

func setJSONHeaders(header http.Header) {
	header.Set("Content-Type", jsonType)
	header.Set("Cache-Control", "no-cache, no-transform")
}

// checkParamHeaders refuses a call whose Mcp-Param headers disagree with its arguments. A proxy in front of the gateway
// may have routed or admitted the call by those headers.
func (g *gateway) checkParamHeaders(ctx context.Context, call *mcp.CallToolRequest) error {
	if call.Extra.Header.Get(mcpheader.Version) < statelessProtocol {
		return nil
	}
	schema := g.station.InputSchema(ctx, callerOf(ctx), call.Params.Name)
	if err := mcpheader.ParamsOf(schema).Check(call.Extra.Header, call.Params.Arguments); err != nil {
		exchangeOf(ctx).rejectAsBadRequest()
		return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: err.Error()}
	}
	return nil
}
