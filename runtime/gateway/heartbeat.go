package gateway

import (
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	// heartbeatInterval is below the five seconds after which httpx, the HTTP client of Python hosts, gives up by default.
	heartbeatInterval = 4 * time.Second
	// progressStep is added to a progress value that would otherwise not rise, which MCP forbids.
	progressStep = 0.001
	// maxUnsentProgress is how many reports wait for a slow host. After that, the newest replaces the last.
	maxUnsentProgress = 64
)

// heartbeat writes to a host while its request is being served, so that neither it nor a proxy times out. A host that
// has asked for progress gets notifications, and any other gets white space before its JSON. It writes on a timer, so
// that a slow host holds up no call.
type heartbeat struct {
	exchange *exchange
	interval time.Duration
	// token is the host's progress token. It is nil if the host has sent none, or cannot read an event stream.
	token any

	mutex  sync.Mutex
	timer  *time.Timer
	unsent []protocol.Progress

	// The exchange's mutex guards the rest. last is nil until a notification has been sent.
	last    *protocol.Progress
	stopped bool
}

// startHeartbeat starts the heartbeat of a request. Call stop before the answer is written.
func (g *gateway) startHeartbeat(e *exchange, meta mcp.Meta) *heartbeat {
	h := &heartbeat{exchange: e, interval: g.heartbeatInterval, stopped: e.id == ""} // The requests of a batch share one answer.
	if e.accepts.stream && !h.stopped {
		h.token = meta["progressToken"]
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.timer = time.AfterFunc(h.interval, func() { h.beat(false) })
	return h
}

// reporter returns the function that passes on a tool server's progress, or nil if the host does not want that.
func (h *heartbeat) reporter() func(protocol.Progress) {
	if h.token == nil {
		return nil
	}
	return func(progress protocol.Progress) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if h.unsent = append(h.unsent[:min(len(h.unsent), maxUnsentProgress-1)], progress); len(h.unsent) == 1 {
			h.timer.Reset(0)
		}
	}
}

func (h *heartbeat) stop() { h.beat(true) }

func (h *heartbeat) beat(isLast bool) {
	e := h.exchange
	e.mutex.Lock()
	defer e.mutex.Unlock()
	h.mutex.Lock()
	reports, isOver := h.unsent, h.stopped || e.ended
	if h.unsent, h.stopped = nil, isOver || isLast; h.stopped {
		h.timer.Stop()
	} else {
		h.timer.Reset(h.interval)
	}
	h.mutex.Unlock()
	if isOver || isLast && len(reports) == 0 {
		return
	}
	if !e.begun {
		setJSONHeaders(e.Header())
		e.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx holds the bytes back.
		e.begin(http.StatusOK, h.token != nil)
	}
	_, _ = e.ResponseWriter.Write(h.bytesFor(reports)) // The write fails only if the host has disconnected.
	_ = http.NewResponseController(e.ResponseWriter).Flush()
}

func (h *heartbeat) bytesFor(reports []protocol.Progress) (events []byte) {
	switch {
	case !h.exchange.isStream:
		return []byte("\n")
	case h.token == nil:
		return []byte(":\n\n")
	case len(reports) == 0 && h.last != nil:
		reports = []protocol.Progress{*h.last}
	case len(reports) == 0:
		reports = []protocol.Progress{{}}
	}
	for _, report := range reports {
		// Each call of a submit counts from the start again.
		if h.last != nil && report.Progress <= h.last.Progress {
			report.Progress = h.last.Progress + progressStep
		}
		if h.last = &report; report.Progress > report.Total {
			report.Total = 0
		}
		events = append(events, eventstream.Event(exactjson.Encode(map[string]any{"jsonrpc": "2.0", "method": "notifications/progress", "params": struct {
			Token any `json:"progressToken"`
			protocol.Progress
		}{h.token, report}}))...)
	}
	return events
}
