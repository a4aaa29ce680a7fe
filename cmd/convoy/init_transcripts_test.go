package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestInitFromTranscripts(t *testing.T) {
	g := NewWithT(t)
	inFolderOfTranscripts(t, map[string]string{
		"a.jsonl": "{\"messages\":\n" + chatCalling("getOrder", "check_stock", "seek_guidance"),
		"b.json": `{"tools":[{"name":"cancel_order","description":"Cancels an order."},{"name":"never_used"}],
			"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"cancel_order","input":{}}]}]}`,
	})
	both := []string{"--from-transcripts", "a.jsonl", "--from-transcripts", "b.json"}
	served, printed := initStation(t, both...)
	g.Expect(writesByTool(served)).To(Equal(map[string]bool{"getOrder": false, "check_stock": true, "cancel_order": true}))
	g.Expect(served.Spec.Upstreams[0].MCP.URL).To(Equal(placeholderURL))
	g.Expect(strings.Split(printed, "\n")).To(ContainElements(
		"    objective: Cancels an order.",
		"a.jsonl:1: the JSON is cut off before its end",
		"Conversations that could not be read, and are left out: 1 of 3.",
		"Left out, because they are Convoy's own tools: seek_guidance",
		"Left out, because they are defined but never called: never_used",
		"Taken as reads: getOrder",
		"Taken as writes: cancel_order, check_stock",
		ContainSubstring("give --url"),
	))

	served, printed = initStation(t, append(both, "--url", "http://shop/mcp", "--tool", "c*", "--read", "*", "--write", "cancel_*")...)
	g.Expect(writesByTool(served)).To(Equal(map[string]bool{"check_stock": false, "cancel_order": true}))
	g.Expect(served.Spec.Upstreams[0].MCP.URL).To(Equal("http://shop/mcp"))
	g.Expect(printed).NotTo(ContainSubstring("give --url"))
}

func TestInitReadsTranscriptsFromAnotherField(t *testing.T) {
	g, printed, chats := NewWithT(t), gbytes.NewBuffer(), strings.Repeat(strings.Replace(chatCalling("get_order"), "messages", "traj", 1), 30)
	args := []string{"--from-transcripts", "-", "--name", "desk"}
	g.Expect(invoke(t.Context(), newInitCommand(), chats, printed, args...)).To(MatchError("the transcripts have no conversation that can be read"))
	g.Expect(strings.Count(string(printed.Contents()), "try --messages traj")).To(Equal(maxBadConversationsListed))
	g.Expect(invoke(t.Context(), newInitCommand(), chats, printed, append(args, "--messages", "traj")...)).To(Succeed())
	g.Expect(printed).To(gbytes.Say("Taken as reads: get_order\n"))
}

func TestInitExplainsWhyTranscriptsGiveNoStation(t *testing.T) {
	for _, c := range []struct{ chats, flags, want string }{
		{chatCalling(), "--from-transcripts -", "have no tool calls"},
		{chatCalling("seek_guidance"), "--from-transcripts -", "only Convoy's own tools"},
		{chatCalling("think"), "--from-transcripts - --read thnk", `no tool matches --read "thnk"`},
		{"", "--from-transcripts a.json b.json", "repeat --from-transcripts"},
		{"", "--from-transcripts - --from api.yaml", "none of the others can be"},
		{"", "--from api.yaml --write a", "are for --from-transcripts"},
	} {
		err := invoke(t.Context(), newInitCommand(), c.chats, gbytes.NewBuffer(), append(strings.Fields(c.flags), "--name", "desk")...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}
