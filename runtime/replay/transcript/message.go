package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
	roleSystem    = "system"
)

// roles holds the other names of each role, including those that LangChain writes as a message's type.
var roles = map[string]string{
	"user": roleUser, "human": roleUser,
	"assistant": roleAssistant, "ai": roleAssistant, "model": roleAssistant, "AIMessageChunk": roleAssistant,
	"tool": roleTool, "function": roleTool, "ipython": roleTool,
	"system": roleSystem, "developer": roleSystem,
}

// roleOf returns a message's role, which is as written if it is not a known one.
func roleOf(message value) string {
	written := message.get("role").text()
	// The definition of a tool has the type "function" too, but no content.
	if written == "" && !message.get("content", "tool_calls").isNull() {
		return roles[message.get("type").text()]
	}
	if role, known := roles[strings.ToLower(written)]; known {
		return role
	}
	return written
}

// unwrap returns the message inside a log entry, a chat completion or one of LangChain's envelopes.
func unwrap(entry value) value {
	if !entry.get("role", "content").isNull() {
		return entry
	}
	for _, inner := range []value{entry.get("message"), entry.get("choices").first().get("message"), entry.get("kwargs"), entry.get("data")} {
		if roleOf(inner) != "" {
			return inner
		}
	}
	return entry
}

func isMessage(v value) bool {
	return roleOf(unwrap(v)) != "" || v.get("type").isString()
}

func isCall(kind string) bool {
	return kind == "function_call" || kind == "custom_tool_call" || kind == "mcp_call" || kind == "tool_use" || kind == "mcp_tool_use"
}

func isResult(kind string) bool {
	return kind == "function_call_output" || kind == "function_call_result" || kind == "custom_tool_call_output" || kind == "tool_result" || kind == "mcp_tool_result"
}

func isCallOrResult(kind string) bool { return isCall(kind) || isResult(kind) }

func (p *parser) message(entry value) error {
	if !entry.isObject() {
		return fmt.Errorf("it is %s, not an object", entry.describe())
	}
	message := unwrap(entry)
	if at := timeOf(entry); !at.IsZero() {
		p.now = at
	}
	if message != entry {
		if at := timeOf(message); !at.IsZero() {
			p.now = at
		}
	}
	role, kind := roleOf(message), message.get("type").text()
	switch {
	case isCallOrResult(kind) && message.get("tool_calls", "function_call", "tool_call_id").isNull():
		if p.lastRole = roleTool; isCall(kind) {
			p.lastRole = roleAssistant
		}
		return p.item(message, kind)
	case role == "" && kind == "":
		if err := refuseForeignCalls(message); err != nil {
			return err
		}
		return errors.New(`it has no "role" and no "type"`)
	case role == "":
		return refuseForeignCalls(message)
	}
	switch p.lastRole = role; role {
	case roleSystem:
		return nil
	case roleTool:
		return p.toolMessage(message)
	}
	return p.spokenMessage(message, role)
}

// spokenMessage reads a message of the person or the model.
func (p *parser) spokenMessage(message value, role string) error {
	p.calls.endTurn()
	before := len(p.calls.made)
	content := message.get("content")
	texts, err := p.content(content)
	if err != nil {
		return err
	}
	if role == roleUser {
		for _, text := range texts {
			p.hear(text.text())
		}
	}
	if err := p.listedCalls(message, before); err != nil {
		return err
	}
	if len(p.calls.made) > before {
		return nil
	}
	if role != roleUser && slices.ContainsFunc(texts, hasCallInText) {
		return foreignCall("<tool_call>")
	}
	return refuseForeignCalls(message)
}

// content reads the calls and results among a message's blocks, and returns its texts.
func (p *parser) content(content value) (texts []value, err error) {
	block := func(block value) error {
		switch kind := block.get("type").text(); {
		case block.isString():
			texts = append(texts, block)
		case isCallOrResult(kind):
			return p.item(block, kind)
		case kind == "text" || kind == "input_text" || kind == "output_text" || kind == "":
			texts = append(texts, block.get("text"))
		}
		return nil
	}
	if !content.isArray() {
		err = block(content)
		return texts, err
	}
	for element := range content.elements() {
		if err := block(element); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// listedCalls reads the calls of OpenAI's chat form. Those from index inContent on were in the message's content.
func (p *parser) listedCalls(message value, inContent int) error {
	listed, inBlocks := message.get("tool_calls"), p.calls.ids[inContent:]
	if !listed.isNull() && !listed.isArray() {
		return fmt.Errorf(`"tool_calls" is %s, not an array`, listed.describe())
	}
	for call := range listed.elements() {
		id := call.get("id").label()
		if id != "" && slices.Contains(inBlocks, id) { // LangChain lists Anthropic's calls in both places.
			continue
		}
		if function := call.get("function", "custom"); function.isObject() {
			call = function
		}
		if err := p.call(id, call); err != nil {
			return err
		}
	}
	if legacy := message.get("function_call"); !legacy.isNull() && listed.first().isNull() {
		return p.call("", legacy)
	}
	return nil
}

// item reads a call or a result that is an item of the Responses form or one of Anthropic's blocks.
func (p *parser) item(item value, kind string) error {
	if isResult(kind) {
		p.result(item.get("call_id", "callId", "tool_use_id").label(), item, item.get("output", "content"))
		return nil
	}
	if err := p.call(item.get("call_id", "callId", "id").label(), item); err != nil || kind != "mcp_call" {
		return err
	}
	call := p.calls.answerLatest()
	if failure := item.get("error"); !failure.isNull() {
		if inner := failure.get("content", "message"); !inner.isNull() {
			failure = inner
		}
		call.Result, call.IsError = p.toolResult(failure, true)
	} else if output := item.get("output"); !output.isNull() {
		call.Result, call.IsError = p.toolResult(output, isMarkedAsError(item))
	}
	return nil
}

func (p *parser) toolMessage(message value) error {
	content := message.get("content")
	if first := content.first(); content.isArray() && isResult(first.get("type").text()) {
		_, err := p.content(content)
		return err
	}
	p.result(message.get("tool_call_id", "call_id", "toolCallId").label(), message, content)
	return nil
}

func (p *parser) call(id string, call value) error {
	name := call.get("name").text()
	if name == "" {
		return errors.New(`a tool call has no "name"`)
	}
	written := call.get("arguments", "input", "args", "parameters")
	arguments := written.raw()
	if written.isString() {
		arguments = written.unquoted()
	}
	if trimmed := bytes.TrimSpace(arguments); len(trimmed) == 0 || string(trimmed) == "null" {
		arguments = []byte("{}")
	}
	p.calls.add(id, Call{Tool: name, Arguments: bytes.Clone(arguments), Said: p.said, Time: p.now})
	p.said = nil
	return nil
}

func (p *parser) result(id string, holder, content value) {
	if call := p.calls.answer(id, holder.get("name", "tool_name").text()); call != nil {
		call.Result, call.IsError = p.toolResult(content, isMarkedAsError(holder))
	}
}

func isMarkedAsError(result value) bool {
	status := result.get("status").text()
	return result.get("is_error", "isError", "error").isTrue() || status == "error" || status == "failed"
}

func (p *parser) hear(text string) {
	if strings.TrimSpace(text) != "" {
		p.said = append(p.said, text)
	}
}
