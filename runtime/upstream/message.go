package upstream

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	strictjson "sigs.k8s.io/json"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/mcpheader"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const keyMeta = "convoy.dev/idempotency-key"

var (
	clientInfo = &mcp.Implementation{Name: "convoy", Version: "v1alpha1"}
	// modernCapabilities says that the gateway can wait for a task, and can answer no question.
	modernCapabilities = json.RawMessage(`{"extensions":{"io.modelcontextprotocol/tasks":{}}}`)
)

// message is a JSON-RPC request.
type message struct {
	method string
	params params
	// key is the idempotency key of a write.
	key      string
	mirrored mcpheader.Params
	// progress is nil if nobody wants to know how far the request has come.
	progress func(protocol.Progress)
}

// params has the parameters of every method that the gateway calls.
type params struct {
	Meta         mcp.Meta        `json:"_meta,omitempty"`
	Name         string          `json:"name,omitempty"`
	URI          string          `json:"uri,omitempty"`
	Arguments    json.RawMessage `json:"arguments,omitempty"`
	Cursor       *string         `json:"cursor,omitempty"`
	RequestState json.RawMessage `json:"requestState,omitempty"`
	Task         *struct{}       `json:"task,omitempty"`
	TaskID       string          `json:"taskId,omitempty"`
	*toolcall.Completion
}

// Request IDs start at a random value, because replicas share sessions and a server sends an answer to
// whichever open request has that ID. The first ten IDs are left for the handshake.
var (
	firstRequestID = 10 + rand.Int64N(1<<30)
	requestCount   atomic.Int64
)

func newRequestID() string { return strconv.FormatInt(firstRequestID+requestCount.Add(1), 10) }

func (m message) encodeParams(in session, id string, trace map[string]string) []byte {
	m.params.Meta = mcp.Meta{}
	for name, value := range trace {
		m.params.Meta[name] = value
	}
	if m.key != "" {
		m.params.Meta[keyMeta] = m.key
	}
	if m.progress != nil {
		m.params.Meta["progressToken"] = json.Number(id)
	}
	if in.modern() {
		m.params.Meta[mcp.MetaKeyProtocolVersion] = in.version
		m.params.Meta[mcp.MetaKeyClientInfo] = clientInfo
		m.params.Meta[mcp.MetaKeyClientCapabilities] = modernCapabilities
	}
	return exactjson.Encode(m.params)
}

// received is any JSON-RPC message from a server. The SDK's decoder rejects an error whose id is null, which is what
// most servers send when they refuse a request.
type received struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *jsonrpc.Error  `json:"error"`
}

// decodeReceived returns nil if data is not a JSON-RPC message.
func decodeReceived(data []byte) *received {
	var message received
	if strictjson.UnmarshalCaseSensitivePreserveInts(data, &message) != nil || message.Version != "2.0" {
		return nil
	}
	return &message
}

// hasID also accepts a number that the server has turned into a string, as the TypeScript SDK does.
func (r *received) hasID(id string) bool { return strings.Trim(string(r.ID), `"`) == id }

func (r *received) isRequest() bool { return r.Method != "" && r.ID != nil && string(r.ID) != "null" }

// replyTo answers a request that a server makes.
func replyTo(request *received) []byte {
	reply := map[string]any{"jsonrpc": "2.0", "id": request.ID}
	if request.Method == "ping" {
		reply["result"] = struct{}{}
	} else {
		reply["error"] = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "a gateway cannot answer " + request.Method}
	}
	return exactjson.Encode(reply)
}
