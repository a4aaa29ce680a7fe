// Package telemetry exports a gateway's metrics and traces, and streams its audit log. It wraps the station and
// the tool servers, so that they do not depend on it.
package telemetry

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
)

// Telemetry holds the metrics and the tracer of one gateway. Label values are only names from the station's
// resources or Convoy's own constants. They are never a caller, a room, or text from an agent.
type Telemetry struct {
	registry *prometheus.Registry
	register prometheus.Registerer
	tracer   trace.Tracer

	calls, refusals, journeys, sends, undos, wouldRefuse, unchecked *prometheus.CounterVec
	callSeconds, upstreamSeconds                                    *prometheus.HistogramVec
	unstreamed, unsent                                              prometheus.Counter
}

var buckets = []float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}

// New returns the telemetry of the named station.
func New(name string, traces trace.TracerProvider) *Telemetry {
	t := &Telemetry{registry: prometheus.NewRegistry(), tracer: traces.Tracer("convoy.dev/convoy")}
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	t.register = prometheus.WrapRegistererWithPrefix("convoy_", prometheus.WrapRegistererWith(prometheus.Labels{"station": name}, t.registry))
	metrics := promauto.With(t.register)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return metrics.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return metrics.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	t.calls = counter("calls_total", "Tool calls by agents, including refused calls.", "tool")
	t.refusals = counter("refusals_total", "Tool calls that were refused.", "code")
	t.journeys = counter("journeys_total", "Journeys that opened or ended.", "playbook", "event")
	t.sends = counter("submit_calls_total", "Calls to tool servers made by submits, by final state.", "skill", "state")
	t.undos = counter("undo_calls_total", "Calls to tool servers made by undos, by final state.", "skill", "state")
	t.wouldRefuse = counter("would_refuse_total", "Calls that a rule in audit mode would have refused.", "object", "code")
	t.unchecked = counter("guards_unchecked_total", "Calls that were refused because a guard could not be evaluated.", "skill")
	t.callSeconds = histogram("call_duration_seconds", "Time to answer a tool call, including the time spent in tool servers.")
	t.upstreamSeconds = histogram("upstream_duration_seconds", "Time that a tool server took to answer a call.", "upstream", "outcome")
	t.unsent = counter("lines_expired_unsent_total", "Pending lines that had never been sent when their room expired.").WithLabelValues()
	t.unstreamed = counter("log_entries_unstreamed_total", "Audit entries that were not streamed because standard output was too slow. They are still in the store.").WithLabelValues()
	return t
}

// Handler serves the metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// Count updates the counters for an entry of the audit log.
func (t *Telemetry) Count(entry *protocol.LogEntry) {
	if entry.Unchecked && entry.Event != protocol.EventWouldRefuse { // A rule in audit mode refuses nothing.
		t.unchecked.WithLabelValues(entry.Skill).Inc()
	}
	if entry.Unsent > 0 {
		t.unsent.Add(float64(entry.Unsent))
	}
	switch entry.Event {
	case protocol.EventOpened, protocol.EventCompleted, protocol.EventAbandoned, protocol.EventReplaced, protocol.EventExpired, protocol.EventExited, protocol.EventUndone:
		if entry.Playbook != "" {
			t.journeys.WithLabelValues(entry.Playbook, entry.Event).Inc()
		}
	case protocol.EventWouldRefuse:
		t.wouldRefuse.WithLabelValues(entry.Auditing, entry.Code).Inc()
	case string(protocol.Sent), string(protocol.Failed), string(protocol.Errored), string(protocol.Held), string(protocol.Unknown):
		if entry.Undo {
			t.undos.WithLabelValues(entry.Skill, entry.Event).Inc()
		} else {
			t.sends.WithLabelValues(entry.Skill, entry.Event).Inc()
		}
	}
}

// Station is a station whose calls are counted and traced.
type Station struct {
	*station.Station
	*Telemetry
}

// Call serves a call in a new span, which is a child of the agent's span if ctx has one.
func (s Station) Call(ctx context.Context, request protocol.Request) (protocol.Answer, error) {
	ctx, span := s.tracer.Start(ctx, "tools/call", trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()
	if span.SpanContext().HasTraceID() {
		request.TraceID = span.SpanContext().TraceID().String()
	}
	began := time.Now()
	answer, err := s.Station.Call(ctx, request)
	if err != nil { // The tool is unknown, so its name is text from the agent and must not become a label.
		span.SetStatus(codes.Error, "unknown tool")
		return answer, err
	}
	s.callSeconds.WithLabelValues().Observe(time.Since(began).Seconds())
	s.calls.WithLabelValues(request.Tool).Inc()
	if answer.Refusal != nil {
		s.refusals.WithLabelValues(answer.Refusal.Code).Inc()
	}
	if annotateSpan(span, request.Tool) && answer.Refusal != nil {
		span.SetAttributes(attribute.String("convoy.refusal.code", answer.Refusal.Code), attribute.String("convoy.refusal.id", answer.Refusal.ID))
	}
	return answer, nil
}

// annotateSpan names a span according to OpenTelemetry's conventions for MCP, and reports whether the span is
// recording.
func annotateSpan(span trace.Span, tool string) bool {
	if span.IsRecording() {
		span.SetName("tools/call " + tool)
		span.SetAttributes(attribute.String("mcp.method.name", "tools/call"), attribute.String("gen_ai.tool.name", tool))
	}
	return span.IsRecording()
}

// Upstreams are tool servers whose calls are timed and traced.
type Upstreams struct {
	station.Upstreams
	*Telemetry
}

var outcomes = map[toolcall.Outcome]string{
	toolcall.Answered: "answered", toolcall.Errored: "errored", toolcall.Refused: "refused", toolcall.Unreached: "unreached", toolcall.Unknown: "unknown",
}

// Call calls a tool in a new span, whose context is sent to the tool server.
func (u Upstreams) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	ctx, span := u.tracer.Start(ctx, "tools/call", trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()
	began := time.Now()
	result := u.Upstreams.Call(ctx, request)
	outcome := outcomes[result.Outcome]
	u.upstreamSeconds.WithLabelValues(request.Upstream, outcome).Observe(time.Since(began).Seconds())
	if annotateSpan(span, request.Tool) {
		span.SetAttributes(attribute.String("convoy.upstream", request.Upstream))
		if result.Outcome != toolcall.Answered {
			span.SetStatus(codes.Error, outcome)
		}
	}
	return result
}

// Traces returns a provider that exports spans with OTLP over HTTP, if OpenTelemetry's environment variables name
// an endpoint. Otherwise the provider records nothing, but an agent's trace context still reaches the tool server.
func Traces(ctx context.Context, station string) (_ trace.TracerProvider, flush func(context.Context) error, _ error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return noop.NewTracerProvider(), func(context.Context) error { return nil }, nil
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("creating the trace exporter: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "convoy"), attribute.String("convoy.station", station)), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("creating the trace resource: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return provider, provider.Shutdown, nil
}
