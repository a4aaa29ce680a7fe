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
		`, args: {cause: $args.why}`:         `{"cause":7}`,
		`, args: {cause: $item.why}`:         `{"cause":7}`,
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
	equal(t, "code", code(s.call("pay", `{"sum": {"convoy.dev/redact\u0065d": 9000}}`)), "InvalidArguments")
}
