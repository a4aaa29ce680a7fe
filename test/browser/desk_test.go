// Package browser tests the console and the widget. The tests behind the build tag browser need Chromium and Node.js.
package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

//go:embed desk.yaml
var deskResources string

// markup would add an element to any page that did not escape it.
const markup = `</pre></text><img id=injected src=x>`

const adminToken, agentToken = "admin-token", "agent-token"

const timeout = time.Minute

type object = map[string]any

// desk is a gateway, with its tool server and an MCP client.
type desk struct {
	*WithT
	t       testing.TB
	gateway *server.Server
	tools   *rig.Tools
	session *mcp.ClientSession
	// admin is the URL of the admin port, and store is the location of the store.
	admin, store string
}

func newGomega(t testing.TB) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(timeout)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	return g
}

// openDesk starts a gateway. edits are pairs of a text in desk.yaml and its replacement.
func openDesk(t testing.TB, edits ...string) *desk {
	d := &desk{WithT: newGomega(t), t: t, store: storetest.Location(t), tools: rig.ServeTools(t, false, "echo", "order", "refund")}
	resources := strings.NewReplacer(append(edits, "MARKUP", markup, "LANGUAGE", "en", "CONFIRMATION", "agent", "TOOLS", d.tools.URL)...).Replace(deskResources)
	loaded, err := manifest.Parse("desk.yaml", []byte(resources)).Station()
	d.Expect(err).To(Succeed())
	d.gateway, err = server.New(t.Context(), server.Options{
		Name: "desk", Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0", Store: d.store,
		AdminToken: func() (string, error) { return adminToken, nil }, Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	})
	d.Expect(err).To(Succeed())
	d.gateway.Apply(server.Revision{ID: "1", Plan: loaded.Plan, Secrets: func(v1alpha1.SecretKeyRef) (string, error) { return agentToken, nil }})
	ended := make(chan error)
	go func() { ended <- d.gateway.Run(t.Context()) }()
	t.Cleanup(func() { d.Expect(<-ended).To(Succeed()) })
	d.admin = "http://" + d.gateway.AdminAddr()

	host := &mcp.ClientCapabilities{Extensions: object{"io.modelcontextprotocol/ui": object{"mimeTypes": []string{"text/html;profile=mcp-app"}}}}
	d.session, err = mcp.NewClient(&mcp.Implementation{Name: "host"}, &mcp.ClientOptions{Capabilities: host}).Connect(context.WithoutCancel(t.Context()),
		&mcp.StreamableClientTransport{Endpoint: "http://" + d.gateway.Addr() + "/mcp", HTTPClient: &http.Client{Transport: bearer(agentToken)}}, nil)
	d.Expect(err).To(Succeed())
	t.Cleanup(func() { _ = d.session.Close() })
	return d
}

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}

func (d *desk) try(room, tool string, args any) (*mcp.CallToolResult, error) {
	return d.session.CallTool(d.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args, Meta: mcp.Meta{"convoy.dev/room": room}})
}

func (d *desk) call(room, tool string, args object) (answer protocol.Answer) {
	result, err := d.try(room, tool, args)
	d.Expect(err).To(Succeed())
	encoded, _ := json.Marshal(result)
	answer, err = protocol.DecodeResult(encoded)
	d.Expect(err).To(Succeed())
	return answer
}

// adminRequest gets a path on the admin port, or posts a form to it. It returns the status and the body.
func (d *desk) adminRequest(path string, form url.Values) string {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.admin+path, strings.NewReader(form.Encode()))
	d.Expect(err).To(Succeed())
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := (&http.Client{Transport: bearer(adminToken)}).Do(request)
	d.Expect(err).To(Succeed())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	d.Expect(err).To(Succeed())
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

// busyRoom has an open journey, a line and a refusal. Unescaped, its id would break a query or an attribute.
const busyRoom = `"'&room=x#` + markup

var busyRoomPath = "/console/room?" + url.Values{"caller": {"agent"}, "room": {busyRoom}}.Encode()

// fill gives each page something to show, with markup wherever an agent or a tool server can put it.
func (d *desk) fill() {
	for i := range 6 {
		room := fmt.Sprint("refund-", i)
		d.call(room, "refund", object{"amount": 20, "why": "late"})
		d.call(room, "reply", object{})
	}
	for i := range 40 { // Half of these rooms are held out, and so need a label.
		d.call(fmt.Sprint("ask-", i), "seek_guidance", object{"request": fmt.Sprint("send a birthday gift by post ", i, markup)})
	}
	d.call("large", "refund", object{"amount": 900, "why": "Lost parcel " + markup})
	d.tools.Intercept(func(call rig.Call) http.HandlerFunc {
		switch call.Args["amount"] {
		case nil:
			return nil
		case json.Number("1"), 1.0:
			return rig.Drop
		default:
			return call.Result(fmt.Sprintf(`{"isError": true, "content": [{"type": "text", "text": %q}]}`, "the bank said "+markup))
		}
	})
	d.call("lost", "refund", object{"amount": 1, "why": "Broken mug " + markup})
	d.call("declined", "refund", object{"amount": 2, "why": "late"})
	d.call(busyRoom, "start_playbook", object{"playbook": "send-a-gift"})
	offers := d.call(busyRoom, "pick", object{"gifts": []object{{"name": "Mug " + markup}}}).Offers
	d.call(busyRoom, "add_to_selection", object{"offer": offers[0].ID})
	d.Expect(d.call(busyRoom, "post", object{"to": "Oslo " + markup}).Refusal.Code).To(Equal("GuardFailed"))
	d.Eventually(func() int { return strings.Count(d.adminRequest("/console/labels", nil), "<blockquote") }).Should(Equal(30), "a full page")
}

// pagesWithMarkup maps each page of a filled desk to the text that it shows just before the markup.
var pagesWithMarkup = map[string]string{
	"/": "we only post to Lyon ", "/console/labels": "", "/console/playbooks": "a gift is posted ", "/console/playbooks/send-a-gift": "a gift is posted ",
	"/console/rooms": "", "/console/rooms?room=" + url.QueryEscape("absent "+markup): "absent ", "/console/attention": "Broken mug ", busyRoomPath: "Oslo ",
	"/console/room?caller=agent&room=declined": "the bank said ",
}
