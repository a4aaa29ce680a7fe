package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/spf13/cobra"

	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store/storetest"
)

const deskStation = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk},
  spec: {upstreams: [{name: ils, mcp: {url: "http://nowhere.invalid"}}], calibration: {settleAfter: 1ms, minRooms: 1}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: renew}, spec: {station: desk, cognitive: {objective: renew}, kinds: [{name: renewal}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: renewal}, spec: {station: desk, goal: renew my loan,
  activation: {intent: extend a loan, examples: [keep this book longer]}, tasks: [{name: it, skill: renew}]}}
`

// running is a convoy run command in this process.
type running struct {
	*WithT
	t                *testing.T
	file             string
	output           *gbytes.Buffer
	mcpURL, adminURL string
	// token is the token that call sends.
	token string
}

func invoke(ctx context.Context, cmd *cobra.Command, stdin string, output *gbytes.Buffer, args ...string) error {
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(output)
	cmd.SetErr(output)
	return cmd.ExecuteContext(ctx)
}

// startRun serves a station whose upstream ils is the canteen's tool server.
func startRun(t *testing.T, resources string, flags ...string) *running {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	go func() { _ = tools.Serve(t.Context(), listener, func(tools.Write) {}) }()
	return startRunWith(t, resources, append(flags, "--upstream", fmt.Sprintf("ils=http://%s/canteen", listener.Addr()))...)
}

func startRunWith(t *testing.T, resources string, flags ...string) *running {
	t.Setenv(adminTokenVariable, "admin")
	t.Setenv(callerTokenVariable, "caller")
	r := &running{WithT: NewWithT(t), t: t, file: filepath.Join(t.TempDir(), "desk.yaml"), output: gbytes.NewBuffer(), token: "caller"}
	r.SetDefaultEventuallyTimeout(time.Minute)
	r.save(resources)
	flags = append(flags, "-f", filepath.Dir(r.file), "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--store", storetest.Location(t))
	ended := make(chan error)
	go func() { ended <- invoke(t.Context(), newRunCommand(), "", r.output, flags...) }()
	t.Cleanup(func() { r.Expect(<-ended).To(Succeed()) })
	r.Eventually(r.output).Should(gbytes.Say(`its admin port at \S+\n`))
	urls := regexp.MustCompile(`is at (\S+), and its admin port at (\S+)`).FindStringSubmatch(string(r.output.Contents()))
	r.mcpURL, r.adminURL = urls[1], urls[2]
	return r
}

func (r *running) save(resources string) {
	r.Expect(os.WriteFile(r.file, []byte(resources), 0o600)).To(Succeed())
}

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}

func (r *running) call(room, tool string, args map[string]any) (answer protocol.Answer, err error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.t.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.mcpURL, HTTPClient: &http.Client{Transport: bearer(r.token)}}, nil)
	if err != nil {
		return answer, err
	}
	defer session.Close()
	result, err := session.CallTool(r.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args, Meta: mcp.Meta{"convoy.dev/room": room}})
	if err != nil {
		return answer, err
	}
	encoded, _ := json.Marshal(result)
	return protocol.DecodeResult(encoded)
}

// admin runs a command against the admin port, and returns its output.
func (r *running) admin(cmd *cobra.Command, stdin string, args ...string) (string, error) {
	output := gbytes.NewBuffer()
	err := invoke(r.t.Context(), cmd, stdin, output, append(args, "--url", r.adminURL)...)
	return string(output.Contents()), err
}

func TestRunReloadsAndKeepsTheLastGoodStation(t *testing.T) {
	r := startRun(t, deskStation)
	r.Expect(r.call("a", "renew", nil)).To(HaveField("Line.Kind", "renewal"))

	r.save(strings.Replace(deskStation, "skill: renew}", "skill: renw}", 1))
	r.Eventually(r.output).Should(gbytes.Say(`desk.yaml:7: UnknownSkill`))
	r.Expect(r.call("a", "start_playbook", map[string]any{"playbook": "renewal"})).To(HaveField("Journey.Playbook", "renewal"))

	r.save(strings.Replace(deskStation, "kinds:", "guards: [{check: 'false', message: closed}], kinds:", 1))
	r.Eventually(r.output).Should(gbytes.Say("Reloaded"))
	answer, err := r.call("a", "renew", nil)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(answer.Refusal.Code).To(Equal("GuardFailed"))
	r.Expect(answer.Selection.Lines).To(HaveLen(1))
}

func TestRunRefusesWhatItCouldNotServe(t *testing.T) {
	g := NewWithT(t)
	run := func(resources string, args ...string) error {
		return invoke(t.Context(), newRunCommand(), resources, gbytes.NewBuffer(), append(args, "-f", "-")...)
	}
	g.Expect(run(deskStation, "--upstream", "lis=http://a")).To(MatchError(ContainSubstring("write one of ils")))
	g.Expect(run(deskStation, "--upstream", "ils=localhost")).To(MatchError(ContainSubstring("not an http or https URL")))
	g.Expect(run(strings.Replace(deskStation, "calibration:", "auth: {tokens: [{name: a, secretKeyRef: {name: s, key: k}}]}, calibration:", 1))).
		To(MatchError(ContainSubstring(`the files have no Secret "s"`)))
}
