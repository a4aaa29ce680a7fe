package upstream_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func TestListsArePagedRefreshedAndKept(t *testing.T) {
	server := newToolServer(t, stateless)
	for i := range 5 {
		server.sdk.Load().AddTool(&mcp.Tool{Name: fmt.Sprint("tool", i), InputSchema: anyObject}, echo)
	}
	spec := withKey(named("shop", server.URL))
	pool, served := newPool(t, spec), &plan.Plan{Spec: v1alpha1.StationSpec{Upstreams: []v1alpha1.Upstream{spec}}}
	first, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "tool4")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "later"); !errors.Is(err, toolcall.ErrNoSuchTool) {
		t.Errorf("got %v", err)
	}

	server.sdk.Load().AddTool(&mcp.Tool{Name: "later", InputSchema: anyObject}, echo)
	eventually(t, "the new tool is known", func() bool {
		_, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "later")
		return err == nil
	})

	server.Close()
	_ = pool.Apply(served.Spec.Upstreams, secret("rotated"))
	eventually(t, "the server is seen to be down", func() bool {
		upstreams, _ := pool.Status(served)
		return !upstreams[0].Reachable && upstreams[0].Listed && upstreams[0].Tools == 8
	})
	if last, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "tool4"); last != first {
		t.Errorf("the last known schema was lost: %v", err)
	}
}

func TestOddSchemasAffectOnlyTheirOwnTools(t *testing.T) {
	server := newToolServer(t, stateless)
	server.on("tools/list", func(w http.ResponseWriter, _ *http.Request, m rpc) {
		m.answer(w, 200, `"result":{"tools":[null, 3, {"name":"bare"}, {"name":"untyped","inputSchema":{"required":["id"]}},
			{"name":"bad","inputSchema":{"type":"array"}},
			{"name":"exact","description":7,"inputSchema":{"type":"object","properties":{"n":{"maximum":9007199254740993}}}}]}`)
	})
	spec := named("shop", server.URL)
	pool := newPool(t, spec)
	for tool, want := range map[string]string{
		"bare":    `{"type":"object"}`,
		"untyped": `{"required":["id"],"type":"object"}`,
		"exact":   `{"properties":{"n":{"maximum":9007199254740993}},"type":"object"}`,
	} {
		schema, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", tool)
		if err != nil || string(exactjson.Encode(schema.Document())) != want {
			t.Errorf("%s: got %v, %v", tool, schema, err)
		}
	}

	invoking := func(name, tool string, input *inputschema.Schema) *plan.Skill {
		return &plan.Skill{Name: name, Input: input, Invoke: &plan.Call{Upstream: "shop", Tool: tool}}
	}
	_, missing := pool.Status(&plan.Plan{
		Spec: v1alpha1.StationSpec{Upstreams: []v1alpha1.Upstream{spec}},
		Skills: []*plan.Skill{
			invoking("fine", "exact", nil), invoking("borrows", "bad", nil),
			invoking("has-its-own", "bad", inputschema.Any), invoking("misspelt", "exatc", nil),
		},
	})
	var got []string
	for _, tool := range missing {
		got = append(got, tool.Skill+" "+tool.Tool+" "+tool.Reason)
	}
	if want := "borrows bad SchemaUnusable, misspelt exatc ToolNotListed"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAnEndlessToolListFailsAtThePageLimit(t *testing.T) {
	server := newToolServer(t, stateless)
	server.on("tools/list", func(w http.ResponseWriter, _ *http.Request, m rpc) {
		m.answer(w, 200, `"result":{"tools":[],"nextCursor":"again"}`)
	})
	pool := newPool(t, named("shop", server.URL))
	eventually(t, "the limit is named", func() bool {
		_, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "echo")
		return strings.Contains(err.Error(), "limit of 1000 pages")
	})
}

func TestAnUnresponsiveServerDoesNotBlockOthers(t *testing.T) {
	silent, server := newToolServer(t, stateless), newToolServer(t, stateless)
	silent.on("server/discover", func(_ http.ResponseWriter, r *http.Request, _ rpc) { <-r.Context().Done() })
	pool := newPool(t, named("silent", silent.URL), named("shop", server.URL))
	expect(t, pool.Call(t.Context(), write("echo")), toolcall.Answered, "")
	for range 1000 { // If each call waited, the test would time out.
		if _, err := pool.Schema(t.Context(), protocol.Caller{}, "silent", "echo"); err == nil || errors.Is(err, toolcall.ErrNoSuchTool) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAServerThatStartsLateIsFoundWhenNeeded(t *testing.T) {
	server := newToolServer(t, stateless)
	server.on("tools/list", func(w http.ResponseWriter, _ *http.Request, _ rpc) { w.WriteHeader(http.StatusServiceUnavailable) })
	pool := newPool(t, named("shop", server.URL))
	if _, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "echo"); err == nil || !strings.Contains(err.Error(), "HTTP 503") {
		t.Errorf("got %v", err)
	}
	server.intercept.Store(nil)
	eventually(t, "the schema is known", func() bool {
		_, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "echo")
		return err == nil
	})
}

func TestAnAppOnlyToolIsHiddenFromModels(t *testing.T) {
	server := newToolServer(t, stateless)
	visibleTo := func(who ...string) mcp.Meta { return mcp.Meta{"ui": map[string]any{"visibility": who}} }
	for name, meta := range map[string]mcp.Meta{"cart": visibleTo("model", "app"), "buy": visibleTo("app"), "pay": {"openai/visibility": "private"}} {
		server.sdk.Load().AddTool(&mcp.Tool{Name: name, InputSchema: anyObject, Meta: meta}, echo)
	}
	spec := named("shop", server.URL)
	pool := newPool(t, spec)
	for tool, want := range map[string]error{"echo": nil, "cart": nil, "buy": toolcall.ErrAppOnly, "pay": toolcall.ErrAppOnly} {
		if _, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", tool); !errors.Is(err, want) {
			t.Errorf("%s: got %v", tool, err)
		}
	}
	_, missing := pool.Status(&plan.Plan{
		Spec:   v1alpha1.StationSpec{Upstreams: []v1alpha1.Upstream{spec}},
		Skills: []*plan.Skill{{Name: "buy", Input: inputschema.Any, Invoke: &plan.Call{Upstream: "shop", Tool: "buy"}}},
	})
	if len(missing) != 1 || missing[0].Reason != "ToolAppOnly" {
		t.Errorf("the status has %v", missing)
	}
}
