// Package stdio runs an MCP server as child processes, and presents them as one stateful Streamable HTTP server. Each
// session is a process, so the gateway keeps, expires and loses them in the same way as any other session.
package stdio

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/mcpheader"
)

const (
	// handshakeGrace is how long a new process is kept for the call that it was started for.
	handshakeGrace = 10 * time.Second
	// freePlaceInterval is how often a handshake looks again for a process to replace, while all are busy.
	freePlaceInterval = 20 * time.Millisecond
)

// The reasons for which a request got no answer.
var (
	ErrExited  = errors.New("the tool server's process exited before it answered")
	ErrAllBusy = errors.New("all of the tool server's processes stayed busy: raise maxProcesses")
)

// Program says how to run the server.
type Program struct {
	Command []string
	// Env holds variables in the form NAME=value.
	Env          []string
	MaxProcesses int
	// MaxMessageBytes limits a line of the program's output.
	MaxMessageBytes int
	// Log receives each line that the program writes to its standard error, or that is not a message.
	Log func(line string)
	// Reply answers a request that the server makes.
	Reply func(id json.RawMessage, method string) []byte
}

// Bridge holds the processes of one server. The zero value is ready to use.
type Bridge struct {
	mu       sync.Mutex
	sessions map[string]*process
	closed   bool
	running  sync.WaitGroup
}

// Transport returns an HTTP transport whose new sessions run this program.
func (b *Bridge) Transport(program Program) http.RoundTripper { return &transport{b, program} }

// Close stops every process, and waits for them to exit.
func (b *Bridge) Close() {
	b.mu.Lock()
	b.closed = true
	for _, p := range b.sessions {
		p.stop()
	}
	b.mu.Unlock()
	b.running.Wait()
}

type transport struct {
	*Bridge
	program Program
}

// envelope is the part of a JSON-RPC message that says where it goes.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		ProgressToken json.RawMessage `json:"progressToken"`
	} `json:"params"`
	Error json.RawMessage `json:"error"`
}

// RoundTrip implements http.RoundTripper.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body) // The gateway's requests are in memory.
		_ = request.Body.Close()
	}
	var message envelope
	_ = json.Unmarshal(body, &message)
	id := request.Header.Get(mcpheader.Session)
	switch {
	case request.Method == http.MethodDelete:
		t.end(id)
		return respond(http.StatusNoContent, nil), nil
	case request.Method != http.MethodPost: // The bridge answers the server's own requests, so no stream is needed.
		return respond(http.StatusMethodNotAllowed, nil), nil
	case id == "" && (message.Method == "initialize" || message.Method == "server/discover"):
		return t.handshake(request.Context(), message, body)
	}
	p := t.acquire(id)
	if reportConnection(request.Context()); p == nil {
		return respond(http.StatusNotFound, []byte("Session not found")), nil
	}
	if message.ID == nil {
		defer t.release(p, false)
		return respond(http.StatusAccepted, nil), p.write(request.Context(), body)
	}
	events, writer := io.Pipe()
	go func() {
		answer, err := p.call(request.Context(), message.ID, body, func(progress []byte) { _, _ = writer.Write(eventstream.Event(progress)) })
		if t.release(p, true); err == nil {
			_, _ = writer.Write(eventstream.Event(answer)) // A write fails only if the gateway has stopped reading.
		}
		writer.CloseWithError(err)
	}()
	response := respond(http.StatusOK, nil)
	response.Body, response.ContentLength = events, -1
	return response, nil
}

// handshake starts a process, and keeps it as a new session if it accepts the request.
func (t *transport) handshake(ctx context.Context, message envelope, body []byte) (*http.Response, error) {
	id := rand.Text()
	p, err := t.start(ctx, id)
	if err != nil {
		return nil, err
	}
	defer t.release(p, false)
	reportConnection(ctx)
	answer, err := p.call(ctx, message.ID, body, func([]byte) {})
	response := respond(http.StatusOK, answer)
	var answered envelope
	if err != nil || json.Unmarshal(answer, &answered) != nil || answered.Error != nil && string(answered.Error) != "null" {
		t.end(id)
	} else {
		response.Header.Set(mcpheader.Session, id)
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}

func respond(status int, body []byte) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body))}
}

// reportConnection tells the gateway that the request may have arrived from here on, as net/http would.
func reportConnection(ctx context.Context) {
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{})
	}
}

// start starts the process of a new session as soon as there is a place for it, and acquires it.
func (t *transport) start(ctx context.Context, id string) (*process, error) {
	for {
		if p, err := t.startIfFree(id); p != nil || err != nil {
			return p, err
		}
		select {
		case <-ctx.Done():
			return nil, ErrAllBusy
		case <-time.After(freePlaceInterval):
		}
	}
}

func (t *transport) startIfFree(id string) (*process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, ErrExited
	}
	for len(t.sessions) >= t.program.MaxProcesses {
		oldest := t.longestIdle()
		if oldest == "" {
			return nil, nil
		}
		t.sessions[oldest].stop()
		delete(t.sessions, oldest)
	}
	p, err := startProcess(t.program)
	if err != nil {
		return nil, err
	}
	if t.sessions == nil {
		t.sessions = map[string]*process{}
	}
	t.sessions[id], p.requests = p, 1
	t.running.Go(func() {
		p.serve()
		t.end(id)
	})
	return p, nil
}

// longestIdle returns the id of the session to give up, or "" if all are busy. The caller must hold the mutex.
func (b *Bridge) longestIdle() (id string) {
	for other, p := range b.sessions {
		isIdle := p.requests == 0 && (p.hasServed || time.Since(p.used) > handshakeGrace)
		if isIdle && (id == "" || p.used.Before(b.sessions[id].used)) {
			id = other
		}
	}
	return id
}

// acquire keeps a session's process from being replaced until release is called. It returns nil if there is none, or if
// the process was started with a credential that has since been replaced.
func (t *transport) acquire(id string) *process {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.sessions[id]
	if p == nil || p.hasExited() {
		return nil
	}
	if !slices.Equal(p.program.Env, t.program.Env) {
		if p.requests == 0 {
			p.stop()
		}
		return nil
	}
	p.requests++
	return p
}

func (b *Bridge) release(p *process, served bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p.requests, p.used, p.hasServed = p.requests-1, time.Now(), p.hasServed || served
}

func (b *Bridge) end(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.sessions[id]; p != nil {
		p.stop()
		delete(b.sessions, id)
	}
}
