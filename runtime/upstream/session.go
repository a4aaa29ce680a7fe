package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
)

const (
	// modernProtocol is the first version with no session, in which each request says who makes it.
	modernProtocol = "2026-07-28"
	// lastSessionProtocol is the last version that has sessions.
	lastSessionProtocol = "2025-11-25"
	// closeTimeout is how long a server gets to end sessions. One that misses it lets them expire.
	closeTimeout = 5 * time.Second
)

// session is what a handshake agreed.
type session struct {
	// id is empty for a stateless server.
	id, version string
}

func (s session) modern() bool { return s.version >= modernProtocol }

// lastRequest numbers requests. It starts anywhere, because replicas continue each other's
// sessions, and a server sends an answer to whichever open request has its id.
var lastRequest = func() *atomic.Int64 {
	const handshakeIDs = 10
	var last atomic.Int64
	last.Store(handshakeIDs + rand.Int64N(1<<30))
	return &last
}()

func (s session) encode(m message) (*jsonrpc.Request, error) {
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
	id, err := jsonrpc.MakeID(float64(lastRequest.Add(1)))
	return &jsonrpc.Request{ID: id, Method: m.method, Params: exactjson.Encode(m.params)}, err
}

// handshake opens a session. With no version, it finds the newest that the server speaks, unless the
// server has sessions only under an older one. Without those, all rooms would share the state that its tools keep.
func (s *server) handshake(ctx context.Context, version string) (session, error) {
	newest, err := s.connect(ctx, version)
	if err != nil || !newest.modern() {
		return newest, err
	}
	if older, _ := s.connect(ctx, lastSessionProtocol); older.id != "" { // A server may refuse the older version.
		return older, nil
	}
	return newest, ctx.Err()
}

func (s *server) connect(ctx context.Context, version string) (session, error) {
	current := s.settings.Load()
	if current.unreadable {
		return session{}, errors.New(reasonUnreadable)
	}
	line := &wire{server: s}
	client := mcp.NewClient(self, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	opened, err := client.Connect(ctx, line.transport(), &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return session{}, errors.New(judgeFailure(ctx, err, line.seen(), current).Reason)
	}
	agreed := session{id: opened.ID(), version: opened.InitializeResult().ProtocolVersion}
	line.cut.Store(true) // The session outlives the SDK's client, which would end it on closing.
	_ = opened.Close()
	return agreed, nil
}

// closeSession tells the server that a session has ended.
func (s *server) closeSession(ctx context.Context, ended session) {
	if ended.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if response, err := s.sendIn(ctx, ended, http.MethodDelete, nil); err == nil {
		_ = response.Body.Close()
	}
}
