//go:build interop && linux

package interop_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/rig"
)

func startPlaywright(t *testing.T) (url string) {
	folder, address := t.TempDir(), rig.Address(t)
	config := filepath.Join(folder, "config.json")
	rig.Must(t, os.WriteFile(config, []byte(encode(rig.Object{"browser": rig.Object{"browserName": "chromium", "launchOptions": rig.Object{
		"executablePath":  need.Program(t, "", "chromium"),
		"chromiumSandbox": os.Geteuid() != 0, // The sandbox does not start for root.
		"args": []string{
			"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		},
	}}})), 0o600))
	program, err := filepath.Abs("node_modules/.bin/playwright-mcp")
	rig.Must(t, err)
	ip, port, _ := net.SplitHostPort(address)
	cmd := command(t, program, "--config", config, "--headless", "--isolated", "--host", ip, "--port", port, "--allowed-hosts", address)
	cmd.Dir = folder                                                   // It writes its snapshots there.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // A test that times out runs no cleanup.
	rig.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGTERM); _ = cmd.Wait() }) // It then closes its browsers.
	url = "http://" + address + "/mcp"
	awaitHTTP(t, url, "400 Bad Request")
	return url
}

// twoCallers makes a station accept the callers ana and bob, whose tokens are their names. Neither names a room.
const twoCallers = "\nspec:\n  auth:\n    tokens:\n" +
	"      - {name: ana, secretKeyRef: {name: callers, key: ana}}\n      - {name: bob, secretKeyRef: {name: callers, key: bob}}\n"

const callersSecret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: callers}, stringData: {ana: ana, bob: bob}}\n"

// savedFile matches the name of a snapshot or a screenshot, which has a random folder and the time.
var savedFile = regexp.MustCompile(`[0-9a-f]+/page-[\dT-]+Z`)

func TestTwoCallersEachHaveTheirOwnBrowser(t *testing.T) {
	t.Parallel()
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for _, name := range []string{"ana", "bob"} {
			if r.URL.Path == "/"+name {
				_, _ = fmt.Fprintf(w, `<title>Desk of %[1]s</title><button onclick="localStorage.signed = (localStorage.signed ?? '') + 'by-%[1]s'">Sign</button>`, name)
			}
		}
	}))
	t.Cleanup(pages.Close)
	url := startPlaywright(t)
	station := serve(t, edit(t, scaffold(t, url), "\nspec:\n", twoCallers)+callersSecret, nil)
	calls := []string{
		`browser_navigate {"url": "` + pages.URL + `/CALLER"}`, `browser_click {"target": "button"}`, `browser_snapshot`,
		`browser_evaluate {"function": "() => localStorage.signed"}`, `browser_tabs {"action": "list"}`, `browser_take_screenshot {"scale": "css"}`,
		`!browser_click {"target": "e99"}`, `browser_close`,
	}
	// The callers take turns, so that a shared page would show in the next answer.
	browse := func(url string) map[string][]string {
		sessions, answers := map[string]*mcp.ClientSession{}, map[string][]string{}
		for _, caller := range []string{"ana", "bob"} {
			sessions[caller] = connect(t, sessionProtocol, withToken(caller, url)).ClientSession
		}
		for _, line := range calls {
			for caller, session := range sessions {
				answers[caller] = append(answers[caller], play(t, session, []string{strings.ReplaceAll(line, "CALLER", caller)}, savedFile)...)
			}
		}
		return answers
	}
	sameTools(t, dial(t, url), connect(t, sessionProtocol, withToken("ana", station)).ClientSession)
	direct, proxied := browse(url), browse(station)
	for caller, other := range map[string]string{"ana": "bob", "bob": "ana"} {
		sameAnswers(t, calls, direct[caller], proxied[caller])
		seen := strings.Join(proxied[caller], "\n")
		if !strings.Contains(seen, "Desk of "+caller) || !strings.Contains(seen, `\"by-`+caller+`\"`) || strings.Contains(seen, "Desk of "+other) {
			t.Errorf("%s saw:\n%s", caller, seen)
		}
	}
}
