package station

import (
	"context"
	"encoding/json"
	"fmt"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
)

// HasContent reports whether any resource and any prompt of a tool server is exposed to a caller.
func (s *Station) HasContent(caller protocol.Caller) (resources, prompts bool) {
	served := s.rooms.Served().Plan
	profiles := activation.Identify(served, caller).Profiles
	return len(served.ExposedResources(profiles)) > 0, len(served.ExposedPrompts(profiles)) > 0
}

// contentRequest is a host's request about resources or prompts.
type contentRequest struct {
	toolcall.ContentRequest
	served    *rooms.Served
	exposures []plan.Exposure
}

// beginContent finds what the caller may have, and the sessions that its conversation uses. Call end afterwards.
func (s *Station) beginContent(ctx context.Context, from protocol.Request, content toolcall.Content) (_ contentRequest, end func(), _ error) {
	served, err := s.servedTo(from.Caller)
	if err != nil {
		return contentRequest{}, nil, err
	}
	key, refused := served.Key(from.Caller.ID, from.Room)
	if refused != nil { // No rule depends on a room here, so none is needed.
		key = protocol.RoomKey{Caller: from.Caller.ID}
	}
	request := contentRequest{ContentRequest: toolcall.ContentRequest{Caller: from.Caller, Owner: ownerOf(key, &from), Content: content}, served: served}
	profiles := activation.Identify(served.Plan, from.Caller).Profiles
	if request.exposures = served.ExposedResources(profiles); content.IsAboutPrompts() {
		request.exposures = served.ExposedPrompts(profiles)
	}
	return request, func() {
		if request.Owner.Call != "" && len(request.exposures) > 0 {
			s.endSessions(ctx, request.Owner)
		}
	}, nil
}

// ListContent returns the entries of a list that are exposed to the caller. A server that cannot be listed is left
// out, so that it does not hide the others.
func (s *Station) ListContent(ctx context.Context, from protocol.Request, list toolcall.ContentList) ([]json.RawMessage, error) {
	request, end, err := s.beginContent(ctx, from, toolcall.Content{Method: list.Method})
	if err != nil {
		return nil, err
	}
	defer end()
	exposed, seen := []json.RawMessage{}, map[string]bool{}
	for _, exposure := range request.exposures {
		request.Upstream = exposure.Upstream
		entries, err := s.Servers.List(ctx, request.ContentRequest, list.Member)
		if err != nil {
			s.Logger.Warn("A tool server's resources or prompts cannot be listed", "upstream", exposure.Upstream, "caller", from.Caller.ID, "reason", err)
		}
		for _, entry := range entries {
			if name := list.NameOf(entry); name != "" && exposure.Includes(name) && !seen[name] {
				exposed, seen[name] = append(exposed, entry), true
			}
		}
	}
	return exposed, nil
}

// GetContent gets a resource, a prompt or a completion from the first server that exposes it to the caller and has it.
// It returns protocol.ErrNotFound if none exposes it.
func (s *Station) GetContent(ctx context.Context, from protocol.Request, content toolcall.Content) (toolcall.Result, error) {
	request, end, err := s.beginContent(ctx, from, content)
	if err != nil {
		return toolcall.Result{}, err
	}
	defer end()
	result, err := toolcall.Result{}, fmt.Errorf("%w: %.200q", protocol.ErrNotFound, content.Subject())
	for _, exposure := range request.exposures {
		if request.Upstream = exposure.Upstream; exposure.Includes(content.Subject()) {
			// A server that is down may still be the one that has it, so only its own refusal leads to the next.
			if result, err = s.Servers.Get(ctx, request.ContentRequest), nil; result.Fault == nil || result.Fault.Code == nil {
				break
			}
		}
	}
	return result, err
}
