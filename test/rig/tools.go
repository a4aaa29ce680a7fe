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
	// ID is that of its JSON-RPC request.
	ID   json.RawMessage
	Tool string
	Args Object
	// Key is the Idempotency-Key header, which only a write has.
	Key string
}

// Response is what every tool answers: its arguments, with ok: true and the write's key as id.
func (c Call) Response() Object { return Object{"ok": true, "id": c.Key, "args": c.Args} }

// Tools is an MCP tool server that records each write before it answers.
type Tools struct {
	// URL is where it listens, across restarts.
	URL string

	address  string
	names    []string
	stateful bool

	mutex     sync.Mutex
	web       *http.Server
	listener  net.Listener
	writes    []Call
	intercept func(Call) http.HandlerFunc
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

// Start starts the server again after Stop. It has forgotten its sessions, and kept its record.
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
	web := &http.Server{Handler: s.recording(server, handler), ReadHeaderTimeout: Patience}
	go func() { _ = web.Serve(listener) }()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.web, s.listener = web, listener
	return nil
}

// Stop closes the server and its connections at once.
func (s *Tools) Stop() {
	s.StopListening()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = s.web.Close()
}

// StopListening refuses new connections, and keeps those that are open.
func (s *Tools) StopListening() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A child that is being started has a copy of the socket, which Close alone would leave listening.
	if socket, err := s.listener.(*net.TCPListener).SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) })
	}
	_ = s.listener.Close()
}

// Intercept shows each call to a function, once it is recorded. The function may take its time, and
// gives the handler that answers in the tool's place, or nil.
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
		body, _ := io.ReadAll(r.Body) // One that is cut short is not JSON, and the SDK refuses it.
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
			if instead := s.arrive(Call{message.ID, message.Params.Name, message.Params.Arguments, r.Header.Get("Idempotency-Key")}); instead != nil {
				instead(w, r)
				return
			}
		}
		tools.ServeHTTP(w, r)
	})
}

// knowsSession is false of a request that the server turns away before any tool sees it.
func knowsSession(server *mcp.Server, r *http.Request) bool {
	id := r.Header.Get("Mcp-Session-Id")
	return id == "" || slices.ContainsFunc(slices.Collect(server.Sessions()), func(session *mcp.ServerSession) bool { return session.ID() == id })
}

func (s *Tools) arrive(call Call) http.HandlerFunc {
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

// Say answers with these bytes, and calls them JSON.
func Say(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

// Result answers a call with this MCP result.
func (c Call) Result(result string) http.HandlerFunc {
	return Say(`{"jsonrpc":"2.0","id":` + string(c.ID) + `,"result":` + result + `}`)
}
