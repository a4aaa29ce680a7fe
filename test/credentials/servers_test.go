//go:build interop && linux

// Package credentials_test runs Convoy with Keycloak, Tinyproxy and a tool server that has a private certificate
// authority. Run it with make test-credentials.
package credentials_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/test/authority"
	"convoy.dev/convoy/test/rig"
)

var keycloakFolder = flag.String("keycloak", "", "the folder of an unpacked Keycloak")

func TestMain(m *testing.M) { rig.Main(m) }

// These are in testdata/realm.json.
const clientID, clientSecret = "gateway", "the-gateway+secret/1"

// start runs a program with its children until stop is called, or the test ends.
func start(t *testing.T, cmd *exec.Cmd) (stop func()) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	rig.Must(t, err)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	rig.Must(t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _ = cmd.Wait(), log.Close()
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			output, _ := os.ReadFile(log.Name())
			t.Logf("%s wrote:\n%s", cmd.Path, output[max(0, len(output)-3000):])
		}
	})
	return stop
}

type keycloak struct {
	issuer, tokenURL string
	provider         *oidc.Provider
	stop             func()
}

func startKeycloak(t *testing.T) *keycloak {
	if *keycloakFolder == "" {
		t.Fatal("name an unpacked Keycloak with -keycloak, as make test-credentials does")
	}
	realm, err := os.ReadFile("testdata/realm.json")
	rig.Must(t, err)
	rig.Must(t, os.MkdirAll(filepath.Join(*keycloakFolder, "data", "import"), 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(*keycloakFolder, "data", "import", "realm.json"), realm, 0o600))
	address := rig.Address(t)
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(filepath.Join(*keycloakFolder, "bin", "kc.sh"), "start-dev", "--import-realm", "--db=dev-mem", "--http-host="+host, "--http-port="+port)
	cmd.Env = append(os.Environ(), "JAVA_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx768m") // These halve the time that it takes to start.
	k := &keycloak{issuer: "http://" + address + "/realms/company", stop: start(t, cmd)}
	NewWithT(t).Eventually(func() (err error) {
		k.provider, err = oidc.NewProvider(t.Context(), k.issuer)
		return err
	}, "5m", "500ms").Should(Succeed())
	k.tokenURL = k.provider.Endpoint().TokenURL
	return k
}

// signIn returns a token that an application gets for its user, whose audience is the gateway.
func (k *keycloak) signIn(t *testing.T, application, user string) string {
	response, err := http.PostForm(k.tokenURL, url.Values{"grant_type": {"password"}, "client_id": {application}, "username": {user}, "password": {user + "-password"}})
	rig.Must(t, err)
	defer response.Body.Close()
	var grant struct {
		Token string `json:"access_token"`
	}
	if err := json.NewDecoder(response.Body).Decode(&grant); err != nil || grant.Token == "" {
		t.Fatalf("Keycloak answered %s: %v", response.Status, err)
	}
	return grant.Token
}

// proxyCredential is the header for the user egress, whose password is let-me-out.
const proxyCredential = "Basic ZWdyZXNzOmxldC1tZS1vdXQ="

func startProxy(t *testing.T) (proxyURL string) {
	address, file := rig.Address(t), filepath.Join(t.TempDir(), "tinyproxy.conf")
	host, port, _ := net.SplitHostPort(address)
	rig.Must(t, os.WriteFile(file, fmt.Appendf(nil, "Listen %s\nPort %s\nBasicAuth egress let-me-out\n", host, port), 0o600))
	start(t, exec.Command("tinyproxy", "-d", "-c", file))
	rig.Must(t, rig.Await("the proxy", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}))
	return "http://" + address
}

// payroll is a stateful tool server that admits only Keycloak's tokens for its own audience. Only ana has the tool approve.
type payroll struct {
	url   string
	calls atomic.Int32
	// tokens holds every token that it has been sent, and sessions the user that opened each session.
	tokens, sessions sync.Map
}

func startPayroll(t *testing.T, issuer *keycloak, company *authority.Authority) *payroll {
	p, verifier := &payroll{}, issuer.provider.Verifier(&oidc.Config{ClientID: "tools"})
	userOf := func(header http.Header) string {
		token := strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
		p.tokens.Store(token, nil)
		var claims struct {
			User string `json:"preferred_username"`
		}
		if verified, err := verifier.Verify(t.Context(), token); err == nil {
			_ = verified.Claims(&claims)
		}
		return claims.User
	}
	tools := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		user := userOf(r.Header)
		server := mcp.NewServer(&mcp.Implementation{Name: "payroll", Version: "1"}, &mcp.ServerOptions{Instructions: "You act for " + user + "."})
		for _, name := range []string{"claim", "approve"} {
			if name == "claim" || user == "ana" {
				server.AddTool(&mcp.Tool{Name: name, InputSchema: rig.Object{"type": "object"}}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					p.calls.Add(1)
					return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: userOf(call.Extra.Header) + " in " + call.Session.ID()}}}, nil
				})
			}
		}
		return server
	}, nil)
	p.url = company.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user := userOf(r.Header)
		if user == "" && r.Method == http.MethodPost || r.Header.Get("Proxy-Authorization") != "" { // convoy init also looks for a public document.
			t.Errorf("a %s came with no valid token, or with the proxy's credential", r.Method)
		}
		if user == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if id := r.Header.Get("Mcp-Session-Id"); id != "" {
			if first, _ := p.sessions.LoadOrStore(id, user); first != user {
				t.Errorf("%s used a session of %s", user, first)
			}
		}
		tools.ServeHTTP(w, r)
	})).URL
	return p
}
