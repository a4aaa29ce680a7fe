package station_test

import (
	"fmt"
	"testing"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

const because = `input: {type: object, properties: {id: {type: string}}, additionalProperties: false}, extraInput: {why: {type: integer}}, `

func TestExtraInputIsSentOnlyWhereItIsNamed(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]string{
		``:                                   `{"id":"a"}`,
		`, args: {body: $item, all: $items}`: `{"all":[{"id":"a"}],"body":{"id":"a"}}`,
		`, args: {body: $args}`:              `{"body":{"id":"a"}}`,
		`, args: {body: $args, see: "$('a.why')"}`: `{"body":{"id":"a"},"see":"a.why"}`,
		`, args: {cause: $args.why}`:               `{"cause":7}`,
		`, args: {cause: $item.why}`:               `{"cause":7}`,
	} {
		s := bank(t, `Skill pay: `+because+`kinds: [{name: pay}], submit: [{name: pay, tool: pay`+call+`}]`)
		equal(t, "a near miss", code(s.call("pay", `{"id": "a", "why": 7, "Why": 8}`)), "InvalidArguments")
		s.call("pay", `{"id": "a", "why": "7"}`)
		s.submit()
		equal(t, call, s.sentArgs(), want)
	}
}

func TestExtraInputIsListed(t *testing.T) {
	t.Parallel()
	listed := bank(t, `Skill look: `+because+`invoke: {tool: look}`).Tools(t.Context(), visitor, "")[0].InputSchema
	equal(t, "schema", string(exactjson.Encode(listed)),
		`{"additionalProperties":false,"properties":{"id":{"type":"string"},"why":{"type":"integer"}},"required":["why"],"type":"object"}`)
}

func TestACallThatReadWhenMakesAReadStandsForNoWrite(t *testing.T) {
	t.Parallel()
	s := bank(t, stateless, `Skill api: readWhen: not $args.change, approval: {profiles: [chief]}, limits: [{max: 1, per: 1h}],
		kinds: [{name: change, item: {route: $args.path}}], submit: [{name: send, tool: api, args: {url: $item.route}}]`,
		`Skill after: dependsOn: [api], invoke: {tool: after}`)
	for range 2 {
		equal(t, "a read", s.call("api", `{"change": false, "path": "/a"}`).Raw != nil, true)
	}
	equal(t, "its request", fmt.Sprintf("%s, key %q", s.got[1].Args, s.got[1].Key), `{"url":"/a"}, key ""`)
	equal(t, "what depends on the write", code(s.call("after")), "DependencyMissing")
	equal(t, "a read with no room", code(s.roomless(protocol.Request{Tool: "api", Arguments: []byte(`{"change": false, "path": "/b"}`)})), "")
	equal(t, "a write with no room", code(s.roomless(protocol.Request{Tool: "api", Arguments: []byte(`{"change": true, "path": "/b"}`)})), "RoomMissing")
	equal(t, "calls", s.called(), "api api api")
}

func TestAnAgentCannotHideAnArgumentFromAnApprover(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`)
	for _, args := range []string{`{"sum": {"convoy.dev/redact\u0065d": 9000}}`, `{"convoy.dev/redacted": {"sum": 9000}, "dropped": null}`} {
		equal(t, args, code(s.call("pay", args)), "InvalidArguments")
	}
}

func TestThePlaceholderIsNeverWrittenBack(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill get: invoke: {tool: get}, redact: [{paths: [pin]}]`, `Skill put: kinds: [{name: put}], submit: [{name: put, tool: put}]`)
	equal(t, "a write", code(s.call("put", `{"card": {"pin": "[redacted]"}}`)), "InvalidArguments")
	equal(t, "a read", code(s.call("get", `{"query": "[redacted]"}`)), "")
}

func TestAnItemGetsOnlyTheExtraInputThatItNames(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: extraInput: {why: {}, priorité: {}}, kinds: [{name: pay, item: {body: $args, rank: $args.priorité}}], submit: [{name: pay, tool: pay}]`)
	s.call("pay", `{"why": 1, "priorité": 2}`)
	s.submit()
	equal(t, "sent", s.sentArgs(), `{"body":{"priorité":2},"rank":2}`)
}
