//go:build linux

package passthrough_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/test/rig"
)

const (
	staged    = `staged: kinds: [{name: loan}], submit: [{name: lend, tool: lend}]`
	immediate = `immediate: immediate: true, kinds: [{name: now}], submit: [{name: lend, tool: lend}]`
	twice     = `twice: immediate: true, kinds: [{name: pair}], submit: [{name: one, tool: lend}, {name: two, tool: lend}]`
	redacted  = `redacted: invoke: {tool: lend}, redact: [{paths: [due]}]`
)

// serveLibrary returns once the gateway has the library's tools.
func serveLibrary(t *testing.T, skills ...string) (*library, *rig.Replica) {
	t.Parallel()
	library := openLibrary(t)
	gateway := serve(t, `{name: library, mcp: {url: "`+library.url+`"}}`, skills...)
	host := dial(t, overHTTP(gateway, "reader"), protocols[0], nil)
	rig.Must(t, rig.Await("the schemas", func() bool { return strings.Contains(encode(host.ListTools(t.Context(), nil)), "Branch") }))
	return library, gateway
}

func TestAToolKeepsWhatIsStillTrueOfItsSkill(t *testing.T) {
	_, gateway := serveLibrary(t, staged, immediate, twice, redacted, `narrow: invoke: {tool: lend, args: {branch: main}}`)
	got := map[string]string{}
	for tool, err := range dial(t, overHTTP(gateway, "reader"), protocols[1], nil).Tools(t.Context(), nil) {
		rig.Must(t, err)
		got[tool.Name] = tool.Title
		if hints := tool.Annotations; hints != nil {
			for hint, holds := range map[string]bool{" read": hints.ReadOnlyHint, " harmless": hints.DestructiveHint != nil && !hints.ReadOnlyHint && !hints.IdempotentHint, " idempotent": hints.IdempotentHint && !hints.ReadOnlyHint} {
				if holds {
					got[tool.Name] += hint
				}
			}
		}
		if strings.Contains(encode(tool.OutputSchema, nil), "due") {
			got[tool.Name] += " output"
		}
	}
	for name, want := range map[string]string{
		"immediate": "Lend a book idempotent output", "staged": "Lend a book harmless", "twice": "", "redacted": "Lend a book read", "narrow": " read output",
	} {
		NewWithT(t).Expect(got).To(HaveKeyWithValue(name, want))
	}
}

// progressOf calls a tool, and returns the reports once there are as many as wanted.
func progressOf(t *testing.T, transport mcp.Transport, version, tool string, wanted int) (reports []mcp.ProgressNotificationParams) {
	var mutex sync.Mutex
	host := dial(t, transport, version, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
		mutex.Lock()
		defer mutex.Unlock()
		if request.Params.Total > 0 || request.Params.Progress > 1 { // Any other is a heartbeat of a slow machine.
			reports = append(reports, *request.Params)
		}
	}})
	call := &mcp.CallToolParams{Name: tool, Arguments: map[string]any{"branch": "café"}, Meta: mcp.Meta{"progressToken": "mine"}}
	if _, isHTTP := transport.(*mcp.StreamableClientTransport); isHTTP { // The SDK learns from the list which arguments to repeat in headers.
		_, err := host.ListTools(t.Context(), nil)
		rig.Must(t, err)
	}
	NewWithT(t).Expect(encode(host.CallTool(t.Context(), call))).To(ContainSubstring(`"due"`))
	rig.Must(t, rig.Await("the reports", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return len(reports) >= wanted
	}))
	return reports
}

func TestProgressReachesTheHostAndAlwaysRises(t *testing.T) {
	_, gateway := serveLibrary(t, twice)
	for _, version := range protocols {
		connect := exec.Command(rig.Binary(t), "connect", "http://"+gateway.Addr)
		connect.Env = append(os.Environ(), "CONVOY_TOKEN=reader")
		for _, transport := range []mcp.Transport{overHTTP(gateway, "reader"), &mcp.CommandTransport{Command: connect}} {
			g, reports := NewWithT(t), progressOf(t, transport, version, "twice", 4)
			g.Expect(reports[0]).To(Equal(mcp.ProgressNotificationParams{ProgressToken: "mine", Progress: 1, Total: 2, Message: "stamping"}))
			for i, report := range reports[1:] {
				g.Expect(report.Progress).To(BeNumerically(">", reports[i].Progress))
			}
		}
	}
}

func TestAStationThatRedactsPassesOnNoProgressMessage(t *testing.T) {
	_, gateway := serveLibrary(t, redacted)
	NewWithT(t).Expect(progressOf(t, overHTTP(gateway, "reader"), protocols[0], "redacted", 2)).To(HaveEach(HaveField("Message", "")))
}

func TestACallWhoseHeadersDisagreeWithItsArgumentsIsNotSent(t *testing.T) {
	library, gateway := serveLibrary(t, immediate)
	call := func(arguments string, branch ...string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+gateway.Addr+"/mcp", strings.NewReader(
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"immediate","arguments":`+arguments+
				`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`))
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"=?base64?aW1tZWRpYXRl?="}, "Mcp-Param-Branch": branch,
		}
		response, err := bearer("reader").RoundTrip(request)
		rig.Must(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + string(body)
	}
	g, mismatch := NewWithT(t), And(HavePrefix("400"), ContainSubstring("-32020"))
	g.Expect(call(`{"branch":"north"}`, "south")).To(mismatch)
	g.Expect(call(`{"branch":"north"}`)).To(mismatch)
	g.Expect(call(`{"branch":"north"}`, "north", "south")).To(mismatch)
	g.Expect(call(`{}`, "south")).To(mismatch)
	g.Expect(library.requests.Load()).To(BeZero())
	g.Expect(call(`{"branch":"café"}`, "=?base64?Y2Fmw6k=?=")).To(ContainSubstring("May"))
	g.Expect(call(`{}`)).To(ContainSubstring("May"))
}

func TestACallersFirstListWaitsForASlowServer(t *testing.T) {
	t.Parallel()
	library := openLibrary(t)
	library.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				time.Sleep(toolcall.ListTimeout + 500*time.Millisecond)
			}
			return next(ctx, method, request)
		}
	})
	gateway := serve(t, `{name: library, mcp: {url: "`+library.url+`"}, auth: {perCaller: {secretName: s}}}`, immediate)
	NewWithT(t).Expect(encode(dial(t, overHTTP(gateway, "reader"), protocols[0], nil).ListTools(t.Context(), nil))).To(ContainSubstring("Branch"))
}
