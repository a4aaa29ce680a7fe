package transcript

import (
	"bytes"
	"fmt"
	"strings"
)

// callWords start the names that other APIs give to a tool call, once case and punctuation are removed.
var callWords = []string{"toolcall", "tooluse", "toolinvocation", "toolrequest", "functioncall", "dynamictool", "invalidtoolcall"}

func foreignCall(sign string) error {
	return fmt.Errorf("it has a tool call in a form that is not supported (%q): convert it to OpenAI's or Anthropic's form", sign)
}

// refuseForeignCalls looks for calls in a value where none was understood. If they were passed over, the conversation
// would seem to break no rule.
func refuseForeignCalls(in value) error {
	if sign := findCall(in); sign != "" {
		return foreignCall(sign)
	}
	return nil
}

func findCall(in value) string {
	for element := range in.elements() {
		if sign := findCall(element); sign != "" {
			return sign
		}
	}
	if kind := in.get("type").text(); isResult(kind) || isHosted(kind) || roleOf(in) == roleTool {
		return "" // What a tool took or gave may hold anything.
	}
	for key, member := range in.members() {
		switch name := key.text(); name {
		case "type", "role", "from", "kind", "part_kind":
			if kind := member.text(); namesCall(kind) || strings.HasPrefix(kind, "tool-") {
				return kind
			}
		case "tools", "functions", "tool_choice", "metadata", "usage":
		default:
			if !member.first().isNull() && namesCall(name) {
				return name
			}
			if sign := findCall(member); sign != "" {
				return sign
			}
		}
	}
	return ""
}

// isHosted reports whether an item or a block is about a tool that the model's provider runs.
func isHosted(kind string) bool {
	return kind == "server_tool_use" || kind == "mcp_list_tools" || strings.HasSuffix(kind, "_tool_result")
}

var withoutPunctuation = strings.NewReplacer("_", "", "-", "")

func namesCall(name string) bool {
	name = strings.ToLower(withoutPunctuation.Replace(name))
	for _, word := range callWords {
		if strings.HasPrefix(name, word) {
			return true
		}
	}
	return false
}

// hasCallInText finds the tag in which some open models write their calls.
func hasCallInText(text value) bool {
	return bytes.Contains(text.unquoted(), []byte("</tool_call>"))
}
