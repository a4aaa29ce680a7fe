//go:build linux

package passthrough_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

// unsteadyIssuer gives a token unless down is set, which then answers in its place.
type unsteadyIssuer struct {
	url  string
	down atomic.Pointer[http.HandlerFunc]
}

func startIssuer(t *testing.T) *unsteadyIssuer {
	issuer := &unsteadyIssuer{}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _ = r.ParseForm(); issuer.down.Load() != nil {
			(*issuer.down.Load())(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token":"the-issued-token","expires_in":3600}`)
	}))
	t.Cleanup(web.Close)
	issuer.url = web.URL
	return issuer
}

// serveWithIssuer runs a station whose upstream "secured" has never had a token.
func serveWithIssuer(t *testing.T, down http.HandlerFunc, objects ...string) (*library, *unsteadyIssuer, *rig.Replica) {
	t.Parallel()
	library, issuer := openLibrary(t), startIssuer(t)
	issuer.down.Store(&down)
	return library, issuer, serve(t, `{name: open, mcp: {url: "`+library.url+`"}},
		{name: secured, mcp: {url: "`+library.url+`"}, auth: {clientCredentials: {tokenURL: "`+issuer.url+`", clientID: gateway}}}`, objects...)
}

func callTool(t *testing.T, gateway *rig.Replica, tool string, arguments any) protocol.Answer {
	result := encode(dial(t, overHTTP(gateway, "reader"), protocols[0], nil).CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
	answer, err := protocol.DecodeResult([]byte(result))
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), result)
	return answer
}

func submit(t *testing.T, gateway *rig.Replica) protocol.Answer {
	return callTool(t, gateway, "submit_selection", rig.Object{"digest": callTool(t, gateway, "get_selection", nil).Selection.Digest})
}

func outage(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }

const anyInput = "input: {type: object}, "

func TestAWriteWithNoCredentialFailsAndTakesNoPlaceInItsLimit(t *testing.T) {
	library, issuer, gateway := serveWithIssuer(t, outage,
		`lend: `+anyInput+`limits: [{max: 1, per: 1h}], kinds: [{name: loan}], submit: [{name: lend, upstream: secured, tool: lend}]`)
	g := NewWithT(t)
	callTool(t, gateway, "lend", nil)
	for range 2 {
		g.Expect(submit(t, gateway).Submit.Calls).To(ConsistOf(And(HaveField("State", protocol.Failed), HaveField("Reason", ContainSubstring("the token issuer answered HTTP 503")))))
	}
	g.Expect(library.requests.Load()).To(BeZero())
	issuer.down.Store(nil)
	g.Expect(submit(t, gateway).Submit.State).To(Equal(protocol.Complete))
	g.Expect(library.requests.Load()).To(BeEquivalentTo(1))
}

func TestACrashWhileATokenIsFetchedLeavesNoCallUnknown(t *testing.T) {
	library, issuer, gateway := serveWithIssuer(t, outage,
		`lend: `+anyInput+`kinds: [{name: loan}], submit: [{name: first, upstream: open, tool: lend}, {name: second, upstream: secured, tool: lend}]`)
	g, killed := NewWithT(t), make(chan struct{})
	callTool(t, gateway, "lend", nil)
	digest := callTool(t, gateway, "get_selection", nil).Selection.Digest
	issuer.down.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-killed })))
	host := dial(t, overHTTP(gateway, "reader"), protocols[0], nil)
	go func() {
		_, _ = host.CallTool(t.Context(), &mcp.CallToolParams{Name: "submit_selection", Arguments: rig.Object{"digest": digest}})
	}()
	g.Eventually(gateway.Log, "1m").Should(ContainElement(HaveField("Event", "sent")))
	gateway.Kill()
	issuer.down.Store(nil)
	close(killed)
	rig.Must(t, gateway.Start())
	g.Eventually(func() *protocol.SubmitResult { return submit(t, gateway).Submit }, "2m", "200ms").Should(And(Not(BeNil()), HaveField("State", protocol.Complete)))
	g.Expect(gateway.Log()).NotTo(ContainElement(HaveField("Event", "unknown")))
	g.Expect(library.requests.Load()).To(BeEquivalentTo(2))
}

func TestAnUndoWithNoCredentialIsNotSent(t *testing.T) {
	library, _, gateway := serveWithIssuer(t, outage,
		`reserve: `+anyInput+`kinds: [{name: hold}], submit: [{name: hold, upstream: open, tool: lend, undo: {upstream: secured, tool: lend, args: {}}}]`,
		`lend: `+anyInput+`kinds: [{name: loan}], submit: [{name: lend, upstream: secured, tool: lend}]`,
		`borrow: goal: borrow, undoOn: [failure], tasks: [{name: reserve, skill: reserve}, {name: lend, skill: lend, after: [reserve]}]`)
	g := NewWithT(t)
	callTool(t, gateway, "start_playbook", rig.Object{"playbook": "borrow"})
	callTool(t, gateway, "reserve", nil)
	callTool(t, gateway, "lend", nil)
	submit(t, gateway)
	g.Eventually(gateway.Log, "1m").Should(ContainElement(And(HaveField("Undo", true), HaveField("Event", "failed"), HaveField("Reason", ContainSubstring("token issuer")))))
	g.Expect(library.requests.Load()).To(BeEquivalentTo(1))
}

func TestGuardedLinesKeepTheirLocksWhileACredentialIsFetched(t *testing.T) {
	_, issuer, gateway := serveWithIssuer(t, outage, `lend: `+anyInput+`lookups: [{name: loan, upstream: open, tool: lend, args: {branch: $args.branch}}],
		guards: [{check: $lookup.loan.due == 'May', message: overdue}], kinds: [{name: loan}], submit: [{name: lend, upstream: secured, tool: lend}]`)
	issuer.down.Store(nil)
	for _, branch := range []string{"north", "south"} {
		callTool(t, gateway, "lend", rig.Object{"branch": branch})
	}
	NewWithT(t).Expect(submit(t, gateway).Submit.Calls).To(And(HaveLen(2), HaveEach(HaveField("State", protocol.Sent))))
}
