//go:build interop && linux

package credentials_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/test/authority"
	"convoy.dev/convoy/test/rig"
)

// company has a tool server that can be reached only with a client certificate and a token.
type company struct {
	*keycloak
	payroll *payroll
	// flags are the flags of convoy init that reach the tool server, and objects are what its station then refers to.
	flags   map[string][]string
	objects string
}

func newCompany(t *testing.T) *company {
	c, private := &company{keycloak: startKeycloak(t)}, authority.New(t)
	c.payroll = startPayroll(t, c.keycloak, private)
	certificate, key := private.Issue("gateway")
	file := func(text string) string {
		name := filepath.Join(t.TempDir(), "file.pem")
		rig.Must(t, os.WriteFile(name, []byte(text), 0o600))
		return name
	}
	c.flags = map[string][]string{
		"server":           {"--name", "payroll", "--from", c.payroll.url, "--proxy", startProxy(t), "--token-url", c.tokenURL, "--client-id", clientID},
		"secret":           {"--client-secret", clientSecret},
		"authority":        {"--ca-file", file(private.PEM)},
		"certificate":      {"--client-cert", file(certificate), "--client-key", file(key)},
		"proxy credential": {"-H", "Proxy-Authorization: " + proxyCredential},
	}
	add := func(kind, name, section string, values rig.Object) {
		c.objects += fmt.Sprintf("---\n%s\n", exactjson.Encode(rig.Object{"apiVersion": "v1", "kind": kind, "metadata": rig.Object{"name": name}, section: values}))
	}
	add("Secret", "payroll-upstream", "stringData", rig.Object{"client-secret": clientSecret, "proxy-authorization": proxyCredential})
	add("Secret", "payroll-client-cert", "stringData", rig.Object{"tls.crt": certificate, "tls.key": key})
	add("ConfigMap", "payroll-ca", "data", rig.Object{"ca.crt": private.PEM})
	return c
}

// scaffold runs convoy init with every group of flags but one.
func (c *company) scaffold(t *testing.T, without string, more ...string) (station, messages string) {
	args := slices.Concat([]string{"init"}, more)
	for name, flags := range c.flags {
		if name != without {
			args = append(args, flags...)
		}
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(rig.Binary(t), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	NewWithT(t).Expect(stdout.String() + stderr.String()).NotTo(Or(ContainSubstring(clientSecret), ContainSubstring("eyJ"), ContainSubstring("BEGIN")))
	return stdout.String(), stderr.String()
}

// serve runs a station. When the test ends, it checks that no token is in the store or in the gateway's output.
func (c *company) serve(t *testing.T, station string) *rig.Replica {
	folder := t.TempDir()
	gateway := rig.Run(t, rig.Config{Resources: station + c.objects, Store: filepath.Join(folder, "store.db")})
	t.Cleanup(func() {
		written := gateway.Output()
		files, _ := filepath.Glob(folder + "/*")
		for _, file := range files {
			content, _ := os.ReadFile(file)
			written += string(content)
		}
		if !strings.Contains(written, `"event":"sent"`) || strings.Contains(written, "eyJhbGciOi") || strings.Contains(written, clientSecret) {
			t.Error("the store or the output has no sent call, or has a token or the client secret")
		}
	})
	return gateway
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	r.Header.Set("Convoy-Room", "the-same-name")
	return http.DefaultTransport.RoundTrip(r)
}

func dial(t *testing.T, gateway *rig.Replica, token string) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: "http://" + gateway.Addr + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}, DisableStandaloneSSE: true}, nil)
}

// claim makes a write, and returns the text of its answer or its error.
func claim(t *testing.T, gateway *rig.Replica, token string) string {
	host, err := dial(t, gateway, token)
	if err != nil {
		return err.Error()
	}
	defer host.Close()
	result, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "claim"})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestACompanysToolServer(t *testing.T) {
	c := newCompany(t)

	t.Run("init names the setting that is missing", func(t *testing.T) {
		for without, want := range map[string]string{
			"secret": "the token issuer refused the request with (unauthorized|invalid)_client", "authority": "its certificate authority is unknown",
			"proxy credential": "HTTP 407 Proxy Authentication Required", "certificate": "wants a client certificate",
		} {
			NewWithT(t).Eventually(func() string { // The proxy may close the tunnel before it has passed on a TLS alert.
				station, messages := c.scaffold(t, without)
				return station + messages
			}, "20s").Should(MatchRegexp("^convoy: (?s:.*)"+want), "without the %s", without)
		}
	})

	t.Run("all callers use the gateway's own token", func(t *testing.T) {
		station, _ := c.scaffold(t, "")
		gateway := c.serve(t, station)
		NewWithT(t).Eventually(func() string { return claim(t, gateway, rig.CallerToken) }, "1m").Should(HavePrefix("service-account-gateway in "))
	})

	ana, bob := c.signIn(t, "chat", "ana"), c.signIn(t, "chat", "bob")
	station, _ := c.scaffold(t, "", "--subject-token", ana, "--audience", "tools")
	gateway := c.serve(t, station)

	for name, gateway := range map[string]*rig.Replica{"room": gateway, "shared": c.serve(t, strings.Replace(station, "mcp:\n", "mcp:\n        session: shared\n", 1))} {
		t.Run("two callers have their own tokens, sessions and tools under session: "+name, func(t *testing.T) {
			g := NewWithT(t)
			var callers sync.WaitGroup
			for user, token := range map[string]string{"ana": ana, "bob": bob} {
				g.Eventually(func() string { return claim(t, gateway, token) }, "1m").Should(HavePrefix(user + " in "))
				callers.Go(func() {
					first := claim(t, gateway, token)
					for range 10 {
						g.Expect(claim(t, gateway, token)).To(And(Equal(first), HavePrefix(user+" in ")))
					}
				})
				host, err := dial(t, gateway, token)
				rig.Must(t, err)
				tools, err := host.ListTools(t.Context(), nil)
				rig.Must(t, err)
				g.Expect(slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == "approve" })).To(Equal(user == "ana"))
				g.Expect(host.InitializeResult().Instructions).To(HaveSuffix("You act for " + user + "."))
			}
			callers.Wait()
			for token := range c.payroll.tokens.Range {
				g.Expect(token).NotTo(BeElementOf(ana, bob), "a caller's own token was forwarded")
			}
		})
	}

	t.Run("an expired token sends nothing", func(t *testing.T) {
		g, token, before := NewWithT(t), c.signIn(t, "hasty-chat", "bob"), c.payroll.calls.Load()
		g.Eventually(func() (*http.Response, error) {
			return (&http.Client{Transport: bearer(token)}).Get("http://" + gateway.Addr + "/mcp")
		}, "1m", "200ms").Should(And(HaveHTTPStatus(http.StatusUnauthorized), HaveHTTPBody(ContainSubstring("it has expired"))))
		g.Expect(claim(t, gateway, token)).To(ContainSubstring("Unauthorized"))
		g.Expect(c.payroll.calls.Load()).To(Equal(before))
	})

	t.Run("while the issuer is down, a token that is not exchanged yet sends nothing", func(t *testing.T) {
		g, fresh, before := NewWithT(t), c.signIn(t, "chat", "bob"), c.payroll.calls.Load()
		c.stop()
		g.Expect(claim(t, gateway, fresh)).To(And(HavePrefix("Refused (UpstreamUnavailable)"), MatchRegexp("the gateway got no token for the tool server: .*the token issuer")))
		g.Expect(c.payroll.calls.Load()).To(Equal(before))
		g.Expect(claim(t, gateway, ana)).To(HavePrefix("ana in "))
	})
}
