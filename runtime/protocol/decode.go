package protocol

import "convoy.dev/convoy/internal/exactjson"

// DecodeResult reads a whole Answer from the JSON of an MCP result: its structured content, completed with the View in its _meta.
func DecodeResult(result []byte) (Answer, error) {
	var decoded struct {
		StructuredContent Answer `json:"structuredContent"`
		Meta              struct {
			View *View `json:"convoy.dev/view"`
		} `json:"_meta"`
	}
	err := exactjson.DecodeInto(result, &decoded)
	answer, view := decoded.StructuredContent, decoded.Meta.View
	if view == nil || view.Selection == nil {
		return answer, err
	}
	answer.Selection, answer.Journey = view.Selection, view.Journey
	for _, line := range view.Selection.Lines {
		if answer.Line != nil && answer.Line.ID == line.ID {
			answer.Line = &line
		}
	}
	return answer, err
}
