package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/runtime/protocol"
)

type arguments = map[string]any

// runningSample is a folder of config/samples under convoy run, with the flags that docs/samples.md gives.
type runningSample struct {
	*running
	mutex  sync.Mutex
	writes []string
}

func runSample(t *testing.T, name, upstream string, flags ...string) *runningSample {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s := &runningSample{}
	go func() { _ = tools.Serve(t.Context(), listener, s.record) }()
	s.running = startRunWith(t, "", append(flags, "-f", "../../config/samples/"+name, "--upstream", fmt.Sprintf("%s=http://%s/%s", upstream, listener.Addr(), name))...)
	s.Expect(string(s.output.Contents())).NotTo(ContainSubstring("warning"))
	return s
}

// record keeps a write as its tool, followed by the values of its arguments in the order of their names.
func (s *runningSample) record(write tools.Write) {
	var args arguments
	_ = json.Unmarshal(write.Arguments, &args) // The tool has already decoded them.
	text := write.Tool
	for _, name := range slices.Sorted(maps.Keys(args)) {
		text += fmt.Sprint(" ", args[name])
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.writes = append(s.writes, text)
}

// received returns the writes that have reached the tool server since it was last called.
func (s *runningSample) received() (writes []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	writes, s.writes = s.writes, nil
	return writes
}

func (s *runningSample) must(room, tool string, args arguments) protocol.Answer {
	s.t.Helper()
	answer, err := s.call(room, tool, args)
	s.Expect(answer, err).To(HaveField("Refusal", BeNil()), tool)
	return answer
}

// follow is an agent that knows nothing about the sample. It calls the tool of the first required step that is open, with
// that step's subject, and submits what is staged. It returns the first answer that is a refusal or leaves nothing to do.
func (s *runningSample) follow(room string) protocol.Answer {
	s.t.Helper()
	answer := s.must(room, "get_selection", nil)
	for range 20 {
		if answer.Refusal != nil || answer.Journey == nil {
			return answer
		}
		steps := answer.Journey.Steps
		var err error
		if i := slices.IndexFunc(steps, func(step protocol.StepView) bool { return step.Required && step.State == protocol.StepOpen }); i >= 0 {
			answer, err = s.call(room, steps[i].Methods[0].Tool, steps[i].Subject)
		} else if slices.ContainsFunc(answer.Selection.Lines, func(line protocol.LineView) bool { return line.State != protocol.Sent }) {
			answer, err = s.call(room, "submit_selection", arguments{"digest": answer.Selection.Digest})
		} else {
			return answer
		}
		s.Expect(err).NotTo(HaveOccurred())
	}
	s.t.Fatalf("the journey does not end: %+v", answer.Journey)
	return answer
}

func hasUpdate(kind string) OmegaMatcher {
	return HaveField("Updates", ContainElement(HaveField("Type", kind)))
}

func beFinished() OmegaMatcher {
	return And(HaveField("Refusal", BeNil()), HaveField("Journey", BeNil()))
}

func TestRunbookSampleUnderRun(t *testing.T) {
	t.Setenv("CONVOY_TOKEN_RUNBOOK_ONCALL", "approver")
	s := runSample(t, "runbook", "fleet", "--caller", "runbook-oncall")
	roll := func(pool string) protocol.Answer {
		s.must(pool, "start_playbook", arguments{"playbook": "rolling-restart"})
		s.must(pool, "list_nodes", arguments{"pool": pool})
		return s.follow(pool)
	}
	approvals := func(args ...string) string {
		t.Setenv(callerTokenVariable, "approver")
		output := gbytes.NewBuffer()
		s.Expect(invoke(t.Context(), newApprovalsCommand(), "", output, append(args, "--url", s.mcpURL)...)).To(Succeed())
		return string(output.Contents())
	}

	s.Expect(roll("edge")).To(hasUpdate(protocol.UpdateUndone))
	s.Expect(s.received()).To(HaveExactElements(
		"drain_node edge-1", "restart_node edge-1", "uncordon_node edge-1",
		"drain_node edge-2", "restart_node edge-2", "roll_back_node edge-2 1.0", "uncordon_node edge-2"))

	s.Expect(roll("production")).To(HaveField("Refusal.Code", "ApprovalPending"))
	s.Expect(s.received()).To(HaveExactElements("drain_node prod-1"))
	approvals("approve", strings.Fields(approvals("list"))[0])
	s.Expect(s.follow("production")).To(beFinished())
	s.Expect(s.received()).To(HaveExactElements("restart_node prod-1", "uncordon_node prod-1"))
}

func TestTroubleshootingSampleUnderRun(t *testing.T) {
	s := runSample(t, "troubleshooting", "network")
	guide := func(line string) protocol.Answer {
		s.must(line, "start_playbook", arguments{"playbook": "no-internet"})
		s.must(line, "get_line", arguments{"line": line})
		return s.follow(line)
	}
	for line, writes := range map[string][]string{
		"L-1": {"reboot_router L-1"},
		"L-2": {"reboot_router L-2", "ship_router L-2"},
		"L-3": {"book_engineer L-3"},
		"L-4": {"watch_outage L-4"},
		"L-5": {"resume_line L-5"},
	} {
		s.Expect(guide(line)).To(beFinished(), line)
		s.Expect(s.received()).To(Equal(writes))
	}

	s.Expect(guide("L-6")).To(HaveField("Refusal.Message", ContainSubstring("overdue bill")))
	s.Expect(s.must("L-6", "transfer_call", arguments{"line": "L-6", "summary": "overdue"})).To(hasUpdate(protocol.UpdateExited))
	s.Expect(s.received()).To(HaveExactElements("transfer_call L-6 overdue"))

	s.Expect(guide("L-7")).To(HaveField("Refusal", BeNil()))
	s.Expect(s.received()).To(BeEmpty())
}

func TestSupportSampleUnderRun(t *testing.T) {
	s := runSample(t, "support", "helpdesk")
	s.must("a", "read_ticket", arguments{"ticket_id": "T-3"})
	s.Expect(s.call("a", "refund", arguments{"amount": 59})).To(HaveField("Refusal.Message", ContainSubstring("already had")))
	s.must("a", "escalate", arguments{"reason": "unhappy"})
	s.Expect(s.must("a", "submit_selection", arguments{"digest": s.must("a", "get_selection", nil).Selection.Digest})).To(hasUpdate(protocol.UpdateExited))
	s.Expect(s.received()).To(HaveExactElements("escalate_ticket unhappy T-3"))
}

func TestSupportSampleHasASupervisorUnderRun(t *testing.T) {
	t.Setenv("CONVOY_TOKEN_SUPPORT_SUPERVISOR", "supervisor")
	s := runSample(t, "support", "helpdesk", "--caller", "support-supervisor")
	refund := func() (protocol.Answer, error) {
		s.must("a", "read_ticket", arguments{"ticket_id": "T-2"})
		return s.call("a", "refund", arguments{"amount": 420})
	}
	s.Expect(refund()).To(HaveField("Refusal.Message", ContainSubstring("only a supervisor")))
	s.token = "supervisor"
	s.Expect(refund()).To(HaveField("Line.Label", "Refund of 420.00"))
}
