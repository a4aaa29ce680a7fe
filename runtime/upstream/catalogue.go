package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// The pauses between two listings: after a success, and after a failure.
	refreshGap = 30 * time.Second
	retryGap   = 5 * time.Second
	// A question that the list cannot answer brings the next listing forward, to this long after the last.
	missingToolGap = 2 * time.Second
	neverListedGap = 200 * time.Millisecond
	// patience is how far into a listing anyone waits for it. It is not counted for each waiter, or
	// one silent server would cost a tool list that much for each of its skills.
	patience = 2 * time.Second

	maxPages     = 1000
	maxListBytes = 8 * maxAnswer
)

// toolList is what is known of a server's tools. Nothing changes it once it is published.
type toolList struct {
	// byName is nil until a listing succeeds, and is kept when a later one fails.
	byName map[string]*tool
	// failure is empty if the last listing succeeded.
	failure string
}

// catalogue keeps a server's toolList fresh.
type catalogue struct {
	known atomic.Pointer[toolList]
	wake  chan struct{}

	mu sync.Mutex
	// underWay ends with the listing that is due or running, or with the patience for it. It is nil between two.
	underWay context.Context
	finish   context.CancelFunc
	ended    time.Time
}

func newCatalogue() *catalogue {
	c := &catalogue{wake: make(chan struct{}, 1)}
	c.known.Store(&toolList{failure: "it has not answered yet"})
	c.hurry(0)
	return c
}

// hurry asks for a listing, unless one is under way or the last ended less than gap ago. It returns
// a channel to wait on, or nil if there is nothing to wait for.
func (c *catalogue) hurry(gap time.Duration) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.underWay == nil {
		if time.Since(c.ended) < gap {
			return nil
		}
		c.underWay, c.finish = context.WithTimeout(context.Background(), patience)
		c.wake <- struct{}{}
	}
	return c.underWay.Done()
}

// await returns the last known list. If there is none, it waits a little for one.
func (c *catalogue) await(ctx context.Context) *toolList {
	if c.known.Load().byName == nil {
		if listed := c.hurry(neverListedGap); listed != nil {
			select {
			case <-listed:
			case <-ctx.Done():
			}
		}
	}
	return c.known.Load()
}

// refresh lists the tools again and again until ctx ends.
func (c *catalogue) refresh(ctx context.Context, list func(context.Context) (map[string]*tool, error), logger *slog.Logger) {
	for gap := refreshGap; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gap):
			c.hurry(0)
			continue
		case <-c.wake:
		}
		before := c.known.Load()
		tools, err := list(ctx)
		if ctx.Err() != nil {
			return
		}
		after := &toolList{byName: tools}
		if gap = refreshGap; err != nil {
			after, gap = &toolList{byName: before.byName, failure: err.Error()}, retryGap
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
	c.underWay, c.ended = nil, time.Now()
}

// renewListingSession makes the next listing begin with a handshake. A shared session has state to
// lose, so it is given up only if it answers a ping with an error.
func (s *server) renewListingSession(ctx context.Context) {
	s.stateless.Store(nil)
	owner := s.listingOwner()
	old := s.heldBy(owner)
	if old.id == "" {
		return
	}
	if owner == everyone {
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
			s.relist.Store(true) // Some servers say in a way of their own that they lost the session.
			return nil, errors.New(result.Reason)
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(result.Raw, &page); err != nil || page.Tools == nil {
			return nil, errors.New(reasonGarbage)
		}
		if size += len(result.Raw); size > maxListBytes {
			return nil, fmt.Errorf("the tool server's list is past the limit of %d MiB", maxListBytes>>20)
		}
		for _, entry := range page.Tools {
			var listed struct {
				Name, Title, Description string
				InputSchema              json.RawMessage
				Annotations              struct{ ReadOnlyHint bool }
				Meta                     toolMeta `json:"_meta"`
			}
			_ = json.Unmarshal(entry, &listed) // It skips a field of another type, and reads the rest.
			if listed.Name == "" {
				continue // No skill can name it, and it must not hide the others.
			}
			about := Tool{Name: listed.Name, Description: cmp.Or(listed.Description, listed.Title), ReadOnly: listed.Annotations.ReadOnlyHint, AppOnly: listed.Meta.isAppOnly()}
			if same := before[listed.Name]; same != nil && same.about == about && bytes.Equal(same.text, listed.InputSchema) {
				tools[listed.Name] = same
			} else {
				tools[listed.Name] = newTool(about, listed.InputSchema)
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the tool server's list is past the limit of %d pages", maxPages)
}

// toolMeta says who may call a tool, as MCP Apps writes it, and as OpenAI's Apps SDK did before.
type toolMeta struct {
	UI struct {
		Visibility []string `json:"visibility"`
	} `json:"ui"`
	OpenAIVisibility string `json:"openai/visibility"`
}

func (m toolMeta) isAppOnly() bool {
	return m.UI.Visibility != nil && !slices.Contains(m.UI.Visibility, "model") || m.OpenAIVisibility == "private"
}
