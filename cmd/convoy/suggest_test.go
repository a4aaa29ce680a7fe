package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/spf13/cobra"

	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/runtime/guidance/patterns"
)

// startFleet serves the stateless station that convoy init writes for the runbook's tool server, and returns its text.
func startFleet(t *testing.T, records bool) (*running, string) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).To(Succeed())
	go func() { _ = tools.Serve(t.Context(), listener, func(tools.Write) {}) }()
	resources, _, err := outputsOf(t, newInitCommand(), "", "--from", fmt.Sprintf("http://%s/runbook", listener.Addr()), "--name", "fleet")
	g.Expect(err).To(Succeed())
	resources = strings.Replace(resources, "\n  upstreams:", fmt.Sprintf("\n  audit: {record: %t}\n  upstreams:", records), 1)
	return startRunWith(t, resources), resources
}

func outputsOf(t *testing.T, cmd *cobra.Command, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, notes bytes.Buffer
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), notes.String(), err
}

// restartNodes plays 30 rooms, of which every third restarts its node twice. It returns how many got a refusal.
func (r *running) restartNodes(prefix string) (refused int) {
	for n := range 30 {
		calls := []string{"get_node", "restart_node", "restart_node"}[:2+n%3/2]
		for _, tool := range calls {
			answer, err := r.call(fmt.Sprint(prefix, n), tool, map[string]any{"node": []string{"stage-1", "stage-2"}[n%2]})
			if r.Expect(err).To(Succeed()); answer.Refusal != nil {
				refused++
				break
			}
		}
	}
	return refused
}

func (r *running) adminText(path string) string {
	body, err := (&apiClient{r.adminURL, "admin"}).send(r.t.Context(), http.MethodGet, path, nil, nil)
	r.Expect(err).To(Succeed())
	defer body.Close()
	text, err := io.ReadAll(body)
	r.Expect(err).To(Succeed())
	return string(text)
}

func (r *running) reload(resources string) {
	r.save(resources)
	r.Eventually(r.output).Should(gbytes.Say("Reloaded"))
}

func TestASuggestionLoadsAuditsAndThenRefusesWhatItsFigureSaid(t *testing.T) {
	r, resources := startFleet(t, true)
	r.Expect(r.restartNodes("before-")).To(Equal(0))

	var suggestions []patterns.Suggestion
	r.Expect(json.Unmarshal([]byte(r.adminText("/admin/suggestions")), &suggestions)).To(Succeed())
	r.Expect(suggestions).To(ConsistOf(And(HaveField("Rooms", 30), HaveField("Figure.Refused", 10), HaveField("Figure.WouldRefuse", HaveValue(Equal(1.0/3))))))
	r.Expect(r.adminText("/console/patterns")).To(MatchRegexp(`would have refused 10 of the 30 rooms recorded since .* UTC \(33%\)`))
	download := r.adminText("/console/suggestions/" + suggestions[0].Name)
	r.Expect(download).To(And(ContainSubstring("read: get-node"), ContainSubstring("subject: {node: $args.node}"), Not(ContainSubstring("stage-"))))
	printed, notes, err := outputsOf(t, newSuggestCommand(), "", "-f", r.file, "--url", r.adminURL)
	r.Expect(printed, notes, err).To(Equal(download))

	report, _, err := outputsOf(t, newValidateCommand(), download, "-f", r.file, "-f", "-")
	r.Expect(err).To(Succeed(), report)
	report, _, err = outputsOf(t, newReplayCommand(), download, "-f", r.file, "-f", "-", "--base", r.file, "--url", r.adminURL, "-o", "json")
	r.Expect(report, err).To(MatchRegexp(`"rooms": 30,\s+"refused": 10,\s+"notJudged": 0,`))

	r.reload(resources + "---\n" + download)
	r.Expect(r.restartNodes("audited-")).To(Equal(0))
	r.Expect(strings.Count(r.adminText("/admin/log"), `"event":"wouldRefuse"`)).To(Equal(10))
	for _, room := range []string{"hasty", ""} {
		for _, tool := range []string{"restart_node", "get_node"} {
			r.Expect(r.call(room, tool, map[string]any{"node": "stage-1"})).To(HaveField("Refusal", BeNil()))
		}
	}
	r.Expect(r.adminText("/admin/suggestions")).To(MatchJSON("[]"))

	r.reload(resources + "---\n" + strings.Replace(download, "\n  enforcement: audit", "", 1))
	r.Expect(r.restartNodes("enforced-")).To(Equal(10))
	r.Expect(r.call("confused", "get_node", map[string]any{"node": "stage-1"})).To(HaveField("Refusal", BeNil()))
	r.Expect(r.call("confused", "restart_node", map[string]any{"node": "stage-2"})).To(HaveField("Refusal.Code", "TaskWaiting"))
}

func TestAStationThatRecordsNothingGivesNoFigure(t *testing.T) {
	r, resources := startFleet(t, false)
	r.restartNodes("before-")
	r.Expect(r.adminText("/admin/suggestions")).To(And(ContainSubstring(`"rooms":30`), Not(ContainSubstring("wouldRefuse")), Not(ContainSubstring(`"refused"`))))
	r.Expect(r.adminText("/console/patterns")).To(And(ContainSubstring("set <code>audit.record: true</code>"), Not(ContainSubstring("If enforced"))))
	_, _, err := outputsOf(t, newSuggestCommand(), "", "-f", r.file, "--url", r.adminURL)
	r.Expect(err).To(MatchError(ContainSubstring("audit.record")))

	r.reload(resources + "---\n" + r.adminText("/console/suggestions/restart-node-procedure"))
	r.Expect(r.call("hasty", "restart_node", map[string]any{"node": "stage-1"})).To(HaveField("Refusal", BeNil()))
}

// chatsOf returns count transcripts, in each of which these tools are called about one thing.
func chatsOf(count int, tools ...string) (lines string) {
	for n := range count {
		var messages []string
		for i, tool := range tools {
			messages = append(messages, fmt.Sprintf(`{"role": "assistant", "tool_calls": [{"id": "c%[1]d", "type": "function", "function": {"name": %[2]q, "arguments": "{\"id\": %[3]d}"}}]}, `+
				`{"role": "tool", "tool_call_id": "c%[1]d", "content": "{}"}`, i, tool, n))
		}
		lines += `{"messages": [` + strings.Join(messages, ", ") + "]}\n"
	}
	return lines
}

func TestSuggestReadsTranscripts(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	write := func(name, text string) string {
		g.Expect(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)).To(Succeed())
		return filepath.Join(folder, name)
	}
	resources := deskStation
	for name, body := range map[string]string{
		"loan": "invoke: {tool: loan}", "book": "invoke: {tool: book}",
		"waive": "immediate: true, kinds: [{name: waiver}], submit: [{name: it, tool: waive}]", "hold": "kinds: [{name: hold}], submit: [{name: it, tool: hold}]",
	} {
		resources += fmt.Sprintf("---\n{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: %[1]s}, spec: {station: desk, cognitive: {objective: %[1]s}, %s}}\n", name, body)
	}
	station, chats := write("desk.yaml", resources), chatsOf(12, "loan", "waive")+chatsOf(1, "waive")+chatsOf(7, "book", "hold")+"{broken\n"

	printed, notes, err := outputsOf(t, newSuggestCommand(), "", "-f", station, write("chats.jsonl", chats))
	g.Expect(printed, err).To(MatchRegexp(`(?s)^# Seen in 13 rooms. If enforced, it would have refused 1 of the 20 rooms.*\n---\n# Seen in 7 rooms`))
	g.Expect(strings.Count(notes, "chats.jsonl:21")).To(Equal(1))
	report, _, err := outputsOf(t, newValidateCommand(), printed, "-f", station, "-f", "-")
	g.Expect(err).To(Succeed(), report)

	printed, _, err = outputsOf(t, newSuggestCommand(), chats, "-f", station, "-", "-o", "json")
	g.Expect(printed, err).To(MatchRegexp(`(?s)"name": "waive-procedure",\s+"yaml": .*"rooms": 20,\s+"refused": 1,\s+"notJudged": 0,\s+"wouldRefuse": 0.05\n`))

	for chats, why := range map[string]string{
		chatsOf(20, "loan", "renew"):          "no conversation has made a write",
		chatsOf(4, "loan", "waive"):           "from the 4 conversations",
		chatsOf(20, "loan", "waive", "waive"): "Left out 1 procedure",
	} {
		printed, notes, err = outputsOf(t, newSuggestCommand(), chats, "-f", station, "-")
		g.Expect(notes, printed, err).To(ContainSubstring(why))
		printed, _, err = outputsOf(t, newSuggestCommand(), chats, "-f", station, "-", "-o", "json")
		g.Expect(printed, err).To(MatchJSON("[]"))
	}
	_, _, err = outputsOf(t, newSuggestCommand(), chats, "-f", station, "-", "-o", "jsno")
	g.Expect(err).To(BeAssignableToTypeOf(usageError{}))
}
