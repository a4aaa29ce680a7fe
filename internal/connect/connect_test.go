package connect_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"convoy.dev/convoy/internal/connect"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/test/issuer"
)

const resources = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: bank}, spec: {publicURL: %q, selection: {confirmation: person},
  upstreams: [{name: core, mcp: {url: %q}}], auth: {oidc: {issuer: %q, audience: bank}}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: echo}, spec: {station: bank, cognitive: {objective: echo}, invoke: {tool: echo}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: pay}, spec: {station: bank, cognitive: {objective: pay},
  immediate: true, kinds: [{name: payment}], submit: [{name: pay, tool: echo}]}}`

// bank is a gateway with its issuer, and a tool server that answers with its arguments.
type bank struct {
	*WithT
	t      *testing.T
	url    string
	issuer *issuer.Issuer
	calls  atomic.Int64
}

// open starts the gateway, with more resources if any are given.
func open(t *testing.T, publicURL string, more ...string) *bank {
	b := &bank{WithT: NewWithT(t), t: t, issuer: issuer.Start(t)}
	tools := mcp.NewServer(&mcp.Implementation{Name: "core"}, nil)
	tools.AddTool(&mcp.Tool{Name: "echo", InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		b.calls.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: call.Params.Arguments}, nil
	})
	core := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(core.Close)
	station, err := manifest.Parse("bank.yaml", fmt.Appendf(nil, resources+strings.Join(more, ""), publicURL, core.URL, b.issuer.URL)).Station()
	b.Expect(err).To(Succeed())
	gateway, err := server.New(t.Context(), server.Options{
		Name: "bank", Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0", Store: filepath.Join(t.TempDir(), "bank.db"),
		AdminToken: func() (string, error) { return "admin", nil },
	})
	b.Expect(err).To(Succeed())
	gateway.Apply(server.Revision{ID: "1", Plan: station.Plan})
	ended := make(chan error)
	go func() { ended <- gateway.Run(t.Context()) }()
	t.Cleanup(func() { b.Expect(<-ended).To(Succeed()) })
	b.url = "http://" + gateway.Addr()
	return b
}

func (b *bank) station(room string) connect.Station {
	return connect.Station{URL: b.url + "/mcp", Room: room, Token: connect.FromFile(write(b.t, b.issuer.Token("ana", "bank", time.Hour)))}
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "token")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func (b *bank) host(room, version string, options *mcp.ClientOptions) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	station := b.station(room)
	go func() { _ = connect.Serve(b.t.Context(), far, station) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, options).Connect(b.t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: version})
	b.Expect(err).To(Succeed())
	b.t.Cleanup(func() { _ = session.Close() })
	b.Expect(session.InitializeResult().ProtocolVersion).To(Equal(version))
	return session
}

func (b *bank) call(host *mcp.ClientSession, tool string, meta mcp.Meta) string {
	result, err := host.CallTool(b.t.Context(), &mcp.CallToolParams{Meta: meta, Name: tool, Arguments: map[string]int{"sum": 5}})
	b.Expect(err).To(Succeed())
	text, _ := json.Marshal(result)
	return string(text)
}

type output struct{ bytes.Buffer }

func (*output) Close() error { return nil }

// pipe acts as a host that makes one call and closes its input.
func pipe(t *testing.T, station connect.Station, params string) string {
	var out output
	in := io.NopCloser(strings.NewReader(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":` + params + "}\n"))
	NewWithT(t).Expect(connect.Serve(t.Context(), &mcp.IOTransport{Reader: in, Writer: &out}, station)).To(Succeed())
	return out.String()
}

func TestThePersonIsAskedInEveryProtocolVersion(t *testing.T) {
	b := open(t, "")
	for _, version := range mcp.SupportedProtocolVersions() {
		b.calls.Store(0)
		var action atomic.Value
		host := b.host(version, version, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if !strings.Contains(question.Params.Message, `{"sum":5}`) {
				return nil, errors.New("the line is not shown")
			}
			return &mcp.ElicitResult{Action: action.Load().(string)}, nil
		}})
		for _, no := range []string{"decline", "cancel"} {
			action.Store(no)
			b.Expect(b.call(host, "pay", nil)).To(ContainSubstring("the person did not agree"), version)
		}
		b.Expect(b.calls.Load()).To(BeZero())
		action.Store("accept")
		b.Expect(b.call(host, "pay", nil)).To(ContainSubstring(`"structuredContent":{"sum":5}`), version)
		b.Expect(b.calls.Load()).To(BeEquivalentTo(1))
	}
}

func TestAHostWithoutElicitationIsToldHowToContinue(t *testing.T) {
	b := open(t, "")
	broken := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return nil, errors.New("no screen")
	}}
	for i, options := range []*mcp.ClientOptions{nil, broken} {
		b.Expect(b.call(b.host(fmt.Sprint(i), "2025-06-18", options), "pay", nil)).To(ContainSubstring("this host has not asked them"))
	}
	b.Expect(b.calls.Load()).To(BeZero())
}

func TestOnlyAHostWithWidgetsIsShownTheirTool(t *testing.T) {
	b := open(t, "")
	list := func(host *mcp.ClientSession) string {
		tools, err := host.ListTools(t.Context(), nil)
		b.Expect(err).To(Succeed())
		text, _ := json.Marshal(tools)
		return string(text)
	}
	b.Expect(list(b.host("a", "2025-11-25", nil))).NotTo(ContainSubstring("confirm_selection"))
	host := b.host("b", "2025-11-25", &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{Extensions: map[string]any{"io.modelcontextprotocol/ui": struct{}{}}}})
	b.Expect(list(host)).To(And(ContainSubstring("confirm_selection"), ContainSubstring(`"visibility":["app"]`)))

	waiting, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "pay"})
	b.Expect(err).To(Succeed())
	sent, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "confirm_selection", Arguments: waiting.Meta["convoy.dev/confirmation"]})
	b.Expect(err).To(Succeed())
	b.Expect([]bool{waiting.IsError, sent.IsError}).To(Equal([]bool{true, false}))
	b.Expect(b.calls.Load()).To(BeEquivalentTo(1))
}

func TestEachConnectionHasItsRoom(t *testing.T) {
	b := open(t, "")
	one, other := b.host("one", "2025-11-25", nil), b.host("other", "2025-11-25", nil)
	b.call(one, "pay", nil)
	b.Expect(b.call(one, "get_selection", nil)).To(ContainSubstring("payment"))
	b.Expect(b.call(other, "get_selection", nil)).NotTo(ContainSubstring("payment"))
	b.Expect(b.call(one, "get_selection", mcp.Meta{"convoy.dev/room": "its own"})).NotTo(ContainSubstring("payment"))
}

const checkThenPay = `
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: transfer}, spec: {station: bank, tools: step,
  tasks: [{name: check, read: echo}, {name: pay, skill: pay, after: [check]}]}}`

func TestAHostIsNotifiedWhenItsRoomsToolsChange(t *testing.T) {
	b := open(t, "", checkThenPay)
	tools := func(host *mcp.ClientSession) (names []string) {
		for tool, err := range host.Tools(t.Context(), nil) {
			b.Expect(err).To(Succeed())
			names = append(names, tool.Name)
		}
		return names
	}
	for _, version := range mcp.SupportedProtocolVersions() {
		changes := make(chan struct{}, 8)
		host := b.host(version, version, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes <- struct{}{} }})
		b.Expect(host.InitializeResult().Capabilities.Tools.ListChanged).To(BeTrue(), version)
		b.Expect(tools(host)).To(ContainElement("pay"))

		b.Expect(host.CallTool(t.Context(), &mcp.CallToolParams{Name: "start_playbook", Arguments: map[string]string{"playbook": "transfer"}})).To(HaveField("IsError", false))
		b.Eventually(changes, time.Minute).Should(Receive(), version)
		b.Expect(tools(host)).To(And(ContainElement("echo"), Not(ContainElement("pay"))), version)
		b.Expect(tools(b.host("another room", version, nil))).To(ContainElement("pay"))

		b.Expect(b.call(host, "get_selection", nil)).NotTo(ContainSubstring("tools-changed"))
		b.Expect(b.call(host, "echo", nil)).To(ContainSubstring(`},"sum":5}`))
		b.Eventually(changes, time.Minute).Should(Receive(), version)
		b.Expect(tools(host)).To(ContainElement("pay"), version)
		b.Expect(changes).To(BeEmpty())
	}
}

func TestAScriptGetsNoNotificationThatItDidNotAskFor(t *testing.T) {
	b := open(t, "", checkThenPay)
	b.Expect(pipe(t, b.station("r"), `{"name":"start_playbook","arguments":{"playbook":"transfer"}}`)).To(
		And(ContainSubstring(`"convoy.dev/tools-changed":true`), Not(ContainSubstring("list_changed"))))
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	b := open(t, "")
	b.Expect(pipe(t, b.station("r"), `{"name":"echo","arguments":{"n":9007199254740993}}`)).To(ContainSubstring(`{"n":9007199254740993}`))
}

func TestNoCallIsSentTwice(t *testing.T) {
	const uncertain = "may have taken effect"
	for status, want := range map[int]string{0: uncertain, 200: uncertain, 502: uncertain, 307: "307", 401: "the token comes from"} {
		var requests atomic.Int64
		station := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1); status == 0 {
				panic(http.ErrAbortHandler)
			}
			http.Redirect(w, r, "/elsewhere", status)
		}))
		g, to := NewWithT(t), connect.Station{URL: station.URL, Token: connect.FromCommand("echo token")}
		g.Expect(pipe(t, to, `{"name":"pay"}`)).To(ContainSubstring(want))
		g.Expect(requests.Load()).To(BeEquivalentTo(1))
		station.Close()
		g.Expect(pipe(t, to, `{"name":"pay"}`)).To(ContainSubstring("nothing was sent"))
	}
}

func TestACallEndsAtTheStationWhenItsHostCancelsOrDisconnects(t *testing.T) {
	for name, giveUp := range map[string]func(in *io.PipeWriter){
		"cancelled": func(in *io.PipeWriter) {
			_, _ = fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
		},
		"gone":   func(in *io.PipeWriter) { _ = in.Close() },
		"broken": func(in *io.PipeWriter) { _ = in.CloseWithError(io.ErrClosedPipe) },
	} {
		t.Run(name, func(t *testing.T) {
			g, seen := NewWithT(t), make(chan string, 4)
			station := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("tools/list")) {
					_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{}}`)
					return
				}
				seen <- "began"
				<-r.Context().Done()
				seen <- "ended"
			}))
			t.Cleanup(station.Close)
			requests, in := io.Pipe()
			out := gbytes.NewBuffer()
			go func() {
				_ = connect.Serve(t.Context(), &mcp.IOTransport{Reader: requests, Writer: out}, connect.Station{URL: station.URL, Token: connect.FromCommand("echo token")})
			}()
			_, _ = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
			g.Eventually(out, time.Minute).Should(gbytes.Say("result"))
			_, _ = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"pay"}}`)
			g.Eventually(seen, time.Minute).Should(Receive(Equal("began")))
			giveUp(in)
			g.Eventually(seen, time.Minute).Should(Receive(Equal("ended")))
		})
	}
}

func TestAHostFindsWhereToSignIn(t *testing.T) {
	get := func(b *bank, path string) (challenge string, metadata oauthex.ProtectedResourceMetadata) {
		response, err := http.Get(b.url + path)
		b.Expect(err).To(Succeed())
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&metadata)
		return response.Header.Get("WWW-Authenticate"), metadata
	}
	b := open(t, "")
	challenge, _ := get(b, "/mcp")
	challenges, err := oauthex.ParseWWWAuthenticate([]string{challenge})
	b.Expect(err).To(Succeed())
	found, err := oauthex.GetProtectedResourceMetadata(t.Context(), challenges[0].Params["resource_metadata"], b.url+"/mcp", nil)
	b.Expect(err).To(Succeed())
	b.Expect(found.AuthorizationServers).To(ConsistOf(b.issuer.URL))

	for _, written := range []string{"https://agents.example.com/bank/", "https://agents.example.com/bank/mcp"} {
		b = open(t, written)
		challenge, _ = get(b, "/mcp")
		b.Expect(challenge).To(HaveSuffix(`resource_metadata="https://agents.example.com/bank/.well-known/oauth-protected-resource"`))
		_, metadata := get(b, "/.well-known/oauth-protected-resource/bank/mcp")
		b.Expect(metadata.Resource).To(Equal("https://agents.example.com/bank/mcp"))
	}
	for _, written := range []string{"agents.example.com", "https://a.example/?x", `https://a.example/"`, "https://me:pw@a.example"} {
		_, err := manifest.Parse("bank.yaml", fmt.Appendf(nil, resources, written, b.url, b.issuer.URL)).Station()
		b.Expect(err).To(MatchError(ContainSubstring("spec.publicURL")), written)
	}
}
