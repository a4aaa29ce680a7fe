package upstream

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Tool is a tool server's description of one of its tools.
type Tool struct {
	Name, Description string
	// ReadOnly is true only if the server says so.
	ReadOnly bool
	// AppOnly is true if the server marks the tool as one for its own app, which a model must not call.
	AppOnly bool
	// SchemaError is the reason that arguments cannot be validated against the tool's schema. It is empty if they
	// can.
	SchemaError string
}

// ErrNoTools is returned by Discover when the server responds but lists no tools.
var ErrNoTools = errors.New("the tool server lists no tool")

// Discover lists an MCP server's tools once, sorted by name, as a gateway would see them.
func Discover(ctx context.Context, url string, header http.Header, timeout time.Duration) ([]Tool, error) {
	current := newSettings(address{url: url}, timeout, header)
	s := newServer("", address{url: url}, current, newSessionConfig(Options{}))
	defer s.close(true)

	byName, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	if len(byName) == 0 {
		return nil, ErrNoTools
	}
	var tools []Tool
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		info := byName[name].info
		info.Description = current.secrets.redact(info.Description)
		if _, err := byName[name].schema(); err != nil {
			info.SchemaError = current.secrets.sanitize(err.Error())
		}
		tools = append(tools, info)
	}
	return tools, nil
}
