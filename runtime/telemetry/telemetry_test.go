package telemetry

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"go.opentelemetry.io/otel/trace/noop"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
)

func TestCallGuardRoomAndVolumeProblemsAreExported(t *testing.T) {
	telemetry := New("shop", noop.NewTracerProvider())
	telemetry.Watch(func() (status.Report, bool) {
		return status.Report{UnreadableRooms: 2, Volume: &status.Volume{CapacityBytes: 100, AvailableBytes: 7}}, true
	})
	for _, entry := range []protocol.LogEntry{
		{Event: "errored"}, {Event: "errored", Undo: true}, {Event: "undone", Playbook: "return"},
		{Event: "refused"}, {Event: "refused", Unchecked: true}, {Event: "wouldRefuse", Unchecked: true}, {Event: "expired", Unsent: 3},
	} {
		entry.Skill = "refund"
		telemetry.Count(&entry)
	}
	scrape := httptest.NewRecorder()
	telemetry.Handler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, series := range []string{
		`submit_calls_total{skill="refund",state="errored",station="shop"} 1`, `guards_unchecked_total{skill="refund",station="shop"} 1`,
		`undo_calls_total{skill="refund",state="errored",station="shop"} 1`, `journeys_total{event="undone",playbook="return",station="shop"} 1`,
		`unreadable_rooms{station="shop"} 2`, `store_capacity_bytes{station="shop"} 100`, `store_available_bytes{station="shop"} 7`,
		`lines_expired_unsent_total{station="shop"} 3`,
	} {
		NewWithT(t).Expect(scrape.Body.String()).To(ContainSubstring("\nconvoy_" + series + "\n"))
	}
}

func TestEachChoiceOfMethodHasItsOwnSeries(t *testing.T) {
	telemetry := New("shop", noop.NewTracerProvider())
	telemetry.Watch(func() (status.Report, bool) {
		return status.Report{Mode: calibration.Observe, Choices: []status.Choice{
			{Name: "return/settle", ModeStatus: calibration.ModeStatus{Mode: calibration.Enforce}, Evidence: calibration.Evidence{Door: "method:return/settle", Right: 40}},
			{Name: "return/ship", ModeStatus: calibration.ModeStatus{Mode: calibration.Observe}, Evidence: calibration.Evidence{Door: "method:return/ship", Alarm: true}},
		}}, true
	})
	scrape := httptest.NewRecorder()
	telemetry.Handler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, series := range []string{
		`mode{mode="enforce",station="shop"} 0`,
		`choice_mode{choice="return/settle",mode="enforce",station="shop"} 1`, `choice_mode{choice="return/ship",mode="enforce",station="shop"} 0`,
		`evidence_decisions{door="method:return/settle",station="shop",verdict="right"} 40`, `drift_alarm{door="method:return/ship",station="shop"} 1`,
	} {
		NewWithT(t).Expect(scrape.Body.String()).To(ContainSubstring("\nconvoy_" + series + "\n"))
	}
}
