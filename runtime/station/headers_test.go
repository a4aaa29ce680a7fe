package station_test

import (
	"errors"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	openThenFund = `kinds: [{name: open}], submit: [{name: open, tool: open, keep: {id: "$(last(split($headers.location, '/')))"}},
		{name: fund, tool: fund, args: {account: $kept.open.id}}]`
	headersBlock = `{"text":"Response headers:\n  location: /accounts/a9","type":"text"}`
)

func located(result toolcall.Result) func(toolcall.Request) toolcall.Result {
	result.Headers = map[string]any{"location": "/accounts/a9"}
	return always(result)
}

func TestHeadersAreAddedToAToolServersOwnResult(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill find: invoke: {tool: find}`, `Skill open: immediate: true, kinds: [{name: open}], submit: [{name: open, tool: open}]`)
	for _, tool := range []string{"find", "open"} {
		s.answer = located(answered(`{"n":1}`))
		equal(t, tool, string(s.call(tool).Raw), `{"content":[`+headersBlock+`],"structuredContent":{"convoy.dev/headers":{"location":"/accounts/a9"},"n":1}}`)
		const list = `{"type":"text","text":"[1]"}`
		s.answer = located(toolcall.Result{Outcome: toolcall.Answered, Raw: []byte(`{"content":[` + list + `]}`)})
		equal(t, tool+" with a list", string(s.call(tool).Raw), `{"content":[`+list+`,`+headersBlock+`]}`)
	}
}

func TestAReplayedWriteHasItsHeadersOnce(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill open: immediate: true, kinds: [{name: open}], submit: [{name: open, tool: open}]`)
	s.answer = located(answered(`{}`))
	for range 2 {
		answer := s.send(protocol.Request{Tool: "open", IdempotencyKey: "k"})
		equal(t, string(answer.Raw), strings.Count(string(answer.Raw), headersBlock), 1)
	}
	equal(t, "calls", s.called(), "open")
}

func TestRulesReadHeadersApartFromTheBody(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill find: invoke: {tool: find}, remember: [{name: at, value: "$headers?.location ?? 'nowhere'"}, {name: body, value: $response}]`,
		`Skill show: invoke: {tool: show, args: {at: $memory.at, body: $memory.body}}`)
	s.call("find")
	s.call("show")
	equal(t, "with no headers", string(s.got[1].Args), `{"at":"nowhere","body":{}}`)
	s.answer = located(answered(`{"n":1}`))
	s.call("find")
	s.call("show")
	equal(t, "with headers", string(s.got[3].Args), `{"at":"/accounts/a9","body":{"n":1}}`)
}

func TestASubmitKeepsAnIDFromAHeaderAndShowsItUnlessItIsRedacted(t *testing.T) {
	t.Parallel()
	for redact, shown := range map[string]bool{"": true, "redact: [{paths: [owner]}], ": false, "redact: [{paths: [args.pin]}], ": false} {
		s := bank(t, "Skill open: "+redact+strings.Replace(openThenFund, "{account:", "{pin: $item.pin, account:", 1))
		s.answer = located(answered(`{"owner": "me"}`))
		s.call("open", `{"pin": 1}`)
		answer := s.submit()
		equal(t, redact+"the second call", string(s.got[1].Args), `{"account":"a9","pin":1}`)
		equal(t, redact+answer.Text, strings.Contains(answer.Text, "location: /accounts/a9"), shown)
		equal(t, redact+"in the structured content", strings.Contains(exactjson.Text(answer.Brief), "a9"), shown)
	}
}

func TestARedactedReadShowsNoHeaders(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill find: invoke: {tool: find}, redact: [{paths: [id], when: $response.private}]`)
	for body, shown := range map[string]bool{`{"id": "a9", "private": true}`: false, `{"private": false}`: true} {
		s.answer = located(answered(body))
		equal(t, body, strings.Contains(string(s.call("find").Raw), "a9"), shown)
	}
}

func TestAnAdminCanSettleACallWhoseOutputIsInAHeader(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill open: "+openThenFund)
	s.once("open", noAnswer)
	s.call("open")
	s.submit()
	settlement := journey.Settlement{Line: "l1", Outcome: protocol.Sent, Response: map[string]any{}}
	equal(t, "with no header", errors.Is(s.settle(settlement), journey.ErrOutputsMissing), true)
	settlement.Response = map[string]any{protocol.HeadersKey: map[string]any{"location": "/accounts/a5"}}
	must(t, s.settle(settlement))
	s.submit()
	equal(t, "the second call", string(s.got[1].Args), `{"account":"a5"}`)
}
