package station

import (
	"context"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/render"
	"convoy.dev/convoy/runtime/rooms"
)

// listTimeout returns how long a tool list waits, in total, for schemas that have never been fetched. Hosts keep the list,
// so it waits longer if that is to be expected of a healthy server.
func listTimeout(served *plan.Plan) time.Duration {
	if slices.ContainsFunc(served.Spec.Upstreams, func(upstream v1alpha1.Upstream) bool { return upstream.IsListedLate() }) {
		return toolcall.LateListTimeout
	}
	return toolcall.ListTimeout
}

// Tools lists a caller's tools. The list depends on the room, which may be "", only under tools: step.
func (s *Station) Tools(ctx context.Context, caller protocol.Caller, room string) (tools []protocol.Tool) {
	served := s.rooms.Served().Plan
	ctx, cancel := context.WithTimeout(ctx, listTimeout(served))
	defer cancel()
	principal := activation.Identify(served, caller)
	writes, isNarrowed := s.listedWrites(ctx, caller, room)
	for _, skill := range served.Skills {
		if !render.IsListed(principal, skill) || isNarrowed && skill.IsWrite() && !slices.Contains(writes, skill.Name) {
			continue
		}
		schema, err := s.listedInput(ctx, caller, skill)
		if details, isOffered := s.detailsOf(ctx, served, caller, skill); isOffered && !errors.Is(err, toolcall.ErrAppOnly) {
			tools = append(tools, render.SkillTool(served, skill, schema, details))
		}
	}
	return append(tools, render.OwnTools(served, principal)...)
}

// listedInput returns a skill's input schema. It accepts anything if that is not known, and the error then says why.
func (s *Station) listedInput(ctx context.Context, caller protocol.Caller, skill *plan.Skill) (*inputschema.Schema, error) {
	read := &engine.ReadSchema{Skill: skill}
	if s.readSchema(ctx, caller, read); read.Err != nil {
		return inputschema.Any, read.Err
	}
	return read.Schema, nil
}

// InputSchema returns the schema of the arguments that a tool passes on, or nil if the caller has no such skill. It is
// shared, and must not be changed.
func (s *Station) InputSchema(ctx context.Context, caller protocol.Caller, tool string) map[string]any {
	served := s.rooms.Served().Plan
	skill := served.SkillByTool[tool]
	if skill == nil || len(skill.Profiles) > 0 && !activation.Identify(served, caller).MayCall(skill) {
		return nil
	}
	schema, _ := s.listedInput(ctx, caller, skill)
	return schema.Listed()
}

// detailsOf returns what the tool server says about the one tool behind a skill. isOffered is false if the server lists
// its tools for each caller, and leaves out for this caller a tool that the skill needs.
func (s *Station) detailsOf(ctx context.Context, served *plan.Plan, caller protocol.Caller, skill *plan.Skill) (_ toolcall.Details, isOffered bool) {
	var details toolcall.Details
	if s.Servers == nil {
		return details, true
	}
	calls := skill.MainCalls()
	for _, call := range calls {
		var err error
		details, err = s.Servers.Details(ctx, caller, call.Upstream, call.Tool)
		if errors.Is(err, toolcall.ErrNoSuchTool) && served.Upstream(call.Upstream).Auth.DependsOnCaller() {
			return details, false
		}
	}
	if len(calls) != 1 {
		return toolcall.Details{}, true
	}
	return details, true
}

// listedWrites returns the writes that a room's open playbook has narrowed its tool list to. If the room cannot be
// read, nothing is left out: the list is only a help, and each call is still checked.
func (s *Station) listedWrites(ctx context.Context, caller protocol.Caller, room string) (skills []string, isNarrowed bool) {
	served := s.rooms.Served()
	key, refused := served.Key(caller.ID, room)
	if refused != nil || !slices.ContainsFunc(served.Playbooks, func(playbook *plan.Playbook) bool { return playbook.NarrowsTools }) {
		return nil, false
	}
	_ = s.rooms.Update(ctx, key, false, func(txn *rooms.Txn) error {
		txn.State.Caller = activation.Identify(txn.State.Plan, caller)
		skills, isNarrowed = txn.State.ListedWrites()
		return nil
	})
	return skills, isNarrowed
}

// Instructions tells an agent how a selection works and which playbooks its caller may open, and adds the instructions
// of the tool servers that the caller's skills use.
func (s *Station) Instructions(ctx context.Context, caller protocol.Caller) string {
	served := s.rooms.Served().Plan
	ctx, cancel := context.WithTimeout(ctx, listTimeout(served))
	defer cancel()
	principal := activation.Identify(served, caller)
	var ofServers []render.ServerInstructions
	if s.Servers != nil {
		for _, upstream := range render.InstructingServers(served, principal) {
			ofServers = append(ofServers, render.ServerInstructions{Upstream: upstream, Text: s.Servers.Instructions(ctx, caller, upstream)})
		}
	}
	return render.Instructions(served, principal, ofServers)
}

// Language returns the language of the station's messages.
func (s *Station) Language() string { return s.rooms.Served().Spec.Language }

// Discovery returns the station's public URL, which may be "", and its OIDC issuer, which may be nil.
func (s *Station) Discovery() (publicURL string, issuer *v1alpha1.OIDC) {
	if served := s.rooms.Served(); served != nil {
		return served.Spec.PublicURL, served.Spec.Auth.OIDC
	}
	return "", nil
}
