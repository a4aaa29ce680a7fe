package browser

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/widget"
)

// text returns a page's text without its tags.
func (d *desk) text(path string) string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(d.adminRequest(path, nil), " "))), " ")
}

func TestMarkupIsServedAsText(t *testing.T) {
	d := openDesk(t)
	d.fill()
	for path, before := range pagesWithMarkup {
		d.Expect(d.adminRequest(path, nil)).To(And(HavePrefix("200"), ContainSubstring(before+html.EscapeString(markup)), Not(ContainSubstring("<img id"))), path)
	}
	d.Expect(d.adminRequest("/console/playbooks/"+url.PathEscape(markup), nil)).To(And(HavePrefix("404"), Not(ContainSubstring("<img id"))))
}

func TestARefusalShowsItsRuleAndOnlyTheValuesThatAreKept(t *testing.T) {
	for kept, saw := range map[string]string{"true": `Values $lookup.place.args.town = "Oslo"`, "false": "Values These are logged only with"} {
		d := openDesk(t, "arguments: true", "arguments: "+kept)
		d.call("r", "post", object{"to": "Oslo"})
		d.call("r", "add_to_selection", object{"offer": "o1", "quantity": "Oslo"})
		d.Expect(d.text("/console/room?caller=agent&room=r")).To(ContainSubstring(
			"GuardFailed we only post to Lyon " + markup + " Rule Skill/post spec.guards[0] Check $lookup.place.args.town startsWith 'Ly' " + saw))
		d.Expect(strings.Contains(d.adminRequest("/admin/log", nil), "Oslo")).To(Equal(kept == "true"))
	}
}

func TestASubmitGuardShowsTheSelectionThatItSaw(t *testing.T) {
	d := openDesk(t)
	d.call("r", "start_playbook", object{"playbook": "send-a-gift"})
	for _, offer := range d.call("r", "pick", object{"gifts": []object{{"name": "a"}, {"name": "b"}, {"name": "c"}}}).Offers {
		d.call("r", "add_to_selection", object{"offer": offer.ID})
	}
	d.call("r", "submit_selection", object{"digest": d.call("r", "post", object{"to": "Lyon"}).Selection.Digest})
	d.Expect(d.text("/console/room?caller=agent&room=r")).To(MatchRegexp(`submitGuards\[0\] Check .* Values \$selection.items = .*"a".*"b".*"c".*"Lyon"`))
	d.Expect(d.text("/console/playbooks/send-a-gift")).To(ContainSubstring("1 journey reached it Submit 1 call refused"))
}

func TestABadFormChangesNothing(t *testing.T) {
	d := openDesk(t)
	d.fill()
	before := d.adminRequest("/admin/log", nil)
	settle := func(outcome, response string) url.Values {
		return url.Values{"caller": {"agent"}, "room": {"lost"}, "line": {"l1"}, "call": {""}, "attempt": {"1"}, "outcome": {outcome}, "response": {response}, "reason": {""}}
	}
	d.Expect(d.adminRequest("/console/settle", settle("sent", "{id: 1"))).To(And(HavePrefix("400"), ContainSubstring("is not JSON")))
	d.Expect(d.adminRequest("/console/settle", settle("perhaps", ""))).To(HavePrefix("400"))
	d.Expect(d.adminRequest("/console/end", url.Values{"caller": {"agent"}, "room": {busyRoom}, "journey": {""}, "reason": {" "}})).To(HavePrefix("400"))
	d.Expect(d.adminRequest("/console/end", url.Values{"caller": {"agent"}, "room": {"lost"}, "journey": {""}, "reason": {"why"}})).To(HavePrefix("404"))
	d.Expect(d.adminRequest("/console/labels", url.Values{"id": {"x"}, "door": {"write"}})).To(And(HavePrefix("400"), ContainSubstring("must have the field label")))
	d.Expect(d.adminRequest("/admin/log", nil)).To(Equal(before))
}

func TestTheToolsThatStageLinesPointToTheWidget(t *testing.T) {
	d := openDesk(t, "LANGUAGE", "fr")
	tools, err := d.session.ListTools(t.Context(), nil)
	d.Expect(err).To(Succeed())
	var pointing []string
	for _, tool := range tools.Tools {
		if ui, _ := tool.Meta["ui"].(object); ui["resourceUri"] == widget.URI {
			pointing = append(pointing, tool.Name)
		}
	}
	d.Expect(pointing).To(ConsistOf("pick", "post", "refund", "wrap", "start_playbook", "get_selection", "add_to_selection", "remove_from_selection", "submit_selection"))
	listed, err := d.session.ListResources(t.Context(), nil)
	d.Expect(err).To(Succeed())
	d.Expect(listed.Resources).To(ConsistOf(HaveField("URI", widget.URI)))
	read, err := d.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: widget.URI})
	d.Expect(err).To(Succeed())
	d.Expect(read.Contents).To(ConsistOf(And(HaveField("MIMEType", "text/html;profile=mcp-app"), HaveField("Text", ContainSubstring("Confirmer et envoyer")))))
}
