//go:build e2e

// Package e2e uses Convoy as its README says to, with kubectl, on the current kubeconfig's cluster.
// The cluster must be able to run the image that dist/install.yaml names. The install stays there.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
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

var namespace = fmt.Sprintf("convoy-e2e-%d", time.Now().Unix())

func command(args ...string) *exec.Cmd {
	cmd := exec.Command("kubectl", append([]string{"--namespace", namespace}, args...)...)
	cmd.Dir = "../.."
	return cmd
}

func attempt(args ...string) (string, error) {
	var complaint strings.Builder
	cmd := command(args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

func kubectl(args ...string) string {
	GinkgoHelper()
	out, err := attempt(args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// forward returns the URL of one of the station's ports, until the spec ends.
func forward(port string) string {
	GinkgoHelper()
	session, err := gexec.Start(command("port-forward", "service/canteen", ":"+port), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	address := regexp.MustCompile(`(127\.0\.0\.1:\d+) ->`)
	Eventually(session).Should(gbytes.Say(address.String()))
	return "http://" + string(address.FindSubmatch(session.Out.Contents())[1])
}

// bearer is a transport that shows this token.
type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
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
	session, err := connect(forward("8080"), kubectl("create", "token", "company-agent", "--audience", "convoy.dev/"+namespace+"/canteen"))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(session.Close)
	return agent{session, room}
}

type args = map[string]any

// answer is the part of a tool's structured content that the specs read.
type answer struct {
	Refusal   struct{ Code, Message string }
	Offers    []struct{ ID, Label string }
	Selection struct{ Digest string }
	Journey   struct{ Playbook, OpenedBy string }
	Submit    struct {
		State string
		Calls []struct {
			Call, State string
			Result      map[string]any
		}
	}
}

func (a agent) call(tool string, arguments args) (got answer) {
	GinkgoHelper()
	result, err := a.session.CallTool(context.Background(), &mcp.CallToolParams{
		Name: tool, Arguments: arguments, Meta: mcp.Meta{"convoy.dev/room": a.room},
	})
	Expect(err).NotTo(HaveOccurred())
	content, err := json.Marshal(result.StructuredContent)
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Printf("%s: %s\n", tool, content)
	Expect(json.Unmarshal(content, &got)).To(Succeed())
	return got
}
