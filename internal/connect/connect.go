// Package connect serves a station as a stdio MCP server, for hosts that do not identify their conversations. It
// relays JSON-RPC as bytes, because the SDK's typed client and server would round numbers.
package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// relay is one host's connection.
type relay struct {
	host    mcp.Connection
	station Station
	// handshake holds the result of initialize, for a host that uses an older protocol version.
	handshake atomic.Pointer[handshake]
	// calls maps the ID of each running request from the host to the function that cancels it.
	calls sync.Map
	// pending maps the ID of each request sent to the host to the channel that waits for its response.
	pending       sync.Map
	lastRequestID atomic.Int64
	// listeners holds the ID of each subscriptions/listen request that has asked for changes of the tool list.
	listeners sync.Map
	// mirrored maps the name of each tool that has been listed to its mcpheader.Params.
	mirrored sync.Map
	// inputClosed is closed when a script's input ends. The script can answer no request after that.
	inputClosed chan struct{}
	// answered is true once the host has been sent an answer.
	answered atomic.Bool
}

// scriptWindow is how soon after the last request the input must end for the host to count as a script.
const scriptWindow = 100 * time.Millisecond

// Serve relays messages until the host disconnects. It then cancels the calls in flight, so that the station knows
// that their answers were not delivered and treats the same write as a repeat. The exception is a script, which
// closes its input without waiting for any answer: its calls are still answered.
func Serve(ctx context.Context, transport mcp.Transport, station Station) error {
	host, err := transport.Connect(ctx)
	if err != nil {
		return err
	}
	r := &relay{host: host, station: station, inputClosed: make(chan struct{})}
	var calls sync.WaitGroup
	defer host.Close()
	defer calls.Wait()
	ctx, cancelCalls := context.WithCancel(ctx)
	defer cancelCalls()
	var mayBeScriptUntil time.Time
	for {
		message, err := host.Read(ctx)
		switch ended := errors.Is(err, io.EOF); {
		case ended && time.Now().Before(mayBeScriptUntil):
			close(r.inputClosed)
			calls.Wait()
			return nil
		case ended || ctx.Err() != nil:
			return nil
		case err != nil:
			return fmt.Errorf("reading the host's JSON-RPC: %w", err)
		}
		if mayBeScriptUntil = (time.Time{}); !r.answered.Load() {
			mayBeScriptUntil = time.Now().Add(scriptWindow)
		}
		switch message := message.(type) {
		case *jsonrpc.Response:
			if waiting, found := r.pending.LoadAndDelete(message.ID); found {
				waiting.(chan *jsonrpc.Response) <- message
			}
		case *jsonrpc.Request:
			if message.IsCall() {
				ctx, cancel := context.WithCancel(ctx)
				r.calls.Store(message.ID, &cancel)
				calls.Go(func() {
					defer cancel()
					defer r.calls.CompareAndDelete(message.ID, &cancel) // The host may have reused the ID.
					r.answer(ctx, message)
				})
			} else if message.Method == methodCancelled { // The station is stateless, so it needs no other notification.
				r.cancel(message.Params)
			}
		}
	}
}

func (r *relay) answer(ctx context.Context, request *jsonrpc.Request) {
	result, err := r.forward(ctx, request)
	if err != nil && !errors.As(err, new(*jsonrpc.Error)) {
		err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "convoy connect: " + err.Error()}
	}
	if ctx.Err() == nil {
		r.answered.Store(true)
		_ = r.host.Write(ctx, &jsonrpc.Response{ID: request.ID, Result: result, Error: err}) // The write fails only if the host has disconnected.
	}
}

func (r *relay) cancel(params json.RawMessage) {
	var cancelled mcp.CancelledParams
	if json.Unmarshal(params, &cancelled) != nil {
		return
	}
	if id, err := jsonrpc.MakeID(cancelled.RequestID); err == nil {
		if cancel, running := r.calls.Load(id); running {
			(*cancel.(*context.CancelFunc))()
		}
	}
}

// ask sends a request to the host and waits for its response.
func (r *relay) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	id, err := jsonrpc.MakeID(float64(r.lastRequestID.Add(1)))
	if err != nil {
		return nil, err
	}
	answered := make(chan *jsonrpc.Response, 1)
	r.pending.Store(id, answered)
	defer r.pending.Delete(id)
	if err := r.host.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: params}); err != nil {
		return nil, err
	}
	select {
	case response := <-answered:
		return response.Result, response.Error
	case <-r.inputClosed:
		return nil, io.EOF
	case <-ctx.Done():
		// Withdraw the question, because nothing will read the person's answer.
		r.notify(ctx, methodCancelled, mcp.CancelledParams{RequestID: id.Raw()})
		return nil, ctx.Err()
	}
}
