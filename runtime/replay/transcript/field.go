package transcript

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// maxSuggestionDepth is how far down a conversation is searched for a field that looks like messages.
const maxSuggestionDepth = 4

func (o Options) field() string { return cmp.Or(o.Messages, "messages") }

func (o Options) messages(root value) value { return follow(root, o.field()) }

// holder returns the object that has the messages, if that is not the conversation itself.
func (o Options) holder(root value) value {
	if dot := strings.LastIndexByte(o.Messages, '.'); dot >= 0 {
		return follow(root, o.Messages[:dot])
	}
	return value{}
}

// follow returns the value at a dotted path. A field whose own name has dots comes first.
func follow(from value, path string) value {
	if whole := from.get(path); !whole.isNull() {
		return whole
	}
	for i, c := range path {
		if c != '.' {
			continue
		}
		if inner := from.get(path[:i]); inner.isObject() {
			return follow(inner, path[i+1:])
		}
	}
	return value{}
}

func (o Options) isResponsesForm(root value) bool {
	return o.Messages == "" && (root.get("input").isArray() || root.get("output").isArray())
}

// isLoneMessage reports whether a value is a message where a conversation could be.
func (o Options) isLoneMessage(v value) bool {
	if !isMessage(v) || !o.messages(v).isNull() {
		return false
	}
	// A conversation may have a type too, and may keep its messages in a field that has not been named.
	inner := unwrap(v)
	return isCallOrResult(inner.get("type").text()) || !inner.get("content", "parts", "tool_calls").isNull() ||
		!o.isResponsesForm(v) && findMessages(v, maxSuggestionDepth) == ""
}

// suggestField returns the end of an error's message, which says how to name the messages.
func suggestField(root value) string {
	if path := findMessages(root, maxSuggestionDepth); path != "" {
		return fmt.Sprintf(": %q looks like messages, so try --messages %s", path, shellWord(path))
	}
	for name, member := range root.members() {
		if first := member.first(); member.isArray() && (findMessages(first, 1) != "" || first.isArray() && isMessage(first.first())) {
			return fmt.Sprintf(": %q looks like a list of conversations, so take it out of the object, as with jq -c %s", name.text(), shellWord("."+name.text()+"[]"))
		}
	}
	return ": name the field that holds the messages with --messages KEY"
}

func findMessages(in value, depth int) string {
	for name, member := range in.members() {
		if member.isArray() && hasRole(member) {
			return name.text()
		}
		if depth > 1 {
			if path := findMessages(member, depth-1); path != "" {
				return name.text() + "." + path
			}
		}
	}
	return ""
}

func hasRole(list value) bool {
	for element := range list.elements() {
		if roleOf(unwrap(element)) != "" {
			return true
		}
	}
	return false
}

func shellWord(word string) string {
	if strings.ContainsAny(word, " []") || !strconv.CanBackquote(word) {
		return strconv.Quote(word)
	}
	return word
}
