package server_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/issuer"
)

const resources = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: bank}, spec: {
  upstreams: [{name: core, mcp: {url: %q}, headers: [{name: Authorization, secretKeyRef: {name: s, key: core}}]}],
  auth: {oidc: {issuer: %q, audience: bank, groupsClaim: realm.roles}, tokens: [{name: kiosk, secretKeyRef: {name: s, key: kiosk}}]},
  profiles: [{name: teller, when: "'tellers' in $caller.groups"}, {name: pod, when: "'system:serviceaccounts' in $caller.groups"}],
  events: {profiles: [teller]}, audit: {arguments: true, reads: true}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: who}, spec: {station: bank, cognitive: {objective: who},
  input: {type: object}, invoke: {tool: echo, args: {id: $caller.id, profiles: $(profiles)}}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: pay}, spec: {station: bank, cognitive: {objective: pay},
  input: {type: object}, immediate: true, kinds: [{name: payment}], autoTrigger: payment, submit: [{name: pay, tool: echo}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: audit}, spec: {station: bank, cognitive: {objective: audit},
  input: {type: object}, guards: [{check: $args.year > 2000, message: too old}], invoke: {tool: echo}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: payment}, spec: {station: bank, tasks: [{name: pay, skill: pay}]}}`

// bank is a gateway, its issuer, and a tool server that wants the key "core-hush-2".
type bank struct {
	*WithT
	t       *testing.T
	gateway *server.Server
	issuer  *issuer.Issuer
	secrets sync.Map
	// seen collects everything that the gateway has logged and answered.
	seen *gbytes.Buffer
	// stop acts like SIGTERM, with a grace period that is shorter than the tool server's timeout.
	stop context.CancelFunc
}

func open(t *testing.T) *bank {
	t.Parallel()
	return openSerial(t)
}

func openSerial(t *testing.T) *bank {
	b := &bank{WithT: NewWithT(t), t: t, issuer: issuer.Start(t), seen: gbytes.NewBuffer()}
	b.SetDefaultEventuallyTimeout(time.Minute)
	b.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	for _, key := range []string{"admin", "kiosk", "core"} {
		b.secrets.Store(key, key+"-hush-1")
	}
	secret := func(key string) (string, error) {
		if value, found := b.secrets.Load(key); found {
			return value.(string), nil
		}
		return "", fmt.Errorf("there is no %s", key)
	}
	core := httptest.NewServer(coreBanking())
	t.Cleanup(core.Close)
	station, err := manifest.Parse("bank.yaml", fmt.Appendf(nil, resources, core.URL, b.issuer.URL)).Station()
	b.Expect(err).To(Succeed())
	b.gateway, err = server.New(t.Context(), server.Options{
		Name: "bank", Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0", Store: storetest.Location(t), Audit: b.seen, GracePeriod: 20 * time.Second,
		AdminToken: func() (string, error) { return secret("admin") }, Logger: slog.New(slog.NewTextHandler(b.seen, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	b.Expect(err).To(Succeed())
	b.gateway.Apply(server.Revision{ID: "1", Plan: station.Plan, Secrets: func(ref v1alpha1.SecretKeyRef) (string, error) { return secret(ref.Key) }})
	ended := make(chan error)
	running, stop := context.WithCancel(t.Context())
	b.stop = stop
	go func() { ended <- b.gateway.Run(running) }()
	t.Cleanup(func() {
		b.Expect(<-ended).To(Succeed())
		b.Expect(string(b.seen.Contents())).NotTo(MatchRegexp(`hush|\.eyJ`), "a secret or a token was shown")
	})
	return b
}

// coreBanking repeats a wrong key in its error, as careless servers do.
func coreBanking() http.Handler {
	tools := mcp.NewServer(&mcp.Implementation{Name: "core"}, nil)
	tools.AddTool(&mcp.Tool{Name: "echo", InputSchema: map[string]any{"type": "object"}}, echo)
	serve := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("Authorization"); key != "core-hush-2" {
			http.Error(w, "bad key "+key, http.StatusUnauthorized)
			return
		}
		serve.ServeHTTP(w, r)
	})
}

func (b *bank) request(address, route, token, body string) string {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(b.t.Context(), method, "http://"+address+path, strings.NewReader(body))
	b.Expect(err).To(Succeed())
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Convoy-Room": {"r"}}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	b.Expect(err).To(Succeed())
	defer response.Body.Close()
	answer, err := io.ReadAll(io.TeeReader(response.Body, b.seen))
	b.Expect(err).To(Succeed())
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func (b *bank) call(token, tool string) string {
	return b.request(b.gateway.Addr(), "POST /mcp", token, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "`+tool+`"}}`)
}

func (b *bank) admin(route, token string) string {
	return b.request(b.gateway.AdminAddr(), route, token, "")
}

func TestEveryRouteRefusesAnyTokenButItsOwn(t *testing.T) {
	b := open(t)
	good := b.issuer.Token("clerk", "bank", time.Hour, "tellers")
	bad := map[string]string{
		"missing":             "",
		"made up":             "letmein",
		"expired":             b.issuer.Token("clerk", "bank", -time.Minute),
		"another station's":   b.issuer.Token("clerk", "shop", time.Hour),
		"another issuer's":    issuer.Start(t).Token("clerk", "bank", time.Hour),
		"unsigned":            "eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + ".",
		"a static caller's":   b.issuer.Token("kiosk", "bank", time.Hour),
		"a service account's": b.issuer.Token("system:serviceaccount:bank:agent", "bank", time.Hour),
		"the other port's":    "admin-hush-1",
	}
	for _, route := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp", "POST /events", "GET /approvals", "POST /approvals/1", "POST /abandon"} {
		for name, token := range bad {
			b.Expect(b.request(b.gateway.Addr(), route, token, "{}")).To(HavePrefix("401"), "%s, %s", route, name)
		}
		b.Expect(b.request(b.gateway.Addr(), route, good, "{}")).NotTo(MatchRegexp("^40[134]"), route)
	}
	bad["the other port's"], bad["a caller's"] = good, "kiosk-hush-1"
	for _, route := range []string{
		"GET /admin/status", "GET /admin/log", "POST /admin/labels", "GET /admin/decisions", "POST /admin/decisions/label", "GET /admin/room",
		"POST /admin/room/end", "POST /admin/room/reset", "GET /admin/unknown", "POST /admin/unknown/settle", "POST /admin/erase",
		"GET /admin/patterns", "GET /admin/suggestions", "GET /admin/backup", "POST /admin/restore",
	} {
		for name, token := range bad {
			b.Expect(b.admin(route, token)).To(HavePrefix("401"), "%s, %s", route, name)
		}
		b.Expect(b.admin(route, "admin-hush-1")).To(MatchRegexp("^[24]00"), route)
	}
}

func TestAnIssuersKeysRotate(t *testing.T) {
	b := open(t)
	b.secrets.Store("core", "core-hush-2")
	old := b.issuer.Token("clerk", "bank", time.Hour, "tellers", "system:serviceaccounts")
	b.issuer.Down.Store(true)
	b.Expect(b.call(old, "who")).To(HavePrefix("503"))
	b.issuer.Down.Store(false)
	b.Eventually(b.call).WithArguments(old, "who").Should(ContainSubstring(`{"id":"clerk","profiles":["teller"]}`))

	b.issuer.Down.Store(true)
	b.Expect(b.call(old, "who")).To(HavePrefix("200"), "the cached keys are still used")
	b.issuer.Down.Store(false)
	b.issuer.Rotate()
	b.Eventually(b.call).WithArguments(b.issuer.Token("guest", "bank", time.Hour), "who").Should(ContainSubstring(`{"id":"guest","profiles":[]}`))
	b.Eventually(b.call).WithArguments(old, "who").Should(HavePrefix("401"))
}

func TestSecretsRotateAndAreNeverRevealed(t *testing.T) {
	b := open(t)
	b.Expect(b.call("kiosk-hush-1", "who")).To(ContainSubstring(`"isError":true`))
	b.Expect(b.call("kiosk-hush-1", "pay")).To(ContainSubstring(`"isError":true`))
	b.Expect(b.admin("GET /admin/status", "admin-hush-1")).To(ContainSubstring(`"reachable":false`))

	for _, key := range []string{"admin", "kiosk", "core"} {
		b.secrets.Store(key, key+"-hush-2")
	}
	b.Eventually(b.call).WithArguments("kiosk-hush-2", "who").Should(ContainSubstring(`"id":"kiosk"`))
	b.Eventually(b.admin).WithArguments("GET /admin/log", "admin-hush-2").Should(ContainSubstring(`"event":"refused"`))
	b.Expect([]string{b.call("kiosk-hush-1", "who"), b.admin("GET /admin/log", "admin-hush-1")}).To(HaveEach(HavePrefix("401")))

	b.secrets.Clear()
	b.Eventually(b.call).WithArguments("kiosk-hush-2", "who").Should(HavePrefix("401"))
	b.Eventually(b.admin).WithArguments("GET /admin/log", "admin-hush-2").Should(HavePrefix("401"))
}

// echo answers with its arguments or, in a trace, with the traceparent of its _meta and of its header.
func echo(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if parent := call.Params.Meta["traceparent"]; parent != nil {
		return &mcp.CallToolResult{StructuredContent: map[string]string{"trace": fmt.Sprint(parent, " ", call.Extra.Header.Get("Traceparent"))}}, nil
	}
	return &mcp.CallToolResult{StructuredContent: call.Params.Arguments}, nil
}
