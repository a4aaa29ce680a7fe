package transcript

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func readOne(t *testing.T, text string, options Options) *Conversation {
	t.Helper()
	var all []*Conversation
	for conversation, err := range Read("f", strings.NewReader(text), options) {
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		all = append(all, conversation)
	}
	NewWithT(t).Expect(all).To(HaveLen(1))
	return all[0]
}

// sketch writes a call as: what was said, tool(arguments) = response.
func sketch(call Call) string {
	line := fmt.Sprintf("%s(%s)", call.Tool, call.Arguments)
	if call.Said != nil {
		line = fmt.Sprintf("%q %s", call.Said, line)
	}
	if call.Result != nil {
		line += " = " + string(exactjson.Encode(toolcall.Result{Raw: call.Result}.Response()))
	}
	if call.IsError {
		line += " error"
	}
	return line
}

// calls returns a message of the chat form with a call for each "id:tool".
func calls(each ...string) string {
	for i, call := range each {
		id, tool, _ := strings.Cut(call, ":")
		each[i] = fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":""}}`, id, tool)
	}
	return `{"role":"assistant","content":null,"function_call":null,"tool_calls":[` + strings.Join(each, ",") + `]}`
}

func answers(id, content string) string {
	return fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%s}`, id, content)
}

func list(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

var forms = map[string]struct {
	text string
	want []string
}{
	"chat": {`{"messages":[{"role":"system","content":"Be brief."},{"role":"developer","content":"Be kind."},{"role":"user","content":"Hello"},
		{"role":"assistant","content":"Yes?","tool_calls":[]},{"role":"user","content":[{"type":"text","text":"Order 7"},{"type":"image_url","image_url":{}}]},
		{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"get","arguments":"{\"n\": 12345678901234567890.10}"}},
			{"id":"2","function":{"name":"put","arguments":{"n":1e400}}},{"id":"3","function":{"name":"cut","arguments":"{\"n\": "}}]},
		{"role":"tool","tool_call_id":"2","content":{"id":9007199254740993}},{"role":"tool","tool_call_id":"1","content":"{\"total\":1.10}"},{"role":"user","content":"Thanks"}]}`,
		[]string{`["Hello" "Order 7"] get({"n": 12345678901234567890.10}) = {"total":1.10}`, `put({"n":1e400}) = {"id":9007199254740993}`, `cut({"n": )`}},
	"legacy chat": {`[{"role":"assistant","function_call":{"name":"get","arguments":"null"}},{"role":"function","name":"get","content":"ok"}]`, []string{`get({}) = "ok"`}},
	"request and reply": {`{"messages":[{"role":"user","content":"Go"}],"response":{"choices":[{"message":` + calls("1:get") + `}]}}`,
		[]string{`["Go"] get({})`}},
	"reply that repeats the last message": {`{"messages":[` + calls("1:get") + `],"response":` + calls("1:get") + `}`, []string{`get({})`}},
	"Responses": {`{"input":[{"type":"message","role":"user","content":[{"type":"input_text","text":"Go"}]},{"type":"reasoning","summary":[]},
		{"type":"function_call","id":"fc_1","call_id":"1","name":"get","arguments":"{}"},{"type":"function_call","call_id":"2","name":"put","arguments":"{}"},
		{"type":"function_call_output","call_id":"2","output":[{"type":"input_text","text":"2"}]},{"type":"function_call_output","call_id":"1","output":"1"}],
		"output":[{"type":"web_search_call","status":"completed"},{"type":"mcp_list_tools","tools":[]},{"type":"mcp_approval_request","name":"pay"},
		{"type":"mcp_call","id":"m","name":"pay","arguments":"{\"n\":1}","output":"paid","error":null},{"type":"mcp_call","name":"ship","output":null,"error":"closed"}]}`,
		[]string{`["Go"] get({}) = 1`, `put({}) = 2`, `pay({"n":1}) = "paid"`, `ship({}) = "closed" error`}},
	"Responses with a text as input": {`{"input":"Go","output":[{"type":"custom_tool_call","call_id":"1","name":"sql","input":"select 1"}]}`, []string{`["Go"] sql(select 1)`}},
	"Agents SDK for JavaScript": {`[{"type":"function_call","callId":"1","name":"get"},{"type":"function_call_result","callId":"1","output":{"type":"text","text":"1"}}]`,
		[]string{`get({}) = 1`}},
	"Anthropic": {`{"system":"Be brief.","messages":[{"role":"user","content":"Go"},{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},
		{"type":"server_tool_use","id":"s","name":"web_search","input":{}},{"type":"web_search_tool_result","tool_use_id":"s","content":[]}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"get","input":{"n":1}},{"type":"tool_use","id":"2","name":"put","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"2","is_error":true,"content":"No."},
			{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"[1]"},{"type":"image","source":{}}]},{"type":"text","text":"Pay"}]},
		{"role":"assistant","content":[{"type":"mcp_tool_use","id":"3","name":"pay","input":{}},{"type":"mcp_tool_result","tool_use_id":"3"}]}]}`,
		[]string{`["Go"] get({"n":1}) = [1]`, `put({}) = "No." error`, `["Pay"] pay({}) = ""`}},
	"LangChain": {`[{"type":"human","data":{"type":"human","content":"Go"}},
		{"type":"ai","content":[{"type":"tool_use","id":"1","name":"get","input":{"n":1}}],"tool_calls":[{"id":"1","name":"get","args":{"n":1}},{"id":"2","name":"put","args":{}}]},
		{"lc":1,"type":"constructor","kwargs":{"type":"tool","tool_call_id":"2","content":"No.","status":"error"}}]`,
		[]string{`["Go"] get({"n":1})`, `put({}) = "No." error`}},
	"one id for parallel calls": {list(calls("x:a", "x:b"), answers("x", "1"), answers("x", "2")), []string{"a({}) = 1", "b({}) = 2"}},
	"id of an abandoned call":   {list(calls("x:a"), calls("x:b"), answers("x", "1"), answers("x", "2")), []string{"a({})", "b({}) = 1"}},
	"late result":               {list(calls("x:a"), calls("y:b"), answers("y", "1"), answers("x", "2")), []string{"a({}) = 2", "b({}) = 1"}},
	"no ids":                    {list(calls(":a"), calls(":b", ":c"), answers("", "1"), answers("", "2")), []string{"a({})", "b({}) = 1", "c({}) = 2"}},
	"no ids but names":          {list(calls(":a", ":b"), `{"role":"tool","name":"b","content":"1"}`), []string{"a({})", "b({}) = 1"}},
	"results with no call":      {list(answers("x", "1"), calls("x:a"), answers("y", "2")), []string{"a({})"}},
}

func TestForms(t *testing.T) {
	for name, c := range forms {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, call := range readOne(t, c.text, Options{}).Calls {
				got = append(got, sketch(call))
			}
			NewWithT(t).Expect(got).To(Equal(c.want))
		})
	}
}

func TestResults(t *testing.T) {
	quoted := func(text string) string { return string(exactjson.Encode(text)) }
	asText := func(text string) string { return `{"content":[{"type":"text","text":` + quoted(text) + `}]}` }
	const failed = `{"content":[{"type":"text","text":"No."}],"isError":true}`
	for logged, want := range map[string]string{
		`null`:            `{"content":[]}`,
		`"a\ud800\n"`:     asText("a\ufffd\n"),
		`[]`:              asText(`[]`),
		failed:            failed,
		quoted(failed):    failed,
		`{"content":[]}`:  asText(`{"content":[]}`),
		`{"content":"a"}`: asText(`{"content":"a"}`),
		quoted(`{"type":"text","text":"{\"n\":1}","annotations":null,"meta":null}`): asText(`{"n":1}`),
		quoted(`[{"type":"text","text":"a"},{"type":"text","text":"b"}]`):           `{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`,
		quoted(`{"content":[],"structuredContent":{"n":1.0},"isError":false}`):      `{"content":[],"structuredContent":{"n":1.0}}`,
		quoted(`{"type":"text","text":"a","id":7}`):                                 asText(`{"type":"text","text":"a","id":7}`),
		quoted(`{"type":"text","text":"a"} and more`):                               asText(`{"type":"text","text":"a"} and more`),
		`[{"type":"image","name":"a.png"}]`:                                         asText(`[{"type":"image","name":"a.png"}]`),
	} {
		g, call := NewWithT(t), readOne(t, list(calls("1:a"), answers("1", logged)), Options{}).Calls[0]
		g.Expect(string(call.Result)).To(Equal(want), logged)
		g.Expect(json.Valid(call.Result)).To(BeTrue())
		g.Expect(call.IsError).To(Equal(want == failed), logged)
	}
}

func TestBadConversations(t *testing.T) {
	foreign := func(sign string) string { return "message 1: " + foreignCall(sign).Error() }
	for text, want := range map[string]string{
		`{"id":"c","tools":[{"type":"function"}],"traj":[{"role":"user"}]}`: `conversation "c": there is no field "messages": "traj" looks like messages, so try --messages traj`,
		`{"type":"run","request":{"messages":[{"role":"user"}]}}`:           `there is no field "messages": "request.messages" looks like messages, so try --messages request.messages`,
		`{"input":"a","output":"b"}`:                                        `there is no field "messages": name the field that holds the messages with --messages KEY`,
		`{"chats":[{"messages":[{"role":"user"}]}]}`:                        `there is no field "messages": "chats" looks like a list of conversations, so take it out of the object, as with jq -c ".chats[]"`,
		`{"messages":3}`:                                                              `"messages" is a number, not an array of messages: name the field that holds the messages with --messages KEY`,
		`{"messages":[{"role":"user"},"hi"]}`:                                         `message 2: it is a string, not an object`,
		`{"messages":[{"text":"hi"}]}`:                                                `message 1: it has no "role" and no "type"`,
		`[{"role":"assistant","tool_calls":{}}]`:                                      `message 1: "tool_calls" is an object, not an array`,
		`[{"role":"assistant","tool_calls":[{}]}]`:                                    `message 1: a tool call has no "name"`,
		`[{"role":"model","parts":[{"functionCall":{"name":"a"}}]}]`:                  foreign("functionCall"),
		`[{"role":"assistant","content":[{"toolUse":{"name":"a"}}]}]`:                 foreign("toolUse"),
		`[{"role":"assistant","content":[{"type":"tool-call","toolName":"a"}]}]`:      foreign("tool-call"),
		`[{"role":"assistant","toolCalls":[{"name":"a"}]}]`:                           foreign("toolCalls"),
		`[{"role":"assistant","content":"<tool_call>{}</tool_call>"}]`:                foreign("<tool_call>"),
		`{"messages":[{"from":"function_call","value":"{}"}]}`:                        foreign("function_call"),
		`{"messages":[{"role":"user","content":"Go"}],"tool_calls":[{"name":"get"}]}`: foreignCall("tool_calls").Error(),
	} {
		NewWithT(t).Expect(outline(strings.NewReader(text), Options{})).To(Equal([]string{"f:1: " + want}), text)
	}
}

func TestTheFieldOfTheMessages(t *testing.T) {
	for field, text := range map[string]string{"traj": `{"traj":%s}`, "a.b": `{"a":{"b":%s}}`, "span.gen_ai.input": `{"span":{"gen_ai.input":%s}}`} {
		NewWithT(t).Expect(outline(strings.NewReader(fmt.Sprintf(text, bare("a"))), Options{Messages: field})).To(Equal([]string{"f:1 a"}))
	}
}

func TestIDs(t *testing.T) {
	for text, want := range map[string]string{
		`{"messages":[],"id":"","session_id":"s"}`:      "s",
		`{"messages":[],"id":12345678901234567890}`:     "12345678901234567890",
		`{"messages":[],"metadata":{"thread_id":"t"}}`:  "t",
		`[{"role":"user","id":"m","sessionId":"s"}]`:    "s",
		`{"messages":[{"role":"user","id":"message"}]}`: "f:1",
	} {
		NewWithT(t).Expect(readOne(t, text, Options{}).ID).To(Equal(want))
	}
}

func TestTimes(t *testing.T) {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for written, want := range map[string]time.Time{
		`"2026-03-01T13:00:00+01:00"`: noon, `"2026-03-01T12:00:00"`: noon, `"2026-03-01 12:00:00.25+00"`: noon.Add(250 * time.Millisecond),
		`1772366400`: noon, `"1772366400"`: noon, `1772366400.25`: noon.Add(250 * time.Millisecond), `1772366400001`: noon.Add(time.Millisecond),
		`3.5`: {}, `"01/03/2026"`: {},
	} {
		NewWithT(t).Expect(readOne(t, `{"time":`+written+`,"messages":`+bare("a")+`}`, Options{}).Calls[0].Time).To(Equal(want), written)
	}
	var got []time.Duration
	for _, call := range readOne(t, `{"created":1772366400,"messages":`+list(calls("1:a"), `{"role":"user","timestamp":1772366460}`, calls("2:b"),
		`{"timestamp":1772366520,"message":`+calls("3:c")+`}`)+`}`, Options{}).Calls {
		got = append(got, call.Time.Sub(noon))
	}
	NewWithT(t).Expect(got).To(Equal([]time.Duration{0, time.Minute, 2 * time.Minute}))
}

func TestDefinitions(t *testing.T) {
	const text = `{"request":{"messages":[],"tools":[{"type":"function","function":{"name":"a","description":"A."}},{"name":"b","description":"B."},{"type":"web_search"}]}}`
	g := NewWithT(t)
	g.Expect(readOne(t, text, Options{Messages: "request.messages", Definitions: true}).Definitions).To(Equal([]Definition{{"a", "A."}, {"b", "B."}}))
	g.Expect(readOne(t, text, Options{Messages: "request.messages"}).Definitions).To(BeNil())
}
