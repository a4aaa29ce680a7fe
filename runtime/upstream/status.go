package upstream

import (
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/status"
)

// Status returns the last known state of the plan's tool servers, and the tools that they lack. It does not
// contact them.
func (p *Pool) Status(served *plan.Plan) ([]status.Upstream, []status.MissingTool) {
	servers, lists := *p.servers.Load(), map[string]*toolList{}
	upstreams, missing := []status.Upstream{}, []status.MissingTool{}
	for _, upstream := range served.Spec.Upstreams {
		if t := servers[upstream.Name]; t != nil && t.perCaller {
			upstreams = append(upstreams, t.statusForCallers())
		} else if t != nil {
			list := t.common.tools.known.Load()
			lists[upstream.Name] = list
			upstreams = append(upstreams, status.Upstream{
				Name: upstream.Name, Reachable: list.failure == "", Listed: list.byName != nil,
				Tools: len(list.byName), Message: list.failure,
			})
		}
	}
	for _, skill := range served.Skills {
		missing = append(missing, missingTools(skill, lists)...)
	}
	return upstreams, missing
}

// statusForCallers describes a server that has a tool list for each caller. No tool counts as missing, because a caller
// may not be meant to have it.
func (t *toolServer) statusForCallers() status.Upstream {
	report := status.Upstream{Name: t.name, Reachable: true, Message: "each caller gets their own tool list, with their own credential"}
	if unusable := t.settings.Load().unusable; unusable != nil {
		report.Reachable, report.Message = false, unusable.Error()
	} else if failure := t.connectionFailure.Load(); failure != nil && *failure != nil {
		report.Reachable, report.Message = false, reasonNotConnected("the tool server", *failure)
	}
	return report
}

func missingTools(skill *plan.Skill, lists map[string]*toolList) []status.MissingTool {
	var missing []status.MissingTool
	reported := map[[2]string]bool{}
	for i, call := range skill.Calls() {
		list, key := lists[call.Upstream], [2]string{call.Upstream, call.Tool}
		if list == nil || list.byName == nil || reported[key] {
			continue
		}
		report := func(reason, message string) {
			reported[key] = true
			missing = append(missing, status.MissingTool{
				Skill: skill.Name, Upstream: call.Upstream, Tool: call.Tool, Reason: reason, Message: message,
			})
		}
		switch found := list.byName[call.Tool]; {
		case found == nil:
			report(status.ToolNotListed, fmt.Sprintf("upstream %q does not list the tool %q", call.Upstream, call.Tool))
		case found.info.AppOnly && i >= len(skill.Lookups): // A lookup is the gateway's own call.
			report(status.ToolAppOnly, fmt.Sprintf("upstream %q offers the tool %q only to its own app, so the skill is hidden from models: remove the skill",
				call.Upstream, call.Tool))
		case skill.Input == nil && call == skill.Passthrough():
			if schema, err := found.schema(); err != nil {
				report(status.SchemaUnusable, fmt.Sprintf("tool %q of upstream %q: %s; set the skill's own input schema",
					call.Tool, call.Upstream, truncate(err.Error())))
			} else if i := slices.IndexFunc(skill.ExtraNames, schema.Declares); i >= 0 {
				report(status.InputNeeded, fmt.Sprintf("extraInput has %q, which is never sent although the tool takes it: declare it in the skill's input instead", skill.ExtraNames[i]))
			}
		case skill.Borrows != nil && call == skill.Borrows.From:
			if why := whyInputIsNeeded(skill.Borrows, found); why != "" {
				report(status.InputNeeded, "the skill needs an input, because "+why+", so an agent is not told what to pass")
			}
		}
	}
	return missing
}

func whyInputIsNeeded(borrowed *plan.BorrowedInput, from *tool) string {
	schema, err := from.schema()
	if err != nil {
		return "the tool's schema is unusable"
	}
	switch name, isMissing := borrowed.Missing(schema); {
	case !isMissing:
		return ""
	case name == "":
		return "it reads its arguments as a whole"
	default:
		return fmt.Sprintf("it reads the argument %q, which the tool does not have", name)
	}
}
