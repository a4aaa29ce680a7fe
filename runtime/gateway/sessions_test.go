package gateway_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/gateway"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
)

func (*recorder) HasHostSessions() bool { return false }

// statelessRecorder is a station whose rooms.fallback is stateless.
type statelessRecorder struct {
	recorder
	ended chan string
}

func (*statelessRecorder) HasHostSessions() bool { return true }

func (r *statelessRecorder) EndHostSession(_ context.Context, caller protocol.Caller, id string) error {
	r.ended <- caller.ID + " " + id
	return nil
}

func TestOnlyAStatelessStationHandsOutSessionIDs(t *testing.T) {
	g, logger := NewWithT(t), slog.New(slog.DiscardHandler)
	dial := func(url string) *mcp.ClientSession {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: &http.Client{Transport: bearer("ana")}},
			&mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		g.Expect(err).To(Succeed())
		t.Cleanup(func() { _ = session.Close() })
		return session
	}
	g.Expect(dial(start(t).url).ID()).To(BeEmpty())

	callers, served := identity.New("shop", nil, logger), &statelessRecorder{ended: make(chan string, 2)}
	g.Expect(callers.Apply(v1alpha1.Auth{Tokens: []v1alpha1.Token{{Name: "ana"}}}, nil, identity.Values{Secret: func(v1alpha1.SecretKeyRef) (string, error) { return "ana", nil }})).To(Succeed())
	server := httptest.NewServer(gateway.New("desk", served, callers, logger))
	t.Cleanup(server.Close)
	one, other := dial(server.URL), dial(server.URL)
	g.Expect(one.ID()).NotTo(BeElementOf("", other.ID()))

	_, err := one.CallTool(t.Context(), &mcp.CallToolParams{Name: "refuse"})
	g.Expect(err).To(Succeed())
	g.Expect(served.request.Load().HostSession).To(Equal(one.ID()))
	g.Expect(one.Close()).To(Succeed())
	g.Expect(served.ended).To(Receive(Equal("ana " + one.ID())))
	for id, status := range map[string]int{one.ID(): http.StatusNotFound, other.ID(): http.StatusOK} {
		g.Expect(fixture{url: server.URL}.post(t, "/mcp", call(`{"name": "refuse"}`), http.Header{"Mcp-Session-Id": {id}}).status).To(Equal(status))
	}

	for token, status := range map[string]int{"ana": http.StatusBadRequest, "nobody": http.StatusUnauthorized} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodDelete, server.URL+"/mcp", nil)
		response, err := bearer(token).RoundTrip(request)
		g.Expect(err).To(Succeed())
		g.Expect(response).To(HaveHTTPStatus(status))
		g.Expect(response.Body.Close()).To(Succeed())
	}
	g.Expect(served.ended).NotTo(Receive())
}
