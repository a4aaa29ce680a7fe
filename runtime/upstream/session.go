package upstream

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/expression"
)

// modernProtocol is the first version with no session, in which each request says who makes it.
const modernProtocol = "2026-07-28"

// session is what a handshake agreed. All calls to a server share it.
type session struct {
	// id is empty for a stateless server.
	id, version string
	lastRequest atomic.Int64
	dropped     context.CancelFunc
}

func (s *session) modern() bool { return s.version >= modernProtocol }

func (s *session) encode(m message) (*jsonrpc.Request, error) {
	if m.params.Arguments != nil && !json.Valid(m.params.Arguments) {
		return nil, errNotJSON
	}
	m.params.Meta = mcp.Meta{}
	for name, value := range m.trace {
		m.params.Meta[name] = value
	}
	if m.key != "" {
		m.params.Meta[keyMeta] = m.key
	}
	if s.modern() {
		m.params.Meta[mcp.MetaKeyProtocolVersion] = s.version
		m.params.Meta[mcp.MetaKeyClientInfo] = self
		m.params.Meta[mcp.MetaKeyClientCapabilities] = struct{}{}
	}
	// The handshake took the first few ids, and a session may not use one twice.
	const handshakeIDs = 10
	id, err := jsonrpc.MakeID(float64(handshakeIDs + s.lastRequest.Add(1)))
	return &jsonrpc.Request{ID: id, Method: m.method, Params: expression.Encode(m.params)}, err
}

// handshake is one attempt to get a session, whose end all who need one wait for.
type handshake struct {
	done    chan struct{}
	session *session
	failure string
}

// awaitSession returns the current session or a new one, else why there is none.
func (s *server) awaitSession(ctx context.Context) (*session, string) {
	if current := s.session.Load(); current != nil {
		return current, ""
	}
	reply := make(chan *handshake, 1)
	select {
	case s.handshakes <- reply:
	case <-s.life.Done():
		return nil, errNoSuchUpstream.Error()
	}
	attempt := <-reply
	select {
	case <-attempt.done:
		return attempt.session, attempt.failure
	case <-ctx.Done():
		return nil, reasonLate(ctx, s.settings.Load())
	}
}

// keepSessions starts one handshake at a time, and outlives the sessions that they open.
func (s *server) keepSessions() {
	var sessions sync.WaitGroup
	defer s.reads.CloseIdleConnections()
	defer sessions.Wait()
	var last *handshake
	for {
		select {
		case <-s.life.Done():
			return
		case reply := <-s.handshakes:
			if last == nil || last.spent(s.session.Load()) {
				attempt := &handshake{done: make(chan struct{})}
				sessions.Go(func() { s.hold(attempt) })
				last = attempt
			}
			reply <- last
		}
	}
}

// spent reports whether the handshake has ended, and left no session that is still current.
func (h *handshake) spent(current *session) bool {
	select {
	case <-h.done:
		return h.session == nil || h.session != current
	default:
		return false
	}
}

// hold opens a session, and ends it once it is dropped and the calls made in it are over.
func (s *server) hold(attempt *handshake) {
	opened, failure := s.connect()
	if opened == nil {
		attempt.failure = failure
		close(attempt.done)
		return
	}
	inUse, dropped := context.WithCancel(s.life)
	defer dropped()
	attempt.session = &session{id: opened.ID(), version: opened.InitializeResult().ProtocolVersion, dropped: dropped}
	s.session.Store(attempt.session)
	close(attempt.done)

	<-inUse.Done()
	if attempt.session.id != "" {
		s.tools.hurry(missingToolGap) // The server may have restarted with other tools.
		sleep(s.life, s.settings.Load().timeout)
	}
	_ = opened.Close() // A server that misses this lets the session expire.
}

func (s *server) connect() (*mcp.ClientSession, string) {
	current := s.settings.Load()
	if current.unreadable {
		return nil, reasonUnreadable
	}
	ctx, cancel := context.WithTimeout(s.life, current.timeout)
	defer cancel()
	line := &wire{server: s}
	client := mcp.NewClient(self, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	opened, err := client.Connect(ctx, line.transport(), nil)
	if err != nil {
		return nil, judgeFailure(ctx, err, line.seen(), current).Reason
	}
	return opened, ""
}

// drop makes the next call open a new session, unless another call has seen to that.
func (s *server) drop(lost *session) {
	if lost != nil && s.session.CompareAndSwap(lost, nil) {
		lost.dropped()
	}
}
