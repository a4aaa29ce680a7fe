//go:build linux

// Package bench measures the gateway against a bare reverse proxy. make bench runs it.
package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/rig"
)

const roleVariable = "CONVOY_BENCH_ROLE"

// roles are the servers that run beside Convoy for comparison. Each runs in its own process, as Convoy does.
var roles = map[string]func(upstream string) http.Handler{"tools": toolServer, "proxy": reverseProxy, "sdk": passThrough, "sized": sizedServer, "varied": variedServer}

func TestMain(m *testing.M) {
	role, upstream, isRole := strings.Cut(os.Getenv(roleVariable), " ")
	if !isRole {
		rig.Main(m)
		return
	}
	if role == "stdio" {
		serveStdio()
		return
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err == nil {
		err = http.Serve(listener, roles[role](upstream))
	}
	log.Fatal(err)
}

func startRole(b *testing.B, role, address, upstream string) (url string, pid int) {
	listener, err := net.Listen("tcp", address)
	rig.Must(b, err)
	defer listener.Close()
	socket, err := listener.(*net.TCPListener).File()
	rig.Must(b, err)
	defer socket.Close()
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), roleVariable+"="+role+" "+upstream), os.Stderr
	child.ExtraFiles, child.SysProcAttr = []*os.File{socket}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	rig.Must(b, child.Start())
	b.Cleanup(func() { _, _ = child.Process.Kill(), child.Wait() })
	return "http://" + listener.Addr().String() + "/mcp", child.Process.Pid
}

const (
	orderSchema = `{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`
	order       = `{"id":"A-1","status":"pending","total":42.5,"items":[{"sku":"tea","quantity":2},{"sku":"pot","quantity":1}]}`
)

// toolServer does the minimum that an MCP server can, so that the gateways' own cost is visible.
func toolServer(string) http.Handler {
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"orders","version":"1"}}`,
		"ping":       `{}`,
		"tools/list": `{"tools":[{"name":"get_order","inputSchema":` + orderSchema + `},{"name":"change_order","inputSchema":` + orderSchema + `}]}`,
		"tools/call": fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":%[1]s}`, order),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		err := json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		switch result, known := results[request.Method]; {
		case err != nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case known:
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, result)
		default:
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`, request.ID)
		}
	})
}

func keepAlive() *http.Transport { return &http.Transport{MaxIdleConnsPerHost: 128} }

func reverseProxy(upstream string) http.Handler {
	target, err := url.Parse(strings.TrimSuffix(upstream, "/mcp"))
	if err != nil {
		log.Fatal(err)
	}
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: keepAlive()}
}

func passThrough(upstream string) http.Handler {
	self := &mcp.Implementation{Name: "pass-through"}
	session, err := mcp.NewClient(self, nil).Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: upstream, HTTPClient: &http.Client{Transport: keepAlive()}, DisableStandaloneSSE: true}, nil)
	if err != nil {
		log.Fatal(err)
	}
	server := mcp.NewServer(self, nil)
	server.AddTool(&mcp.Tool{Name: "get_order", InputSchema: json.RawMessage(orderSchema)}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return session.CallTool(ctx, &mcp.CallToolParams{Name: call.Params.Name, Arguments: call.Params.Arguments})
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}
