package main

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/runtime/guidance/patterns"
)

func TestUngovernedTrafficBecomesARuleThatRefuses(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).To(Succeed())
	go func() { _ = tools.Serve(t.Context(), listener, func(tools.Write) {}) }()
	first, initialise := gbytes.NewBuffer(), newInitCommand()
	initialise.SetOut(first)
	initialise.SetErr(gbytes.NewBuffer())
	initialise.SetArgs([]string{"--from", fmt.Sprintf("http://%s/runbook", listener.Addr()), "--name", "fleet"})
	g.Expect(initialise.ExecuteContext(t.Context())).To(Succeed())

	r, node := startRunWith(t, string(first.Contents())), map[string]any{"node": "stage-1"}
	for room := range 10 {
		for _, tool := range []string{"get_node", "drain_node", "restart_node"} {
			r.Expect(r.call(fmt.Sprint(room), tool, node)).To(HaveField("Refusal", BeNil()))
		}
	}
	var suggestions []patterns.Suggestion
	r.Expect((&apiClient{r.adminURL, "admin"}).get(t.Context(), "/admin/suggestions", nil, &suggestions)).To(Succeed())
	r.Expect(suggestions).To(ConsistOf(And(HaveField("Rooms", 10), HaveField("WouldRefuse", 0.0))))

	unchanged := slices.DeleteFunc(strings.Split(string(first.Contents()), "\n---\n"), func(document string) bool {
		return strings.Contains(document, "name: drain-node") || strings.Contains(document, "name: restart-node")
	})
	r.save(strings.Join(append(unchanged, suggestions[0].YAML), "\n---\n"))
	r.Eventually(r.output).Should(gbytes.Say("Reloaded"))
	r.Expect(r.call("hasty", "drain_node", node)).To(HaveField("Refusal.Code", "DependencyMissing"))
	r.Expect(r.call("hasty", "get_node", node)).To(HaveField("Refusal", BeNil()))
	r.Expect(r.call("hasty", "restart_node", node)).To(HaveField("Refusal.Code", "TaskWaiting"))
	r.Expect(r.call("hasty", "drain_node", node)).To(HaveField("Refusal", BeNil()))
	r.Expect(r.call("hasty", "restart_node", node)).To(HaveField("Refusal", BeNil()))
}
