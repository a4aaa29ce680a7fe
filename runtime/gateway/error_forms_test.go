package gateway_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/gateway"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// objector is a station whose tools want a header, and whose tool server knows no resource.
type objector struct{ recorder }

func (*objector) InputSchema(context.Context, protocol.Caller, string) map[string]any {
	return map[string]any{"properties": map[string]any{"region": map[string]any{"x-mcp-header": "Region"}}}
}

func (*objector) GetContent(context.Context, protocol.Request, toolcall.Content) (toolcall.Result, error) {
	return toolcall.Result{Outcome: toolcall.Unknown, Fault: &toolcall.Fault{Code: new(int64(-32002)), Message: "no such page"}}, nil
}

func TestErrorsHaveTheFormThatTheHostsProtocolAsksFor(t *testing.T) {
	g, logger := NewWithT(t), slog.New(slog.DiscardHandler)
	callers := identity.New("shop", nil, logger)
	g.Expect(callers.Apply(v1alpha1.Auth{Tokens: []v1alpha1.Token{{Name: "ana"}}}, nil, identity.Values{Secret: func(v1alpha1.SecretKeyRef) (string, error) { return "ana", nil }})).To(Succeed())
	server := httptest.NewServer(gateway.New("desk", new(objector), callers, logger))
	t.Cleanup(server.Close)
	const meta = `, "_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}`
	for _, c := range []struct {
		version, method, name, params string
		status                        int
		want                          string
	}{
		{"2026-07-28", "tools/call", "raw", `"name": "raw", "arguments": {"region": "eu"}` + meta, http.StatusBadRequest, `"code":-32020`},
		{"2026-07-28", "resources/read", "wiki://x", `"uri": "wiki://x"` + meta, http.StatusBadRequest, `"code":-32602,"message":"no such page","data":{"uri":"wiki://x"}`},
		{"2025-11-25", "resources/read", "wiki://x", `"uri": "wiki://x"`, http.StatusOK, `"code":-32002,"message":"no such page","data":{"uri":"wiki://x"}`},
	} {
		got := fixture{url: server.URL}.post(t, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "`+c.method+`", "params": {`+c.params+`}}`,
			http.Header{"Mcp-Protocol-Version": {c.version}, "Mcp-Method": {c.method}, "Mcp-Name": {c.name}})
		g.Expect(got.body).To(ContainSubstring(c.want))
		g.Expect(got.status).To(Equal(c.status), got.body)
	}
}
