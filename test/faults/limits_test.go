//go:build linux

package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

// overLimitCase is an input that a running gateway must refuse.
type overLimitCase struct {
	name string
	// limit is the text that names the limit in the refusal.
	limit   string
	prepare preparation
}

// preparation returns a function that sends the input and returns the response.
type preparation func(s *shop, replica *rig.Replica, room string) (send func() string)

// listOf returns a JSON list of n copies of element.
func listOf(element string, n int) string {
	return "[" + strings.Repeat(element+",", n-1) + element + "]"
}

func describeResponse(body []byte, err error) string { return fmt.Sprint(err, " ", string(body)) }

func posting(body func(room string) []byte) preparation {
	return func(_ *shop, replica *rig.Replica, room string) func() string {
		made := body(room)
		return func() string {
			response, err := replica.Post(bytes.NewReader(made))
			// The gateway closes the connection after a 413, and the client may notice that before it reads the response.
			for try := 0; try < 5 && (errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)); try++ {
				response, err = replica.Post(bytes.NewReader(made))
			}
			return describeResponse(response, err)
		}
	}
}

// calling inserts a value into a call without encoding it, because an encoder would reject some of the values.
func calling(tool, argument string, value func() string) preparation {
	return posting(func(room string) []byte {
		body := rig.Request{Room: room, Tool: tool, Args: rig.Object{argument: json.RawMessage(`"VALUE"`)}}.Body()
		return bytes.Replace(body, []byte(`"VALUE"`), []byte(value()), 1)
	})
}

func text(bytes int) func() string {
	return func() string { return `"` + strings.Repeat("a", bytes) + `"` }
}

// filling adds notes until one is refused, up to the given number of times.
func filling(times int, value func() string) preparation {
	return func(s *shop, replica *rig.Replica, room string) func() string {
		send := calling("note", "text", value)(s, replica, room)
		for range times {
			if strings.Contains(send(), `"isError":true`) {
				break
			}
		}
		return send
	}
}

// nearRequestLimit is a size that keeps a request just within its limit.
const nearRequestLimit = httpjson.MaxRequest - 1000

var overLimitCases = []overLimitCase{
	{"request", "limit of 4 MiB", calling("note", "text", text(10*httpjson.MaxRequest))},
	{"request text", "at most 8 KiB", calling("seek_guidance", "request", text(10*protocol.MaxRequestBytes))},
	{"forEach", "at most 50 elements", calling("check", "cards", func() string { return listOf("1", 10*engine.MaxForEach) })},
	{"lines", "at most 200 lines", filling(10*journey.MaxLines, text(1))},
	{"room of long texts", "at most 12 MiB", filling(10*journey.MaxRoomBytes>>20, text(1<<20))},
	{"room of tiny values", "at most 12 MiB", filling(100, func() string { return listOf(`{"a":0}`, 30_000) })},
	{"room of the largest requests", "at most 12 MiB", filling(10, text(nearRequestLimit))},
	{"room of offers", "at most 12 MiB", func(s *shop, replica *rig.Replica, room string) func() string {
		s.onCall("check", 1, func(call rig.Call) http.HandlerFunc {
			return call.Result(`{"content":[],"structuredContent":{"gifts":` + listOf("{}", 200) + `}}`)
		})
		return calling("gift", "text", text(1<<20))(s, replica, room)
	}},
	{"deep nesting", "limit of 1000 levels", calling("note", "text", func() string {
		return strings.Repeat("[", nearRequestLimit/2) + strings.Repeat("]", nearRequestLimit/2)
	})},
	{"tiny values", "limit of 100000 keys and values", calling("note", "text", func() string { return listOf("0", nearRequestLimit/2) })},
	{"huge exponents", "exponent of 400", calling("note", "text", func() string { return listOf("1e999999999", 90_000) })},
	{"long number", "limit of 400 digits", calling("note", "text", func() string { return strings.Repeat("9", nearRequestLimit) })},
	{"batch", "limit of 20 messages", posting(func(room string) []byte { return []byte(listOf(string(selection(room).Body()), 4000)) })},
	{"upstream answer", "limit of 4 MiB", func(s *shop, replica *rig.Replica, room string) func() string {
		result := `{"content":[{"type":"text","text":` + text(40<<20)() + `}]}`
		s.onCall("check", 1, func(call rig.Call) http.HandlerFunc { return call.Result(result) })
		return calling("check", "ref", text(1))(s, replica, room)
	}},
	{"label file", "limit of 8 MiB", func(_ *shop, replica *rig.Replica, _ string) func() string {
		const row = `{"text": "send me a parcel", "label": "order"}` + "\n"
		file := strings.Repeat(row, 10*admin.MaxLabelBytes/len(row))
		return func() string {
			return describeResponse(replica.Admin(http.MethodPost, "/admin/labels", strings.NewReader(file)))
		}
	}},
	{"work of an expression", "limit of 1000000 steps", calling("check", "rates", func() string { return listOf("1", 3200) })},
}

func (e overLimitCase) expect(t testing.TB, got string) {
	t.Helper()
	if !strings.Contains(got, e.limit) {
		t.Errorf("%s: want a refusal with %q, got %.600s", e.name, e.limit, got)
	}
}

func TestTheRefusalOfInputOverALimitNamesTheLimit(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	for _, e := range overLimitCases {
		e.expect(t, e.prepare(s, replica, e.name)())
	}
	s.finishAndAudit(s.staged(room, replica), replica)
}

// BenchmarkRefusal sends each input to a new gateway and reports that process's peak memory, which includes the
// calls that filled a room. On a busy machine, cpu-ms/op varies less than ns/op.
func BenchmarkRefusal(b *testing.B) {
	for _, e := range overLimitCases {
		b.Run(e.name, func(b *testing.B) {
			var peak int64
			var cpu time.Duration
			for b.Loop() {
				b.StopTimer()
				s := openShop(b, filepath.Join(b.TempDir(), "store.db"), false)
				replica := s.replica()
				send := e.prepare(s, replica, room)
				before := rig.CPUTime(replica.PID())
				b.StartTimer()
				got := send()
				b.StopTimer()
				cpu, peak = cpu+rig.CPUTime(replica.PID())-before, max(peak, rig.PeakRSS(replica.PID()))
				replica.Kill()
				e.expect(b, got)
				b.StartTimer()
			}
			report(b, cpu, peak)
		})
	}
}

func report(b *testing.B, cpu time.Duration, peak int64) {
	b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(peak>>20), "peak-MiB")
}
