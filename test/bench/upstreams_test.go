//go:build linux

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"convoy.dev/convoy/test/rig"
)

// sizedAnswer answers like the smallest of MCP servers, with a text of the size that the request's URI or id ends with.
// progress is a notification to send first, if the request has asked for that.
func sizedAnswer(body []byte) (progress, answer string) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			URI       string
			Arguments struct{ ID string }
			Meta      struct{ ProgressToken json.RawMessage } `json:"_meta"`
		}
	}
	if json.Unmarshal(body, &request) != nil || request.ID == nil {
		return "", ""
	}
	text := texts[strings.HasSuffix(request.Params.URI+request.Params.Arguments.ID, "large")]
	member, known := map[string]string{
		"initialize":     `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"orders","version":"1"}}`,
		"tools/list":     `"result":{"tools":[{"name":"get_order","inputSchema":` + orderSchema + `}]}`,
		"tools/call":     `"result":{"content":[{"type":"text","text":"TEXT"}]}`,
		"resources/read": `"result":{"contents":[{"uri":"orders://","text":"TEXT"}]}`,
	}[request.Method]
	if !known {
		member = `"error":{"code":-32601,"message":"no such method"}`
	}
	if token := request.Params.Meta.ProgressToken; token != nil {
		progress = fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`, token)
	}
	return progress, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, request.ID, strings.Replace(member, "TEXT", text, 1))
}

var texts = map[bool]string{false: strings.Repeat("pending ", 1<<10/8), true: strings.Repeat("pending ", 56<<10/8)}

// sizedServer answers with an event stream if its URL has a query, and otherwise with JSON.
func sizedServer(string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body json.RawMessage
		_ = json.NewDecoder(r.Body).Decode(&body)
		switch progress, answer := sizedAnswer(body); {
		case answer == "":
			w.WriteHeader(http.StatusAccepted)
		case r.URL.RawQuery == "":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answer)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\ndata: %s\n\n", progress, answer)
		}
	})
}

func serveStdio() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if _, answer := sizedAnswer(lines.Bytes()); answer != "" {
			fmt.Println(answer)
		}
	}
}

// BenchmarkUpstreams compares the ways of reaching a tool server with a read from one that needs no credential.
func BenchmarkUpstreams(b *testing.B) {
	tools, _ := startRole(b, "sized", "127.0.0.1:0", "")
	issuer := httptest.NewServer(rig.RespondJSON(`{"access_token": "the-issued-token", "expires_in": 3600}`))
	defer issuer.Close()
	for _, size := range []string{"small", "large"} {
		var targets []target
		add := func(name, upstream, method, params string) {
			gateway := rig.Run(b, rig.Config{Store: sqliteFile(b), Quiet: true, Resources: `{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {local: the-own-key}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {upstreams: [{name: orders, ` + upstream + `}], perCaller: {callsPerSecond: 1000000}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: get-order}, spec: {station: shop, cognitive: {objective: get}, invoke: {tool: get_order}}}`})
			targets = append(targets, target{size + ": " + name, "http://" + gateway.Addr + "/mcp", gateway.PID(), func(c *client) error {
				_, err := c.request(method, params, "pending")
				return err
			}})
		}
		call, overHTTP := `"name":"get_order","arguments":{"id":"`+size+`"}`, `mcp: {url: "`+tools+`", resources: [{uri: "orders://*"}]}`
		add("no credential", overHTTP, "tools/call", call)
		add("clientCredentials", overHTTP+`, auth: {clientCredentials: {tokenURL: "`+issuer.URL+`", clientID: shop}}`, "tools/call", call)
		add("perCaller", overHTTP+`, auth: {perCaller: {secretName: keys}}`, "tools/call", call)
		add("event stream", `mcp: {url: "`+tools+`?stream"}`, "tools/call", call)
		add("event stream with progress", `mcp: {url: "`+tools+`?stream"}`, "tools/call", call+`,"_meta":{"progressToken":1}`)
		add("stdio, shared", `mcp: {session: shared, stdio: {command: ["`+os.Args[0]+`"], env: [{name: `+roleVariable+`, value: "stdio "}]}}`, "tools/call", call)
		add("resource", overHTTP, "resources/read", `"uri":"orders://`+size+`"`)
		compare(b, targets, 32)
	}
}
