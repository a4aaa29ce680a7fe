package transcript

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// parser turns the JSON of a conversation into its calls.
type parser struct {
	options Options
	// encoded indexes a list that was logged as a string, and answer indexes the text of a tool's answer.
	encoded, answer tree

	calls ledger
	said  []string
	now   time.Time
	// lastRole is the role of the latest message that had one.
	lastRole string
}

func (p *parser) conversation(root value) (*Conversation, error) {
	p.calls.reset()
	p.said, p.now, p.lastRole = nil, timeOf(root), ""
	if err := p.readMessages(root); err != nil {
		return nil, err
	}
	conversation := &Conversation{Calls: p.calls.made}
	if p.options.Definitions {
		conversation.Definitions = append(p.definitions(root), p.definitions(p.options.holder(root))...)
	}
	return conversation, nil
}

func (p *parser) readMessages(root value) error {
	if root.isArray() {
		return p.list(root, "message")
	}
	if !root.isObject() {
		return fmt.Errorf("this is %s, but a conversation is an object or an array of messages", root.describe())
	}
	messages := p.options.messages(root)
	switch {
	case !messages.isNull():
		list := p.decoded(messages)
		if !list.isArray() {
			return fmt.Errorf("%q is %s, not an array of messages%s", p.options.field(), messages.describe(), suggestField(root))
		}
		if err := p.list(list, "message"); err != nil {
			return err
		}
		return p.readReply(root)
	case p.options.isResponsesForm(root):
		return p.readResponsesForm(root)
	case p.options.isLoneMessage(root):
		return errLoneMessage
	}
	return fmt.Errorf("there is no field %q%s", p.options.field(), suggestField(root))
}

func (p *parser) readResponsesForm(root value) error {
	input, output := root.get("input"), root.get("output")
	p.hear(input.text())
	if input.isObject() {
		return errors.New(`"input" is an object, not an array of messages` + suggestField(root))
	}
	if err := p.list(input, "input item"); err != nil {
		return err
	}
	if output.isObject() {
		return p.reply(output)
	}
	return p.list(output, "output item")
}

// readReply reads the model's answer from a log that keeps it apart from the messages of the request.
func (p *parser) readReply(root value) error {
	var err error
	switch reply := root.get("response", "output"); {
	case p.lastRole == roleAssistant: // The messages already end with it.
	case root.get("choices").isArray():
		err = p.reply(root)
	case reply.isArray() && isMessage(reply.first()):
		err = p.list(reply, "output item")
	case reply.isObject():
		err = p.reply(reply)
	}
	if err == nil && len(p.calls.made) == 0 {
		err = refuseForeignCalls(root)
	}
	return err
}

func (p *parser) reply(reply value) error {
	if output := reply.get("output"); output.isArray() && isMessage(output.first()) {
		return p.list(output, "output item")
	}
	if !isMessage(reply) {
		return refuseForeignCalls(reply)
	}
	if err := p.message(reply); err != nil {
		return fmt.Errorf("the reply: %w", err)
	}
	return nil
}

func (p *parser) list(messages value, noun string) error {
	var number int
	for message := range messages.elements() {
		number++
		if err := p.message(message); err != nil {
			return fmt.Errorf("%s %d: %w", noun, number, err)
		}
	}
	return nil
}

// decoded returns the JSON inside a string, as exports from databases have it, and any other value as it is.
func (p *parser) decoded(v value) value {
	if v.isString() {
		return p.encoded.parse(v.unquoted())
	}
	return v
}

func (p *parser) definitions(holder value) (found []Definition) {
	for tool := range p.decoded(holder.get("tools", "functions")).elements() {
		if function := tool.get("function", "custom"); function.isObject() {
			tool = function
		}
		if name := tool.get("name").text(); name != "" {
			found = append(found, Definition{Name: name, Description: tool.get("description").text()})
		}
	}
	return found
}

var idFields = []string{"id", "conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "threadId", "trace_id", "traceId"}

func conversationID(root value) string {
	fields := idFields
	if root.isArray() {
		root, fields = root.first(), idFields[1:] // A message's id is not that of its conversation.
	}
	for _, holder := range []value{root, root.get("metadata")} {
		for _, field := range fields {
			if id := holder.get(field).label(); strings.TrimSpace(id) != "" {
				return id
			}
		}
	}
	return ""
}
