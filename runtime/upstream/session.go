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
	// modernProtocol is the first version without sessions, in which each request identifies its client.
	modernProtocol = "2026-07-28"
	// lastSessionProtocol is the last version that has sessions.
	lastSessionProtocol = "2025-11-25"
	// closeTimeout is how long to wait for a server to end sessions. After that, they are left to expire.
	closeTimeout = 5 * time.Second
)

// session is the result of a handshake.
type session struct {
	// id is empty for a stateless server.
	id, version string
}

func (s session) modern() bool { return s.version >= modernProtocol }

// Request IDs start at a random value, because replicas share sessions and a server sends an answer to
// whichever open request has that ID. The first ten IDs are left for the handshake.
var (
	firstRequestID = 10 + rand.Int64N(1<<30)
	requestCount   atomic.Int64
)

func (s session) encode(m message) (*jsonrpc.Request, error) {
	if m.params.Arguments != nil && !json.Valid(m.params.Arguments) {
		return nil, errors.New("its arguments are not JSON")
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
		m.params.Meta[mcp.MetaKeyClientInfo] = clientInfo
		m.params.Meta[mcp.MetaKeyClientCapabilities] = struct{}{}
	}
	id, err := jsonrpc.MakeID(float64(firstRequestID + requestCount.Add(1)))
	return &jsonrpc.Request{ID: id, Method: m.method, Params: exactjson.Encode(m.params)}, err
}

// handshake opens a session. If version is empty, it negotiates the newest version that the server supports,
// unless the server has sessions only under an older version. Without sessions, all rooms would share the state
// that the server's tools keep.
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
	if current.secretUnreadable {
		return session{}, errors.New(reasonSecretUnreadable)
	}
	tripper := &roundTripper{server: s}
	client := mcp.NewClient(clientInfo, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	opened, err := client.Connect(ctx, tripper.transport(), &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return session{}, errors.New(classifyFailure(ctx, err, tripper.snapshot(), current).Reason)
	}
	negotiated := session{id: opened.ID(), version: opened.InitializeResult().ProtocolVersion}
	tripper.disabled.Store(true) // Closing the SDK's client would otherwise end the session.
	_ = opened.Close()
	return negotiated, nil
}

// closeSession tells the server that a session has ended.
func (s *server) closeSession(ctx context.Context, ended session) {
	if ended.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if response, err := s.sendInSession(ctx, ended, http.MethodDelete, nil); err == nil {
		_ = response.Body.Close()
	}
}
