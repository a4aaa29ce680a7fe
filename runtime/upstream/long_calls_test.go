package upstream_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream"
)

const finished = `"result":{"content":[{"type":"text","text":"finished"}]}`

// script answers a server's requests, apart from those of its handshake, with the next of its answers.
type script struct {
	mu      sync.Mutex
	answers []string
	got     []rpc
}

func play(server *toolServer, tool string, answers ...string) *script {
	s := &script{answers: answers}
	server.intercept.Store(new(func(w http.ResponseWriter, r *http.Request, m rpc) bool {
		if m.Method == "tools/list" {
			m.answer(w, 200, `"result":{"tools":[`+tool+`]}`)
			return true
		}
		if m.Method != "tools/call" && !strings.HasPrefix(m.Method, "tasks/") && m.Method != "notifications/cancelled" {
			return false
		}
		s.mu.Lock()
		answer := s.answers[min(len(s.got), len(s.answers)-1)]
		s.got = append(s.got, m)
		s.mu.Unlock()
		switch answer {
		case "hang":
			<-r.Context().Done()
		case "503":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			m.answer(w, 200, answer)
		}
		return true
	}))
	return s
}

func (s *script) requests() []rpc {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.got
}

func (s *script) methods() (all string) {
	for _, m := range s.requests() {
		all += strings.TrimPrefix(m.Method, "tasks/") + string(m.Params.RequestState) + " "
	}
	return strings.TrimSpace(all)
}

func TestACallThatIsContinuedOrRunsAsATaskIsMadeOnce(t *testing.T) {
	const (
		halfDone  = `"result":{"resultType":"input_required","requestState":"half"}`
		question  = `"result":{"resultType":"input_required","requestState":"s","inputRequests":{"q":{"method":"elicitation/create"}}}`
		invalid   = `"error":{"code":-32602,"message":"expired"}`
		created   = `"result":{"resultType":"task","taskId":"t","status":"working","pollIntervalMs":1}`
		createdV1 = `"result":{"task":{"taskId":"t","status":"working","pollInterval":1}}`
	)
	state := func(status, more string) string {
		return `"result":{"taskId":"t","status":"` + status + `"` + more + `}`
	}
	for name, c := range map[string]struct {
		answers []string
		outcome toolcall.Outcome
		reason  string
		methods string
	}{
		"continued":            {[]string{halfDone, halfDone, finished}, toolcall.Answered, "", `tools/call tools/call"half" tools/call"half"`},
		"continued, refused":   {[]string{halfDone, invalid}, toolcall.Unknown, "began the call", `tools/call tools/call"half"`},
		"continued, then asks": {[]string{halfDone, question}, toolcall.Unknown, "input from a person", `tools/call tools/call"half"`},
		"asks at once":         {[]string{question}, toolcall.Refused, "input from a person", `tools/call`},
		"task":                 {[]string{created, state("working", ""), "503", state("completed", ","+finished)}, toolcall.Answered, "", "tools/call get get get"},
		"task with isError":    {[]string{created, state("completed", `,"result":{"isError":true}`)}, toolcall.Errored, "no reason", "tools/call get"},
		"task with no result":  {[]string{created, state("completed", "")}, toolcall.Unknown, "not valid MCP", "tools/call get"},
		"task that fails":      {[]string{created, state("failed", ","+invalid)}, toolcall.Unknown, "expired", "tools/call get"},
		"task that is lost":    {[]string{created, invalid}, toolcall.Unknown, "expired", "tools/call get cancel"},
		"task that asks":       {[]string{created, state("input_required", "")}, toolcall.Unknown, "input from a person", "tools/call get cancel"},
		"older task":           {[]string{createdV1, state("working", ""), state("completed", ""), finished}, toolcall.Answered, "", "tools/call get get result"},
		"older task cancelled": {[]string{createdV1, state("cancelled", "")}, toolcall.Unknown, "was cancelled", "tools/call get"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, options := NewWithT(t), stateless
			if strings.HasPrefix(name, "older") {
				options = stateful
			}
			server := newToolServer(t, options)
			script := play(server, `{"name":"export","execution":{"taskSupport":"required"}}`, c.answers...)
			got := listedPoolWith(t, named("shop", server.URL), "export").Call(t.Context(), write("export"))
			expect(t, got, c.outcome, c.reason)
			g.Eventually(script.methods, time.Minute).Should(Equal(c.methods))
			g.Expect(script.requests()[0].Params.Task != nil).To(Equal(!options.Stateless), "whether the call asks for a task")
			if c.outcome == toolcall.Answered {
				g.Expect(got.Response()).To(Equal("finished"))
			}
		})
	}
}

func listedPoolWith(t *testing.T, spec v1alpha1.Upstream, tool string) *upstream.Pool {
	pool := newPool(t, spec)
	eventually(t, tool+" is listed", func() bool {
		_, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", tool)
		return err == nil
	})
	return pool
}

func TestACallThatTimesOutIsCancelled(t *testing.T) {
	for want, answers := range map[string][]string{
		"notifications/cancelled": {"hang", finished},
		"cancel":                  {`"result":{"task":{"taskId":"t","status":"working","pollInterval":1e30}}`, `"result":{"taskId":"t","status":"working"}`},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			g, server := NewWithT(t), newToolServer(t, stateful)
			script, spec := play(server, `{"name":"export","execution":{"taskSupport":"required"}}`, answers...), named("shop", server.URL)
			spec.MCP.Session = v1alpha1.SessionShared
			pool := listedPoolWith(t, spec, "export")
			spec.Timeout.Duration = time.Second
			g.Expect(pool.Apply([]v1alpha1.Upstream{spec}, upstream.Values{})).To(Succeed())
			expect(t, pool.Call(t.Context(), write("export")), toolcall.Unknown, "its timeout is 1s")
			g.Eventually(script.methods, time.Minute).Should(HaveSuffix(want))
			if requests := script.requests(); want != "cancel" {
				g.Expect(requests[1].Params.RequestID).To(Equal(requests[0].ID))
			}
		})
	}
}

func TestAnAnswerIsReadWhateverItsLabelAndLineEndings(t *testing.T) {
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1,"total":2,"message":"using ` + apiKey + `"}}`
	for _, frame := range []string{
		"%s", "\ufeff \n%s", "data: " + progress + "\n\ndata: %s", ": hello\r\n\r\nevent: ping\r\ndata: 1\r\n\r\ndata: tick\r\n\r\nevent: message\r\ndata:%s\r\n\r\n",
	} {
		for _, label := range []string{"application/json", "text/event-stream; charset=utf-8", "text/plain"} {
			g, server := NewWithT(t), newToolServer(t, stateless)
			server.on("export", func(w http.ResponseWriter, _ *http.Request, m rpc) {
				w.Header().Set("Content-Type", label)
				_, _ = fmt.Fprintf(w, frame, fmt.Sprintf(`{"jsonrpc":"2.0","id":%.0f,%s}`, m.Params.Meta["progressToken"], finished))
			})
			request, reports := write("export"), []protocol.Progress{}
			request.Progress = func(report protocol.Progress) { reports = append(reports, report) }
			g.Expect(newPool(t, withKey(named("shop", server.URL))).Call(t.Context(), request).Response()).To(Equal("finished"), "%q as %s", frame, label)
			if strings.Contains(frame, progress) {
				g.Expect(reports).To(ConsistOf(protocol.Progress{Progress: 1, Total: 2, Message: "using [secret]"}))
			}
		}
	}
}

func TestAStreamIsResumedFromItsLastWholeEventUntilItHasNews(t *testing.T) {
	g, server := NewWithT(t), newToolServer(t, stateful)
	var mu sync.Mutex
	var call rpc
	var resumedFrom []string
	polls := []string{"", "", "503", ": quiet\n\n", "", "id: e2\n\n", "id: e3\ndata: {\"jsonrpc\":", "data: ANSWER\n\n"}
	server.intercept.Store(new(func(w http.ResponseWriter, r *http.Request, m rpc) bool {
		mu.Lock()
		defer mu.Unlock()
		switch from := r.Header.Get("Last-Event-ID"); {
		case m.Params.Name == "export":
			call = m
			_, _ = io.WriteString(w, "id: e1\nretry: 1\ndata:\n\n")
		case from == "":
			return false
		case polls[len(resumedFrom)] == "503":
			resumedFrom = append(resumedFrom, from)
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			_, _ = io.WriteString(w, strings.Replace(polls[len(resumedFrom)], "ANSWER", fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, call.ID, finished), 1))
			resumedFrom = append(resumedFrom, from)
		}
		return true
	}))
	g.Expect(newPool(t, named("shop", server.URL)).Call(t.Context(), write("export")).Response()).To(Equal("finished"))
	mu.Lock()
	defer mu.Unlock()
	g.Expect(strings.Join(resumedFrom, " ")).To(Equal("e1 e1 e1 e1 e1 e1 e2 e2"))
	g.Expect(server.calls.Load()).To(BeEquivalentTo(1))
}

func TestAnEmptyCursorIsFollowedWhileItBringsNewTools(t *testing.T) {
	const first = `"result":{"tools":[{"name":"a"}],"nextCursor":""}`
	for afterEmptyCursor, want := range map[string]int{
		first: 1, `"error":{"code":-32602,"message":"bad cursor"}`: 1, `"result":{"tools":[]}`: 1, `"result":{"tools":[{"name":"b"}],"nextCursor":null}`: 2,
	} {
		server := newToolServer(t, stateless)
		server.on("tools/list", func(w http.ResponseWriter, _ *http.Request, m rpc) {
			m.answer(w, 200, map[bool]string{true: first, false: afterEmptyCursor}[m.Params.Cursor == nil])
		})
		found, err := (&upstream.Probe{Spec: named("shop", server.URL)}).Discover(t.Context())
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(found.Tools).To(HaveLen(want), afterEmptyCursor)
	}
}

func TestANameThatAHeaderCannotCarryIsEncoded(t *testing.T) {
	server := newToolServer(t, stateless)
	server.on("météo", func(w http.ResponseWriter, r *http.Request, m rpc) {
		m.answer(w, 200, fmt.Sprintf(`"result":{"structuredContent":%q}`, r.Header.Get("Mcp-Name")))
	})
	request := read("météo")
	NewWithT(t).Expect(newPool(t, named("shop", server.URL)).Call(t.Context(), request).Response()).To(Equal("=?base64?bcOpdMOpbw==?="))
}
