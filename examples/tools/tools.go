// Package tools holds the tool servers of the samples in config/samples. Their data is made up and kept in
// memory. They know nothing about Convoy, and check only that the things a call names exist. The station
// enforces every rule. The package also has the tool server of examples/rollout, which changes real Deployments.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Write is a call that changed a tool server's data.
type Write struct {
	Tool      string
	Arguments json.RawMessage
}

// Serve serves a new copy of each tool server, under the name of its sample, until ctx ends. It calls onWrite
// for each write before it answers that call.
func Serve(ctx context.Context, listener net.Listener, onWrite func(Write)) error {
	return serve(ctx, listener, handler(onWrite))
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func handler(onWrite func(Write)) http.Handler {
	mux := http.NewServeMux()
	for name, register := range map[string]func(*server){
		"canteen": canteen, "support": support, "retail": retail, "runbook": runbook, "troubleshooting": troubleshooting,
	} {
		mux.Handle("/"+name, mcpHandler(name, register, onWrite))
	}
	mux.Handle("/parcels/", http.StripPrefix("/parcels", parcels(onWrite)))
	return mux
}

func mcpHandler(name string, register func(*server), onWrite func(Write)) http.Handler {
	s := &server{mcp: mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, nil), onWrite: onWrite}
	register(s)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

// server runs one call at a time, so its tools need no locks of their own.
type server struct {
	mcp     *mcp.Server
	onWrite func(Write)
	mutex   sync.Mutex
}

func read[In any](s *server, name, description string, handle func(In) (any, error)) {
	add(s, &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, handle)
}

func write[In any](s *server, name, description string, handle func(In) (any, error)) {
	add(s, &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{}}, handle)
}

func add[In any](s *server, tool *mcp.Tool, handle func(In) (any, error)) {
	mcp.AddTool(s.mcp, tool, func(_ context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		answer, err := handle(in)
		if err != nil {
			return nil, nil, err
		}
		if !tool.Annotations.ReadOnlyHint {
			s.onWrite(Write{Tool: tool.Name, Arguments: request.Params.Arguments})
		}
		if text, ok := answer.(string); ok {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		}
		encoded, err := json.Marshal(answer) // Encode under the lock, because the answer points into the data.
		return nil, json.RawMessage(encoded), err
	})
}

func find[T any](records map[string]*T, what, id string) (*T, error) {
	if record := records[id]; record != nil {
		return record, nil
	}
	return nil, fmt.Errorf("there is no %s %q", what, id)
}

// toCents rounds an amount of money after arithmetic.
func toCents(amount float64) float64 { return math.Round(amount*100) / 100 }
