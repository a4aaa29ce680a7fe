package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
)

const (
	// statelessProtocol is the first version in which each request carries the host's capabilities, and a result
	// may ask for input.
	statelessProtocol = "2026-07-28"
	// maxElicitations limits how many times one call may ask the person for input.
	maxElicitations = 5

	methodCancelled = "notifications/cancelled"
	methodCallTool  = "tools/call"
)

// object is a JSON object whose values are kept as raw bytes.
type object map[string]json.RawMessage

// field decodes a field as a T. It ignores a value of another type, which the station will reject.
func field[T any](o object, name string) (value T) {
	_ = json.Unmarshal(o[name], &value)
	return value
}

type handshake struct {
	version      string
	capabilities object
}

func (r *relay) forward(ctx context.Context, request *jsonrpc.Request) (json.RawMessage, error) {
	params := object{}
	if len(request.Params) > 0 && string(request.Params) != "null" {
		if err := json.Unmarshal(request.Params, &params); err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "params must be an object"}
		}
	}
	version, older := field[string](field[object](params, "_meta"), mcp.MetaKeyProtocolVersion), r.handshake.Load()
	switch {
	case request.Method == "initialize":
		return r.initialize(ctx, params)
	case request.Method == "subscriptions/listen":
		return r.listen(ctx, request.ID, params)
	case request.Method == "server/discover":
		result, err := r.post(ctx, version, request.Method, params)
		return declareListChanged(result), err
	case version != "" || older == nil:
		return r.postAndNotify(ctx, version, request.Method, params)
	case request.Method == methodCallTool || request.Method == methodListTools:
		return r.translate(ctx, request.Method, params, maps.Clone(older.capabilities))
	default:
		return r.post(ctx, older.version, request.Method, params)
	}
}

func (r *relay) initialize(ctx context.Context, params object) (json.RawMessage, error) {
	result, err := r.post(ctx, "", "initialize", params)
	var negotiated object
	if err == nil {
		err = json.Unmarshal(result, &negotiated)
	}
	if err != nil {
		return nil, err
	}
	capabilities := object{}
	maps.Copy(capabilities, field[object](params, "capabilities"))
	r.handshake.Store(&handshake{field[string](negotiated, "protocolVersion"), capabilities})
	return declareListChanged(result), nil
}

// translate sends an older host's request in the stateless protocol, so that the station learns the host's
// capabilities. It passes the station's questions to the host as elicitation requests.
func (r *relay) translate(ctx context.Context, method string, params, capabilities object) (json.RawMessage, error) {
	meta := object{}
	maps.Copy(meta, field[object](params, "_meta"))
	for range maxElicitations {
		meta[mcp.MetaKeyProtocolVersion], meta[mcp.MetaKeyClientCapabilities] = exactjson.Encode(statelessProtocol), exactjson.Encode(capabilities)
		params["_meta"] = exactjson.Encode(meta)
		raw, err := r.postAndNotify(ctx, statelessProtocol, method, params)
		var result object
		if err == nil {
			err = json.Unmarshal(raw, &result)
		}
		if err != nil {
			return nil, err
		}
		if field[string](result, "resultType") != "input_required" {
			delete(result, "resultType")
			return exactjson.Encode(result), nil
		}
		params["requestState"] = exactjson.Encode(field[string](result, "requestState"))
		answers, err := r.elicit(ctx, field[map[string]object](result, "inputRequests"))
		if errors.As(err, new(*jsonrpc.Error)) {
			delete(capabilities, "elicitation") // Retry without elicitation, so that the station explains how to continue.
		} else if err != nil {
			return nil, err
		}
		params["inputResponses"] = exactjson.Encode(answers)
	}
	return nil, fmt.Errorf("the station asked the person %d times about one call, so the call was not sent", maxElicitations)
}

func (r *relay) elicit(ctx context.Context, questions map[string]object) (object, error) {
	answers := object{}
	for name, question := range questions {
		method := field[string](question, "method")
		if method != "elicitation/create" {
			return object{}, fmt.Errorf("the server sent a %q request, which a Convoy station never sends: check the URL", method)
		}
		answer, err := r.ask(ctx, method, question["params"])
		if err != nil {
			return object{}, err
		}
		answers[name] = answer
	}
	return answers, nil
}
