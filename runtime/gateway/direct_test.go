package gateway

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
)

// echoStation answers a call with the fields of the request that the gateway built.
type echoStation struct{ Station }

func (echoStation) Call(_ context.Context, request protocol.Request) (protocol.Answer, error) {
	if request.Tool != "known" {
		return protocol.Answer{}, protocol.ErrUnknownTool
	}
	return protocol.Answer{Text: fmt.Sprintf("%s %s %q %t", request.Room, request.Arguments, request.Words, request.CanAsk)}, nil
}

func (echoStation) InputSchema(context.Context, protocol.Caller, string) map[string]any { return nil }

func TestTheDirectPathAnswersAsTheSDKDoes(t *testing.T) {
	g := &gateway{station: echoStation{}, logger: slog.New(slog.DiscardHandler), heartbeatInterval: time.Hour}
	sdk, fallbacks := g.mcpHandler("test"), 0
	direct := g.direct(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fallbacks++
		sdk.ServeHTTP(w, r)
	}))
	const modern = `"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": `
	params := []string{
		`"name": "known"`, `"name": "known", "arguments": {"n": 9007199254740993}`, `"name": "known", "arguments": null`, `"name": "other"`, `"Name": "known"`,
		`"name": "other", "name": "known"`, `"name": "known", "_meta": {"convoy.dev/room": "r", "convoy.dev/request": "é"}`, `"name": "known", "_meta": {"convoy.dev/room": 1}`,
		`"name": "known", "_meta": {` + modern + `{}}`, `"name": "known", "_meta": {` + modern + `{"elicitation": {}}}`, `"name": "known", "_meta": {` + modern + `1}`,
		`"name": "other", "_meta": {` + modern + `{}}`, `"name": "known", "_meta": {` + modern + `{}, "io.modelcontextprotocol/clientInfo": 1}`,
	}
	headers := []http.Header{
		{}, {"Mcp-Protocol-Version": {"2025-06-18"}}, {"Mcp-Protocol-Version": {"1999-01-01"}}, {"Accept": {"application/json"}}, {"Content-Type": {"text/plain"}},
		{"Mcp-Protocol-Version": {"2026-07-28"}}, {"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"known"}},
	}
	requests := 0
	for _, id := range []string{`"id": 7,`, `"id": "a-1",`, `"id": 1.5,`, ``} {
		for _, params := range params {
			for _, header := range headers {
				body := `{"jsonrpc": "2.0", ` + id + ` "method": "tools/call", "params": {` + params + `}}`
				answer := func(serve handler) (string, string) {
					request := httptest.NewRequestWithContext(context.WithValue(t.Context(), callerKey{}, protocol.Caller{}), http.MethodPost, "/mcp", strings.NewReader(body))
					request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
					for name, values := range header {
						request.Header[name] = values
					}
					recorder := httptest.NewRecorder()
					NewWithT(t).Expect(serve(recorder, request)).To(Succeed())
					text, _ := io.ReadAll(recorder.Body)
					return fmt.Sprint(recorder.Code, recorder.Header().Get("Content-Type")), string(text)
				}
				status, text := answer(direct)
				wantedStatus, wanted := answer(func(w http.ResponseWriter, r *http.Request) error {
					ctx, _ := beginExchange(w, r, nil, normalizeHeaders(r.Header))
					sdk.ServeHTTP(w, r.WithContext(ctx))
					return nil
				})
				NewWithT(t).Expect(status+text).To(Equal(wantedStatus+wanted), "%s with %v", body, header)
				requests++
			}
		}
	}
	NewWithT(t).Expect(requests-fallbacks).To(Equal(28), "the requests that took the direct path")
}
