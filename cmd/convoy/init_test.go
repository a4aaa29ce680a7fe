package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/internal/manifest"
)

func serveSampleTools(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	go func() { _ = tools.Serve(t.Context(), listener, func(tools.Write) {}) }()
	return "http://" + listener.Addr().String()
}

// initStation returns the station that init prints, and all of its output.
func initStation(t *testing.T, args ...string) (*plan.Plan, string) {
	var out, notes strings.Builder
	cmd := newInitCommand()
	cmd.SetArgs(append(args, "--name", "desk"))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	NewWithT(t).Expect(cmd.ExecuteContext(t.Context())).To(Succeed())
	station, err := manifest.Parse("desk.yaml", []byte(out.String())).Station()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return station.Plan, out.String() + notes.String()
}

func writesByTool(served *plan.Plan) map[string]bool {
	writes := map[string]bool{}
	for _, skill := range served.Skills {
		writes[skill.Tool] = skill.Immediate
	}
	return writes
}

func TestInitFromAnMCPServer(t *testing.T) {
	g := NewWithT(t)
	served, printed := initStation(t, "--from", serveSampleTools(t)+"/support", "-H", "authorization: Bearer open-sesame", "--tool", "*_reply")
	g.Expect(writesByTool(served)).To(Equal(map[string]bool{"draft_reply": false, "send_reply": true}))
	g.Expect(served.Spec.Rooms.Fallback).To(Equal(v1alpha1.FallbackStateless))
	g.Expect(served.Spec.Upstreams[0].Headers).To(ConsistOf(v1alpha1.Header{
		Name: "Authorization", SecretKeyRef: v1alpha1.SecretKeyRef{Name: "desk-upstream", Key: "authorization"},
	}))
	g.Expect(printed).NotTo(ContainSubstring("open-sesame"))
}

func TestInitFromAnOpenAPIDocument(t *testing.T) {
	g, base := NewWithT(t), serveSampleTools(t)+"/parcels"
	const file = "../../examples/tools/parcels.yaml"
	served, _ := initStation(t, "--from", base+"/openapi.yaml")
	g.Expect(writesByTool(served)).To(Equal(map[string]bool{"getShipment": false, "listSlots": false, "bookDelivery": true, "sendMessage": true}))
	g.Expect(*served.Spec.Upstreams[0].OpenAPI).To(Equal(v1alpha1.OpenAPIServer{URL: base, Document: base + "/openapi.yaml"}))

	served, _ = initStation(t, "--from", file, "--document", base+"/openapi.yaml")
	g.Expect(served.Spec.Upstreams[0].OpenAPI.URL).To(Equal(base))
	_, printed := initStation(t, "--from", file)
	g.Expect(printed).To(And(ContainSubstring("give --url"), ContainSubstring("give --document")))
}

func TestInitFindsTheBaseURL(t *testing.T) {
	const own = `/a: {get: {operationId: own, servers: [{url: "/r{n}/", variables: {n: {default: 3}}}]}}, `
	for _, c := range []struct{ servers, url, note string }{
		{`[{url: "http://depot/r{n}", variables: {n: {enum: [3]}}}]`, "http://depot/r3", ""},
		{`[{url: "https://{tenant}.depot/r3"}]`, "http://depot/r3", "give --url"},
		{`[]`, "http://depot", `"own" is left out`},
	} {
		g, file := NewWithT(t), filepath.Join(t.TempDir(), "api.yaml")
		g.Expect(os.WriteFile(file, []byte(`{openapi: 3.1.0, servers: `+c.servers+`, paths: {`+own+`/b: {get: {operationId: plain}}}}`), 0o600)).To(Succeed())
		served, printed := initStation(t, "--from", file, "--document", "http://depot/api.yaml")
		g.Expect(served.Spec.Upstreams[0].OpenAPI.URL).To(Equal(c.url))
		g.Expect(writesByTool(served)).To(HaveKey("plain"))
		g.Expect(printed).To(ContainSubstring(c.note))
		if c.note == "" {
			g.Expect(writesByTool(served)).To(HaveKey("own"))
		}
	}
}

func TestInitNeverRepeatsASecret(t *testing.T) {
	base := serveSampleTools(t)
	withServer := func(url string) string {
		file := filepath.Join(t.TempDir(), "api.yaml")
		document := `{openapi: 3.1.0, servers: [{url: "` + url + `"}], paths: {/a: {get: {operationId: a}}}}`
		NewWithT(t).Expect(os.WriteFile(file, []byte(document), 0o600)).To(Succeed())
		return file
	}
	for _, args := range [][]string{
		{"--from", "http://me:open-sesame@127.0.0.1:1"},
		{"--from", "a.json", "-H", "Bearer open-sesame"},
		{"--from", base + "/support?apiKey=sesame"},
		{"--from", base + "/support?format=json&x=open-sesame"},
		{"--from", base + "/support?open-sesame"},
		{"--from", base + "/support#token=open-sesame"},
		{"--from", base + "/parcels/openapi.yaml?sig=open-sesame"},
		{"--from", base + "/parcels/openapi.yaml", "--url", base + "?key=open-sesame"},
		{"--from", base + "/parcels/openapi.yaml", "--document", base + "?key=open-sesame"},
		{"--from", withServer(base + "?key=open-sesame")},
		{"--from", withServer("http://me:open-sesame@127.0.0.1:1")},
		{"--from", base + "/support", "--query", "open-sesame=="},
		{"--from", base + "/support", "--per-caller", "open-sesame"},
		{"--from", base + "/support", "--proxy", "http://me:open-sesame@127.0.0.1:1"},
		{"--from", base + "/support", "--token-url", base, "--client-id", "a", "--client-secret", "open-sesame"},
		{"--from", base + "/support", "--token-url", base, "--client-id", "a", "--subject-token", "open-sesame"},
		{"--command", "sh -c 'echo $KEY >&2'", "--env", "KEY=open-sesame"},
		{"--from", "127.0.0.1:1/mcp?key=open-sesame"},
		{"--from", "a.json", base + "?key=open-sesame"},
	} {
		printed := gbytes.NewBuffer()
		err := invoke(t.Context(), newInitCommand(), "", printed, append(args, "--name", "desk")...)
		if err == nil || strings.Contains(err.Error()+string(printed.Contents()), "sesame") {
			t.Errorf("%v: got %v, %s", args, err, printed.Contents())
		}
	}
}

func TestInitKeepsAQueryThatIsNotASecret(t *testing.T) {
	url := serveSampleTools(t) + "/support"
	for _, args := range [][]string{{url + "?api-version=2026-01-01&debug=true"}, {url + "?project=marketing", "--keep-query"}} {
		served, _ := initStation(t, append([]string{"--from"}, args...)...)
		NewWithT(t).Expect(served.Spec.Upstreams[0].MCP.URL).To(Equal(args[0]))
	}
}

func TestInitWritesEachCredentialAsAReference(t *testing.T) {
	g := NewWithT(t)
	served, printed := initStation(t, "--from", serveSampleTools(t)+"/support", "--per-caller", "x-api-key: open-sesame", "--query", "api.key=open-sesame",
		"-H", "Api_key: open-sesame", "--resource", "docs://*", "--prompt", "no")
	upstream := served.Spec.Upstreams[0]
	g.Expect(upstream.Auth.PerCaller).To(Equal(&v1alpha1.PerCallerCredential{Header: "X-Api-Key", SecretName: "desk-callers"}))
	g.Expect(upstream.Query[0].SecretKeyRef).NotTo(Equal(upstream.Headers[0].SecretKeyRef))
	g.Expect(upstream.MCP.Resources).To(ConsistOf(v1alpha1.ExposedResource{URI: "docs://*"}))
	g.Expect(upstream.MCP.Prompts).To(ConsistOf(v1alpha1.ExposedPrompt{Name: "no"}))
	g.Expect(printed).To(And(ContainSubstring("kubectl create secret generic desk-callers"), Not(ContainSubstring("sesame"))))
}

func TestInitFindsOrNamesWhereAServerHasMoved(t *testing.T) {
	g, base := NewWithT(t), serveSampleTools(t)
	tools, _ := url.Parse(base)
	routes := http.NewServeMux()
	routes.Handle("/support", httputil.NewSingleHostReverseProxy(tools))
	routes.Handle("/old", http.RedirectHandler("/support", http.StatusMovedPermanently))
	routes.Handle("/away", http.RedirectHandler(base+"/support?key=open-sesame", http.StatusTemporaryRedirect))
	routes.Handle("/sse", mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "old"}, nil) }, nil))
	server := httptest.NewServer(routes)
	defer server.Close()
	served, _ := initStation(t, "--from", server.URL+"/old")
	g.Expect(served.Spec.Upstreams[0].MCP.URL).To(Equal(server.URL + "/support"))
	for path, want := range map[string]string{"/away": "It redirects to " + base + "/support: ", "/sse": "the old HTTP+SSE transport"} {
		g.Expect(invoke(t.Context(), newInitCommand(), "", gbytes.NewBuffer(), "--from", server.URL+path, "--name", "desk")).To(MatchError(ContainSubstring(want)))
	}
}
