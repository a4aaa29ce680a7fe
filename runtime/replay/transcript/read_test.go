package transcript

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

// chat returns a conversation on one line, with one call of the tool.
func chat(tool string) string { return `{"messages":` + bare(tool) + `}` }

func bare(tool string) string {
	return `[{"role":"assistant","tool_calls":[{"function":{"name":"` + tool + `"}}]}]`
}

func pretty(tool, indent string) string {
	return indent + strings.ReplaceAll("{\n  \"messages\": [\n    {\n      \"role\": \"assistant\",\n      \"function_call\": {\"name\": \""+tool+"\"}\n    }\n  ]\n}", "\n", "\n"+indent)
}

// outline returns the place and the tools of each conversation, or its error.
func outline(from io.Reader, options Options) (lines []string) {
	for conversation, err := range Read("f", from, options) {
		if _, bad := errors.AsType[*BadConversation](err); bad {
			lines = append(lines, err.Error())
		} else if err != nil {
			lines = append(lines, "fatal: "+err.Error())
		} else {
			line := conversation.Place
			for _, call := range conversation.Calls {
				line += " " + call.Tool
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func TestFiles(t *testing.T) {
	const cutOff = ": the JSON is cut off before its end"
	a, b := chat("a"), chat("b")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + chat("é"))
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"empty":                       {" \n", nil},
		"empty array":                 {"[ ]", nil},
		"lines":                       {a + "\n" + b + "\n", []string{"f:1 a", "f:2 b"}},
		"CRLF and blank lines":        {"\r\n" + a + "\r\n\r\n" + b, []string{"f:2 a", "f:4 b"}},
		"marks of joined files":       {"\ufeff" + a + "\n\ufeff" + b, []string{"f:1 a", "f:2 b"}},
		"UTF-16":                      {utf16, []string{"f:1 a", "f:2 é"}},
		"array on one line":           {"[" + a + "," + b + "]", []string{"f:1#1 a", "f:1#2 b"}},
		"pretty array":                {"[\n" + pretty("a", "  ") + ",\n" + pretty("b", "  ") + "\n]\n", []string{"f:2 a", "f:10 b"}},
		"pretty objects":              {pretty("a", "") + "\n" + pretty("b", ""), []string{"f:1 a", "f:9 b"}},
		"objects on one line":         {a + b, []string{"f:1 a", "f:1#2 b"}},
		"lines of bare arrays":        {bare("a") + "\n" + bare("b"), []string{"f:1 a", "f:2 b"}},
		"array of bare arrays":        {"[\n" + bare("a") + ",\n" + bare("b") + "\n]", []string{"f:2 a", "f:3 b"}},
		"one pretty bare array":       {"[\n  {\"role\": \"user\"},\n  " + bare("a")[1:], []string{"f:1 a"}},
		"no calls":                    {`{"messages":[]}`, []string{"f:1"}},
		"conversations with a type":   {`[{"type":"chat","messages":` + bare("a") + `},` + b + `]`, []string{"f:1#1 a", "f:1#2 b"}},
		"messages in a string":        {fmt.Sprintf(`{"messages":%q}`, bare("a")), []string{"f:1 a"}},
		"duplicate keys":              {`{"messages":1,"messages":` + bare("a") + `}`, []string{"f:1 a"}},
		"invalid text":                {chat("a\xff") + "\n" + chat(`b\ud800`), []string{"f:1 a\ufffd", "f:2 b\ufffd"}},
		"first line cut in a string":  {`{"messages":[{"ro` + "\n" + a, []string{"f:1" + cutOff, "f:2 a"}},
		"first line cut at a bracket": {`{"messages":[` + "\n" + a + "\n" + b, []string{"f:1" + cutOff, "f:2 a", "f:3 b"}},
		"first line is one brace":     {"{\n" + a, []string{"f:1" + cutOff, "f:2 a"}},
		"first bare array cut":        {`[{"role":` + "\n" + bare("a") + "\n" + bare("b"), []string{"f:1#1" + cutOff, "f:2 a", "f:3 b"}},
		"last line cut":               {a + "\n" + b[:30], []string{"f:1 a", "f:2" + cutOff}},
		"array cut in an element":     {"[" + a + "," + b[:30], []string{"f:1#1 a", "f:1#2" + cutOff}},
		"array cut after an element":  {"[" + a + ",", []string{"f:1#1 a", "f:1#2: the array of conversations is cut off before its end"}},
		"array cut before another":    {"[" + a + "\n" + bare("b"), []string{"f:1#1 a", "f:1#2: " + errArrayCutOff.Error(), "f:2 b"}},
		"plain text": {"[INFO] started\n2026-01-01 ready\n" + a, []string{
			"f:1: invalid JSON: invalid character 'I' at start of value", "f:2: this is not a conversation, which is a JSON object or an array of messages", "f:3 a",
		}},
		"NaN in an array on one line": {`[{"score":NaN,"note":"\"]}"},` + a + `,7,` + b + `]`, []string{
			"f:1#1: invalid JSON: JSON has no NaN or Infinity, so write null instead", "f:1#2 a",
			"f:1#3: this is a number, but a conversation is an object or an array of messages", "f:1#4 b",
		}},
		"broken element of a pretty array": {"[\n" + pretty(`a\x`, "  ") + ",\n" + pretty("b", "  ") + "\n]", []string{
			"f:2: invalid JSON on line 6: invalid escape sequence `\\x` in string", "f:10 b",
		}},
		"one message on each line": {`{"role":"user","content":"hi"}` + "\n" + `{"role":"assistant"}` + "\n" + a, []string{"f:1: " + errLoneMessage.Error(), "f:3 a"}},
		"nested too deeply":        {`{"a":` + strings.Repeat("[", 2000) + "\n" + a, []string{"f:1: the JSON is nested more than 1000 levels deep", "f:2 a"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(outline(strings.NewReader(c.text), Options{})).To(Equal(c.want))
			g.Expect(outline(iotest.OneByteReader(strings.NewReader(c.text)), Options{})).To(Equal(c.want))
		})
	}
}

func TestAConversationOverTheLimitIsSkipped(t *testing.T) {
	huge := io.MultiReader(strings.NewReader(`{"text":"`), strings.NewReader(strings.Repeat("x", maxConversationBytes)), strings.NewReader("\"}\n"+chat("a")))
	NewWithT(t).Expect(outline(huge, Options{})).To(Equal([]string{"f:1: the conversation is larger than the limit of 64 MiB", "f:2 a"}))
}

func TestAFailureOfTheStreamEndsTheSequence(t *testing.T) {
	for _, rest := range []string{"", `{"mess`} {
		from := io.MultiReader(strings.NewReader(chat("a")+"\n"+rest), iotest.ErrReader(io.ErrUnexpectedEOF))
		NewWithT(t).Expect(outline(from, Options{})).To(Equal([]string{"f:1 a", "fatal: f: unexpected EOF"}))
	}
}

func TestAnArrayIsNotReadWhole(t *testing.T) {
	g, from := NewWithT(t), strings.NewReader("["+strings.Repeat(chat("a")+",", 50_000)+chat("a")+"]")
	for _, err := range Read("f", from, Options{}) {
		g.Expect(err).NotTo(HaveOccurred())
		break
	}
	g.Expect(int(from.Size()) - from.Len()).To(BeNumerically("<=", 2*readSize))
}
