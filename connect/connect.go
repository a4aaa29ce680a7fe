// Package connect is a station as a stdio MCP server, for hosts that name no conversation. It
// relays JSON-RPC as bytes, since the SDK's typed client and server would round numbers.
package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// relay is one host's connection.
type relay struct {
	host    mcp.Connection
	station Station
	// hello is what a host of an older protocol said at its handshake.
	hello atomic.Pointer[hello]
	// calls holds, by id, the function that cancels each of the host's requests.
	calls sync.Map
	// questions holds, by id, the channel for the answer to each request made of the host.
	questions    sync.Map
	lastQuestion atomic.Int64
	// hungUp is closed once the host can answer no more.
	hungUp chan struct{}
}

// Serve relays until the host hangs up, and its last requests have been answered.
func Serve(ctx context.Context, transport mcp.Transport, station Station) error {
	host, err := transport.Connect(ctx)
	if err != nil {
		return err
	}
	r := &relay{host: host, station: station, hungUp: make(chan struct{})}
	var calls sync.WaitGroup
	defer host.Close()
	defer calls.Wait()
	defer close(r.hungUp)
	for {
		message, err := host.Read(ctx)
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the host's JSON-RPC: %w", err)
		}
		switch message := message.(type) {
		case *jsonrpc.Response:
			if waiting, asked := r.questions.LoadAndDelete(message.ID); asked {
				waiting.(chan *jsonrpc.Response) <- message
			}
		case *jsonrpc.Request:
			if message.IsCall() {
				ctx, cancel := context.WithCancel(ctx)
				r.calls.Store(message.ID, cancel)
				calls.Go(func() { defer cancel(); r.answer(ctx, message) })
			} else if message.Method == methodCancelled { // A stateless station has no use for the others.
				r.cancel(message.Params)
			}
		}
	}
}

func (r *relay) answer(ctx context.Context, request *jsonrpc.Request) {
	result, err := r.forward(ctx, request)
	r.calls.Delete(request.ID)
	if err != nil && !errors.As(err, new(*jsonrpc.Error)) {
		err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "convoy connect: " + err.Error()}
	}
	if ctx.Err() == nil {
		_ = r.host.Write(ctx, &jsonrpc.Response{ID: request.ID, Result: result, Error: err}) // If it fails, the host has gone.
	}
}

func (r *relay) cancel(params json.RawMessage) {
	var cancelled mcp.CancelledParams
	if json.Unmarshal(params, &cancelled) != nil {
		return
	}
	if id, err := jsonrpc.MakeID(cancelled.RequestID); err == nil {
		if cancel, running := r.calls.Load(id); running {
			cancel.(context.CancelFunc)()
		}
	}
}

// ask makes a request of the host.
func (r *relay) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	id, err := jsonrpc.MakeID(float64(r.lastQuestion.Add(1)))
	if err != nil {
		return nil, err
	}
	answered := make(chan *jsonrpc.Response, 1)
	r.questions.Store(id, answered)
	defer r.questions.Delete(id)
	if err := r.host.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: params}); err != nil {
		return nil, err
	}
	select {
	case response := <-answered:
		return response.Result, response.Error
	case <-r.hungUp:
		return nil, io.EOF
	case <-ctx.Done():
		// The person must not be left with a question whose answer goes nowhere.
		_ = r.host.Write(context.WithoutCancel(ctx), &jsonrpc.Request{Method: methodCancelled, Params: encode(mcp.CancelledParams{RequestID: id.Raw()})})
		return nil, ctx.Err()
	}
}
