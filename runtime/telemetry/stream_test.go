package telemetry

import (
	"bufio"
	"io"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.opentelemetry.io/otel/trace/noop"

	"convoy.dev/convoy/runtime/protocol"
)

func TestAStalledReaderDelaysNoCallAndEachEntryIsWrittenOrCounted(t *testing.T) {
	const entries = 2 * streamBacklog
	reader, writer := io.Pipe()
	telemetry := New("desk", noop.NewTracerProvider())
	stream := telemetry.Stream(writer, "shop/desk")
	for range entries {
		stream.Add(&protocol.LogEntry{Event: "added"})
	}
	go func() {
		stream.Close()
		<-stream.stopped
		_ = writer.Close()
	}()
	written := 0
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		written++
	}
	if dropped := int(testutil.ToFloat64(telemetry.unstreamed)); written < streamBacklog || written+dropped != entries {
		t.Errorf("%d written and %d dropped, of %d", written, dropped, entries)
	}
}
