package gateway

import (
	"bufio"
	"context"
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

// slowStation answers a call once it is released.
type slowStation struct {
	Station
	release chan struct{}
}

func (s slowStation) Call(context.Context, protocol.Request) (protocol.Answer, error) {
	<-s.release
	return protocol.Answer{Raw: []byte("{\"content\": [],\r\n\"structuredContent\": {}}")}, nil
}

func TestAHostGetsBytesThatItCanReadWhileItWaits(t *testing.T) {
	const (
		wantsProgress = `, "_meta": {"progressToken": 7}`
		answer        = `\{"jsonrpc":"2.0","id":1,"result":\{"content":\s*\[\],\s*"structuredContent":\s*\{\}\}\}`
		asJSON        = `^application/json \n{2,}` + answer + `$`
		lastEvent     = `event: message\ndata: ` + answer + `\n\n$`
	)
	progress := func(value string) string {
		return `event: message\ndata: [^\n]*"progressToken":7,"progress":` + value + `\}\}\n\n`
	}
	for _, c := range []struct{ accept, meta, want string }{
		{acceptBoth, "", asJSON},
		{"*/*", wantsProgress, asJSON},
		{"Application/JSON;q=0.9", wantsProgress, asJSON},
		{"text/event-stream", "", `^text/event-stream (:\n\n)+` + lastEvent},
		{acceptBoth, wantsProgress, `^text/event-stream ` + progress("0") + progress(`0\.001`) + `(` + progress(`[\d.]+`) + `)*` + lastEvent},
	} {
		for _, contentType := range []string{jsonType, jsonType + "; charset=utf-8"} { // The second is served by the SDK.
			g, station := NewWithT(t), slowStation{release: make(chan struct{})}
			gateway := &gateway{station: station, logger: slog.New(slog.DiscardHandler), heartbeatInterval: time.Millisecond}
			serve := gateway.direct(gateway.mcpHandler("test"))
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				g.Expect(serve(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, protocol.Caller{})))).To(Succeed())
			}))
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader(
				`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "slow"`+c.meta+`}}`))
			request.Header = http.Header{"Content-Type": {contentType}, "Accept": {c.accept}}
			response, err := http.DefaultClient.Do(request)
			g.Expect(err).NotTo(HaveOccurred())
			var body strings.Builder
			lines := bufio.NewReader(io.TeeReader(response.Body, &body))
			for range 6 {
				g.Expect(lines.ReadString('\n')).Error().NotTo(HaveOccurred())
			}
			close(station.release)
			g.Expect(io.ReadAll(lines)).Error().NotTo(HaveOccurred())
			g.Expect(response.Body.Close()).To(Succeed())
			server.Close()
			g.Expect(response.Header.Get("Content-Type")+" "+body.String()).To(MatchRegexp(c.want), "accepting %s", c.accept)
		}
	}
}

func TestAnOlderHostGetsOnlyAnObjectAsStructuredContent(t *testing.T) {
	for raw, want := range map[string]string{
		`{"content": [{"type": "text", "text": "two"}], "structuredContent" : [1, 2]}`: `{"content": [{"type": "text", "text": "two"}]}`,
		`{"content": [], "structuredContent": 9007199254740993}`:                       `{"content": [{"type": "text", "text": "9007199254740993"}]}`,
		`{"content": [], "structuredContent": null}`:                                   `{"content": []}`,
		`{"structuredContent": {"structuredContent": [1]}}`:                            `{"structuredContent": {"structuredContent": [1]}}`,
	} {
		g := NewWithT(t)
		g.Expect(toolResult(protocol.Answer{Raw: []byte(raw)}, false)).To(MatchJSON(want))
		g.Expect(toolResult(protocol.Answer{Raw: []byte(raw)}, true)).To(MatchJSON(`{"resultType": "complete", ` + raw[1:]))
	}
}
