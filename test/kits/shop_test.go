//go:build interop && linux

package kits_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"convoy.dev/convoy/test/rig"
)

// shop is a gateway with its tool server, behind a proxy that records requests and can spoil the answers to calls.
type shop struct {
	url     string
	tools   *rig.Tools
	replica *rig.Replica
	gateway http.Handler

	mutex    sync.Mutex
	requests []request
	faults   []fault
}

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Meta rig.Object `json:"_meta"`
	}
	tokenNumber string
}

// fault stands between the host and one tools/call. The call reaches the gateway only if the fault calls forward.
type fault func(w http.ResponseWriter, id json.RawMessage, forward func() (answer string))

func openShop(t *testing.T, resources string) *shop {
	s := &shop{tools: rig.ServeTools(t, false, "get_order", "set_account", "refund", "send_voucher")}
	s.replica = rig.Run(t, rig.Config{
		Resources: resources, Store: filepath.Join(t.TempDir(), "store.db"), Upstreams: map[string]string{"tools": s.tools.URL},
	})
	s.gateway = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.replica.Addr})
	proxy := httptest.NewServer(s)
	t.Cleanup(proxy.Close)
	s.url = proxy.URL + "/mcp"
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The gateway rejects a truncated body.
	r.Body = io.NopCloser(bytes.NewReader(body))
	var seen request
	_ = json.Unmarshal(body, &seen)
	authorization, number, _ := strings.Cut(r.Header.Get("Authorization"), ".")
	r.Header.Set("Authorization", authorization)
	seen.tokenNumber = number
	spoil := s.record(seen)
	if spoil == nil {
		s.gateway.ServeHTTP(w, r)
		return
	}
	spoil(w, seen.ID, func() string {
		answer := httptest.NewRecorder()
		s.gateway.ServeHTTP(answer, r)
		return answer.Body.String()
	})
}

func (s *shop) record(seen request) (next fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = append(s.requests, seen)
	if seen.Method == "tools/call" && len(s.faults) > 0 {
		next, s.faults = s.faults[0], s.faults[1:]
	}
	return next
}

// spoil applies the faults to the next calls, one to each. A nil fault lets its call through.
func (s *shop) spoil(faults ...fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults = faults
}

func (s *shop) received() []request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clip(s.requests)
}

// callMeta lists one field of the _meta of each call that the host has made.
func (s *shop) callMeta(field string) (values []any) {
	for _, r := range s.received() {
		if r.Method == "tools/call" {
			values = append(values, r.Params.Meta[field])
		}
	}
	return values
}

// digest reads a room's digest, for the cases in which the gateway does not offer it to the model.
func (s *shop) digest(t *testing.T, room string) string {
	answer, err := s.replica.Call(rig.Request{Room: room, Tool: "get_selection", Args: rig.Object{}})
	rig.Must(t, err)
	return answer.Selection.Digest
}

// written lists the tool and the arguments of each write that the tool server has received.
func (s *shop) written() (writes []string) {
	for _, write := range s.tools.Writes() {
		writes = append(writes, write.Tool+" "+encode(write.Args))
	}
	return writes
}

func dropConnection(_ http.ResponseWriter, _ json.RawMessage, forward func() string) {
	forward()
	panic(http.ErrAbortHandler)
}

func gatewayTimeout(w http.ResponseWriter, _ json.RawMessage, forward func() string) {
	forward()
	http.Error(w, "the proxy gave up", http.StatusGatewayTimeout)
}

func breakStream(w http.ResponseWriter, _ json.RawMessage, forward func() string) {
	startStream(w)
	forward()
	panic(http.ErrAbortHandler)
}

// streamAnswer delivers the answer as an event, after a keep-alive.
func streamAnswer(w http.ResponseWriter, _ json.RawMessage, forward func() string) {
	startStream(w)
	_, _ = fmt.Fprintf(w, "event: message\ndata: %s\n\n", strings.TrimSpace(forward()))
}

func startStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, ": keep-alive\n\n")
	_ = http.NewResponseController(w).Flush()
}

// refuseAsBusy stands for a refusal that comes before the gateway looks at the call's key.
func refuseAsBusy(w http.ResponseWriter, id json.RawMessage, _ func() string) {
	rig.Call{ID: id}.Result(`{"resultType": "complete", "isError": true, "content": [{"type": "text", "text": "REFUSED (RoomBusy)"}],
		"structuredContent": {"refusal": {"code": "RoomBusy"}}}`)(w, nil)
}
