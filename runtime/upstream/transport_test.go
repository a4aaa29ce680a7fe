package upstream_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream"
	"convoy.dev/convoy/test/authority"
)

func TestAPrivateAuthorityAndAClientCertificateFollowTheirFiles(t *testing.T) {
	g, company, other, tools := NewWithT(t), authority.New(t), authority.New(t), newToolServer(t, stateless)
	spec := named("shop", company.Serve(tools).URL)
	spec.TLS = &v1alpha1.UpstreamTLS{CARef: &v1alpha1.CARef{ConfigMap: "ca", Key: "ca.crt"}, ClientCertSecretName: "gateway"}
	pool := newPool(t)
	apply := func(authorities string, signer *authority.Authority) error {
		certificate, key := signer.Issue("gateway")
		return pool.Apply([]v1alpha1.Upstream{spec}, upstream.Values{
			CA: func(v1alpha1.CARef) (string, error) { return authorities, nil },
			Secret: func(ref v1alpha1.SecretKeyRef) (string, error) {
				return map[string]string{"tls.crt": certificate, "tls.key": key}[ref.Key], nil
			},
		})
	}
	g.Expect(apply(other.PEM, company)).To(Succeed())
	expect(t, pool.Call(t.Context(), write("echo")), toolcall.Unreached, "its certificate authority is unknown")
	for _, unusable := range []string{"", "not a certificate"} {
		g.Expect(apply(unusable, company)).To(MatchError(ContainSubstring(`certificate authority of upstream "shop"`)))
		expect(t, pool.Call(t.Context(), write("echo")), toolcall.Unreached, "certificate authority cannot be read")
	}
	g.Expect(apply(company.PEM, other)).To(Succeed())
	eventually(t, "the alert is read before the connection is reset", func() bool {
		got := pool.Call(t.Context(), write("echo"))
		return got.Outcome == toolcall.Unreached && strings.Contains(got.Reason, "wants a client certificate")
	})
	g.Expect(tools.calls.Load()).To(BeZero())

	savedOnWindows := "\ufeff" + strings.ReplaceAll(company.PEM+"# The next one is ours too.\n"+other.PEM, "\n", "\r\n")
	g.Expect(apply(savedOnWindows, company)).To(Succeed())
	eventually(t, "the write is sent", func() bool { return pool.Call(t.Context(), write("echo")).Outcome == toolcall.Answered })
}

func TestAProxyGetsItsOwnCredentialAndItsRefusalIsNamed(t *testing.T) {
	g, tools := NewWithT(t), newToolServer(t, stateless)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Expect(r.Header.Get("Proxy-Authorization")).To(Equal(apiKey))
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusForbidden)
		} else if g.Expect(r.URL.Host).To(Equal("localhost:1")) {
			tools.ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	through := func(url string) *upstream.Pool {
		spec := withKey(named("shop", url))
		spec.Proxy, spec.Headers[0].Name = proxy.URL, "proxy-authorization"
		return newPool(t, spec)
	}
	expect(t, through("http://localhost:1").Call(t.Context(), write("echo")), toolcall.Answered, "")
	expect(t, through("https://localhost:1").Call(t.Context(), write("echo")), toolcall.Unreached, "the proxy answered HTTP 403")
	proxy.Close()
	expect(t, through("https://localhost:1").Call(t.Context(), write("echo")), toolcall.Unreached, "the proxy refused the connection")
}

func TestASecretParameterGoesOnlyToItsServerAndCannotBeReplaced(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Expect(r.URL.Query()["api key"]).To(ConsistOf(apiKey))
		http.Error(w, r.URL.RawQuery, http.StatusConflict)
	}))
	defer server.Close()
	documents := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Expect(r.URL.RawQuery).To(BeEmpty())
		_, _ = fmt.Fprint(w, `{openapi: 3.1.0, paths: {/find: {get: {operationId: find, parameters: [
			{name: api key, in: query, required: true}, {name: filter, in: query, schema: {type: object}}]}}}}`)
	}))
	defer documents.Close()
	query := []v1alpha1.QueryParameter{{Name: "api key", SecretKeyRef: v1alpha1.SecretKeyRef{Name: "shop", Key: "key"}}}
	restSpec, mcpSpec := rest(server.URL, documents.URL), named("shop", server.URL+"?v=2")
	restSpec.Query, mcpSpec.Query = query, query
	pool, find := newPool(t, restSpec), read("find")
	find.Args = json.RawMessage(`{"query": {"filter": {"colour": "red", "api key": "the-agent's"}}}`)
	eventually(t, "the document is read", func() bool { return pool.Call(t.Context(), find).Outcome != toolcall.Unreached })
	expect(t, pool.Call(t.Context(), find), toolcall.Refused, "colour=red&api+key=[secret]")
	schema, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "find")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fmt.Sprint(schema.Document())).NotTo(ContainSubstring("api key"))
	expect(t, newPool(t, mcpSpec).Call(t.Context(), write("echo")), toolcall.Unreached, "v=2&api+key=[secret]")
}

func TestAWriteFollowsOnlyARedirectThatAddsASlash(t *testing.T) {
	tools := newToolServer(t, stateful)
	routes := http.NewServeMux()
	routes.Handle("/mcp/", tools)
	routes.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	routes.Handle("/old", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	expect(t, newPool(t, named("shop", server.URL+"/mcp")).Call(t.Context(), write("echo")), toolcall.Answered, "")
	expect(t, newPool(t, named("shop", server.URL+"/old")).Call(t.Context(), write("echo")), toolcall.Unreached, "not followed")
	NewWithT(t).Expect(tools.calls.Load()).To(BeEquivalentTo(1))
}

func TestARESTReadFollowsRedirectsUnderItsBaseURL(t *testing.T) {
	var location atomic.Value
	server := newRESTServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/orders/7" || location.Load() == r.URL.Path+"?again" {
			w.Header().Set("Location", location.Load().(string))
			w.WriteHeader(http.StatusFound)
		}
	})
	call := func(request toolcall.Request, to string) toolcall.Result {
		location.Store(to)
		request.Args = json.RawMessage(`{"path": {"id": "7"}}`)
		return server.pool.Call(t.Context(), request)
	}
	expect(t, call(read("get"), "../archive/7"), toolcall.Answered, "")
	expect(t, call(write("get"), "../archive/7"), toolcall.Unknown, "not followed")
	for _, to := range []string{"/admin", "/v10", "/v1/%2e%2e/admin", "http://localhost:1/v1/a", "/v1/loop?again"} {
		expect(t, call(read("get"), to), toolcall.Unknown, "not followed")
	}
}
