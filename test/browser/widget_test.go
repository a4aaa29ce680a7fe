//go:build browser

package browser

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/widget"
)

// hostPolicy is the content security policy that a host applies to an app that requests no network access.
const hostPolicy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"

// chat is a page that runs the widget behind the host bridge, in the desk's room "chat".
type chat struct{ *tab }

func openChat(t *testing.T, d *desk) chat {
	bundle, err := exec.CommandContext(t.Context(), "node_modules/.bin/esbuild", "host.js", "--bundle", "--format=esm").Output()
	d.Expect(err).To(Succeed(), "run make test-browser, which installs the host bridge")
	app, err := d.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: widget.URI})
	d.Expect(err).To(Succeed())
	mux := http.NewServeMux()
	for path, file := range map[string][3]string{
		"/":        {"text/html", `<!doctype html><body><script type="module" src="/host.js"></script>`},
		"/host.js": {"text/javascript", string(bundle)},
		"/widget":  {"text/html", app.Contents[0].Text, hostPolicy},
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", file[0])
			w.Header().Set("Content-Security-Policy", file[2])
			_, _ = io.WriteString(w, file[1])
		})
	}
	mux.HandleFunc("/call", func(w http.ResponseWriter, r *http.Request) {
		var call mcp.CallToolParams
		err := json.NewDecoder(r.Body).Decode(&call)
		result, failure := d.try("chat", call.Name, call.Arguments)
		if err != nil || failure != nil || json.NewEncoder(w).Encode(result) != nil {
			t.Errorf("relaying %s: %v, %v", call.Name, err, failure)
		}
	})
	host := httptest.NewServer(mux)
	t.Cleanup(host.Close)
	c := chat{newTab(t)}
	c.failOnErrors()
	c.do(chromedp.Navigate(host.URL))
	c.Eventually(c.value("document.body.dataset.ready")).Should(Equal("true"))
	return c
}

func (c chat) modelCalls(tool string, args object) {
	encoded, _ := json.Marshal(args)
	c.eval(fmt.Sprintf("modelCalls(%q, %s)", tool, encoded))
}

// has waits until the widget's elements that match the selector have these texts, joined with " | ".
func (c chat) has(selector, texts string) {
	c.t.Helper()
	c.Eventually(c.value(fmt.Sprintf(
		`[...frames[0].document.querySelectorAll(%q)].map((element) => element.innerText.replace(/\s+/g, " ")).join(" | ")`, selector))).Should(Equal(texts))
}

// click uses the mouse, once the host has given the widget its height.
func (c chat) click(selector string) {
	c.Eventually(c.value(`frames[0].innerHeight == Math.ceil(frames[0].document.body.getBoundingClientRect().height)`)).Should(Equal("true"))
	var at struct{ X, Y, Width, Height float64 }
	c.Expect(json.Unmarshal([]byte(c.eval(fmt.Sprintf(`JSON.stringify(frames[0].document.querySelector(%q).getBoundingClientRect())`, selector))), &at)).To(Succeed())
	const margin = 8 // The margin of the host's page.
	c.do(chromedp.MouseClickXY(margin+at.X+at.Width/2, margin+at.Y+at.Height/2))
}

func (c chat) setTheme(scheme string) {
	c.eval(fmt.Sprintf(`bridge.setHostContext({theme: document.documentElement.style.colorScheme = %q})`, scheme))
	c.Eventually(c.value("frames[0].document.documentElement.style.colorScheme")).Should(Equal(scheme))
}

func TestAPersonPicksAndConfirmsInTheWidget(t *testing.T) {
	d := openDesk(t, "CONFIRMATION", "person", " MARKUP", "")
	c := openChat(t, d)
	c.modelCalls("start_playbook", object{"playbook": "send-a-gift"})
	c.has(".steps li", "Your gifts To do | Where to Later")
	c.modelCalls("pick", object{"gifts": []object{{"name": "Mug", "price": 12.5}, {"name": "Scarf", "price": 30, "wool": true}, {"name": "Atlas", "price": 45}}})
	c.has(".offers li", "Mug price 12.5 Add | Scarf price 30 wool yes Add | Atlas price 45 Add")
	c.eval(`frames[0].document.querySelector("input").value = 2`)
	c.click("#add-o1")
	c.has("section:has(.lines)", "Your gifts Mug price 12.5 quantity 2 Remove")
	c.click("#add-o2")
	c.has(".lines b", "Mug | Scarf")
	c.has(".notice.warn li, #confirm:disabled", d.call("chat", "get_selection", object{}).Selection.Blockers[0].Message+" | Confirm and send")
	c.inspect("widget-blocked", c.setTheme)
	c.click(".lines li:last-child button")
	c.has(".lines b", "Mug")

	c.modelCalls("post", object{"to": "Lyon"})
	c.has("section:has(.lines) h2, #confirm:enabled", "Your gifts | Where to | Confirm and send")
	d.Expect(d.call("chat", "submit_selection", object{"digest": d.call("chat", "get_selection", object{}).Selection.Digest}).Refusal.Code).To(Equal("ConfirmationNeeded"))

	// What the page does not show cannot be confirmed from it.
	d.call("chat", "add_to_selection", object{"offer": "o3"})
	c.click("#confirm")
	c.has(".lines b, [role=alert]", "Mug | Atlas | Lyon | The selection has changed, so nothing was sent. Check it, then confirm again.")
	d.Expect(d.tools.Writes()).To(BeEmpty())
	c.inspect("widget-changed", c.setTheme)

	c.click("#confirm")
	c.has(".notice, button", "It has been sent.")
	d.Expect(d.tools.Writes()).To(HaveLen(3))
	d.Expect(d.adminRequest("/admin/log", nil)).To(ContainSubstring(`"event":"confirmed"`))
	c.Eventually(c.value("document.body.dataset.told")).Should(ContainSubstring("send-a-gift"))
}

func TestTheWidgetSpeaksFrenchAndShowsMarkupAsText(t *testing.T) {
	d := openDesk(t, "LANGUAGE", "fr")
	c := openChat(t, d)
	c.modelCalls("reply", object{})
	c.has("body *", "") // The widget draws nothing for a tool server's own result.
	c.modelCalls("start_playbook", object{"playbook": "send-a-gift"})
	c.modelCalls("pick", object{"gifts": []object{{"name": markup, markup: "a\u202eb"}}})
	c.has(".steps li", "Your gifts "+markup+" À faire | Where to Plus tard")
	c.has(".offers li", markup+" "+markup+` a\u202eb Ajouter`)
	c.click(".offers button")
	c.has(".lines b", markup)
	c.modelCalls("post", object{"to": "Oslo"})
	c.has("[role=alert], #injected", "We only post to Lyon "+markup)
	c.modelCalls("post", object{"to": "Lyon"})
	c.has("#confirm:enabled", "Confirmer et envoyer")
	c.click("#confirm")
	c.has(".notice", "C'est envoyé.")
	d.Expect(d.tools.Writes()).To(HaveLen(3))
}

func TestTheWidgetShowsWhatIsConfirmedEvenIfTheHostWithholdsMeta(t *testing.T) {
	d := openDesk(t)
	c := openChat(t, d)
	c.eval(`fetch("/call", {method: "POST", body: '{"name": "wrap", "arguments": {"boxes": 2, "paper": "red"}}'})
		.then((response) => response.json()).then((result) => bridge.sendToolResult({...result, _meta: undefined}))`)
	c.has(".lines dl, .question, #confirm:enabled", "boxes 2 paper red | fee 6 | Charge 6 EUR? "+markup+" | Confirm and send")
	c.inspect("widget-question", c.setTheme)
	c.click("#confirm")
	c.has(".notice", "It has been sent.")
}
