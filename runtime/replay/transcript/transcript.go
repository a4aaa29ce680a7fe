// Package transcript reads the chat logs of agents, in the forms of OpenAI's and Anthropic's APIs.
package transcript

import (
	"encoding/json"
	"time"
)

// Conversation is the tool calls of one chat.
type Conversation struct {
	// ID is the conversation's own id. If it has none, it is the same as Place.
	ID string
	// Place is the file and the line at which the conversation starts, as file:line. If something comes before it on
	// that line, as in an array on one line, its number on the line follows, as in chats.json:1#3.
	Place string
	// Calls are in the order in which the model made them.
	Calls []Call
	// Definitions are the tools that the model was offered. They are read only with Options.Definitions.
	Definitions []Definition
}

// Definition is what the model was told about a tool.
type Definition struct {
	Name, Description string
}

// Call is one call of a tool by the model.
type Call struct {
	Tool string
	// Arguments are as the model wrote them, so they may not be valid JSON.
	Arguments json.RawMessage
	// Result is the tool's answer in the form of an MCP tool result. It is nil if the transcript has none.
	Result json.RawMessage
	// IsError is true if the transcript marks the answer as an error.
	IsError bool
	// Said lists what the person has said since the call before, oldest first.
	Said []string
	// Time is zero if the transcript does not say when the call was made.
	Time time.Time
}
