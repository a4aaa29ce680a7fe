package transcript

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An answer is taken for a wrapper only if it has no other fields, because a tool's own data may have a type and a text too.
var (
	resultFields    = []string{"content", "structuredContent", "structured_content", "isError", "is_error", "_meta", "meta", "resultType"}
	textBlockFields = []string{"type", "text", "annotations", "_meta", "meta", "cache_control", "citations"}
)

// mediaFields holds, for each type of block that is not text, the fields of which it has at least one.
var mediaFields = map[string][]string{
	"image": {"source", "data"}, "audio": {"data"}, "document": {"source"}, "search_result": {"source"},
	"resource": {"resource"}, "resource_link": {"uri"}, "tool_reference": {"tool_name"},
	"image_url": {"image_url"}, "input_image": {"image_url", "file_id"}, "input_file": {"file_data", "file_id", "file_url"},
}

// answer is the part of a tool's result that rules can read.
type answer struct {
	texts      [][]byte
	structured []byte
	isError    bool
}

// toolResult returns what was logged as a tool's answer in the form of an MCP tool result.
func (p *parser) toolResult(logged value, isError bool) (json.RawMessage, bool) {
	found := answer{isError: isError}
	switch {
	case logged.isNull():
	case logged.isString():
		found.texts = [][]byte{logged.unquoted()}
	case logged.isArray() && found.takeBlocks(logged, false):
	case !found.takeWrapper(logged):
		found.texts = [][]byte{logged.raw()}
	}
	if len(found.texts) == 1 && found.structured == nil && mayBeWrapper(found.texts[0]) {
		found.takeWrapper(p.answer.parse(found.texts[0]))
	}
	return found.encode(), found.isError
}

// mayBeWrapper saves parsing most answers.
func mayBeWrapper(text []byte) bool {
	return bytes.Contains(text, []byte(`"text"`)) || bytes.Contains(text, []byte(`"content"`))
}

// takeWrapper replaces the texts with those of an MCP result, a content block or a list of blocks, if the value is one.
func (a *answer) takeWrapper(v value) bool {
	if text, ok := blockText(v, true); ok {
		a.texts = [][]byte{text}
		return true
	}
	if v.isArray() {
		return a.takeBlocks(v, true)
	}
	content, structured, isError := v.get("content"), v.get("structuredContent", "structured_content"), v.get("isError", "is_error")
	if !content.isArray() || !hasOnly(v, resultFields) {
		return false
	}
	if content.first().isNull() && (!structured.isNull() || !isError.isNull()) {
		a.texts = nil
	} else if !a.takeBlocks(content, false) {
		return false
	}
	a.structured, a.isError = structured.raw(), a.isError || isError.isTrue()
	return true
}

// takeBlocks replaces the texts with those of a list, if it has content blocks and nothing else.
func (a *answer) takeBlocks(list value, strict bool) bool {
	var texts [][]byte
	for block := range list.elements() {
		if text, ok := blockText(block, strict); ok {
			texts = append(texts, text)
		} else if block.get(mediaFields[block.get("type").text()]...).isNull() {
			return false
		}
	}
	if list.first().isNull() {
		return false
	}
	a.texts = texts
	return true
}

func blockText(block value, strict bool) ([]byte, bool) {
	kind, text := block.get("type").text(), block.get("text")
	if kind != "text" && kind != "input_text" && kind != "output_text" || !text.isString() || strict && !hasOnly(block, textBlockFields) {
		return nil, false
	}
	return text.unquoted(), true
}

func hasOnly(object value, fields []string) bool {
	for name := range object.members() {
		if !slices.Contains(fields, name.text()) {
			return false
		}
	}
	return true
}

func (a *answer) encode() json.RawMessage {
	size := len(`{"content":[],"isError":true}`) + len(a.structured)
	for _, text := range a.texts {
		size += len(`{"type":"text","text":""},`) + len(text) + len(text)/4 // The last term is for escapes.
	}
	result := append(make([]byte, 0, size), `{"content":[`...)
	for i, text := range a.texts {
		if i > 0 {
			result = append(result, ',')
		}
		// The only possible error is for invalid UTF-8, which has been replaced.
		result, _ = jsontext.AppendQuote(append(result, `{"type":"text","text":`...), text)
		result = append(result, '}')
	}
	result = append(result, ']')
	if a.structured != nil {
		result = append(append(result, `,"structuredContent":`...), a.structured...)
	}
	if a.isError {
		result = append(result, `,"isError":true`...)
	}
	return append(result, '}')
}
