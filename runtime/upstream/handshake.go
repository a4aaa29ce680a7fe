package upstream

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrOldTransport means that an MCP server has only the transport of protocol 2024-11-05.
var ErrOldTransport = errors.New("the tool server uses the old HTTP+SSE transport, which Convoy does not support: " +
	"use its Streamable HTTP endpoint, which is often /mcp, or put a bridge in front of it")

// greeting is what a server says about itself in a handshake.
type greeting struct {
	instructions                       string
	hasTools, hasResources, hasPrompts bool
}

// handshake opens a session. If version is empty, it negotiates the newest version that the server supports,
// unless the server has sessions only under an older version. Without sessions, all rooms would share the state
// that the server's tools keep.
func (s *server) handshake(ctx context.Context, version string) (session, error) {
	isForListing := version == ""
	if isForListing && s.processes != nil { // Older stdio servers may ignore the newer handshake, or exit on it.
		if opened, err := s.connect(ctx, lastSessionProtocol, true); !errors.As(err, new(refusedHandshake)) {
			return opened, err
		}
	}
	newest, err := s.connect(ctx, version, isForListing)
	if err != nil || !newest.modern() || newest.id != "" {
		return newest, err
	}
	if older, _ := s.connect(ctx, lastSessionProtocol, false); older.id != "" { // A server may refuse the older version.
		return older, nil
	}
	return newest, ctx.Err()
}

// refusedHandshake is a handshake that the server has answered with a JSON-RPC error.
type refusedHandshake struct{ error }

// connect makes a handshake. It keeps the greeting only if isForListing is true, because a server may greet each
// session in its own way.
func (s *server) connect(ctx context.Context, version string, isForListing bool) (session, error) {
	current, err := s.authorized(ctx)
	if err != nil {
		return session{}, err
	}
	tripper := &roundTripper{server: s, settings: current}
	transport := &mcp.StreamableClientTransport{Endpoint: s.url, DisableStandaloneSSE: true, MaxRetries: 2, HTTPClient: &http.Client{
		Transport: tripper, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	client := mcp.NewClient(clientInfo, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	opened, err := client.Connect(withoutSDKValues{ctx}, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return session{}, s.handshakeError(ctx, err, tripper.snapshot(), current)
	}
	result := opened.InitializeResult()
	if can := cmp.Or(result.Capabilities, &mcp.ServerCapabilities{}); isForListing {
		s.greeting.Store(&greeting{current.secrets.redact(result.Instructions), can.Tools != nil, can.Resources != nil, can.Prompts != nil})
	}
	negotiated := session{id: opened.ID(), version: result.ProtocolVersion}
	tripper.disabled.Store(true) // Closing the SDK's client would otherwise end the session.
	_ = opened.Close()
	return negotiated, nil
}

// withoutSDKValues hides what the SDK's server has put in the context of a host's request. The SDK's client would
// otherwise send the host's protocol version as its own.
type withoutSDKValues struct{ context.Context }

func (c withoutSDKValues) Value(key any) any {
	if reflect.TypeOf(key).PkgPath() == reflect.TypeFor[mcp.Client]().PkgPath() {
		return nil
	}
	return c.Context.Value(key)
}

func (s *server) handshakeError(ctx context.Context, cause error, delivery deliveryState, used *settings) error {
	failure := classifyFailure(ctx, cause, delivery, used)
	switch s.discardToken(ctx, used, delivery.status); {
	case slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, delivery.status) && s.hasOldTransport(ctx):
		return ErrOldTransport
	case failure.Fault != nil && failure.Fault.Code != nil:
		return refusedHandshake{errors.New(failure.Reason)}
	default:
		return errors.New(failure.Reason)
	}
}

var endpointEvent = regexp.MustCompile(`^event: ?endpoint$`)

// hasOldTransport reports whether a GET opens a stream that starts by naming another endpoint.
func (s *server) hasOldTransport(ctx context.Context) bool {
	const wait, maxBytes = 2 * time.Second, 4 << 10
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	response, err := s.sendInSession(ctx, session{}, http.MethodGet, nil)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(io.LimitReader(response.Body, maxBytes)); lines.Scan(); {
		if endpointEvent.Match(lines.Bytes()) {
			return true
		}
	}
	return false
}
