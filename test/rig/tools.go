//go:build linux

package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
)

// Call is a call of a tool, as it reached the tool server.
type Call struct {
	// ID is the ID of the JSON-RPC request.
	ID   json.RawMessage
	Tool string
	Args Object
	// Key is the Idempotency-Key header, which only a write has.
	Key string
}

// Response returns the default response of every tool: its arguments, ok: true, and the write's key as id.
func (c Call) Response() Object { return Object{"ok": true, "id": c.Key, "args": c.Args} }

// Tools is an MCP tool server that records each write before it answers.
type Tools struct {
	// URL is where it listens, across restarts.
	URL string

	address  string
	names    []string
	stateful bool

	mutex      sync.Mutex
	httpServer *http.Server
	listener   net.Listener
	writes     []Call
	intercept  func(Call) http.HandlerFunc
}

// ServeTools starts a tool server with these tools, until the test ends. A stateful one has sessions.
func ServeTools(t testing.TB, stateful bool, names ...string) *Tools {
	t.Helper()
	address := Address(t)
	s := &Tools{URL: "http://" + address + "/mcp", address: address, names: names, stateful: stateful}
	Must(t, s.Start())
	t.Cleanup(s.Stop)
	return s
}

// Start starts the server again after Stop. Its sessions are lost, but its recorded writes are kept.
func (s *Tools) Start() error {
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "rig"}, nil)
	for _, name := range s.names {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: Object{"type": "object"}}, answer)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: !s.stateful, JSONResponse: true})
	httpServer := &http.Server{Handler: s.recording(server, handler), ReadHeaderTimeout: Timeout}
	go func() { _ = httpServer.Serve(listener) }()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.httpServer, s.listener = httpServer, listener
	return nil
}

// Stop closes the server and its connections at once.
func (s *Tools) Stop() {
	s.StopListening()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = s.httpServer.Close()
}

// StopListening refuses new connections, and keeps those that are open.
func (s *Tools) StopListening() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A child process that is starting holds a copy of the socket, so Close alone would leave it listening.
	if socket, err := s.listener.(*net.TCPListener).SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) })
	}
	_ = s.listener.Close()
}

// Intercept sets a function that receives each call after it is recorded. The function may block. It returns a
// handler that answers instead of the tool, or nil for the default answer.
func (s *Tools) Intercept(intercept func(Call) http.HandlerFunc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = intercept
}

// Writes lists the writes that have arrived, in order.
func (s *Tools) Writes() []Call {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clip(s.writes)
}

func (s *Tools) recording(server *mcp.Server, tools http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A truncated body is not valid JSON, so the SDK rejects it.
		r.Body = io.NopCloser(bytes.NewReader(body))
		var message struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments Object
			}
		}
		if exactjson.DecodeInto(body, &message) == nil && message.Method == "tools/call" && knowsSession(server, r) {
			if instead := s.record(Call{message.ID, message.Params.Name, message.Params.Arguments, r.Header.Get("Idempotency-Key")}); instead != nil {
				instead(w, r)
				return
			}
		}
		tools.ServeHTTP(w, r)
	})
}

// knowsSession reports false for a request with an unknown session, which the server rejects before any tool sees
// it.
func knowsSession(server *mcp.Server, r *http.Request) bool {
	id := r.Header.Get("Mcp-Session-Id")
	return id == "" || slices.ContainsFunc(slices.Collect(server.Sessions()), func(session *mcp.ServerSession) bool { return session.ID() == id })
}

func (s *Tools) record(call Call) http.HandlerFunc {
	s.mutex.Lock()
	if call.Key != "" {
		s.writes = append(s.writes, call)
	}
	intercept := s.intercept
	s.mutex.Unlock()
	if intercept == nil {
		return nil
	}
	return intercept(call)
}

func answer(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call := Call{Key: request.Extra.Header.Get("Idempotency-Key")}
	err := exactjson.DecodeInto(request.Params.Arguments, &call.Args)
	return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: call.Response()}, err
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Drop closes the connection with no answer.
func Drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// RespondJSON answers with body and a JSON content type, whether or not body is valid JSON.
func RespondJSON(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

// Result answers a call with this MCP result.
func (c Call) Result(result string) http.HandlerFunc {
	return RespondJSON(`{"jsonrpc":"2.0","id":` + string(c.ID) + `,"result":` + result + `}`)
}
