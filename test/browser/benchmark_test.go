package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

// BenchmarkPages serves each page from a store with 500,000 entries in its log and 20,000 decisions.
func BenchmarkPages(b *testing.B) {
	d := openDesk(b)
	stored := storetest.Open(b, d.store, "/desk")
	for batch := range 500 {
		var commit store.Commit
		for i := range 200 {
			room := fmt.Sprint(batch, "-", i)
			for _, event := range []string{"opened", "refused", "added", "sent", "completed"} {
				commit.Log = append(commit.Log, &protocol.LogEntry{Time: time.Now(), Caller: "agent", Room: room, Event: event, Playbook: "send-a-gift", Skill: "pick"})
			}
			if i%5 == 0 {
				commit.Decisions = append(commit.Decisions, protocol.Decision{
					ID: room, Door: calibration.SeekGuidance, At: time.Now(), Mode: calibration.Observe, Settled: true, Text: "could you post a gift to flat " + room,
				})
			}
		}
		d.Expect(stored.Commit(b.Context(), commit)).To(Succeed())
	}
	d.Expect(stored.Import(b.Context(), nil)).To(Succeed()) // Tells the learner that there is evidence.
	d.Eventually(func() string { return d.adminRequest("/admin/status", nil) }).Should(MatchRegexp(`"rooms":\d{4}`))
	for _, page := range []string{"/", "/console/playbooks/send-a-gift", "/console/rooms", "/console/room?caller=agent&room=0-0", "/console/calibration", "/console/labels"} {
		b.Run(strings.TrimPrefix(page, "/console/"), func(b *testing.B) {
			for b.Loop() {
				if answer := d.adminRequest(page, nil); !strings.HasPrefix(answer, "200") {
					b.Fatal(answer)
				}
			}
		})
	}
}
