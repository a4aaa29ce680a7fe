package upstream

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Tool is what a tool server says of one of its tools.
type Tool struct {
	Name, Description string
	// ReadOnly is true only if the server says so.
	ReadOnly bool
	// AppOnly is true if the server marks the tool as one for its own app, which a model must not call.
	AppOnly bool
	// SchemaFault says why no arguments can be checked against the tool's schema, if that is so.
	SchemaFault string
}

// ErrNoTools is the error of discovering a server that answers, and has no tool.
var ErrNoTools = errors.New("the tool server lists no tool")

// Discover lists an MCP server's tools once, in the order of their names, as a gateway would see them.
func Discover(ctx context.Context, url string, header http.Header, timeout time.Duration) ([]Tool, error) {
	current := newSettings(address{url: url}, timeout, header)
	s := newServer("", address{url: url}, current, newKeeper(Options{}))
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
		about := byName[name].about
		about.Description = current.secrets.hide(about.Description)
		if _, err := byName[name].schema(); err != nil {
			about.SchemaFault = current.secrets.quote(err.Error())
		}
		tools = append(tools, about)
	}
	return tools, nil
}
