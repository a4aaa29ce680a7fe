//go:build e2e

package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("the canteen sample", Ordered, func() {
	mode := func() string { return kubectl("get", "station/canteen", "-o", "jsonpath={.status.guidance.maxMode}") }

	BeforeAll(func() {
		kubectl("apply", "--namespace=convoy-system", "-f", "dist/install.yaml")
		kubectl("rollout", "status", "--namespace=convoy-system", "deployment/convoy-operator", timeout)
		kubectl("create", "namespace", namespace)
		DeferCleanup(func() { kubectl("delete", "namespace", namespace, timeout) })
		kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	})

	JustAfterEach(func() {
		if !CurrentSpecReport().Failed() {
			return
		}
		for _, line := range []string{
			"get convoy,pods,events", "get station/canteen -o jsonpath={.status}", "logs deployment/canteen-gateway --tail=50",
			"logs --namespace=convoy-system -l app.kubernetes.io/name=convoy-operator --tail=50",
		} {
			GinkgoWriter.Println(attempt(strings.Fields(line)...))
		}
	})

	It("becomes Ready, in observe, from one apply", func() {
		kubectl("apply", "-k", "config/samples/canteen")
		// The sample names the default image, and the install may have been built with another.
		image := kubectl("get", "--namespace=convoy-system", "deployment/convoy-operator", "-o", "jsonpath={.spec.template.spec.containers[0].image}")
		kubectl("set", "image", "deployment/canteen-tools", "tools="+image)
		kubectl("wait", "--for=condition=Ready", "stations,skills,playbooks", "--all", timeout)
		kubectl("wait", "--for=condition=ToolsResolved", "skills", "--all", timeout)
		Expect(mode()).To(Equal("observe"))
	})

	It("denies a change that could never work", func() {
		Expect(attempt("patch", "playbook/meal-order", "--type=json", "-p", `[{"op": "add", "path": "/spec/tasks/0/after", "value": ["dessert"]}]`)).
			Error().To(MatchError(ContainSubstring("UnknownTask at spec.tasks[0].after[0]")))
	})

	It("admits no token that was made for something else", func() {
		Expect(connect(forward("8080"), kubectl("create", "token", "company-agent"))).Error().To(MatchError(ContainSubstring("Unauthorized")))
	})

	It("refuses a write out of order", func() {
		a := newAgent("lunch")
		Expect(a.call("start_playbook", args{"playbook": "meal-order"}).Journey.Playbook).To(Equal("meal-order"))
		Expect(a.call("choose_handover", args{"kind": "pickup"}).Refusal.Code).To(Equal("TaskWaiting"))
		offers := a.call("choose_dishes", args{}).Offers
		Expect(offers).NotTo(BeEmpty())
		digest := a.call("add_to_selection", args{"offer": offers[0].ID, "quantity": 2}).Selection.Digest
		Expect(a.call("submit_selection", args{"digest": digest}).Refusal.Code).To(Equal("RequiredTaskMissing"))
	})

	It("submits that journey from a new pod", func() {
		const gateway = "--selector=app.kubernetes.io/name=convoy-gateway"
		kubectl("delete", "pods", gateway, timeout)
		Eventually(func() (string, error) { return attempt("wait", "--for=condition=Ready", "pods", gateway, timeout) }).ShouldNot(BeEmpty())
		a := newAgent("lunch")
		digest := a.call("choose_handover", args{"kind": "pickup"}).Selection.Digest
		submit := a.call("submit_selection", args{"digest": digest}).Submit
		Expect(submit.State).To(Equal("complete"))
		Expect(submit.Calls).To(HaveExactElements(HaveField("Call", "order"), HaveField("Call", "pickup")))
		Expect(submit.Calls[1].Result).To(And(HaveKeyWithValue("order_id", "order-1"), HaveKeyWithValue("total", 19.0)))
	})

	It("earns enforce from labelled requests, and loses it with its ceiling", func() {
		a, rooms := newAgent(""), 0
		openedBy := func() string {
			rooms++
			a.room = fmt.Sprint("request-", rooms)
			return a.call("seek_guidance", args{"request": "we need lunch for the whole team"}).Journey.OpenedBy
		}
		Expect(openedBy()).To(BeEmpty())

		token, err := base64.StdEncoding.DecodeString(kubectl("get", "secret/canteen-admin", "-o", "jsonpath={.data.token}"))
		Expect(err).NotTo(HaveOccurred())
		admin := &http.Client{Transport: bearer(token)}
		response, err := admin.Post(forward("8081")+"/admin/labels", "application/jsonl", labelledRequests())
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusOK))

		kubectl("wait", "--for=condition=Calibrated", "station/canteen", timeout)
		Expect(mode()).To(Equal("enforce"))
		Eventually(openedBy).Should(Equal("model"))
		Eventually(func() string { return kubectl("events", "--for=station/canteen") }).Should(MatchRegexp(`Promoted.*from observe to enforce.*\d+ of \d+ right`))

		kubectl("patch", "station/canteen", "--type=merge", "-p", `{"spec": {"guidance": {"maxMode": "observe"}}}`)
		Eventually(mode).Should(Equal("observe"))
		Eventually(openedBy).Should(BeEmpty())
	})
})

// labelledRequests gives the demo's past requests as JSON Lines.
func labelledRequests() io.Reader {
	var lines bytes.Buffer
	for file, label := range map[string]any{"meal-order": "meal-order", "group-lunch": "group-lunch", "unrelated": nil} {
		texts, err := os.ReadFile("../../examples/demo/requests/" + file + ".txt")
		Expect(err).NotTo(HaveOccurred())
		for text := range strings.Lines(string(texts)) {
			Expect(json.NewEncoder(&lines).Encode(args{"text": strings.TrimSpace(text), "label": label})).To(Succeed())
		}
	}
	return &lines
}
