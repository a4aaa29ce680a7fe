//go:build interop && linux

package kits_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/test/rig"
)

const idempotencyKey = "convoy.dev/idempotency-key"

// lostAnswer loses answers that the gateway has written in full, so that only the key can reveal the retry.
func lostAnswer(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Three vouchers, please."}})
	for id, lose := range map[string]fault{"call_a": dropConnection, "call_b": gatewayTimeout, "call_c": breakStream} {
		calls, writes := len(s.callMeta(idempotencyKey)), len(s.written())
		s.spoil(lose, streamAnswer)
		c.request(id + " " + voucher)
		c.expect(`gift`)
		keys := s.callMeta(idempotencyKey)[calls:]
		g.Expect(keys).To(HaveExactElements(HavePrefix(id+":"), keys[0]))
		g.Expect(s.written()).To(HaveLen(writes+1), id)
	}
	c.end()
}

func lostAnswerToAConfirmedSubmit(t *testing.T, g Gomega, h *host, s *shop) {
	c, digest := stageRefund(t, h, s, []any{true})
	s.spoil(nil, dropConnection)
	c.call(submit(digest), sent)
	g.Expect(c.prompt.toolNames()).To(ContainElement("send_voucher"))
	g.Expect(c.end()).To(HaveLen(1))
	g.Expect(s.written()).To(Equal(refundWrites))
}

// lostAnswerToAFailedSubmit checks that the kit's own retry does not count as the agent's wish to try again.
func lostAnswerToAFailedSubmit(t *testing.T, g Gomega, h *host, s *shop) {
	s.tools.Intercept(func(call rig.Call) http.HandlerFunc {
		return call.Result(`{"isError": true, "content": [{"type": "text", "text": "The bank is closed."}]}`)
	})
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Use DE89."}})
	digest := c.call(setAccount("DE89"), digestShown)
	s.spoil(dropConnection)
	c.call(submit(digest), `The bank is closed`)
	g.Expect(s.written()).To(HaveLen(1))

	s.spoil(dropConnection)
	c.call(`submit_selection {"digest": "`+s.digest(t, "chat")+`", "retry": ["l1"]}`, `The bank is closed`)
	g.Expect(s.written()).To(HaveLen(2))
	c.end()
}

func modelRepeatsAnUnansweredCall(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"A voucher, please."}})
	s.spoil(dropConnection, dropConnection, dropConnection, refuseAsBusy)
	c.call(voucher, `may have taken effect`)
	c.call(voucher, `RoomBusy`)
	c.call(voucher, `(?s)gift.*count as one call`)
	g.Expect(s.written()).To(HaveLen(1))
	c.call(voucher, `gift`)
	g.Expect(s.written()).To(HaveLen(2), "a call that comes after the answer is a new write")
	c.end()
}

func resumedRun(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"A voucher, please."}, Resume: true})
	c.request("call_1 " + voucher)
	c.expect(`gift`)
	c.reply()
	c.mustBePrompted()
	if c.prompt.Messages[len(c.prompt.Messages)-1].Role == "user" { // This host repeats the run from its start.
		c.request("call_1 " + voucher)
		c.expect(`gift`)
	}
	c.end()
	g.Expect(s.callMeta(idempotencyKey)).To(HaveLen(2))
	g.Expect(s.written()).To(HaveLen(1))
}

func providerReusesIDs(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"A voucher.", "A voucher.", "Another kind."}})
	var want []any
	send := func(kind string) {
		c.request(`call_0 send_voucher {"config": "` + kind + `"}`)
		c.expect(kind)
		want = append(want, ContainSubstring(kind))
	}
	send("gift")
	c.reply()
	send("gift")
	c.reply()
	send("apology")
	if !h.isOpenAI { // That SDK ends a run in which two calls have one ID.
		send("apology")
		send("birthday")
	}
	c.end()
	g.Expect(s.written()).To(HaveExactElements(want...))
}

func equalCallsInParallel(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Two vouchers, please."}})
	c.request("call_1 "+voucher, "call_2 "+voucher)
	c.expect(`gift`)
	c.end()
	g.Expect(s.written()).To(HaveLen(2))
}
