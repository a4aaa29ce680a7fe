//go:build interop && linux

package kits_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/test/rig"
)

// prompt is a request to the Chat Completions API, which every framework has an adapter for.
type prompt struct {
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
	Tools []struct{ Function struct{ Name string } }

	body     string
	response chan rig.Object
}

func (p *prompt) toolNames() (names []string) {
	for _, tool := range p.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

func (p *prompt) instructions() (text string) {
	for i, message := range p.Messages {
		if message.Role == "system" {
			text += p.text(i) + "\n"
		}
	}
	return text
}

// text returns the text of a message, whether its content is a string or a list of parts.
func (p *prompt) text(index int) (text string) {
	var parts []struct{ Text string }
	if content := p.Messages[index].Content; json.Unmarshal(content, &parts) != nil {
		_ = json.Unmarshal(content, &text) // Any other content has no text.
	}
	for _, part := range parts {
		text += part.Text
	}
	return text
}

// chat is a conversation in which the test is the model.
type chat struct {
	t       *testing.T
	host    *host
	prompts chan *prompt
	done    <-chan report
	// prompt is the request that the model has yet to answer. It is nil once the host has reported.
	prompt *prompt
	report report
}

// open starts a conversation with a shop, and waits for its first prompt.
func (h *host) open(t *testing.T, s *shop, o order) *chat {
	c := &chat{t: t, host: h, prompts: make(chan *prompt)}
	model := httptest.NewServer(c)
	t.Cleanup(model.Close)
	o.Station, o.Model, o.Token = s.url, model.URL, cmp.Or(o.Token, rig.CallerToken)
	c.done = h.place(t, o)
	c.wait()
	return c
}

func (c *chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A truncated body fails to decode.
	p := &prompt{body: string(body), response: make(chan rig.Object, 1)}
	if err := json.Unmarshal(body, p); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case c.prompts <- p:
	case <-c.t.Context().Done():
	}
	select {
	case choice := <-p.response:
		rig.RespondJSON(encode(rig.Object{
			"id": rand.Text(), "object": "chat.completion", "created": 1, "model": "scripted", "choices": []rig.Object{choice},
		}))(w, r)
	case <-c.t.Context().Done():
		http.Error(w, "the test has ended", http.StatusBadRequest)
	}
}

func (c *chat) wait() {
	c.t.Helper()
	select {
	case c.prompt = <-c.prompts:
		for _, hidden := range []string{"_meta", "convoy.dev/view", "convoy.dev/confirmation", "convoy.dev/tools-changed"} {
			if strings.Contains(c.prompt.body, hidden) {
				c.t.Errorf("the model was shown %s: %s", hidden, c.prompt.body)
			}
		}
	case c.report = <-c.done:
		c.prompt = nil
	case <-c.host.exited:
		c.t.Fatal("the host has exited")
	case <-time.After(rig.Timeout):
		c.t.Fatal("the host has stalled")
	}
}

func (c *chat) respond(finishReason string, message rig.Object) {
	c.t.Helper()
	c.mustBePrompted()
	message["role"] = "assistant"
	c.prompt.response <- rig.Object{"index": 0, "finish_reason": finishReason, "message": message}
}

func (c *chat) mustBePrompted() {
	c.t.Helper()
	if c.prompt == nil {
		c.t.Fatalf("the conversation has ended early: %s", c.report.Error)
	}
}

// request makes the model ask for tool calls. Each line is an ID, a tool and its arguments, with spaces between.
func (c *chat) request(lines ...string) {
	c.t.Helper()
	var calls []rig.Object
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		calls = append(calls, rig.Object{"id": fields[0], "type": "function", "function": rig.Object{"name": fields[1], "arguments": fields[2]}})
	}
	c.respond("tool_calls", rig.Object{"content": nil, "tool_calls": calls})
}

// expect waits for the next prompt, whose last tool result must match the pattern. It returns the last submatch.
func (c *chat) expect(pattern string) string {
	c.t.Helper()
	c.wait()
	c.mustBePrompted()
	last := len(c.prompt.Messages) - 1
	for last > 0 && c.prompt.Messages[last].Role != "tool" {
		last--
	}
	match := regexp.MustCompile(pattern).FindStringSubmatch(c.prompt.text(last))
	if match == nil {
		c.t.Fatalf("the model read %q, which does not match %q", c.prompt.text(last), pattern)
	}
	return match[len(match)-1]
}

// call makes one tool call under a new ID. The line is the tool and its arguments.
func (c *chat) call(line, pattern string) string {
	c.t.Helper()
	c.request("call_" + rand.Text() + " " + line)
	return c.expect(pattern)
}

// reply ends an agent run, so that the host goes on to the person's next message.
func (c *chat) reply() {
	c.t.Helper()
	c.respond("stop", rig.Object{"content": "Is there anything else?"})
	c.wait()
}

// end ends the last agent run, and returns what the person was asked.
func (c *chat) end() (questions []string) {
	c.t.Helper()
	if c.reply(); c.prompt != nil || c.report.Error != "" {
		c.t.Fatalf("the conversation has not ended well: %s", c.report.Error)
	}
	return c.report.Questions
}
