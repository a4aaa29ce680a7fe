package render

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

// maxServerInstructions limits how many bytes of one tool server's instructions are passed on.
const maxServerInstructions = 32 << 10

var (
	instructions   = catalog.Define("Instructions")
	aboutImmediate = catalog.Define("InstructionsForImmediate")
	aboutPlaybooks = catalog.Define("InstructionsForPlaybooks")
	listPlaybooks  = catalog.Define("ListPlaybooks")
	listMore       = catalog.Define("ListMore", "Count")
)

// ServerInstructions is what a tool server tells its hosts about using it. Text may be "".
type ServerInstructions struct{ Upstream, Text string }

// InstructingServers names the MCP servers whose instructions a caller gets: those that do the work of one of its skills.
func InstructingServers(p *plan.Plan, caller activation.Principal) (upstreams []string) {
	used := map[string]bool{}
	for _, skill := range p.Skills {
		if IsListed(caller, skill) {
			for _, call := range skill.MainCalls() {
				used[call.Upstream] = true
			}
		}
	}
	for _, upstream := range p.Spec.Upstreams {
		if used[upstream.Name] && upstream.MCP != nil && !upstream.MCP.HideInstructions {
			upstreams = append(upstreams, upstream.Name)
		}
	}
	return upstreams
}

// Instructions returns the station's own instructions, followed by those of its tool servers.
func Instructions(p *plan.Plan, caller activation.Principal, ofServers []ServerInstructions) string {
	paragraphs := []string{ownInstructions(p, caller)}
	for _, server := range ofServers {
		text := protocol.Truncate(strings.TrimSpace(server.Text), maxServerInstructions)
		if text != "" && len(ofServers) > 1 { // Each server writes as if it were the only one.
			text = "# " + server.Upstream + "\n" + text
		}
		paragraphs = append(paragraphs, text)
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n")
}

// ownInstructions tells an agent how a selection works, and which playbooks its caller may open.
func ownInstructions(p *plan.Plan, caller activation.Principal) string {
	var sentences []string
	if hasStagedWrites(p) {
		sentences = append(sentences, instructions.With().In(p.Spec.Language))
	} else if slices.ContainsFunc(p.Skills, (*plan.Skill).IsWrite) {
		sentences = append(sentences, aboutImmediate.With().In(p.Spec.Language))
	}
	if len(p.Playbooks) > 0 {
		sentences = append(sentences, aboutPlaybooks.With().In(p.Spec.Language))
	}
	return strings.Join(sentences, " ") + playbookList(p, caller)
}

// playbookList lists the playbooks that a caller may open in a new room, with their goals.
func playbookList(p *plan.Plan, caller activation.Principal) string {
	newRoom := journey.Transition{Plan: p, Room: &journey.Room{}, Caller: caller}
	eligible := newRoom.Principal().Eligible(p.Playbooks)
	if len(eligible) == 0 {
		return ""
	}
	lines := []string{"", listPlaybooks.With().In(p.Spec.Language)}
	for _, playbook := range eligible[:min(len(eligible), activation.MaxListed)] {
		lines = append(lines, "- "+playbook.Name+": "+playbook.Goal)
	}
	if more := len(eligible) - activation.MaxListed; more > 0 {
		lines = append(lines, listMore.With(more).In(p.Spec.Language))
	}
	return strings.Join(lines, "\n")
}
