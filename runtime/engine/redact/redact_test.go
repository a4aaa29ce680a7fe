package redact_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	value, err := exactjson.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func hiding(paths ...string) []plan.Redaction { return []plan.Redaction{{Paths: paths}} }

func TestPaths(t *testing.T) {
	for _, c := range []struct{ path, answer, want string }{
		{"a.b", `{"a":{"b":1,"c":2},"b":3}`, `{"a":{"b":X,"c":2},"b":3}`},
		{"a.*", `{"a":{"b":{"c":1},"d":null}}`, `{"a":{"b":X,"d":null}}`},
		{"a.*.b", `{"a":[{"b":1},{"c":2},3]}`, `{"a":[{"b":X},{"c":2},3]}`},
		{"a.b", `{"a":[{"b":1},[{"b":2}]]}`, `{"a":[{"b":X},[{"b":X}]]}`},
		{"a.1", `{"a":[5,6]}`, `{"a":[5,X]}`},
		{"b", `[{"b":1}]`, `[{"b":X}]`},
		{"data.tls.key", `{"data":{"tls.crt":1,"tls.key":2}}`, `{"data":{"tls.crt":1,"tls.key":X}}`},
		{"a", `{"ab":1,"b":{"a":2}}`, `{"ab":1,"b":{"a":2}}`},
		{"b", `{"result":{"a":1,"b":2}}`, `{"result":{"a":1,"b":X}}`},
		{"result.b", `{"result":{"a":1,"b":2}}`, `{"result":{"a":1,"b":X}}`},
		{"b", `{"result":"{\"b\":2}"}`, `{"result":X}`},
		{"a.b", `{"a":"{\"b\":2}","c":1}`, `{"a":X,"c":1}`},
		{"b", `{"result":"b is 2"}`, `X`},
		{"b", `"b is 2"`, `X`},
		{"b", `2`, `X`},
	} {
		answer := decode(t, c.answer)
		marked, _ := redact.Response(hiding(c.path), answer)
		if got, want := string(exactjson.Encode(expression.Mask(marked))), strings.ReplaceAll(c.want, "X", `"[redacted]"`); got != want {
			t.Errorf("%s in %s: got %s, want %s", c.path, c.answer, got, want)
		}
		if got := string(exactjson.Encode([]any{expression.Reveal(marked), answer})); got != "["+c.answer+","+c.answer+"]" {
			t.Errorf("%s in %s: the revealed answer and the original are %s", c.path, c.answer, got)
		}
	}
}

func TestResults(t *testing.T) {
	text := func(text string) string { return `{"text":` + string(exactjson.Encode(text)) + `,"type":"text"}` }
	for name, c := range map[string]struct {
		rules     []plan.Redaction
		args      map[string]any
		raw, want string
	}{
		"only the answer is kept": {hiding("pin"), nil,
			`{"_meta":{"pin":1},"content":[` + text("pin 1") + `,{"type":"image"}],"structuredContent":{"id":9007199254740993,"pin":1}}`,
			`{"content":[` + text(`{"id":9007199254740993,"pin":"[redacted]"}`) + `],"structuredContent":{"id":9007199254740993,"pin":"[redacted]"}}`},
		"a copy in another field": {hiding("key"), nil,
			`{"content":[` + text(`{"key":"open-sesame","note":"was open-sesame"}`) + `]}`, `{"content":[` + text(`{"key":"[redacted]","note":"[redacted]"}`) + `]}`},
		"a guess that is repeated": {hiding("key"), map[string]any{"q": "open-sesame"},
			`{"content":[` + text(`{"key":"open-sesame","q":"open-sesame"}`) + `]}`, `{"content":[` + text(`{"key":"[redacted]","q":"open-sesame"}`) + `]}`},
		"a secret that was sent": {nil, map[string]any{"pin": expression.Secret("4711")},
			`{"content":[` + text(`{"ok":true,"pin":4711}`) + `]}`, `{"content":[` + text(`{"ok":true,"pin":"[redacted]"}`) + `]}`},
		"nothing to hide": {nil, map[string]any{"pin": expression.Secret("4711")}, `{"content": [], "x": 1}`, `{"content": [], "x": 1}`},
	} {
		if got := redact.Result(c.rules, c.args, toolcall.Result{Outcome: toolcall.Answered, Raw: []byte(c.raw)}); string(got.Raw) != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got.Raw, c.want)
		}
	}
}

func TestReasons(t *testing.T) {
	secret := map[string]any{"pin": expression.Secret("4711")}
	for want, c := range map[string]struct {
		rules   []plan.Redaction
		args    map[string]any
		message string
	}{
		`error: [redacted]`:                        {hiding("pin"), nil, `the pin is 4711`},
		`error: {"code":7,"pin":"[redacted]"}`:     {hiding("pin"), nil, `{"code": 7, "pin": 4711}`},
		`error: [redacted] is not the right value`: {nil, secret, `4711 is not the right value`},
	} {
		result := toolcall.Result{Outcome: toolcall.Refused, Reason: "error: " + c.message, Fault: &toolcall.Fault{Message: c.message}}
		if got := redact.Result(c.rules, c.args, result).Reason; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := redact.Result(hiding("pin"), secret, toolcall.Result{Reason: "it timed out"}).Reason; got != "it timed out" {
		t.Errorf("Convoy's own reason became %s", got)
	}
}
