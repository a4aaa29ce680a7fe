//go:build browser

package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
)

// withChoice is the edit that gives the desk a playbook whose method the model chooses.
var withChoice = []string{"holds two gifts}\n", `holds two gifts}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: complaint}
spec:
  station: desk
  tasks:
    - name: remedy
      choose: clm
      oneOf:
        - {name: money, skill: refund, intent: give my money back, examples: [refund the order]}
        - {name: apology, skill: reply, intent: explain the delay, examples: [tell me why it is late]}
`}

// complain opens the playbook in a room whose host passes on the person's words.
func (d *desk) complain(room, request string) {
	result, err := d.session.CallTool(d.t.Context(), &mcp.CallToolParams{
		Name: "start_playbook", Arguments: object{"playbook": "complaint"}, Meta: mcp.Meta{"convoy.dev/room": room, "convoy.dev/request": request},
	})
	d.Expect(err).To(Succeed())
	d.Expect(result.IsError).To(BeFalse())
}

func TestAChoiceOfMethodIsCalibratedAndLabelledInTheConsole(t *testing.T) {
	d, b := openDesk(t, withChoice...), newTab(t)
	b.failOnErrors()
	b.do(chromedp.Navigate(d.gateway.ConsoleLink()))
	b.visit("choice-tab", d.admin+"/console/calibration", "Method of complaint/remedy")
	page := b.eval(`document.querySelector(".tabs a:last-child").href`)
	b.visit("choice-empty", page, "This choice is in observe mode")
	b.shows("No evidence at this door yet")

	for i := range 30 { // Half of these rooms are held out, and those that take no method need a label.
		taken, idle := fmt.Sprint("taken-", i), fmt.Sprint("idle-", i)
		d.complain(taken, fmt.Sprint("give my money back for order ", i))
		d.call(taken, "refund", object{"amount": 20, "why": "late"})
		d.complain(idle, fmt.Sprint("explain the delay of order ", i, markup))
	}
	b.visit("choice-evidence", page, "would pick a method")
	b.visit("choice-labels", d.admin+"/console/labels", "complaint/remedy")
	b.shows(markup)
	b.Expect(b.eval(`document.getElementById("injected")`)).To(Equal("null"))
	b.Expect(b.eval(`[...document.querySelector("[data-key=o]").list.options].map((option) => option.value)`)).To(Equal("money,apology"))
	b.press("oapology" + kb.Enter)
	b.Eventually(b.value(`document.querySelector("output").value`)).Should(Equal("Labelled apology"))
}
