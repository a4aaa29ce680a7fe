//go:build interop && linux

package interop_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/test/rig"
)

// conversation is a customer of the retail sample who changes one order and returns part of another. It includes
// typical mistakes of an agent. DIGEST stands for the last digest that the agent was told to submit.
var conversation = []string{
	`cancel_pending_order {"order_id": "A-1", "reason": "no longer needed"}`,
	`find_user_id_by_email {"email": "one@example.com"}`,
	`seek_guidance {"request": "send my order to the office, and make it the bigger kettle"}`,
	`start_playbook {"playbook": "modify-order"}`,
	`get_order_details {"order_id": "A-2"}`,
	`modify_pending_order_address {"order_id": "A-2", "address1": "9 Work Road", "address2": "", "city": "Albany", "state": "NY", "country": "USA", "zip": "12201"}`,
	`modify_pending_order_items {"order_id": "A-2", "item_ids": ["kettle-1l"], "new_item_ids": ["kettle-2l"], "payment_method_id": "card-1"}`,
	`return_delivered_order_items {"order_id": "A-3", "item_ids": ["boots-40"], "payment_method_id": "card-1"}`,
	`get_selection`,
	`submit_selection {"digest": "DIGEST"}`,
	`return_delivered_order_items {"order_id": "A-3", "item_ids": ["boots-40"]}`,
	`return_delivered_order_items {"order_id": "A-3", "item_ids": ["boots-40"], "payment_method_id": "card-1"}`,
	`submit_selection {"digest": "DIGEST"}`,
	`cancel_pending_order {"order_id": "A-5", "reason": "no longer needed"}`,
	`cancel_pending_order {"order_id": "A-1", "reason": "no longer needed"}`,
	`submit_selection {"digest": "DIGEST"}`,
}

// TestTokensAddedToAModelsContext logs the conversation, and the figures of docs/hosts.md.
func TestTokensAddedToAModelsContext(t *testing.T) {
	t.Parallel()
	retail := openSample(t, "retail")
	agent := dial(t, serve(t, retail.resources, map[string]string{"shop": retail.toolsURL}), "chat")
	fresh := dial(t, serve(t, scaffold(t, retail.toolsURL), nil))

	var writes, writesAsData, submits, added []string
	var digest string
	for _, line := range conversation {
		result := call(t, agent, strings.Replace(line, "DIGEST", digest, 1))
		text := result.Content[0].(*mcp.TextContent).Text
		t.Logf("\n> %s\n%s", line, text)
		data, _ := result.StructuredContent.(map[string]any)
		if data["selection"] != nil && !strings.HasSuffix(text, fmt.Sprint("\n", data["next"])) {
			t.Errorf("the text of the answer to %s does not end with its next step, %q", line, data["next"])
		}
		if told := regexp.MustCompile(`digest (\w+)\.`).FindStringSubmatch(text); told != nil {
			digest = told[1]
		}
		added = append(added, addedText(result))
		if data["line"] != nil {
			writes, writesAsData = append(writes, text), append(writesAsData, encode(data))
		}
		if data["submit"] != nil {
			submits = append(submits, addedText(result))
		}
	}
	if got := retail.written(); got != "modify_pending_order_address modify_pending_order_items return_delivered_order_items cancel_pending_order" {
		t.Fatalf("the shop got %q", got)
	}

	figures := []struct {
		what   string
		budget int
		texts  []string
	}{
		{"retail: own tools", 330, []string{ownTools(t, agent)}},
		{"retail: instructions", 125, []string{agent.InitializeResult().Instructions}},
		{"a staged write, as text", 65, writes},
		{"a staged write, as data", 149, writesAsData},
		{"a submit, as text, without the tools' results", 30, submits},
		{"the whole conversation, as text", 775, []string{strings.Join(added, "\n")}},
		{"convoy init: own tools", 135, []string{ownTools(t, fresh)}},
		{"convoy init: instructions", 20, []string{fresh.InitializeResult().Instructions}},
	}
	var all []string
	for _, figure := range figures {
		all = append(all, figure.texts...)
	}
	sizes := tokens(t, all)
	for _, figure := range figures {
		var total int
		for _, text := range figure.texts {
			total += sizes[slices.Index(all, text)]
		}
		mean := total / len(figure.texts)
		if t.Logf("%s: %d tokens", figure.what, mean); mean > figure.budget {
			t.Errorf("%s: %d tokens, over the budget of %d", figure.what, mean, figure.budget)
		}
	}
}

// addedText returns the text that Convoy has written in an answer. That leaves out the first block of a tool server's
// own result, and the results that a submit passes on.
func addedText(result *mcp.CallToolResult) string {
	var blocks []string
	for i, block := range result.Content {
		if text := block.(*mcp.TextContent).Text; i > 0 || strings.Contains(text, "Next: ") {
			blocks = append(blocks, text)
		}
	}
	text := strings.Join(blocks, "\n")
	if data, _ := result.StructuredContent.(map[string]any); data["submit"] != nil {
		return regexp.MustCompile(`(?m){.*}$`).ReplaceAllString(text, "")
	}
	return text
}

// ownTools returns the definitions of Convoy's own tools, as a host shows them to a model.
func ownTools(t *testing.T, session *mcp.ClientSession) (shown string) {
	listed := listTools(t, session)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if tool := listed[name]; slices.Contains(plan.OwnTools, name) {
			shown += encode(map[string]any{"name": name, "description": tool.Description, "parameters": tool.InputSchema})
		}
	}
	return shown
}

func tokens(t *testing.T, texts []string) (sizes []int) {
	cmd := command(t, "node", "tokens.ts")
	cmd.Stdin = strings.NewReader(encode(texts))
	rig.Must(t, json.Unmarshal([]byte(output(t, cmd)), &sizes))
	return sizes
}
