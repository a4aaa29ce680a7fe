package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	maxPages     = 1000
	maxListBytes = 8 * maxAnswerBytes
)

// listing is the result of reading a server's tools.
type listing struct {
	tools map[string]*tool
	// document is set for a REST server.
	document documentVersion
}

// list reads the server's tools.
func (s *server) list(ctx context.Context) (map[string]*tool, error) {
	read := s.listMCP
	if s.isREST() {
		read = s.listREST
	}
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().timeout)
	defer cancel()
	found, err := read(ctx, cmp.Or(s.lastListing.Load(), &listing{}))
	if err != nil {
		return nil, err
	}
	s.lastListing.Store(found)
	return found.tools, nil
}

func (s *server) listMCP(ctx context.Context, last *listing) (*listing, error) {
	if s.relist.Swap(false) {
		s.renewListingSession(ctx)
	}
	entries, err := s.listAll(ctx, s.listingOwner(), "tools/list", "tools")
	if errors.Is(err, errNoSuchList) && !cmp.Or(s.greeting.Load(), &greeting{hasTools: true}).hasTools {
		err = nil // The server has only resources or prompts.
	}
	if err != nil {
		s.neverConnected.Store(s.greeting.Load() == nil)
		s.relist.Store(true) // Some servers report a lost session in a non-standard way.
		return nil, err
	}
	known, tools := map[string]*tool{}, map[string]*tool{}
	for _, earlier := range []map[string]*tool{last.tools, s.tools.known.Load().byName} {
		for _, t := range earlier {
			known[string(t.entry)] = t
		}
	}
	for _, entry := range entries {
		t := known[string(entry)]
		if t == nil {
			t = newTool(entry)
		}
		if t.info.Name != "" { // No skill can refer to a nameless tool, and it must not fail the whole list.
			tools[t.info.Name] = t
		}
	}
	return &listing{tools: tools}, nil
}

var errNoSuchList = errors.New("the tool server does not have this method")

// listAll reads every page of a list. member names the field of a page that holds its entries.
//
// The specification says that an empty nextCursor is a cursor like any other, but many servers send one on their last
// page. It is therefore followed for as long as that brings new entries.
func (s *server) listAll(ctx context.Context, owner toolcall.Owner, method, member string) (all []json.RawMessage, _ error) {
	var cursor *string
	var size int
	seen := map[string]bool{}
	for range maxPages {
		result, mayBeEnd := s.request(ctx, owner, message{method: method, params: params{Cursor: cursor}}), cursor != nil && *cursor == ""
		var page map[string]json.RawMessage
		var entries []json.RawMessage
		isPage := json.Unmarshal(result.Raw, &page) == nil && json.Unmarshal(page[member], &entries) == nil
		switch size += len(result.Raw); {
		case mayBeEnd && !isPage && (result.Fault != nil || result.Outcome == toolcall.Answered):
			return all, nil
		case result.Fault != nil && hasCode(result.Fault, jsonrpc.CodeMethodNotFound):
			return nil, fmt.Errorf("%w (%s): %s", errNoSuchList, method, result.Reason)
		case result.Outcome != toolcall.Answered:
			return nil, errors.New(result.Reason)
		case !isPage:
			return nil, errors.New(reasonInvalidMCP)
		case size > maxListBytes:
			return nil, fmt.Errorf("the tool server's list exceeds the limit of %d MiB", maxListBytes>>20)
		}
		before := len(all)
		for _, entry := range entries {
			if !seen[string(entry)] {
				all, seen[string(entry)] = append(all, entry), true
			}
		}
		if cursor = nil; json.Unmarshal(page["nextCursor"], &cursor) != nil || cursor == nil || mayBeEnd && len(all) == before {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the tool server's list exceeds the limit of %d pages", maxPages)
}

// renewListingSession makes the next listing begin with a handshake. A shared session holds state, so it is
// discarded only if the server answers a ping with an error.
func (s *server) renewListingSession(ctx context.Context) {
	s.stateless.Store(nil)
	owner := s.listingOwner()
	old := s.heldBy(owner)
	if old.id == "" {
		return
	}
	if owner == s.sharedOwner {
		if answer, _ := s.exchange(ctx, old, message{method: "ping"}); !answer.Finished() || hasCode(answer.Fault, jsonrpc.CodeMethodNotFound) {
			return
		}
	}
	if s.forget(ctx, owner, old) == nil {
		s.closeSession(context.WithoutCancel(ctx), old)
	}
}
