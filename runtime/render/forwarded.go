package render

import (
	"encoding/json"

	"convoy.dev/convoy/internal/exactjson"
)

// addToResult adds the gateway's words to a tool server's own result: as a block of text, and as one more field of its
// structured content. A result that has none gets none, because some hosts would then hide the tool's own text.
func addToResult(result json.RawMessage, text, key string, value any) json.RawMessage {
	var fields, structured map[string]json.RawMessage
	var content []json.RawMessage
	if json.Unmarshal(result, &fields) != nil {
		return result
	}
	_ = json.Unmarshal(fields["content"], &content) // A result with only structured content has none.
	fields["content"] = exactjson.Encode(append(content, exactjson.Encode(map[string]string{"type": "text", "text": text})))
	if json.Unmarshal(fields["structuredContent"], &structured) == nil && structured != nil {
		structured[key] = exactjson.Encode(value)
		fields["structuredContent"] = exactjson.Encode(structured)
	}
	return exactjson.Encode(fields)
}
