package station_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// loans returns the objects of a station with one enforced playbook. Unless enforcement is "", it adds a second
// playbook and two guards in that mode.
func loans(enforcement, opensBy string) []string {
	trigger, guard, extra := "", "", []string(nil)
	if enforcement != "" {
		activation := `when: "true", `
		if opensBy == "autoTrigger" {
			activation, trigger = "", "autoTrigger: loan, "
		}
		guard = `guards: [{check: "$lookup.risk.ok and $args.n != 3", message: too risky, enforcement: ` + enforcement + `}], `
		extra = []string{`Playbook loan: enforcement: ` + enforcement + `, activation: {` + activation + `exclusiveSkills: [insure]}, tasks: [
			{name: check, skill: check}, {name: how, after: [check], oneOf: [{name: cash, skill: cash}, {name: wire, skill: wire}]},
			{name: insure, skill: insure, required: false, when: "'wire' in $selection.kinds", guards: [{check: $args.n > 0, message: nothing to insure}]}],
			submitGuards: [{check: len($selection.items) < 5, message: too much}]`}
	}
	write := func(name, more string) string {
		return fmt.Sprintf("Skill %[1]s: %[2]skinds: [{name: %[1]s}], submit: [{name: do, tool: %[1]s}]", name, more)
	}
	return append(extra, write("check", trigger+"immediate: true, "), write("cash", trigger), write("wire", trigger), write("insure", ""),
		write("note", guard+"lookups: [{name: risk, tool: risk, args: {n: $args.n}}], "), write("close", "autoTrigger: closing, "),
		"Skill balance: "+guard+"lookups: [{name: risk, tool: risk, args: {n: $args.n}}], invoke: {tool: balance}",
		"Playbook closing: tasks: [{name: close, skill: close}, {name: note, skill: note, required: false}]")
}

var generatedIDs = regexp.MustCompile(`\b[0-9a-f]{12}\b|"id":"\d+"`)

// converse runs a random conversation from a seed. It returns each answer, and each refusal with its step.
func runConversation(s testStation, seed uint64) (answers, refusals, wouldRefuse []string) {
	random, room, digest := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint(seed), "empty"
	tools := []string{"check", "check", "cash", "wire", "insure", "note", "close", "balance", plan.SubmitSelection, plan.SubmitSelection, plan.RemoveFromSelection, plan.SeekGuidance, plan.AbandonPlaybook}
	for step := range 12 {
		tool := tools[random.IntN(len(tools))]
		args := map[string]any{"n": random.IntN(8), "digest": digest, "line": fmt.Sprint("l", 1+random.IntN(3)), "request": "a loan"}
		if slices.Contains(tools[:8], tool) {
			args = map[string]any{"n": args["n"]}
		}
		s.logged = func(entry *protocol.LogEntry) {
			if entry.Event == protocol.EventWouldRefuse {
				wouldRefuse = append(wouldRefuse, fmt.Sprint(step, " ", entry.Code, " ", entry.Reason))
			}
		}
		answer := s.send(protocol.Request{Room: room, Tool: tool, Arguments: exactjson.Encode(args)})
		s.logged = func(*protocol.LogEntry) {}
		answers = append(answers, generatedIDs.ReplaceAllString(answer.Text+string(answer.Raw)+string(exactjson.Encode(answer)), ""))
		if answer.Refusal != nil {
			logged, _, _ := strings.Cut(answer.Refusal.Message, " — because") // The log leaves out the cause.
			refusals = append(refusals, fmt.Sprint(step, " ", answer.Refusal.Code, " ", logged))
		}
		digest = s.send(protocol.Request{Room: room, Tool: plan.GetSelection}).Selection.Digest
	}
	return answers, refusals, wouldRefuse
}

func TestAuditModeChangesNoAnswerAndPredictsTheFirstRefusal(t *testing.T) {
	for _, opensBy := range []string{"autoTrigger", "when"} {
		t.Run(opensBy, func(t *testing.T) {
			t.Parallel()
			without, auditing, enforcing := bank(t, loans("", opensBy)...), bank(t, loans("audit", opensBy)...), bank(t, loans("enforce", opensBy)...)
			for _, s := range []testStation{without, auditing, enforcing} {
				s.answer = func(request toolcall.Request) toolcall.Result {
					if request.Tool == "risk" && string(request.Args) == `{"n":7}` {
						return toolcall.Result{Outcome: toolcall.Unreached, Reason: "down"}
					}
					return answered(`{"ok": true}`)
				}
			}
			equal(t, "tools", fmt.Sprint(auditing.Tools(t.Context(), visitor, ""), auditing.Instructions(t.Context(), visitor)), fmt.Sprint(without.Tools(t.Context(), visitor, ""), without.Instructions(t.Context(), visitor)))
			codes, count := map[string]bool{}, int64(0)
			for seed := range uint64(60) {
				plain, baselineRefusals, _ := runConversation(without, seed)
				seen, _, predicted := runConversation(auditing, seed)
				_, refusals, _ := runConversation(enforcing, seed)
				equal(t, fmt.Sprint("answers of seed ", seed), strings.Join(seen, "\n"), strings.Join(plain, "\n"))
				refusals = slices.DeleteFunc(refusals, func(refusal string) bool { return slices.Contains(baselineRefusals, refusal) })
				equal(t, fmt.Sprint("first refusal of seed ", seed), fmt.Sprint(predicted[:min(1, len(predicted))]), fmt.Sprint(refusals[:min(1, len(refusals))]))
				if count += int64(len(predicted)); len(predicted) > 0 {
					codes[strings.Fields(predicted[0])[1]] = true
				}
			}
			equal(t, fmt.Sprint("enough codes were reached: ", codes), len(codes) >= 5, true)
			counts, err := auditing.WouldRefuse(t.Context())
			must(t, err)
			equal(t, fmt.Sprint(counts), len(counts) == 3 && counts["Playbook/loan"]+counts["Skill/note"]+counts["Skill/balance"] == count, true)
		})
	}
}
