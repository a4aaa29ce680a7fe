package gateway_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/gateway"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
)

const rawResult = `{"content":[{"type":"hologram"}],"structuredContent":{"n":9007199254740993,"a":"<b>"},"extra":1.50}`

// recorder is a station that records the requests that it receives.
type recorder struct {
	gateway.Station
	request atomic.Pointer[protocol.Request]
	event   atomic.Pointer[protocol.Event]
}

func (r *recorder) Call(_ context.Context, request protocol.Request) (protocol.Answer, error) {
	request.Connection, request.ID = nil, "" // The tests of repeats, in test/faults, cover these.
	r.request.Store(&request)
	switch request.Tool {
	case "raw":
		return protocol.Answer{Raw: json.RawMessage(rawResult)}, nil
	case "narrow": // The arguments are the tool server's result, if there are any.
		return protocol.Answer{Raw: request.Arguments, ToolsChanged: true}, nil
	case "ask":
		return protocol.Answer{Prompt: &protocol.Prompt{}, ToolsChanged: true}, nil
	case "refuse":
		var answer protocol.Answer
		err := json.Unmarshal([]byte(`{"refusal": {"code": "TaskWaiting", "message": "not yet"}}`), &answer)
		answer.Text = "not yet"
		return answer, err
	case "panic":
		panic("a secret")
	default:
		return protocol.Answer{}, protocol.ErrUnknownTool
	}
}

func (*recorder) Tools(_ context.Context, caller protocol.Caller, room string) []protocol.Tool {
	object := map[string]any{"type": "object"}
	return []protocol.Tool{{Name: "read_" + caller.ID, InputSchema: object, Annotations: protocol.Annotations{ReadOnlyHint: true}}, {Name: "write_" + room, InputSchema: object}}
}

func (*recorder) Language() string { return "en" }

func (*recorder) Discovery() (string, *v1alpha1.OIDC) { return "", nil }

func (*recorder) HasContent(protocol.Caller) (resources, prompts bool) { return false, false }

func (*recorder) InputSchema(context.Context, protocol.Caller, string) map[string]any { return nil }

func (*recorder) Instructions(_ context.Context, caller protocol.Caller) string {
	return "for " + caller.ID
}

func (r *recorder) PostEvent(_ context.Context, sender protocol.Caller, event protocol.Event) error {
	switch {
	case sender.ID != "ana":
		return protocol.ErrForbidden
	case event.Type == "":
		return protocol.ErrInvalid
	case event.Type == "breaks":
		return errors.New("a secret")
	}
	r.event.Store(&event)
	return nil
}

type fixture struct {
	*recorder
	url string
}

// start serves the callers ana and bob, whose tokens are their names.
func start(t *testing.T) fixture {
	t.Helper()
	var auth v1alpha1.Auth
	for _, name := range []string{"ana", "bob"} {
		auth.Tokens = append(auth.Tokens, v1alpha1.Token{Name: name, SecretKeyRef: v1alpha1.SecretKeyRef{Key: name}})
	}
	callers, served := identity.New("shop", nil, slog.New(slog.DiscardHandler)), new(recorder)
	if err := callers.Apply(auth, nil, identity.Values{Secret: func(ref v1alpha1.SecretKeyRef) (string, error) { return ref.Key, nil }}); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gateway.New("desk", served, callers, slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	return fixture{served, server.URL}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (f fixture) post(t *testing.T, path, body string, header http.Header) reply {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, f.url+path, strings.NewReader(body))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer ana"},
	}
	for name, values := range header {
		request.Header[name] = values
	}
	request.Host = header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

func call(params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestEachCallerIsServedInEveryProtocolVersion(t *testing.T) {
	f := start(t)
	for _, version := range mcp.SupportedProtocolVersions() {
		for _, caller := range []string{"ana", "bob"} {
			t.Run(version+" "+caller, func(t *testing.T) {
				session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
					&mcp.StreamableClientTransport{Endpoint: f.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(caller)}},
					&mcp.ClientSessionOptions{ProtocolVersion: version})
				if err != nil {
					t.Fatal(err)
				}
				defer session.Close()
				if got := session.InitializeResult(); got.ProtocolVersion != version || got.Instructions != "for "+caller {
					t.Errorf("handshake: %+v", got)
				}
				list, err := session.ListTools(t.Context(), nil)
				if err != nil || list.CacheScope != "private" || list.Tools[0].Name != "read_"+caller ||
					!list.Tools[0].Annotations.ReadOnlyHint || list.Tools[1].Annotations != nil {
					t.Errorf("list: %+v, %v", list, err)
				}
				for tool, want := range map[string]string{"absent": `unknown tool "absent"`, "panic": "the station failed"} {
					_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
					if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
						t.Errorf("%s: got %v", tool, err)
					}
				}
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refuse"})
				if err != nil {
					t.Fatal(err)
				}
				refusal, _ := result.StructuredContent.(map[string]any)["refusal"].(map[string]any)
				if !result.IsError || refusal["code"] != "TaskWaiting" || result.Content[0].(*mcp.TextContent).Text != "not yet" {
					t.Errorf("refusal: %+v", result)
				}
			})
		}
	}
}

func TestBytesPassUnchangedBothWays(t *testing.T) {
	f := start(t)
	const arguments = `{"n":9007199254740993,"price":0.10}`
	got := f.post(t, "/mcp", call(`{"name":"raw","arguments":`+arguments+`}`), nil)
	if !strings.Contains(got.body, `"result":`+rawResult) || string(f.request.Load().Arguments) != arguments {
		t.Errorf("the station got %s, and the agent %s", f.request.Load().Arguments, got.body)
	}

	got = f.post(t, "/mcp", call(`{"name":"raw","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",
		"io.modelcontextprotocol/clientCapabilities":{}}}`),
		http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"raw"}})
	if !strings.Contains(got.body, `"resultType":"complete"`) || !strings.Contains(got.body, "9007199254740993") {
		t.Errorf("under the newest protocol: %s", got.body)
	}
}

func TestHeadersAndMetaReachTheStation(t *testing.T) {
	for _, c := range []struct {
		header  http.Header
		meta    string
		want    protocol.Request
		wantErr string
	}{
		{header: http.Header{"Convoy-Room": {"h"}}, meta: `"convoy.dev/room":"m","openai/session":"o"`, want: protocol.Request{Room: "h"}},
		{meta: `"convoy.dev/room":"m","openai/session":"o"`, want: protocol.Request{Room: "m"}},
		{header: http.Header{"Mcp-Session-Id": {"s"}}, meta: `"openai/session":"o"`, want: protocol.Request{Room: "o", HostSession: "s"}},
		{meta: `"convoy.dev/request":"déjà","convoy.dev/idempotency-key":"k"`, want: protocol.Request{Words: "déjà", IdempotencyKey: "k"}},
		{meta: `"convoy.dev/room":42`, wantErr: "must be a string"},
		{meta: `"convoy.dev/idempotency-key":42`, wantErr: "must be a string"},
		{header: http.Header{"Convoy-Room": {"a", "b"}}, wantErr: "different values"},
	} {
		f := start(t)
		got := f.post(t, "/mcp", call(`{"name":"raw","_meta":{`+c.meta+`}}`), c.header)
		want := &c.want
		if want.Caller.ID, want.Tool = "ana", "raw"; c.wantErr != "" {
			want = nil
		}
		if !reflect.DeepEqual(f.request.Load(), want) || !strings.Contains(got.body, c.wantErr) {
			t.Errorf("%v %s: the station got %+v, and the agent %s", c.header, c.meta, f.request.Load(), got.body)
		}
	}
}

func TestTheToolListIsThatOfTheRequestsRoomAndIsNotCached(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		header       http.Header
		params, want string
	}{
		{nil, ``, `"write_"`},
		{http.Header{"Convoy-Room": {"h"}}, ``, `"write_h"`},
		{http.Header{"Convoy-Room": {"h"}}, `,"params":{"_meta":{"convoy.dev/room":"m"}}`, `"write_h"`},
		{nil, `,"params":{"_meta":{"convoy.dev/room":"m","openai/session":"o"}}`, `"write_m"`},
		{nil, `,"params":{"_meta":{"openai/session":"o"}}`, `"write_o"`},
		{http.Header{"Convoy-Room": {"h"}}, ``, `"ttlMs":0,"cacheScope":"private"`},
		{nil, `,"params":{"_meta":{"convoy.dev/room":42}}`, "must be a string"},
		{http.Header{"Convoy-Room": {"a", "b"}}, ``, "different values"},
	} {
		if got := f.post(t, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"`+c.params+`}`, c.header); !strings.Contains(got.body, c.want) {
			t.Errorf("%v %s: got %s, want %s", c.header, c.params, got.body, c.want)
		}
	}
}

func TestEveryFormOfAnswerSaysThatTheToolsHaveChanged(t *testing.T) {
	const flag = `"convoy.dev/tools-changed":true`
	f := start(t)
	for params, want := range map[string]string{
		`{"name":"narrow"}`: `"_meta":{` + flag + `}`,
		`{"name":"ask"}`:    `"_meta":{` + flag + `}`,
		`{"name":"narrow","arguments":{"n":9007199254740993}}`: `{"_meta":{` + flag + `},"n":9007199254740993}`,
		`{"name":"narrow","arguments":{"_meta":{"own":1.50}}}`: `{"_meta":{` + flag + `,"own":1.50}}`,
		`{"name":"narrow","arguments":{"_meta":null}}`:         `{"_meta":{` + flag + `}}`,
		`{"name":"narrow","arguments":{"_meta":[1]}}`:          `{"_meta":{` + flag + `}}`,
	} {
		if got := f.post(t, "/mcp", call(params), nil); !strings.Contains(got.body, want) {
			t.Errorf("%s: got %s, want %s", params, got.body, want)
		}
	}
	if got := f.post(t, "/mcp", call(`{"name":"refuse"}`), nil); strings.Contains(got.body, "_meta") {
		t.Errorf("an answer that changes nothing is %s", got.body)
	}
}

func TestBothRoutesCheckTokenOriginAndSize(t *testing.T) {
	f := start(t)
	for path, body := range map[string]string{"/mcp": call(`{"name":"raw"}`), "/events": `{"type":"t"}`} {
		for _, c := range []struct {
			header    http.Header
			status    int
			challenge string
		}{
			{http.Header{"Authorization": nil}, 401, `Bearer realm="convoy"`},
			{http.Header{"Authorization": {"Bearer eve"}}, 401, `Bearer realm="convoy", error="invalid_token"`},
			{http.Header{"Origin": {"https://page.example"}}, 403, ""},
			{http.Header{"Origin": {"null"}}, 403, ""},
			{http.Header{"Origin": {"http://127.0.0.1:1"}}, 403, ""},
			{http.Header{"Origin": {"http://rebound.example"}, "Host": {"rebound.example"}}, 403, ""},
		} {
			if got := f.post(t, path, body, c.header); got.status != c.status || got.header.Get("WWW-Authenticate") != c.challenge {
				t.Errorf("%s %v: got %+v", path, c.header, got)
			}
		}
		if got := f.post(t, path, strings.Repeat(" ", 4<<20)+body, nil); got.status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s, too large: got %+v", path, got)
		}
	}
	if f.request.Load() != nil || f.event.Load() != nil {
		t.Error("a refused request reached the station")
	}
	for _, header := range []http.Header{{"Origin": {f.url}}, {"Host": {"behind-a-sidecar.example"}}} {
		if got := f.post(t, "/mcp", call(`{"name":"raw"}`), header); got.status != http.StatusOK {
			t.Errorf("%v: got %+v", header, got)
		}
	}
}

func TestResourceMetadataIsNotFoundWithoutAnIssuer(t *testing.T) {
	if got := start(t).post(t, "/.well-known/oauth-protected-resource/mcp", "", nil); got.status != http.StatusNotFound {
		t.Errorf("got %+v", got)
	}
}

func TestEvents(t *testing.T) {
	f := start(t)
	for body, want := range map[string]int{
		`{"id":"1","type":"booked","caller":"bob","room":"r"}`: 202,
		`{"id":"1"}`:                            400,
		`{"type":"booked","calller":"bob"}`:     400,
		`{"type":"booked","type":"cancelled"}`:  400,
		`{"type":"booked"}{"type":"cancelled"}`: 400,
		`{"type":"breaks"}`:                     503,
	} {
		if got := f.post(t, "/events", body, nil); got.status != want || strings.Contains(got.body, "secret") {
			t.Errorf("%s: got %+v, want %d", body, got, want)
		}
	}
	if got, want := *f.event.Load(), (protocol.Event{ID: "1", Type: "booked", Caller: "bob", Room: "r"}); got != want {
		t.Errorf("the station got %+v", got)
	}
	if got := f.post(t, "/events", `{"type":"booked"}`, http.Header{"Authorization": {"Bearer bob"}}); got.status != http.StatusForbidden {
		t.Errorf("got %+v", got)
	}
}
