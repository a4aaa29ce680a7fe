//go:build linux

package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

var client = &http.Client{Timeout: Timeout, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// Object is a JSON object.
type Object = map[string]any

// Request is an agent's call of a tool.
type Request struct {
	Room, Tool string
	// Args is anything that encodes as a JSON object.
	Args any
	// Key is the client's idempotency key.
	Key string
}

// Body returns the request as JSON-RPC.
func (r Request) Body() []byte {
	return exactjson.Encode(Object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": Object{
		"name": r.Tool, "arguments": r.Args, "_meta": Object{"convoy.dev/room": r.Room, "convoy.dev/idempotency-key": r.Key},
	}})
}

// Call calls a tool. A refusal is returned as an answer, not as an error. The answer's Raw is the whole MCP
// result.
func (r *Replica) Call(request Request) (protocol.Answer, error) {
	body, err := r.Post(bytes.NewReader(request.Body()))
	if err != nil {
		return protocol.Answer{}, err
	}
	var response struct{ Result json.RawMessage }
	malformed := json.Unmarshal(body, &response)
	answer, err := protocol.DecodeResult(response.Result)
	if malformed != nil || err != nil {
		return protocol.Answer{}, fmt.Errorf("the answer is not a tool result: %.500s", body)
	}
	answer.Raw = response.Result
	return answer, nil
}

// Post sends a body to /mcp and returns the response body. A status of 300 or more is an error.
func (r *Replica) Post(body io.Reader) ([]byte, error) {
	return r.PostContext(context.Background(), body)
}

// PostContext is like Post, but disconnects when ctx ends.
func (r *Replica) PostContext(ctx context.Context, body io.Reader) ([]byte, error) {
	return exchange(ctx, http.MethodPost, "http://"+r.Addr+"/mcp", CallerToken, body)
}

// Admin is like Post, for any route of the admin port.
func (r *Replica) Admin(method, path string, body io.Reader) ([]byte, error) {
	return exchange(context.Background(), method, "http://"+r.AdminAddr+path, AdminToken, body)
}

// Log reads the whole audit log.
func (r *Replica) Log() ([]protocol.LogEntry, error) {
	body, err := r.Admin(http.MethodGet, "/admin/log", nil)
	if err != nil {
		return nil, err
	}
	var entries []protocol.LogEntry
	for line := range bytes.Lines(body) {
		var entry protocol.LogEntry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func exchange(ctx context.Context, method, url, token string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %.500s", response.Status, bytes.TrimSpace(answer))
	}
	return answer, err
}
