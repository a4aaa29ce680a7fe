package toolcall

import (
	"encoding/json"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// How long a caller waits for a server that has never listed its tools. The second is for an upstream that IsListedLate.
const ListTimeout, LateListTimeout = 2 * time.Second, 20 * time.Second

// Details is what a server's tool list says about a tool, apart from its description and its input.
type Details struct {
	Title       string
	Annotations protocol.Annotations
	// OutputSchema is nil if the tool has none. It is shared, and must not be changed.
	OutputSchema map[string]any
}

// ContentRequest is a request about an MCP server's resources or prompts.
type ContentRequest struct {
	Upstream string
	Caller   protocol.Caller
	Owner    Owner
	Content
}

// Content is the method of a request about resources or prompts, and its parameters.
type Content struct {
	Method string
	// Name and Arguments are those of a prompt, and URI is that of a resource.
	Name, URI  string
	Arguments  json.RawMessage
	Completion *Completion
}

// IsAboutPrompts reports whether the request is about prompts, and not about resources.
func (c Content) IsAboutPrompts() bool {
	return strings.HasPrefix(c.Method, "prompts/") || c.Completion != nil && c.Completion.Ref.Type == "ref/prompt"
}

// Subject returns the prompt's name, or the URI of the resource or its template.
func (c Content) Subject() string {
	if c.Completion != nil {
		c.Name, c.URI = c.Completion.Ref.Name, c.Completion.Ref.URI
	}
	if c.IsAboutPrompts() {
		return c.Name
	}
	return c.URI
}

// ContentList describes one of MCP's lists of resources, resource templates and prompts.
type ContentList struct {
	// Member is the field of a result that holds the entries, and NameField is the field that identifies an entry.
	Method, Member, NameField string
}

// ContentLists holds the lists by their method.
var ContentLists = map[string]ContentList{
	"resources/list":           {"resources/list", "resources", "uri"},
	"resources/templates/list": {"resources/templates/list", "resourceTemplates", "uriTemplate"},
	"prompts/list":             {"prompts/list", "prompts", "name"},
}

// NameOf returns what identifies an entry of the list, or "" if it is malformed.
func (l ContentList) NameOf(entry json.RawMessage) (name string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) == nil {
		_ = json.Unmarshal(fields[l.NameField], &name)
	}
	return name
}

// Completion asks for the values that an argument of a prompt, or a variable of a resource template, could have.
type Completion struct {
	Ref      Reference `json:"ref"`
	Argument any       `json:"argument"`
	Context  any       `json:"context,omitempty"`
}

// Reference names a prompt or a resource template.
type Reference struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
	URI  string `json:"uri,omitempty"`
}
