package gateway

import (
	"bytes"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	// toolsChangedKey is set in the _meta of a result after which the room has another tool list.
	toolsChangedKey = "convoy.dev/tools-changed"
	resultComplete  = "complete"
	structuredKey   = "structuredContent"
)

// toolResult encodes an answer. typed is true if the agent's protocol version requires a resultType.
func toolResult(answer protocol.Answer, typed bool) (json.RawMessage, error) {
	switch {
	case answer.Prompt != nil:
		return elicitation(answer), nil
	case answer.Raw != nil:
		return forwardedResult(answer, typed)
	}
	result := struct {
		ResultType        string             `json:"resultType,omitempty"`
		Meta              mcp.Meta           `json:"_meta,omitempty"`
		Content           []*mcp.TextContent `json:"content"`
		StructuredContent any                `json:"structuredContent"`
		IsError           bool               `json:"isError,omitempty"`
	}{Meta: hostMeta(answer), Content: []*mcp.TextContent{{Text: answer.Text}}, StructuredContent: answer, IsError: answer.Refusal != nil}
	if answer.Brief != nil {
		result.StructuredContent = answer.Brief
	}
	if typed {
		result.ResultType = resultComplete
	}
	return exactjson.Encode(result), nil
}

// hostMeta returns the part of an answer that hosts do not show to the model.
func hostMeta(answer protocol.Answer) mcp.Meta {
	meta := mcp.Meta{}
	if answer.Secret != "" {
		meta[confirmationKey] = map[string]string{"digest": answer.Selection.Digest, "secret": answer.Secret}
	}
	if answer.Brief != nil && answer.Selection != nil {
		meta[protocol.ViewKey] = protocol.View{Selection: answer.Selection, Journey: answer.Journey}
	}
	if answer.ToolsChanged {
		meta[toolsChangedKey] = true
	}
	return meta
}

// forwardedResult returns a tool server's own result, with only the additions that the host needs.
func forwardedResult(answer protocol.Answer, typed bool) (json.RawMessage, error) {
	if !typed && !answer.ToolsChanged && !mayHaveLooseStructure(answer.Raw) {
		return answer.Raw, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(answer.Raw, &fields); err != nil {
		return nil, err
	}
	if typed { // The tool server may speak an older protocol than the agent.
		fields["resultType"] = exactjson.Encode(resultComplete)
	} else if structured := fields[structuredKey]; structured != nil && structured[0] != '{' {
		var content []json.RawMessage
		if _ = json.Unmarshal(fields["content"], &content); len(content) == 0 && string(structured) != "null" {
			fields["content"] = exactjson.Encode([]*mcp.TextContent{{Text: string(structured)}})
		}
		delete(fields, structuredKey)
	}
	if answer.ToolsChanged {
		var meta map[string]json.RawMessage
		if json.Unmarshal(fields["_meta"], &meta) != nil || meta == nil {
			meta = map[string]json.RawMessage{}
		}
		meta[toolsChangedKey] = exactjson.Encode(true)
		fields["_meta"] = exactjson.Encode(meta)
	}
	return exactjson.Encode(fields), nil
}

// mayHaveLooseStructure reports whether a result may have structured content that is not an object, which makes a host of
// an older protocol reject the whole result. It saves decoding the many results that do not.
func mayHaveLooseStructure(result []byte) bool {
	for found := true; found; {
		if _, result, found = bytes.Cut(result, []byte(structuredKey+`"`)); found && !bytes.HasPrefix(bytes.TrimLeft(result, " \t\r\n:"), []byte("{")) {
			return true
		}
	}
	return false
}

// rawResult is a result that is already encoded as JSON. The SDK's own type would round a tool server's numbers
// and drop unknown fields.
type rawResult struct {
	mcp.ResultBase
	text json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.text, nil }
