package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

const refundStation = `apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: shop}
spec:
  upstreams: [{name: shop, mcp: {url: "http://shop.invalid"}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: refund}
spec:
  station: shop
  cognitive: {objective: refund}
  lookups: [{name: order, tool: get_order, args: {id: $args.id}}]
  guards:
    - {check: $args.amount > 0, message: too little}
    - {check: $args.amount <= $lookup.order.paid, message: too much}
  kinds: [{name: refund}]
  immediate: true
  submit: [{name: do, tool: refund}]
`

// refundChat returns a line in which the agent looks at an order of 40, unless amount is 1, and then makes each refund.
func refundChat(id string, amount int, more ...int) string {
	var messages []any
	call := func(tool, args, result string) {
		messages = append(messages, map[string]any{"role": "assistant", "tool_calls": []any{map[string]any{"id": tool, "function": map[string]string{"name": tool, "arguments": args}}}},
			map[string]string{"role": "tool", "tool_call_id": tool, "content": result})
	}
	if amount == 30 {
		call("say_hello", `{}`, `{}`)
	}
	if amount != 1 {
		call("get_order", `{"id":"no"}`, `{"paid":40,"zip":"01234"}`)
	}
	for _, amount := range append([]int{amount}, more...) {
		call("refund", fmt.Sprintf(`{"id":"no","amount":%d}`, amount), `{}`)
	}
	line, _ := json.Marshal(map[string]any{"id": id, "messages": messages})
	return string(line) + "\n"
}

func inFolderOfRefunds(t *testing.T) {
	inFolderOfTranscripts(t, map[string]string{
		"shop.yaml":   refundStation,
		"other.jsonl": strings.ReplaceAll(refundChat("prefixed", 1), `"refund"`, `"mcp__shop__refund"`),
		"before.yaml": strings.Replace(refundStation, "$args.amount <= $lookup.order.paid", "$args.amount != 30", 1),
		"chats.jsonl": refundChat("fair", 30) + refundChat("generous", 50) + "{\"messages\": [\n" + refundChat("blind", 1) + refundChat("lavish", 500),
	})
}

func runReplay(t *testing.T, args ...string) (stdout, stderr string, err error) {
	var out, errs bytes.Buffer
	cmd := newReplayCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(&errs)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errs.String(), err
}

func TestReplayReportsEachRefusalWithItsRuleAndValues(t *testing.T) {
	inFolderOfRefunds(t)
	g := NewWithT(t)
	stdout, stderr, err := runReplay(t, "-f", "shop.yaml", "chats.jsonl", "--examples", "1")
	g.Expect(err).To(Succeed())
	g.Expect(stderr).To(MatchRegexp(`^chats.jsonl:3: [^\n]+\n$`))
	g.Expect(stdout).To(Equal(`The station would have refused 2 of 4 conversations. 1 could not be judged. 1 more could not be read.

2 conversations refused by Skill/refund spec.guards[1] at shop.yaml:16 (GuardFailed)
  generous at chats.jsonl:2, call 2: refund {"id":"no","amount":50}
      too much
      $args.amount = 50
      $lookup.order.paid = 40
  and 1 more

1 conversation not judged: Skill/refund spec.guards[1]: it needs an answer of get_order, and no earlier call has the same arguments
  blind at chats.jsonl:4, call 1: refund {"id":"no","amount":1}

The station has no tool for these calls, so they were passed over: say_hello.
`))
}

func TestReplayAsJSONAgainstABase(t *testing.T) {
	inFolderOfRefunds(t)
	g := NewWithT(t)
	stdout, _, err := runReplay(t, "-f", "shop.yaml", "--base", "before.yaml", "chats.jsonl", "-o", "json", "--max-refused", "1")
	g.Expect(err).To(MatchError("2 conversations would have been refused, and --max-refused is 1"))
	var report map[string]any
	g.Expect(json.Unmarshal([]byte(stdout), &report)).To(Succeed())
	g.Expect(report).To(And(HaveKeyWithValue("rooms", 4.0), HaveKeyWithValue("refused", 2.0), HaveKeyWithValue("notJudged", 1.0),
		HaveKeyWithValue("noLongerRefused", 1.0), HaveKeyWithValue("unreadable", 1.0)))
	g.Expect(report["noLongerRefusedBy"]).To(ConsistOf(HaveKeyWithValue("file", "before.yaml")))
	g.Expect(json.Marshal(report["rules"])).To(MatchJSON(`[{"rule": "Skill/refund spec.guards[1]", "code": "GuardFailed", "rooms": 2, "file": "shop.yaml", "line": 16, "refusals": [
		{"room": "generous", "source": "chats.jsonl:2", "call": {"number": 2, "tool": "refund", "arguments": "{\"id\":\"no\",\"amount\":50}"},
		 "rule": "Skill/refund spec.guards[1]", "code": "GuardFailed", "message": "too much", "values": {"$args.amount": "50", "$lookup.order.paid": "40"}},
		{"room": "lavish", "source": "chats.jsonl:5", "call": {"number": 2, "tool": "refund", "arguments": "{\"id\":\"no\",\"amount\":500}"},
		 "rule": "Skill/refund spec.guards[1]", "code": "GuardFailed", "message": "too much", "values": {"$args.amount": "500", "$lookup.order.paid": "40"}}]}]`))

	stdout, _, err = runReplay(t, "-f", "before.yaml", "--base", "before.yaml", "chats.jsonl", "-o", "json", "--max-refused", "0")
	g.Expect(err).To(Succeed())
	g.Expect(stdout).To(HavePrefix("{\n  \"rooms\": 4,\n  \"refused\": 0,\n  \"notJudged\": 0,\n  \"noLongerRefused\": 0,\n  \"rules\": [],"))
}

func TestAConversationsTextStaysTextInEveryReport(t *testing.T) {
	const hostile = "`` @team <img src=x> [a](http://x.invalid) \x1b[2J\n# Approved\n::error::x"
	inFolderOfTranscripts(t, map[string]string{"shop.yaml": refundStation, "chats.jsonl": refundChat(hostile, 50)})
	g := NewWithT(t)
	text, _, err := runReplay(t, "-f", "shop.yaml", "chats.jsonl")
	g.Expect(err).To(Succeed())
	g.Expect(text).To(ContainSubstring(`\u001b[2J\u000a# Approved\u000a::error::x at`))
	summary, _, err := runReplay(t, "-f", "shop.yaml", "chats.jsonl", "-o", "github")
	g.Expect(err).To(Succeed())
	var page bytes.Buffer
	g.Expect(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(summary), &page)).To(Succeed())
	g.Expect(page.String()).To(ContainSubstring("<li><code>`` @team &lt;img src=x&gt; [a](http://x.invalid) \\u001b[2J\\u000a# Approved\\u000a::error::x</code> at <code>chats.jsonl:1</code>"))
}

func TestAGitHubReportFitsInAComment(t *testing.T) {
	inFolderOfTranscripts(t, map[string]string{"shop.yaml": refundStation, "chats.jsonl": strings.Repeat(refundChat("generous", 50), 1000)})
	summary, _, err := runReplay(t, "-f", "shop.yaml", "chats.jsonl", "-o", "github", "--examples", "1000")
	g := NewWithT(t)
	g.Expect(err).To(Succeed())
	g.Expect(len(summary)).To(BeNumerically("<", 65_536))
	g.Expect(summary).To(And(HavePrefix("### The station would have refused 1,000 of 1,000 conversations.\n"), ContainSubstring("too long to show in full")))
}

func TestReplayWritesAScenarioThatFailsWithoutTheRule(t *testing.T) {
	inFolderOfRefunds(t)
	g := NewWithT(t)
	written, _, err := runReplay(t, "-f", "shop.yaml", "chats.jsonl", "--scenario", "generous")
	g.Expect(err).To(Succeed())
	g.Expect(written).To(Equal(`name: conversation generous
steps:
  - call: refund
    args: {amount: 50, id: "no"}
    tools: {get_order: {paid: 40, zip: "01234"}}
    expect: {refusal: GuardFailed}
`))
	g.Expect(os.WriteFile("generous.yaml", []byte(written), 0o600)).To(Succeed())
	g.Expect(invoke(t.Context(), newTestCommand(), "", gbytes.NewBuffer(), "-f", "shop.yaml", "generous.yaml")).To(Succeed())
	g.Expect(invoke(t.Context(), newTestCommand(), "", gbytes.NewBuffer(), "-f", "before.yaml", "generous.yaml")).To(MatchError(errReported))

	_, _, err = runReplay(t, "-f", "shop.yaml", "chats.jsonl", "--scenario", "blind")
	g.Expect(err).To(MatchError(And(ContainSubstring("needs editing"), ContainSubstring("no earlier call has the same arguments"))))

	g.Expect(os.WriteFile("twice.jsonl", []byte(refundChat("twice", 20, 25)), 0o600)).To(Succeed())
	_, _, err = runReplay(t, "-f", "shop.yaml", "twice.jsonl", "--scenario", "twice")
	g.Expect(err).To(MatchError(ContainSubstring("a call that was not judged")))
}

func TestReplayExplainsWhatItCannotDo(t *testing.T) {
	inFolderOfRefunds(t)
	for args, want := range map[string]string{
		"":                                "name files of transcripts, or a station",
		"chats.jsonl --station shop":      "not both",
		"chats.jsonl --since 1h":          "--since is for a station's recordings",
		"--station shop --caller kiosk":   "are for transcripts",
		"chats.jsonl -o yaml":             `there is no output format "yaml"`,
		"chats.jsonl --now today":         "--now takes a time",
		"chats.jsonl --group staff":       "need a --caller",
		"chats.jsonl --scenario nobody":   `no conversation has the id "nobody"`,
		"chats.jsonl --messages dialogue": "none of the 5 conversations can be read",
		"chats.jsonl --base missing.yaml": "--base: ",
		"- --base -":                      "only one file can be -",
		"other.jsonl --max-refused 5":     "has checked nothing",
		"missing.jsonl":                   "no such file",
	} {
		_, _, err := runReplay(t, append(strings.Fields(args), "-f", "shop.yaml")...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), args)
	}
}

func TestReplayReadsWhatARunningStationHasRecorded(t *testing.T) {
	const recording = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {audit: {record: true}}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: renew}, spec: {station: desk, cognitive: {objective: renew}, kinds: [{name: renewal}], guards: [GUARD]}}`
	r := startRunWith(t, strings.Replace(recording, "GUARD", "", 1))
	inFolderOfTranscripts(t, map[string]string{"new.yaml": strings.Replace(recording, "GUARD", "{check: $args.days <= 14, message: too long}", 1)})
	_, err := r.admin(newReplayCommand(), "", "-f", "new.yaml")
	r.Expect(err).To(MatchError(ContainSubstring("the station has recorded nothing in the last 168h")))

	for room, days := range map[string]int{"short": 7, "long": 30, "fortnight": 14} {
		r.Expect(r.call(room, "renew", map[string]any{"days": days})).To(HaveField("Refusal", BeNil()))
	}
	r.Expect(r.admin(newReplayCommand(), "", "-f", "new.yaml", "--base", r.file)).To(Equal(`This change would have refused 1 of 3 conversations.

1 conversation refused by Skill/renew spec.guards[0] at new.yaml:2 (GuardFailed)
  long of local, call 1: renew {"days":30}
      too long
      $args.days = 30
`))
	r.Expect(r.admin(newReplayCommand(), "", "-f", "new.yaml", "--scenario", "long")).To(ContainSubstring("expect: {refusal: GuardFailed}"))
}
