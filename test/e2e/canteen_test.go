//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"convoy.dev/convoy/runtime/upstream"
	"convoy.dev/convoy/test/authority"
)

var _ = Describe("the canteen sample, under install.yaml", Ordered, func() {
	mode := func() string { return kubectl("get", "station/canteen", "-o", "jsonpath={.status.guidance.maxMode}") }

	BeforeAll(installInNewNamespace)

	It("becomes Ready, in observe, from one apply", func() {
		deliver("config/samples/canteen")
		awaitServed()
		Expect(mode()).To(Equal("observe"))
	})

	It("denies a change that could never work", func() {
		Expect(tryKubectl("patch", "playbook/meal-order", "--type=json", "-p", `[{"op": "add", "path": "/spec/tasks/0/after", "value": ["dessert"]}]`)).
			Error().To(MatchError(ContainSubstring("UnknownTask at spec.tasks[0].after[0]")))
	})

	It("rejects a token with another audience", func() {
		Expect(connect(forward(), kubectl("create", "token", "company-agent"))).Error().To(MatchError(ContainSubstring("Unauthorized")))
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
		replaceGateway()
		a := newAgent("lunch")
		digest := a.call("choose_handover", args{"kind": "pickup"}).Selection.Digest
		submit := a.call("submit_selection", args{"digest": digest}).Submit
		Expect(submit.State).To(Equal("complete"))
		Expect(submit.Calls).To(HaveExactElements(HaveField("Call", "order"), HaveField("Call", "pickup")))
		Expect(submit.Calls[1].Result).To(And(HaveKeyWithValue("order_id", "order-1"), HaveKeyWithValue("total", 19.0)))
	})

	It("shows its log through the kubeconfig", func() {
		Expect(run(nil, "bin/convoy", "log", "--station", "canteen", "-n", namespace, "--room", "lunch")).To(ContainSubstring("RequiredTaskMissing"))
	})

	It("opens its console through the kubeconfig", func() {
		console, err := gexec.Start(exec.Command("../../bin/convoy", "console", "--station", "canteen", "-n", namespace), nil, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { console.Kill().Wait(time.Minute) })
		Eventually(console).Should(gbytes.Say(`\n`))
		jar, _ := cookiejar.New(nil)
		Expect((&http.Client{Jar: jar, Timeout: time.Minute}).Get(strings.TrimSpace(string(console.Out.Contents())))).
			To(HaveHTTPBody(ContainSubstring("Overview · canteen")))
	})

	It("reads a certificate authority and its caller's own credential from its pod's files", func() {
		key := upstream.SecretKeyOf("system:serviceaccount:" + namespace + ":company-agent")
		kubectl("create", "secret", "generic", "callers", "--from-literal="+key+"=Bearer of-the-agent")
		kubectl("create", "configmap", "corp-ca", "--from-literal=ca.crt="+authority.New(GinkgoTB()).PEM)
		kubectl("patch", "station/canteen", "--type=json", "-p", `[
			{"op": "add", "path": "/spec/upstreams/0/auth", "value": {"perCaller": {"secretName": "callers"}}},
			{"op": "add", "path": "/spec/upstreams/0/tls", "value": {"caRef": {"configMap": "corp-ca"}}}]`)
		Eventually(func() string {
			return kubectl("get", "pods", gatewayPods, "-o", "jsonpath={.items[*].spec.volumes[*].configMap.name}")
		}).Should(Equal("corp-ca"))
		kubectl("wait", "--for=condition=Ready", "pods", gatewayPods, timeout)
		kubectl("wait", "--for=condition=Ready", "station/canteen", timeout)
		a := newAgent("with-credentials")
		a.call("start_playbook", args{"playbook": "meal-order"})
		Expect(a.call("choose_dishes", args{}).Offers).NotTo(BeEmpty())
	})

	It("is promoted to enforce by labelled requests, and demoted when maxMode is lowered", func() {
		a, rooms := newAgent(""), 0
		openedBy := func() string {
			rooms++
			a.room = fmt.Sprint("request-", rooms)
			return a.call("seek_guidance", args{"request": "we need lunch for the whole team"}).Journey.OpenedBy
		}
		Expect(openedBy()).To(BeEmpty())

		Expect(run(labelledRequests(), "bin/convoy", "labels", "import", "--station", "canteen", "-n", namespace, "-")).To(HavePrefix("Imported"))
		kubectl("wait", "--for=condition=Calibrated", "station/canteen", timeout)
		Expect(mode()).To(Equal("enforce"))
		Eventually(openedBy).Should(Equal("model"))
		Eventually(func() string { return kubectl("events", "--for=station/canteen") }).Should(MatchRegexp(`Promoted.*from observe to enforce.*\d+ of \d+ right`))

		kubectl("patch", "station/canteen", "--type=merge", "-p", `{"spec": {"guidance": {"maxMode": "observe"}}}`)
		Eventually(mode).Should(Equal("observe"))
		Eventually(openedBy).Should(BeEmpty())
	})

	It("accepts changes while the operator's leader is replaced", func() {
		leader := func() string {
			pod, _, _ := strings.Cut(kubectl("get", system, "lease/convoy-operator", "-o", "jsonpath={.spec.holderIdentity}"), "_")
			return pod
		}
		lost := leader()
		kubectl("delete", system, "pod", lost, "--wait=false")
		for edit := 0; edit == 0 || leader() == lost; edit++ {
			kubectl("patch", "playbook/meal-order", "--type=merge", "-p", fmt.Sprintf(`{"spec": {"goal": "meal %d is ordered"}}`, edit))
		}
		kubectl("patch", "playbook/meal-order", "--type=merge", "-p", `{"spec": {"goal": "a meal is ordered"}}`)
		kubectl("wait", "--for=condition=Ready", "playbook/meal-order", timeout)
	})

	It("keeps enforcing its rules while the operator is down, even from a new pod", func() {
		kubectl("scale", system, "deployment/convoy-operator", "--replicas=0")
		Eventually(func() string { return kubectl("get", system, "pods") }).Should(BeEmpty())
		Expect(tryKubectl("patch", "station/canteen", "--type=merge", "-p", `{"spec": {"language": "fr"}}`)).
			Error().To(MatchError(ContainSubstring("failed calling webhook")))
		replaceGateway()
		a := newAgent("unattended")
		a.call("start_playbook", args{"playbook": "meal-order"})
		Expect(a.call("choose_handover", args{"kind": "pickup"}).Refusal.Code).To(Equal("TaskWaiting"))
		a.room = "supper"
		a.begin()
		a.finish()
	})

	It("is uninstalled while the operator is down, and keeps its data", func() {
		uninstall()
		Expect(kubectl("get", "pvc", "-o", "name")).To(Equal("persistentvolumeclaim/canteen-data"))
	})
})

const gatewayPods = "--selector=app.kubernetes.io/name=convoy-gateway"

func replaceGateway() {
	GinkgoHelper()
	kubectl("delete", "pods", gatewayPods, timeout)
	Eventually(func() (string, error) {
		return tryKubectl("wait", "--for=condition=Ready", "pods", gatewayPods, timeout)
	}).ShouldNot(BeEmpty())
}

// labelledRequests returns the demo's past requests as JSON Lines.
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
