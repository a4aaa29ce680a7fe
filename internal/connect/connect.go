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
	"time"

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
	// hungUp is closed once a script has ended its input, and so can answer no question.
	hungUp chan struct{}
	// answered is true once the host has been sent an answer.
	answered atomic.Bool
}

// scriptGap is how soon after its last request a script's input ends.
const scriptGap = 100 * time.Millisecond

// Serve relays until the host hangs up. It then drops the calls in flight, so that the station sees
// that nobody got their answers, and takes the same write again for a repeat. Only a script, which
// ends its input without waiting for any answer, is still answered.
func Serve(ctx context.Context, transport mcp.Transport, station Station) error {
	host, err := transport.Connect(ctx)
	if err != nil {
		return err
	}
	r := &relay{host: host, station: station, hungUp: make(chan struct{})}
	var calls sync.WaitGroup
	defer host.Close()
	defer calls.Wait()
	ctx, dropCalls := context.WithCancel(ctx)
	defer dropCalls()
	var mayBeScriptUntil time.Time
	for {
		message, err := host.Read(ctx)
		switch ended := errors.Is(err, io.EOF); {
		case ended && time.Now().Before(mayBeScriptUntil):
			close(r.hungUp)
			calls.Wait()
			return nil
		case ended || ctx.Err() != nil:
			return nil
		case err != nil:
			return fmt.Errorf("reading the host's JSON-RPC: %w", err)
		}
		if mayBeScriptUntil = (time.Time{}); !r.answered.Load() {
			mayBeScriptUntil = time.Now().Add(scriptGap)
		}
		switch message := message.(type) {
		case *jsonrpc.Response:
			if waiting, asked := r.questions.LoadAndDelete(message.ID); asked {
				waiting.(chan *jsonrpc.Response) <- message
			}
		case *jsonrpc.Request:
			if message.IsCall() {
				ctx, cancel := context.WithCancel(ctx)
				r.calls.Store(message.ID, &cancel)
				calls.Go(func() {
					defer cancel()
					defer r.calls.CompareAndDelete(message.ID, &cancel) // The host may have used the id again.
					r.answer(ctx, message)
				})
			} else if message.Method == methodCancelled { // A stateless station has no use for the others.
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
			(*cancel.(*context.CancelFunc))()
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
