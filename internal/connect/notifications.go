package connect

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
)

const (
	// toolsChangedKey is how a station, which keeps no stream open between calls, says in a result that the room's tool list has changed.
	toolsChangedKey    = "convoy.dev/tools-changed"
	methodToolsChanged = "notifications/tools/list_changed"
)

// declareListChanged adds the capability that the relay supplies to the result of a handshake.
func declareListChanged(handshake json.RawMessage) json.RawMessage {
	var result object
	_ = json.Unmarshal(handshake, &result) // A result with no tools capability is left as it is.
	capabilities := field[object](result, "capabilities")
	tools := field[object](capabilities, "tools")
	if tools == nil {
		return handshake
	}
	tools["listChanged"] = exactjson.Encode(true)
	capabilities["tools"] = exactjson.Encode(tools)
	result["capabilities"] = exactjson.Encode(capabilities)
	return exactjson.Encode(result)
}

// postAndNotify sends a request to the station. If the result says that the tool list has changed, it tells the host
// first, so that the host knows before it gives the result to its model.
func (r *relay) postAndNotify(ctx context.Context, version, method string, params object) (json.RawMessage, error) {
	raw, err := r.post(ctx, version, method, params)
	var result struct {
		Meta object `json:"_meta"`
	}
	if json.Unmarshal(raw, &result) != nil || !field[bool](result.Meta, toolsChangedKey) {
		return raw, err
	}
	if r.handshake.Load() != nil {
		r.notify(ctx, methodToolsChanged, object{})
	}
	for id := range r.listeners.Range {
		r.notify(ctx, methodToolsChanged, mcp.ToolListChangedParams{Meta: subscriptionMeta(id.(jsonrpc.ID))})
	}
	return raw, err
}

// listen serves the request by which a host on the stateless protocol asks for notifications. It lasts until the
// host cancels it.
func (r *relay) listen(ctx context.Context, id jsonrpc.ID, params object) (json.RawMessage, error) {
	wanted := field[bool](field[object](params, "notifications"), "toolsListChanged")
	r.notify(ctx, "notifications/subscriptions/acknowledged", mcp.SubscriptionsAcknowledgedParams{
		Meta: subscriptionMeta(id), Notifications: mcp.NotificationSubscriptions{ToolsListChanged: wanted},
	})
	if wanted {
		r.listeners.Store(id, nil)
		defer r.listeners.Delete(id)
		select {
		case <-ctx.Done():
		case <-r.inputClosed:
		}
	}
	return exactjson.Encode(map[string]any{"resultType": "complete", "_meta": subscriptionMeta(id)}), nil
}

func subscriptionMeta(id jsonrpc.ID) mcp.Meta { return mcp.Meta{mcp.MetaKeySubscriptionID: id.Raw()} }

// notify sends a notification even if the request that caused it has been cancelled.
func (r *relay) notify(ctx context.Context, method string, params any) {
	_ = r.host.Write(context.WithoutCancel(ctx), &jsonrpc.Request{Method: method, Params: exactjson.Encode(params)}) // The write fails only if the host has disconnected.
}
