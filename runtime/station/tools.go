package station

import (
	"context"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/render"
	"convoy.dev/convoy/runtime/rooms"
)

// schemaTimeout is how long a tool list waits, in total, for schemas that have never been fetched.
const schemaTimeout = 2 * time.Second

// Tools lists a caller's tools. The list depends on the room, which may be "", only under tools: step.
func (s *Station) Tools(ctx context.Context, caller protocol.Caller, room string) (tools []protocol.Tool) {
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	served := s.rooms.Served().Plan
	principal := activation.Identify(served, caller)
	writes, isNarrowed := s.listedWrites(ctx, caller, room)
	for _, skill := range served.Skills {
		if !render.IsListed(principal, skill) || isNarrowed && skill.IsWrite() && !slices.Contains(writes, skill.Name) {
			continue
		}
		read := &engine.ReadSchema{Skill: skill}
		if s.readSchema(ctx, read); read.Err != nil {
			read.Schema = inputschema.Any
		}
		if !errors.Is(read.Err, toolcall.ErrAppOnly) {
			tools = append(tools, render.SkillTool(served, skill, read.Schema))
		}
	}
	return append(tools, render.OwnTools(served, principal)...)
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

// Instructions tells an agent how a selection works, and which playbooks its caller may open.
func (s *Station) Instructions(caller protocol.Caller) string {
	served := s.rooms.Served().Plan
	return render.Instructions(served, activation.Identify(served, caller))
}

// Language returns the language of the station's messages.
func (s *Station) Language() string { return s.rooms.Served().Spec.Language }

// Discovery returns the station's public URL and its OIDC issuer. Either may be "".
func (s *Station) Discovery() (publicURL, issuer string) {
	if served := s.rooms.Served(); served != nil && served.Spec.Auth.OIDC != nil {
		return served.Spec.PublicURL, served.Spec.Auth.OIDC.Issuer
	}
	return "", ""
}
