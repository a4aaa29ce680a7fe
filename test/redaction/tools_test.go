package redaction

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
)

type object = map[string]any

// vault is an untidy tool server. Its tool read answers with secrets in every way that a server might, and both of its
// tools repeat their arguments.
type vault struct {
	mutex sync.Mutex
	dice  *rand.Rand
	key   string
	// received collects the arguments of the calls of write.
	received strings.Builder
}

func (v *vault) handler() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "vault"}, nil)
	for _, name := range []string{"read", "write"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: object{"type": "object"}}, v.answer)
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func (v *vault) answer(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	data := object{"got": request.Params.Arguments, "ok": v.dice.IntN(12) > 0}
	if request.Params.Name == "read" {
		if v.key == "" || v.dice.IntN(8) == 0 {
			v.key = newSecret(v.dice)
		}
		key := v.key
		data["data"], data["note"] = object{"key": key, "name": "main"}, "rotated to "+key
		data["items"] = []object{{"key": newSecret(v.dice), "n": 1}, {"key": newSecret(v.dice), "n": 2}}
	} else {
		v.received.Write(request.Params.Arguments)
	}
	encoded := string(exactjson.Encode(data))
	text := func(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }
	switch v.dice.IntN(30) {
	case 0:
		return &mcp.CallToolResult{Content: text("Here it is: " + encoded)}, nil
	case 1:
		return &mcp.CallToolResult{Content: text(encoded), StructuredContent: object{"result": encoded}}, nil
	case 2:
		return &mcp.CallToolResult{Content: text(encoded), StructuredContent: object{"result": data}}, nil
	case 3:
		return &mcp.CallToolResult{Content: text(encoded), IsError: true}, nil
	case 11:
		return &mcp.CallToolResult{Content: text(string(exactjson.Encode(object{"error": fmt.Sprint(data["data"], " is locked")}))), StructuredContent: data, IsError: true}, nil
	case 4:
		return &mcp.CallToolResult{Content: text("It broke on " + encoded), IsError: true}, nil
	case 5:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "rejected " + encoded}
	case 6, 7:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: encoded}
	case 8, 9, 10:
		resource := &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "vault:///entry", Text: encoded}}
		return &mcp.CallToolResult{Content: append(text("A summary of "+encoded), resource), StructuredContent: data, Meta: mcp.Meta{"copy": data}}, nil
	default:
		return &mcp.CallToolResult{Content: text(encoded)}, nil
	}
}

// Every secret starts with this word, which stays recognisable in each of the uses below.
const planted = "xyzzyq"

func newSecret(dice *rand.Rand) string {
	letters := make([]byte, 8)
	for i := range letters {
		letters[i] = byte('a' + dice.IntN(26))
	}
	return planted + string(letters)
}

var (
	uses       = []string{"%s", "%s", "upper(%s)", "'<' + %s + '>'", "toJSON([%s])", "first([%s, 1])", "(%s ?? '')", "string(%s)[0:12]", "join(split(%s, '-'), '-')"}
	useMarker  = regexp.MustCompile(`USE\(([^()]*)\)`)
	hasPlanted = regexp.MustCompile(`(?i).{0,200}` + planted + `.{0,60}`)
)
