//go:build e2e

// Package e2e uses Convoy as its README describes, with kubectl, on the current kubeconfig's cluster.
// The cluster must be able to run the image that dist/install.yaml names. Convoy is uninstalled at the end.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	RunSpecs(t, "End to end")
}

const timeout = "--timeout=3m"

const system = "--namespace=convoy-system"

// namespace is the default namespace of commands.
var namespace = "default"

var _ = BeforeSuite(func() {
	if kubectl("get", "crd/stations.convoy.dev", "--ignore-not-found") != "" {
		Expect(kubectl("get", "convoy", "--all-namespaces")).To(BeEmpty(), "this suite uninstalls Convoy, which would delete these")
	}
	uninstall()
})

func uninstall() { kubectl("delete", system, "-f", "dist/install.yaml", "--ignore-not-found", timeout) }

var _ = JustAfterEach(func() {
	if !CurrentSpecReport().Failed() {
		return
	}
	for _, line := range []string{
		"get convoy,pods,events", "get stations -o jsonpath={..status}", "logs -l app.kubernetes.io/name=convoy-gateway --tail=50",
		"logs " + system + " -l app.kubernetes.io/name=convoy-operator --tail=50",
	} {
		GinkgoWriter.Println(tryKubectl(strings.Fields(line)...))
	}
})

// deliver applies a kustomization of the canteen sample.
func deliver(folder string) {
	GinkgoHelper()
	kubectl("apply", "-k", folder)
	kubectl("set", "image", "deployment/canteen-tools", "tools="+installedImage())
}

// installedImage returns the operator's image. The samples name the default one, and the install may have been built with another.
func installedImage() string {
	return kubectl("get", system, "deployment/convoy-operator", "-o", "jsonpath={.spec.template.spec.containers[0].image}")
}

// installInNewNamespace applies install.yaml, and makes a namespace with the restricted pod security profile the default.
// Both last until the container of specs ends.
func installInNewNamespace() {
	GinkgoHelper()
	namespace = fmt.Sprintf("convoy-e2e-%d", time.Now().Unix())
	kubectl("apply", system, "-f", "dist/install.yaml")
	DeferCleanup(uninstall)
	kubectl("rollout", "status", system, "deployment/convoy-operator", timeout)
	kubectl("create", "namespace", namespace)
	DeferCleanup(func() { kubectl("delete", "namespace", namespace, "--wait=false") })
	kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
}

func awaitServed() {
	GinkgoHelper()
	kubectl("wait", "--for=condition=Ready", "stations,skills,playbooks", "--all", timeout)
	kubectl("wait", "--for=condition=ToolsResolved", "skills", "--all", timeout)
}

// run runs a program other than kubectl in the repository's root.
func run(input io.Reader, program string, args ...string) string {
	GinkgoHelper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = "../..", input, GinkgoWriter
	out, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred())
	return string(out)
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command("kubectl", append([]string{"--namespace", namespace}, args...)...)
	cmd.Dir = "../.."
	return cmd
}

func tryKubectl(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func kubectl(args ...string) string {
	GinkgoHelper()
	out, err := tryKubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// forward forwards the MCP port until the spec ends, and returns its URL.
func forward() string {
	GinkgoHelper()
	return listen("port-forward", "service/canteen", ":8080")
}

func listen(args ...string) string {
	GinkgoHelper()
	session, err := gexec.Start(command(args...), nil, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	address := regexp.MustCompile(`(127\.0\.0\.1:\d+)\s`)
	Eventually(session).Should(gbytes.Say(address.String()))
	return "http://" + string(address.FindSubmatch(session.Out.Contents())[1])
}

// bearer is a transport that sends this token, unless it is empty.
type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if b != "" {
		request.Header.Set("Authorization", "Bearer "+string(b))
	}
	return http.DefaultTransport.RoundTrip(request)
}

func connect(url, token string) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(context.Background(),
		&mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token), Timeout: time.Minute}}, nil)
}

// agent is the sample's service account, in one room.
type agent struct {
	session *mcp.ClientSession
	room    string
}

func newAgent(room string) agent {
	GinkgoHelper()
	session, err := connect(forward(), token(namespace))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(session.Close)
	return agent{session, room}
}

// token returns a token of the sample's service account, for the canteen station in a namespace.
func token(audience string) string {
	return kubectl("create", "token", "company-agent", "--audience", "convoy.dev/"+audience+"/canteen")
}

type args = map[string]any

// answer is the part of a tool's structured content that the specs read.
type answer struct {
	Refusal   struct{ Code, Message string }
	Offers    []struct{ ID, Label string }
	Selection struct{ Digest string }
	Journey   struct {
		Playbook, OpenedBy string
		Steps              []step
	}
	Updates []update
	Submit  struct {
		State string
		Calls []struct {
			Call, State string
			Result      map[string]any
		}
	}
}

type update struct{ Type string }

type step struct {
	Task, State string
	Read        bool
	Subject     args
	Methods     []struct{ Tool string }
}

func (a agent) call(tool string, arguments args) (got answer) {
	GinkgoHelper()
	result, err := a.session.CallTool(context.Background(), &mcp.CallToolParams{
		Name: tool, Arguments: arguments, Meta: mcp.Meta{"convoy.dev/room": a.room},
	})
	Expect(err).NotTo(HaveOccurred())
	content, err := json.Marshal(result.StructuredContent)
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(content, &got)).To(Succeed())
	view, err := json.Marshal(result.Meta["convoy.dev/view"]) // It has what the structured content leaves out.
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(view, &got)).To(Succeed())
	return got
}

// begin starts a meal-order journey, and does every task except the last.
func (a agent) begin() {
	GinkgoHelper()
	Expect(a.call("start_playbook", args{"playbook": "meal-order"})).To(HaveField("Journey.Playbook", "meal-order"))
	offers := a.call("choose_dishes", args{}).Offers
	Expect(offers).NotTo(BeEmpty())
	Expect(a.call("add_to_selection", args{"offer": offers[0].ID, "quantity": 1})).To(HaveField("Refusal.Code", ""))
}

// finish completes and submits a journey that begin started.
func (a agent) finish() {
	GinkgoHelper()
	digest := a.call("choose_handover", args{"kind": "pickup"}).Selection.Digest
	Expect(a.call("submit_selection", args{"digest": digest})).To(HaveField("Submit.State", "complete"))
}
