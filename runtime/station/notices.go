package station

import (
	"encoding/json"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/render/catalog"
)

var saySessionLost = catalog.Define("SaySessionLost")

// addNotices puts in the answer what the agent must be told even where it gets a tool server's own result.
func (c *command) addNotices() {
	answer := &c.answer
	if c.notice != nil {
		answer.Notices = append(answer.Notices, c.Say(*c.notice))
	}
	if c.state.sessionLost {
		answer.Notices = append(answer.Notices, c.Say(saySessionLost.With()))
	}
	switch text := strings.Join(answer.Notices, "\n"); {
	case text == "":
	case answer.Raw != nil:
		answer.Raw = withText(answer.Raw, text)
	default:
		answer.Text = text + "\n" + answer.Text
	}
}

// withText adds a block of text to the content of a tool's result.
func withText(result json.RawMessage, text string) json.RawMessage {
	var fields map[string]json.RawMessage
	var content []json.RawMessage
	if json.Unmarshal(result, &fields) != nil {
		return result
	}
	_ = json.Unmarshal(fields["content"], &content) // A result with only structured content has none.
	fields["content"] = exactjson.Encode(append(content, exactjson.Encode(map[string]string{"type": "text", "text": text})))
	return exactjson.Encode(fields)
}
