package server_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"convoy.dev/convoy/runtime/store/storetest"
)

const agentTrace, agentSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

// traced calls a tool inside the agent's trace.
func (b *bank) traced(tool string) string {
	return b.request(b.gateway.Addr(), "POST /mcp", "kiosk-hush-1", fmt.Sprintf(
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "_meta": {"traceparent": "00-%s-%s-01"}}}`, tool, agentTrace, agentSpan))
}

func (b *bank) withToolServerKey() *bank {
	b.secrets.Store("core", "core-hush-2")
	b.Eventually(b.admin).WithArguments("GET /admin/status", "admin-hush-1").Should(ContainSubstring(`"reachable":true`))
	return b
}

func TestMetricsAreBoundedAndHaveAllThatTheAlertsAndTheDashboardRead(t *testing.T) {
	b := open(t).withToolServerKey()
	for _, tool := range []string{"pay", "pay", "remove_from_selection", "made-up", "audit"} {
		b.call("kiosk-hush-1", tool)
	}
	metrics := strings.TrimPrefix(b.admin("GET /metrics", ""), "200 ")
	b.Expect(metrics).To(And(
		ContainSubstring(`convoy_calls_total{station="bank",tool="pay"} 2`),
		ContainSubstring(`convoy_refusals_total{code="InvalidArguments",station="bank"} 1`),
		ContainSubstring(`convoy_journeys_total{event="completed",playbook="payment",station="bank"} 2`),
		ContainSubstring(`convoy_submit_calls_total{skill="pay",state="sent",station="bank"} 2`),
		ContainSubstring(`convoy_upstream_duration_seconds_count{outcome="answered",station="bank",upstream="core"} 2`),
		ContainSubstring(`convoy_mode{mode="observe",station="bank"} 1`),
		Not(MatchRegexp("made-up|kiosk"))))
	b.Expect(promlint.New(strings.NewReader(metrics)).Lint()).To(BeEmpty())
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile("../../config/monitoring/" + file)
		b.Expect(err).To(Succeed())
		for _, name := range regexp.MustCompile(`convoy_\w+`).FindAllString(string(text), -1) {
			if !strings.HasPrefix(name, "convoy_store_") || storetest.Postgres() == "" { // Only SQLite has a volume.
				b.Expect(metrics).To(ContainSubstring("\n"+name+"{"), file)
			}
		}
	}
}

func TestWithNoExporterTheAgentsTraceStillReachesTheToolServerAndTheLog(t *testing.T) {
	b := open(t).withToolServerKey()
	b.Expect(b.traced("pay")).To(ContainSubstring(fmt.Sprintf("00-%s-%s-01 00-%[1]s-%[2]s-01", agentTrace, agentSpan)))
	b.Eventually(b.seen).Should(gbytes.Say(`{"station":"/bank","id":"\d+",.*"event":"sent".*"traceId":"` + agentTrace + `"}\n`))
}

func TestSpansLinkTheAgentsTraceToTheToolServer(t *testing.T) {
	spans := gbytes.NewBuffer()
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var export collector.ExportTraceServiceRequest
		if proto.Unmarshal(body, &export) == nil {
			for _, span := range export.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
				fmt.Fprintf(spans, "%s %s in %x under %x: %s\n", span.GetKind(), span.GetName(), span.GetTraceId(), span.GetParentSpanId(), hex.EncodeToString(span.GetSpanId()))
			}
		}
	}))
	t.Cleanup(backend.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", backend.URL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	b := openSerial(t).withToolServerKey()
	answer := b.traced("pay")

	server := regexp.MustCompile(`SERVER tools/call pay in ` + agentTrace + ` under ` + agentSpan + `: (\w+)`)
	b.Eventually(spans.Contents).Should(MatchRegexp(server.String()))
	client := regexp.MustCompile(`CLIENT tools/call echo in ` + agentTrace + ` under ` + string(server.FindSubmatch(spans.Contents())[1]) + `: (\w+)`).FindSubmatch(spans.Contents())
	b.Expect(client).To(HaveLen(2))
	b.Expect(answer).To(ContainSubstring("00-%s-%s-01", agentTrace, client[1]))
}
