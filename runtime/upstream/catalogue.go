package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// The intervals between two listings, after a success and after a failure.
	refreshInterval = 30 * time.Second
	retryInterval   = 5 * time.Second
	// When a tool is missing from the list, or there is no list yet, the next listing may start this soon after
	// the previous one.
	missingToolInterval = 2 * time.Second
	neverListedInterval = 200 * time.Millisecond
	// listWaitTimeout is how long callers wait for a listing, measured from its start. With a timeout for each
	// caller, one unresponsive server would delay a tools/list request by that much for each of its skills.
	listWaitTimeout = 2 * time.Second

	maxPages     = 1000
	maxListBytes = 8 * maxAnswerBytes
)

// toolList is the last known list of a server's tools. It is immutable once published.
type toolList struct {
	// byName is nil until a listing succeeds, and is kept when a later one fails.
	byName map[string]*tool
	// failure is empty if the last listing succeeded.
	failure string
}

// catalogue keeps a server's toolList up to date.
type catalogue struct {
	known atomic.Pointer[toolList]
	wake  chan struct{}

	mu sync.Mutex
	// inProgress is done when the requested or running listing ends, or after listWaitTimeout. It is nil between
	// listings.
	inProgress context.Context
	finish     context.CancelFunc
	ended      time.Time
}

func newCatalogue() *catalogue {
	c := &catalogue{wake: make(chan struct{}, 1)}
	c.known.Store(&toolList{failure: "it has not answered yet"})
	c.refreshSoon(0)
	return c
}

// refreshSoon requests a listing, unless one is in progress or the last one ended less than interval ago. It
// returns a channel to wait on, or nil if there is nothing to wait for.
func (c *catalogue) refreshSoon(interval time.Duration) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inProgress == nil {
		if time.Since(c.ended) < interval {
			return nil
		}
		c.inProgress, c.finish = context.WithTimeout(context.Background(), listWaitTimeout)
		c.wake <- struct{}{}
	}
	return c.inProgress.Done()
}

// await returns the last known list. If there is none, it waits a little for one.
func (c *catalogue) await(ctx context.Context) *toolList {
	if c.known.Load().byName == nil {
		if listed := c.refreshSoon(neverListedInterval); listed != nil {
			waitFor(ctx, listed)
		}
	}
	return c.known.Load()
}

// refresh lists the tools periodically until ctx ends.
func (c *catalogue) refresh(ctx context.Context, list func(context.Context) (map[string]*tool, error), logger *slog.Logger) {
	for interval := refreshInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			c.refreshSoon(0)
			continue
		case <-c.wake:
		}
		before := c.known.Load()
		tools, err := list(ctx)
		if ctx.Err() != nil {
			return
		}
		after := &toolList{byName: tools}
		if interval = refreshInterval; err != nil {
			after, interval = &toolList{byName: before.byName, failure: err.Error()}, retryInterval
		}
		c.publish(after)
		switch {
		case after.failure == before.failure:
		case err != nil:
			logger.Warn("cannot list a tool server's tools", "reason", after.failure)
		default:
			logger.Info("listed a tool server's tools", "tools", len(tools))
		}
	}
}

func (c *catalogue) publish(list *toolList) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known.Store(list)
	c.finish()
	c.inProgress, c.ended = nil, time.Now()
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
	if owner == sharedOwner {
		if answer, _ := s.exchange(ctx, old, message{method: "ping"}); !answer.Finished() || hasCode(answer.Fault, jsonrpc.CodeMethodNotFound) {
			return
		}
	}
	if s.forget(ctx, owner, old) == nil {
		s.closeSession(context.WithoutCancel(ctx), old)
	}
}

// list reads every page of the server's tools.
func (s *server) list(ctx context.Context) (map[string]*tool, error) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().timeout)
	defer cancel()
	if s.relist.Swap(false) {
		s.renewListingSession(ctx)
	}
	before, tools := s.tools.known.Load().byName, map[string]*tool{}
	var cursor string
	var size int
	for range maxPages {
		result := s.request(ctx, s.listingOwner(), message{method: "tools/list", params: params{Cursor: cursor}})
		if result.Outcome != toolcall.Answered {
			s.relist.Store(true) // Some servers report a lost session in a non-standard way.
			return nil, errors.New(result.Reason)
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(result.Raw, &page); err != nil || page.Tools == nil {
			return nil, errors.New(reasonInvalidMCP)
		}
		if size += len(result.Raw); size > maxListBytes {
			return nil, fmt.Errorf("the tool server's list exceeds the limit of %d MiB", maxListBytes>>20)
		}
		for _, entry := range page.Tools {
			var listed struct {
				Name, Title, Description string
				InputSchema              json.RawMessage
				Annotations              struct{ ReadOnlyHint bool }
				Meta                     toolMeta `json:"_meta"`
			}
			_ = json.Unmarshal(entry, &listed) // Unmarshal skips a field of the wrong type and decodes the rest.
			if listed.Name == "" {
				continue // No skill can refer to a nameless tool, and it must not fail the whole list.
			}
			info := Tool{Name: listed.Name, Description: cmp.Or(listed.Description, listed.Title), ReadOnly: listed.Annotations.ReadOnlyHint, AppOnly: listed.Meta.isAppOnly()}
			if same := before[listed.Name]; same != nil && same.info == info && bytes.Equal(same.text, listed.InputSchema) {
				tools[listed.Name] = same
			} else {
				tools[listed.Name] = newTool(info, listed.InputSchema)
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the tool server's list exceeds the limit of %d pages", maxPages)
}

// toolMeta says who may call a tool, in the format of MCP Apps and in the older format of OpenAI's Apps SDK.
type toolMeta struct {
	UI struct {
		Visibility []string `json:"visibility"`
	} `json:"ui"`
	OpenAIVisibility string `json:"openai/visibility"`
}

func (m toolMeta) isAppOnly() bool {
	return m.UI.Visibility != nil && !slices.Contains(m.UI.Visibility, "model") || m.OpenAIVisibility == "private"
}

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
