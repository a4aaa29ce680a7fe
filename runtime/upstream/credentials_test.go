package upstream_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/runtime/upstream"
)

// tokenIssuer numbers its tokens, and names in each the token that it was exchanged for.
type tokenIssuer struct {
	*httptest.Server
	issued atomic.Int32
	form   atomic.Pointer[url.Values]
	// instead, if set, answers in the issuer's place.
	instead atomic.Pointer[http.HandlerFunc]
}

func newTokenIssuer(t *testing.T) *tokenIssuer {
	issuer := &tokenIssuer{}
	issuer.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		issuer.form.Store(&r.PostForm)
		w.Header().Set("Content-Type", "application/json")
		if instead := issuer.instead.Load(); instead != nil {
			(*instead)(w, r)
		} else if r.PostForm.Get("client_secret") != apiKey { // Like some real issuers, it does not read the header.
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			_, _ = fmt.Fprintf(w, `{"access_token":"issued-%d-%s","expires_in":3600}`, issuer.issued.Add(1), r.PostForm.Get("subject_token"))
		}
	}))
	t.Cleanup(issuer.Close)
	return issuer
}

func (i *tokenIssuer) answer(status int, body string) {
	i.instead.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	})))
}

func (i *tokenIssuer) client() *v1alpha1.OAuthClient {
	return &v1alpha1.OAuthClient{
		TokenURL: i.URL, ClientID: "gateway", ClientSecretRef: &v1alpha1.SecretKeyRef{Name: "oauth", Key: "secret"}, Scopes: []string{"read", "write"}, Audience: "shop",
	}
}

// showCredential gives a server a tool that answers with the request's credential and session.
func showCredential(server *toolServer) {
	server.on("show", func(w http.ResponseWriter, r *http.Request, m rpc) {
		m.answer(w, 200, fmt.Sprintf(`"result":{"structuredContent":%q}`, strings.TrimSpace(r.Header.Get("Authorization")+" "+r.Header.Get("Mcp-Session-Id"))))
	})
}

func as(caller protocol.Caller, request toolcall.Request) toolcall.Request {
	request.Caller, request.Owner.Caller = caller, caller.ID
	return request
}

type clock struct{ elapsed atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.elapsed.Load())) }

func TestClientCredentialsAreCachedRenewedAndOutlastAnOutage(t *testing.T) {
	g, issuer, server, clock := NewWithT(t), newTokenIssuer(t), newToolServer(t, stateless), &clock{}
	showCredential(server)
	spec := named("shop", server.URL)
	spec.Auth = &v1alpha1.UpstreamAuth{ClientCredentials: issuer.client()}
	pool := newReplica(t, upstream.Options{Store: storetest.New(t), Now: clock.now}, spec)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { g.Expect(pool.Call(t.Context(), write("show")).Response()).To(Equal("Bearer issued-1-")) })
	}
	calls.Wait()
	g.Expect(issuer.form.Load().Encode()).To(Equal("audience=shop&client_id=gateway&client_secret=" + apiKey + "&grant_type=client_credentials&scope=read+write"))
	g.Expect(pool.Apply([]v1alpha1.Upstream{spec}, secret(apiKey))).To(Succeed())
	g.Expect(pool.Call(t.Context(), write("show")).Response()).To(Equal("Bearer issued-1-"), "after the Secrets are read again")

	clock.elapsed.Store(int64(time.Hour - 20*time.Second))
	issuer.answer(http.StatusServiceUnavailable, "")
	g.Expect(pool.Call(t.Context(), write("show")).Response()).To(Equal("Bearer issued-1-"), "while it cannot be renewed")
	clock.elapsed.Store(int64(time.Hour))
	before := server.calls.Load()
	expect(t, pool.Call(t.Context(), write("show")), toolcall.Unreached, "the token issuer answered HTTP 503")
	g.Expect(server.calls.Load()).To(Equal(before))
	issuer.instead.Store(nil)
	g.Expect(pool.Call(t.Context(), write("show")).Response()).To(Equal("Bearer issued-2-"))
}

func TestACallWithNoTokenIsNotSentAndSaysWhy(t *testing.T) {
	for reason, breakIssuer := range map[string]func(*tokenIssuer){
		"the token issuer refused the connection": (*tokenIssuer).Close,
		"refused the request with invalid_client: no [secret]": func(i *tokenIssuer) {
			i.answer(http.StatusUnauthorized, `{"error":"invalid_client","error_description":"no `+apiKey+`"}`)
		},
		"answered HTTP 307":   func(i *tokenIssuer) { i.answer(http.StatusTemporaryRedirect, "") },
		"has no access token": func(i *tokenIssuer) { i.answer(http.StatusOK, "<html>") },
		"has already expired": func(i *tokenIssuer) { i.answer(http.StatusOK, `{"access_token":"stale","expires_in":-5}`) },
	} {
		t.Run(reason, func(t *testing.T) {
			issuer := newTokenIssuer(t)
			server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
			t.Cleanup(server.Close)
			breakIssuer(issuer)
			spec := named("shop", server.URL)
			spec.Auth = &v1alpha1.UpstreamAuth{ClientCredentials: issuer.client()}
			pool := newPool(t, spec)
			expect(t, pool.Call(t.Context(), write("echo")), toolcall.Unreached, reason)
			NewWithT(t).Expect(pool.Authorize(t.Context(), protocol.Caller{}, "shop")).To(MatchError(ContainSubstring(reason)))
		})
	}
}

func TestARejectedTokenIsReplacedAndOnlyAReadIsRepeated(t *testing.T) {
	g, issuer, server := NewWithT(t), newTokenIssuer(t), newToolServer(t, stateless)
	var revoked atomic.Value
	server.on("pay", func(w http.ResponseWriter, r *http.Request, m rpc) {
		if sent := r.Header.Get("Authorization"); sent == revoked.Load() {
			http.Error(w, sent+" is revoked", http.StatusUnauthorized)
		} else {
			m.answer(w, 200, fmt.Sprintf(`"result":{"isError":true,"content":[{"type":"text","text":"%s may not pay"}]}`, sent))
		}
	})
	spec := named("shop", server.URL)
	spec.Auth = &v1alpha1.UpstreamAuth{ClientCredentials: issuer.client()}
	pool := newPool(t, spec)
	revoked.Store("Bearer issued-1-")
	expect(t, pool.Call(t.Context(), write("pay")), toolcall.Refused, "Bearer [secret] is revoked")
	g.Expect(server.calls.Load()).To(BeEquivalentTo(1))
	revoked.Store("Bearer issued-2-")
	got := pool.Call(t.Context(), read("pay"))
	expect(t, got, toolcall.Errored, "Bearer [secret] may not pay")
	g.Expect(string(got.Raw)).NotTo(ContainSubstring("issued-"))
	g.Expect(issuer.issued.Load()).To(BeEquivalentTo(3))
}

func signedIn(id, token string, lifetime time.Duration) protocol.Caller {
	return protocol.Caller{ID: id, Token: token, Claims: map[string]any{"exp": json.Number(fmt.Sprint(time.Now().Add(lifetime).Unix()))}}
}

func TestEachCallUsesTheTokenThatWasExchangedForItsOwn(t *testing.T) {
	g, issuer, server := NewWithT(t), newTokenIssuer(t), newToolServer(t, stateless)
	showCredential(server)
	spec := named("shop", server.URL)
	spec.Auth = &v1alpha1.UpstreamAuth{TokenExchange: issuer.client()}
	pool := newPool(t, spec)
	var calls sync.WaitGroup
	for _, caller := range []protocol.Caller{signedIn("ana", "of-ana-phone", time.Hour), signedIn("ana", "of-ana-desk", time.Hour), signedIn("bob", "of-bob", time.Hour)} {
		calls.Go(func() {
			for range 20 {
				g.Expect(pool.Call(t.Context(), as(caller, write("show"))).Response()).To(HaveSuffix("-" + caller.Token))
			}
		})
	}
	calls.Wait()
	g.Expect(issuer.issued.Load()).To(BeEquivalentTo(3))
	g.Expect(issuer.form.Load().Get("grant_type")).To(Equal("urn:ietf:params:oauth:grant-type:token-exchange"))
	g.Expect(pool.Call(t.Context(), as(protocol.Caller{ID: "bob"}, read("show"))).Response()).To(HaveSuffix("-of-bob"), "a read of the gateway's own")

	before := server.calls.Load()
	expect(t, pool.Call(t.Context(), as(protocol.Caller{ID: "kiosk"}, write("show"))), toolcall.Unreached, "has none for this caller")
	expect(t, pool.Call(t.Context(), as(signedIn("bob", "of-bob", -time.Second), write("show"))), toolcall.Unreached, "token has expired")
	g.Expect(pool.EndSessions(t.Context(), toolcall.Owner{Caller: "ana"})).To(Succeed())
	expect(t, pool.Call(t.Context(), as(protocol.Caller{ID: "ana"}, read("show"))), toolcall.Unreached, "has none for this caller")
	g.Expect(server.calls.Load()).To(Equal(before))
	g.Expect(issuer.issued.Load()).To(BeEquivalentTo(3))
}

func perCallerPool(t *testing.T, spec v1alpha1.Upstream, values map[string]string) *upstream.Pool {
	spec.Headers, spec.Auth = nil, &v1alpha1.UpstreamAuth{PerCaller: &v1alpha1.PerCallerCredential{Header: "Authorization", SecretName: "users"}}
	pool := newPool(t)
	NewWithT(t).Expect(pool.Apply([]v1alpha1.Upstream{spec}, upstream.Values{Secret: func(ref v1alpha1.SecretKeyRef) (string, error) {
		if value, found := values[ref.Key]; found {
			return value, nil
		}
		return "", errors.New("no such key")
	}})).To(Succeed())
	return pool
}

func TestCallersWithTheirOwnCredentialsShareNoSession(t *testing.T) {
	g, server := NewWithT(t), newToolServer(t, stateful)
	showCredential(server)
	spec := named("shop", server.URL)
	spec.MCP.Session = v1alpha1.SessionShared
	ana, bob := protocol.Caller{ID: "ana"}, protocol.Caller{ID: "bob@example.com"}
	pool := perCallerPool(t, spec, map[string]string{"ana": "of-ana\n", upstream.SecretKeyOf(bob.ID): "of-bob", "../ana": "of-ana"})
	inOtherRoom := as(ana, write("show"))
	inOtherRoom.Owner.Room = "dinner"
	ofAna, ofBob := pool.Call(t.Context(), as(ana, write("show"))).Response().(string), pool.Call(t.Context(), as(bob, write("show"))).Response().(string)
	g.Expect(ofAna).To(HavePrefix("of-ana "))
	g.Expect(ofBob).To(And(HavePrefix("of-bob "), Not(HaveSuffix(strings.Fields(ofAna)[1]))))
	g.Expect(pool.Call(t.Context(), inOtherRoom).Response()).To(Equal(ofAna))

	for _, id := range []string{"eve", "../ana", "", upstream.SecretKeyOf(bob.ID)} {
		expect(t, pool.Call(t.Context(), as(protocol.Caller{ID: id}, write("show"))), toolcall.Unreached, "this caller has no credential")
	}
	g.Expect(server.calls.Load()).To(BeEquivalentTo(3))
}

func TestEachCallerHasTheirOwnToolList(t *testing.T) {
	mcpServer := newToolServer(t, stateless)
	mcpServer.on("tools/list", func(w http.ResponseWriter, r *http.Request, m rpc) {
		m.answer(w, 200, fmt.Sprintf(`"result":{"tools":[{"name":%q}]}`, r.Header.Get("Authorization")))
	})
	restServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		}
		_, _ = fmt.Fprintf(w, `{openapi: 3.1.0, paths: {/a: {get: {operationId: %s}}}}`, r.Header.Get("Authorization"))
	}))
	t.Cleanup(restServer.Close)
	for _, spec := range []v1alpha1.Upstream{named("shop", mcpServer.URL), rest(restServer.URL, restServer.URL+"/openapi")} {
		pool := perCallerPool(t, spec, map[string]string{"ana": "ana", "bob": "bob"})
		for caller, other := range map[string]string{"ana": "bob", "bob": "ana"} {
			eventually(t, caller+" has their tool", func() bool {
				_, err := pool.Schema(t.Context(), protocol.Caller{ID: caller}, "shop", caller)
				return err == nil
			})
			_, err := pool.Schema(t.Context(), protocol.Caller{ID: caller}, "shop", other)
			NewWithT(t).Expect(err).To(MatchError(toolcall.ErrNoSuchTool))
		}
	}
}

func TestACallThatOutlastsItsCallersTokenIsFollowedWithTheNewerOne(t *testing.T) {
	for name, first := range map[string]string{
		"a stream": "id: e1\nretry: 1\n\n", "a task": `{"jsonrpc":"2.0","id":ID,"result":{"resultType":"task","taskId":"t","pollIntervalMs":1}}`,
	} {
		t.Run(name, func(t *testing.T) {
			issuer, server, clock := newTokenIssuer(t), newToolServer(t, stateless), &clock{}
			spec := named("shop", server.URL)
			spec.Auth = &v1alpha1.UpstreamAuth{TokenExchange: issuer.client()}
			pool := newReplica(t, upstream.Options{Store: storetest.New(t), Now: clock.now}, spec)
			var callID atomic.Pointer[json.RawMessage]
			server.intercept.Store(new(func(w http.ResponseWriter, r *http.Request, m rpc) bool {
				switch {
				case m.Method == "tools/call":
					callID.Store(&m.ID)
					clock.elapsed.Store(int64(2 * time.Hour))
					_, _ = io.WriteString(w, strings.Replace(first, "ID", string(m.ID), 1))
				case r.Method != http.MethodGet && m.Method != "tasks/get":
					return false
				case !strings.HasSuffix(r.Header.Get("Authorization"), "-newer"):
					w.WriteHeader(http.StatusUnauthorized)
				case m.Method == "tasks/get":
					m.answer(w, 200, `"result":{"status":"completed",`+finished+`}`)
				default:
					rpc{ID: *callID.Load()}.answer(w, 200, finished)
				}
				return true
			}))
			NewWithT(t).Expect(pool.Authorize(t.Context(), signedIn("ana", "newer", 3*time.Hour), "shop")).To(Succeed())
			expect(t, pool.Call(t.Context(), as(signedIn("ana", "older", time.Hour), write("export"))), toolcall.Answered, "")
		})
	}
}
