//go:build browser

package browser

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

//go:embed pool.yaml
var poolResources string

// withPool is the edit that adds the procedures of pool.yaml to the desk.
var withPool = []string{"holds two gifts}\n", "holds two gifts}\n---\n" + poolResources}

// submit sends the room's selection as it is.
func (d *desk) submit(room string) {
	digest := d.call(room, "get_selection", object{}).Selection.Digest
	d.Expect(d.call(room, "submit_selection", object{"digest": digest}).Refusal).To(BeNil())
}

// restart stages the writes of one run of restart-node.
func (d *desk) restart(room, node string) {
	d.call(room, "get_node", object{"node": node})
	for _, pods := range []int{0, 3} {
		d.Expect(d.call(room, "scale", object{"node": node, "pods": pods}).Refusal).To(BeNil())
	}
}

// roll opens roll-pool, and stages the writes for its first node.
func (d *desk) roll(room string, nodes ...string) {
	d.call(room, "start_playbook", object{"playbook": "roll-pool"})
	d.call(room, "list_nodes", object{"names": nodes})
	d.restart(room, nodes[0])
}

// rejectUndos has the tool server answer each undo with an error.
func (d *desk) rejectUndos() {
	d.tools.Intercept(func(call rig.Call) http.HandlerFunc {
		if call.Tool != "refund" {
			return nil
		}
		return call.Result(fmt.Sprintf(`{"isError": true, "content": [{"type": "text", "text": %q}]}`, "the node is locked "+markup))
	})
}

// notes returns the lines of the graph's box that has this title.
func (b *tab) notes(title string) string {
	return b.eval(fmt.Sprintf(`[...[...document.querySelectorAll(".graph .title")].find((title) => title.textContent == %q).parentNode.children]
		.filter((line) => line.matches("text:not(.title)")).map((line) => line.firstChild.data).join(" | ")`, title))
}

func TestTheConsoleFollowsJourneysThroughAProcedure(t *testing.T) {
	d, b := openDesk(t, withPool...), newTab(t)
	b.failOnErrors()
	d.roll("completed", "a")
	d.submit("completed")
	d.roll("undone", "sick")
	d.submit("undone")
	d.roll("exited", "c")
	d.call("exited", "page", object{"why": "no time"})
	d.submit("exited")
	d.roll("open", "d", markup)
	d.submit("open")
	d.call("open", "get_node", object{"node": markup})
	d.call("open", "scale", object{"node": markup})
	d.Expect(d.call("open", "scale", object{"node": "e"}).Refusal.Code).To(Equal("SubjectMismatch"))

	b.do(chromedp.Navigate(d.gateway.ConsoleLink()))
	b.visit("pool-overview", d.admin, "4 opened, 1 exited, 1 undone")
	b.visit("pool-playbook", d.admin+"/console/playbooks/roll-pool", "repeats restart-node")
	for title, notes := range map[string]string{
		"List the pool":     "reads list-nodes | 4 journeys reached it",
		"Restart each node": "undone if it is left | 2 runs finished",
		"Look at the node":  "| 4 journeys reached it",
		"Scale down":        "| 4 journeys reached it",
		"Scale up":          "| 4 journeys reached it | 1 call refused",
		"Node is healthy":   "| 3 journeys reached it | 1 wait timed out | 1 journey undone from here",
		"Page on-call":      "ends the journey | 1 journey reached it",
		"End":               "1 journey completed | 1 journey exited",
	} {
		b.Expect(b.notes(title)).To(HaveSuffix(notes), title)
	}
	b.Expect(b.eval(`[...document.querySelectorAll(".graph text")].filter((line) => {
		const [inner, outer] = [line, line.parentNode.querySelector("rect")].map((element) => element.getBoundingClientRect());
		return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
	}).map((line) => line.textContent)`)).To(BeEmpty(), "the lines that leave their box")
	b.visit("pool-sub-playbook", d.admin+"/console/playbooks/restart-node", "It also runs as a task of roll-pool")
	b.visit("pool-playbooks", d.admin+"/console/playbooks", "Undone")
	b.visit("pool-room-undone", d.admin+"/console/room?caller=agent&room=undone", "task each/down undo of call scale")
	b.visit("pool-room", d.admin+"/console/room?caller=agent&room=open", "each/look, run 2 of 2, a read")
	b.shows(`About {"node": "` + markup)
	b.Expect(b.eval(`document.getElementById("injected")`)).To(Equal("null"))
}

func TestAnAdminSettlesUndosInTheConsole(t *testing.T) {
	d, b := openDesk(t, withPool...), newTab(t)
	b.failOnErrors()
	d.rejectUndos()
	d.roll("stuck", "sick")
	d.submit("stuck")
	b.do(chromedp.Navigate(d.gateway.ConsoleLink()))
	b.visit("undo-room", d.admin+"/console/room?caller=agent&room=stuck", "could not be fully undone")
	b.visit("undo-stopped", d.admin+"/console/attention", "the node is locked "+markup)
	b.Expect(b.eval(`document.querySelectorAll(".facts pre").length`)).To(Equal("2"))
	b.do(chromedp.Click("[value=sent]"), chromedp.SendKeys("[name=reason]", "done by hand"+kb.Enter))
	b.shows("The call is settled.")
	b.visit("undo-stopped-again", d.admin+"/console/attention", "Has the undo “l1.scale” taken effect?")
	b.Expect(b.eval(`document.querySelectorAll(".facts pre").length`)).To(Equal("1"))
	d.tools.Intercept(nil)
	b.do(chromedp.Click("[value=failed]"), chromedp.SendKeys("[name=reason]", "unlocked"+kb.Enter))
	b.shows("Every call's outcome is known")
	d.Eventually(d.tools.Writes).Should(HaveLen(5), "two writes, two rejected undos, and the second one again")

	d.call("impossible", "start_playbook", object{"playbook": "restart-node"})
	d.call("impossible", "reply", object{}) // It has no undo.
	b.do(chromedp.Navigate(d.admin+"/console/attention"), chromedp.SendKeys("[name=reason]", "it is stuck"+kb.Enter))
	b.shows("The journey has ended.")
	b.visit("undo-impossible", d.admin+"/console/attention", "Convoy will not undo this journey")
	b.do(chromedp.Click("[value=dropped]"), chromedp.SendKeys("[name=reason]", "the note can stay"+kb.Enter))
	b.shows("Every call's outcome is known")
	d.Expect(d.tools.Writes()).To(HaveLen(6))
}

func TestTheWidgetFollowsALoopToItsExit(t *testing.T) {
	d := openDesk(t, withPool...)
	c := openChat(t, d)
	c.modelCalls("start_playbook", object{"playbook": "roll-pool"})
	c.has(".steps .open", "List the pool To check")
	d.roll("chat", "a", markup)
	c.modelCalls("get_selection", object{})
	c.has("header, .steps li", "List the pool Checked | 1 of 2 node a | Look at the node Checked | Scale down Not sent yet | Scale up Not sent yet | "+
		"Node is healthy Later | Leave a note Optional | Page on-call Way out")
	c.inspect("widget-loop", c.setTheme)
	c.click("#confirm")
	c.has("header, #injected", "2 of 2 node "+markup)
	c.inspect("widget-subject", c.setTheme)

	d.restart("chat", markup)
	c.modelCalls("page", object{"why": "no time"})
	c.has(".left-out .state, #confirm:enabled", "Will not be sent | Will not be sent | Confirm and end here")
	c.inspect("widget-exit", c.setTheme)
	c.click("#confirm")
	c.has(".notice, button", "It has been sent. | It ends here, without the remaining steps.")
	d.Expect(d.tools.Writes()).To(HaveLen(3))
}

func TestTheWidgetSaysWhetherAnUndoHasFinished(t *testing.T) {
	for language, notices := range map[string]string{
		"en": "Node is healthy: the wait has timed out. | It has been stopped. | What was sent has been undone.",
		"fr": "Node is healthy : le délai d'attente est dépassé. | Le parcours est interrompu. | Tout n'a pas pu être annulé. Un administrateur doit s'en charger.",
	} {
		d := openDesk(t, append([]string{"LANGUAGE", language}, withPool...)...)
		if language == "fr" {
			d.rejectUndos()
		}
		c := openChat(t, d)
		d.roll("chat", "sick")
		c.modelCalls("get_selection", object{})
		c.click("#confirm")
		c.has(".notice b, button, #injected", notices)
		c.inspect("widget-undo-"+language, c.setTheme)
		c.modelCalls("get_selection", object{})
		c.has(".notice", "")
	}
}

// The host supplies this answer, because a gateway takes 20 seconds to report a wait, and needs evidence to suggest a method.
func TestTheWidgetShowsWaitsReasonsAndSuggestions(t *testing.T) {
	c, deadline := openChat(t, openDesk(t, "LANGUAGE", "fr")), time.Date(2030, 1, 2, 15, 4, 5, 0, time.Local)
	answer, _ := json.Marshal(protocol.Answer{
		Selection: &protocol.SelectionView{Lines: []protocol.LineView{}, Blockers: []protocol.BlockerView{}},
		Journey: &protocol.JourneyView{Goal: "la ligne fonctionne", Steps: []protocol.StepView{
			{Task: "box", Label: "Box", Required: true, State: protocol.StepOpen, Read: true, Wait: &protocol.WaitView{Deadline: deadline}},
			{Task: "débit", Label: "Débit", Required: true, State: protocol.StepOpen, Read: true, Wait: &protocol.WaitView{TimedOut: true}, Reason: markup},
			{Task: "geste", Label: "Geste", Required: true, State: protocol.StepOpen, Methods: []protocol.MethodView{{Name: "avoir"}, {Name: "{0}$&", Suggested: true}}},
		}},
	})
	c.eval(fmt.Sprintf("bridge.sendToolResult({content: [], structuredContent: %s})", answer))
	c.has(".steps li", "Box Contrôle en cours jusqu'à 15:04:05 | Débit Délai dépassé | Geste À faire Suggestion : {0}$&")
	c.has(".reason, #injected", "Débit · "+markup)
	c.inspect("widget-waits", c.setTheme)
}
