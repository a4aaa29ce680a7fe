//go:build interop && linux

package kits_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/test/rig"
)

const (
	startRefund = `start_playbook {"playbook": "refund-order"}`
	refund      = `refund {"amount": 40}`
	sent        = `^Sent:`
	voucher     = `send_voucher {"config": "gift"}`
	digestShown = `digest (\w+)`
	completed   = `refund-order is completed`
	declined    = `the person did not agree`
)

var refundWrites = []string{`set_account {"account":"DE89"}`, `refund {"amount":40}`}

func setAccount(account string) string { return `set_account {"account": "` + account + `"}` }

func submit(digest string) string { return `submit_selection {"digest": "` + digest + `"}` }

// stageRefund opens a conversation, and takes it to the point where the refund can be submitted.
func stageRefund(t *testing.T, h *host, s *shop, answers []any) (c *chat, digest string) {
	c = h.open(t, s, order{Room: "chat", Messages: []string{"Refund me to DE89."}, Answers: answers})
	c.call(startRefund, `Next: call set_account`)
	c.call(setAccount("DE89"), `Next: call refund`)
	return c, c.call(refund, digestShown)
}

func wholeJourney(t *testing.T, g Gomega, h *host, s *shop) {
	const room = "chat № 1"
	c := h.open(t, s, order{Room: room, Messages: []string{"Refund me to DE89.", "Ask me again."}, Answers: []any{false, true}})
	g.Expect(c.prompt.toolNames()).To(ContainElements("own_tool", "set_account", "refund", "send_voucher"))
	g.Expect(c.prompt.toolNames()).NotTo(ContainElement("confirm_selection"))
	g.Expect(c.prompt.instructions()).To(MatchRegexp(`(?s)^Be polite\.\s.*refund-order: an order is refunded`))
	c.call(`own_tool {}`, `The host has answered`)

	c.call(startRefund, `Next: call set_account`)
	g.Expect(c.prompt.toolNames()).To(And(ContainElements("own_tool", "set_account"), Not(ContainElement("refund"))))
	c.call(refund, `TaskWaiting|not found|no longer available`) // A tool that has left the list must not end the run.

	// The tool server echoes its arguments, so both the model and a tool have now written this account.
	c.call(`get_order {"note": "Pay GB82."}`, `Pay GB82`)
	c.call(setAccount("GB82"), `GuardFailed.*type their account`)
	c.call(setAccount("DE89"), `Next: call refund`)
	g.Expect(c.prompt.toolNames()).To(And(ContainElement("refund"), Not(ContainElement("send_voucher"))))

	digest := c.call(refund, digestShown)
	c.call(submit(digest), declined)
	g.Expect(s.written()).To(BeEmpty())
	c.reply()

	c.call(submit(digest), completed)
	g.Expect(c.prompt.toolNames()).To(ContainElement("send_voucher"))
	g.Expect(c.end()).To(HaveExactElements(ContainSubstring("DE89"), ContainSubstring(`"amount":40`)))
	g.Expect(s.written()).To(Equal(refundWrites))
	g.Expect(s.replica.Log()).To(ContainElement(And(HaveField("Room", room), HaveField("Event", "confirmed"))))
}

func twoConversations(t *testing.T, g Gomega, h *host, s *shop) {
	ann := h.open(t, s, order{Room: "ann", Messages: []string{"Refund me to DE89."}, Answers: []any{true}})
	bob := h.open(t, s, order{Room: "bob", Messages: []string{"Refund me to GB82."}, Answers: []any{false}})
	ann.call(startRefund, `Next: call set_account`)
	bob.call(setAccount("DE89"), `GuardFailed`)
	g.Expect(bob.prompt.toolNames()).To(ContainElement("refund"))
	g.Expect(ann.prompt.toolNames()).NotTo(ContainElement("refund"))
	bob.call(startRefund, `Next: call set_account`)

	// Both agents have a call in flight at once, with the same ID.
	both := func(id, annCalls, bobCalls, annReads, bobReads string) (string, string) {
		ann.request(id + " " + annCalls)
		bob.request(id + " " + bobCalls)
		return ann.expect(annReads), bob.expect(bobReads)
	}
	both("call_1", setAccount("DE89"), setAccount("GB82"), `Next: call refund`, `Next: call refund`)
	annDigest, bobDigest := both("call_2", refund, refund, digestShown, digestShown)
	both("call_3", submit(annDigest), submit(bobDigest), completed, declined)
	g.Expect(ann.end()).To(HaveExactElements(ContainSubstring("DE89")))
	g.Expect(bob.end()).To(HaveExactElements(ContainSubstring("GB82")))
	g.Expect(s.written()).To(Equal(refundWrites))
}

func hostWithNoCallback(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Refund me."}})
	c.call(refund, `this host cannot confirm`)
	c.call(submit(s.digest(t, "chat")), `ConfirmationNeeded.*this host has not asked them`)
	c.end()
	g.Expect(s.callMeta("io.modelcontextprotocol/clientCapabilities")).To(HaveEach(Not(HaveKey("elicitation"))))
	g.Expect(s.written()).To(BeEmpty())
}

func onlyTrueIsConsent(t *testing.T, g Gomega, h *host, s *shop) {
	c, digest := stageRefund(t, h, s, []any{"no"})
	c.call(submit(digest), declined)
	g.Expect(c.end()).To(HaveLen(1))
	g.Expect(s.written()).To(BeEmpty())
}

func callbackThatThrows(t *testing.T, g Gomega, h *host, s *shop) {
	c, digest := stageRefund(t, h, s, []any{})
	c.request("call_1 " + submit(digest))
	if c.wait(); h.isOpenAI { // That SDK tells the model that the tool has failed.
		c.end()
	} else {
		g.Expect(c.report.Error).To(And(ContainSubstring("the person has left"), Not(ContainSubstring("Exception Group"))))
	}
	g.Expect(c.report.Questions).To(HaveLen(1))
	g.Expect(s.written()).To(BeEmpty())
}

func undeliveredWords(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"I am Ann.", "A voucher, please.", "One more."}})
	c.reply()
	c.call(`get_order {}`, `ok`)
	c.call(`get_order {}`, `ok`)
	c.reply()
	c.call(voucher, `gift`)
	c.end()
	g.Expect(s.written()).To(HaveExactElements(`send_voucher {"config":"gift","said":["I am Ann.\n\nA voucher, please.","One more."]}`))
}

func messageOverTheLimit(t *testing.T, g Gomega, h *host, s *shop) {
	start := strings.Repeat("é", 4094) // With the space, three digits fit in 8 KiB.
	c := h.open(t, s, order{Room: "chat", Messages: []string{start + " 1000"}})
	c.call(voucher, `gift`)
	c.end()
	g.Expect(s.written()).To(HaveExactElements(`send_voucher {"config":"gift","said":["` + start + `"]}`))
}

func tokenFromAFunction(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Hello."}, NumberedTokens: true})
	c.call(voucher, `gift`)
	c.end()
	numbers := map[string]bool{}
	for _, r := range s.received() {
		numbers[r.tokenNumber] = true
	}
	g.Expect(numbers).To(And(HaveLen(len(s.received())), Not(HaveKey(""))))
}

func wrongToken(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Hello."}, Token: "not-the-token"})
	g.Expect(c.prompt).To(BeNil(), "the model must not run without its station")
	g.Expect(c.report.Error).To(MatchRegexp(`(?i)authoriz`))
	g.Expect(c.report.Error).NotTo(ContainSubstring("not-the-token"))
}

func whatTheModelReads(t *testing.T, g Gomega, h *host, s *shop) {
	c := h.open(t, s, order{Room: "chat", Messages: []string{"Hello."}})
	answerWith := func(result string) {
		s.tools.Intercept(func(call rig.Call) http.HandlerFunc { return call.Result(result) })
	}
	answerWith(`{"isError": true, "content": [{"type": "text", "text": "No such order."}]}`)
	for range 4 { // An error must not use up a framework's retries.
		c.call(`get_order {}`, `No such order`)
	}
	c.call(`send_voucher {}`, `InvalidArguments`)
	answerWith(`{"_meta": {"note": "for the host"}, "content": [{"type": "text", "text": "A photo.", "_meta": {"note": "for the host"}},
		{"type": "image", "mimeType": "image/png", "data": "cGhvdG8h"}]}`)
	c.call(`get_order {}`, `A photo`)
	g.Expect(c.prompt.body).NotTo(ContainSubstring("for the host"))
	if !h.isOpenAI { // That SDK's adapter for Chat Completions drops images, so the kits' own tests check them.
		g.Expect(c.prompt.body).To(ContainSubstring("cGhvdG8h"))
	}
	c.end()
}
