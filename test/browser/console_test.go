//go:build browser

package browser

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/examples/demo"
)

func (b *tab) visit(name, address, text string) {
	b.Eventually(func() (string, error) { // Evidence is evaluated in the background.
		b.do(chromedp.Navigate(address))
		return b.value("document.body.innerText")()
	}).Should(ContainSubstring(text))
	b.inspect(name, b.prefer)
}

func TestEachEmptyPageSaysWhatWillFillIt(t *testing.T) {
	d, b := openDesk(t, "MARKUP", ""), newTab(t)
	b.failOnErrors()
	b.do(chromedp.Navigate(d.gateway.ConsoleLink()))
	b.visit("empty-overview", d.admin, "No write or refusal yet")
	for page, text := range map[string]string{
		"playbooks": "send-a-gift", "playbooks/send-a-gift": "No journey has opened yet", "rooms": "No room yet", "attention": "Every call's outcome is known",
		"patterns": "No pattern yet", "calibration": "No evidence at this door yet", "labels": "Nothing is waiting for a label",
	} {
		b.visit("empty-"+strings.ReplaceAll(page, "/", "-"), d.admin+"/console/"+page, text)
	}
}

func TestTheDemoFillsEachPage(t *testing.T) {
	b := newTab(t)
	b.failOnErrors()
	site, err := demo.Start(t.Context(), demo.Sample, slog.New(slog.DiscardHandler))
	b.Expect(err).To(Succeed())
	t.Cleanup(func() { b.Expect(site.Close()).To(Succeed()) })
	b.Expect(demo.Play(t.Context(), site, io.Discard)).To(Succeed())
	b.do(chromedp.Navigate(site.ConsoleLink()))
	for _, page := range [][2]string{
		{"playbooks", "Rules in audit mode"}, {"playbooks/meal-order", "4 stopped here"}, {"rooms", "chat-1"}, {"attention", "End journey"},
		{"calibration", "Confusion matrix"}, {"patterns", "To see what it would have refused"},
	} {
		b.visit("demo-"+strings.ReplaceAll(page[0], "/", "-"), site.AdminURL+"/console/"+page[0], page[1])
	}

	yaml := b.eval(`document.querySelector("pre").textContent`)
	b.Expect(yaml).To(ContainSubstring("kind: Playbook"))
	b.Expect(b.eval(`fetch(document.querySelector("a.button").href).then((file) => file.text())`)).To(Equal(yaml))
	_, err = chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
		BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	b.Expect(err).To(Succeed())
	b.do(chromedp.Click("[data-copy]"))
	b.shows("Copied")
	b.Expect(b.eval("navigator.clipboard.readText()")).To(Equal(yaml))

	b.visit("demo-overview", site.AdminURL, "Pickup or delivery: finish Your dishes first")
	b.do(chromedp.Navigate(site.AdminURL+"/console/playbooks/group-lunch"), chromedp.Click(".cause a"))
	b.shows("$values.budget = 120")
	b.inspect("demo-room", b.prefer)
}

func TestSigningInExposesNoSecretToScripts(t *testing.T) {
	d, b := openDesk(t), newTab(t)
	b.visit("sign-in", d.admin+"/console/rooms", "Admin token")
	b.do(chromedp.SendKeys("[name=token]", "wrong"+kb.Enter))
	b.shows("That is not this station's admin token")
	b.do(chromedp.SendKeys("[name=token]", adminToken+kb.Enter))
	b.shows("Overview")
	b.Expect(b.eval("location.href + document.cookie")).To(Equal(d.admin + "/"))
	b.do(chromedp.Click("button.link"))
	b.shows("Admin token")

	// A link may be followed from another site's page, as from a terminal in a browser.
	b.do(chromedp.Navigate(strings.Replace(servePage(t, fmt.Sprintf("<a href=%q>in</a>", d.gateway.ConsoleLink())), "127.0.0.1", "localhost", 1)), chromedp.Click("a[href]"))
	b.shows("Overview")
	b.Expect(b.eval("location.href")).To(Equal(d.admin + "/"))
}

func servePage(t *testing.T, html string) string {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>"+html) }))
	t.Cleanup(other.Close)
	return other.URL
}

func TestAnotherOriginCanNeitherReadNorAct(t *testing.T) {
	d, b := openDesk(t), newTab(t)
	d.call("r", "start_playbook", object{"playbook": "send-a-gift"})
	// Another port of the same host is the same site, so the browser does send it the cookie.
	b.do(chromedp.Navigate(d.gateway.ConsoleLink()), chromedp.Navigate(servePage(t, `<form method=post action="`+d.admin+`/console/end">
		<input name=caller value=agent><input name=room value=r><input name=reason value=x><button>go</button></form>`)))
	b.Expect(b.eval(`fetch("` + d.admin + `/", {credentials: "include", mode: "no-cors"}).then(() => "answered", () => "blocked")`)).To(Equal("blocked"))
	b.do(chromedp.Click("button"))
	b.shows("cross-origin request detected")
	b.Expect(d.call("r", "get_selection", object{}).Journey).NotTo(BeNil())
}

func TestAnAdminSeesMarkupAsTextAndResolvesWhatNeedsAttention(t *testing.T) {
	d, b := openDesk(t), newTab(t)
	d.fill()
	b.do(chromedp.Navigate(d.gateway.ConsoleLink()))
	for path, before := range pagesWithMarkup {
		b.do(chromedp.Navigate(d.admin + path))
		b.shows(before + markup)
		b.Expect(b.eval(`document.getElementById("injected")`)).To(Equal("null"))
	}
	b.visit("desk-overview", d.admin, "1 line waiting for approval")
	b.visit("desk-calibration", d.admin+"/console/calibration?door=seek_guidance", "Not yet")

	b.visit("desk-attention", d.admin+"/console/attention", "convoy approvals approve")
	b.do(chromedp.Click("[value=sent]"), chromedp.SendKeys("[name=response]", `{"id": "r-77"}`+kb.Enter))
	b.shows("Every call's outcome is known")
	b.Expect(d.adminRequest("/admin/log?room=lost", nil)).To(MatchRegexp(`(?s)"event":"settled".*"event":"sent"`))
	b.do(chromedp.SendKeys("[name=reason]", "it is stuck"+kb.Enter))
	b.shows("The journey has ended.")
	b.shows("it is stuck")
	b.Expect(d.call(busyRoom, "get_selection", object{}).Journey).To(BeNil())
}

func TestTheQueueIsLabelledFromTheKeyboard(t *testing.T) {
	d, b := openDesk(t), newTab(t)
	d.fill()
	b.do(chromedp.Navigate(d.gateway.ConsoleLink()), chromedp.Navigate(d.admin+"/console/labels"))
	ids := strings.Split(b.eval(`[...document.querySelectorAll(".choices [name=id]")].map((field) => field.value)`), ",")
	press := func(keys, outcomes string) {
		b.press(keys)
		t.Helper()
		b.Eventually(b.value(`[...document.querySelectorAll("output")].slice(0, 4).map((outcome) => outcome.value)`)).Should(Equal(outcomes))
	}
	press("1", "Labelled send-a-gift,,,")
	press("jn", "Labelled send-a-gift,,Labelled none,")
	press("onothing"+kb.Enter, "Labelled send-a-gift,,Labelled none,Not saved: no such playbook")
	press(kb.Escape+"kkosend-a-gift"+kb.Enter, "Labelled send-a-gift,Labelled send-a-gift,Labelled none,Not saved: no such playbook")
	b.inspect("desk-labels", b.prefer)
	queue := d.adminRequest("/admin/decisions", nil)
	for i, id := range ids[:4] {
		b.Expect(strings.Contains(queue, id)).To(Equal(i == 3), "decision %d", i)
	}
}
