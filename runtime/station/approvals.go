package station

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/store"
)

// maxApprovals limits the length of a list of waiting approvals.
const maxApprovals = 200

// The decisions of an approver.
const (
	Approve = "approve"
	Reject  = "reject"
)

// ApprovalDecision is an approver's answer about one line.
type ApprovalDecision struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason,omitempty"`
}

// AbandonRequest asks to end another caller's journey.
type AbandonRequest struct {
	protocol.RoomKey
	Reason string `json:"reason"`
}

// mayApprove reports whether a caller may decide on a skill's lines. A caller with no token may not, because they could be the one who asked.
func mayApprove(p *plan.Plan, caller protocol.Caller, profiles []string, name string) bool {
	return activation.MayApprove(p.SkillByName[name], profiles) && caller.ID != protocol.Anonymous
}

// Approvals lists the oldest lines that a caller may approve.
func (s *Station) Approvals(ctx context.Context, approver protocol.Caller) ([]rooms.Approval, error) {
	served, err := s.servedTo(approver)
	if err != nil {
		return nil, err
	}
	profiles := activation.Identify(served.Plan, approver).Profiles
	if !slices.ContainsFunc(served.Skills, func(skill *plan.Skill) bool { return mayApprove(served.Plan, approver, profiles, skill.Name) }) {
		return []rooms.Approval{}, nil
	}
	return s.listApprovals(ctx, func(a store.Approval) bool {
		return a.Caller != approver.ID && mayApprove(served.Plan, approver, profiles, a.Skill)
	})
}

// AllApprovals lists the oldest lines that wait for anyone's approval, for an admin.
func (s *Station) AllApprovals(ctx context.Context) ([]rooms.Approval, error) {
	return s.listApprovals(ctx, func(store.Approval) bool { return true })
}

func (s *Station) listApprovals(ctx context.Context, wanted func(store.Approval) bool) ([]rooms.Approval, error) {
	list, size := []rooms.Approval{}, 0
	for stored, err := range s.Store.Approvals(ctx) {
		if err != nil || len(list) == maxApprovals || size > journey.MaxRoomBytes {
			return list, err
		}
		if wanted(stored) {
			list, size = append(list, rooms.Approval{}), size+len(stored.Request)
			if err := exactjson.DecodeInto(stored.Request, &list[len(list)-1]); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

// DecideApproval approves or rejects the line that has this approval id.
func (s *Station) DecideApproval(ctx context.Context, approver protocol.Caller, id string, decision ApprovalDecision) error {
	served, err := s.servedTo(approver)
	switch {
	case err != nil:
		return err
	case decision.Decision != Approve && decision.Decision != Reject:
		return fmt.Errorf("%w: the decision must be %s or %s", protocol.ErrInvalid, Approve, Reject)
	case len(decision.Reason) > protocol.MaxReasonBytes:
		return fmt.Errorf("%w: the reason exceeds the limit of %d bytes", protocol.ErrInvalid, protocol.MaxReasonBytes)
	case !protocol.IsID(id):
		return journey.ErrNotAwaited
	}
	key, skill, err := s.Store.Approval(ctx, id)
	profiles := activation.Identify(served.Plan, approver).Profiles
	switch {
	case err != nil:
		return err
	case skill == "":
		return journey.ErrNotAwaited
	case key.Caller == approver.ID:
		return fmt.Errorf("%w: a caller cannot approve or reject their own line", protocol.ErrForbidden)
	case !mayApprove(served.Plan, approver, profiles, skill):
		return fmt.Errorf("%w: only a caller with one of the skill's approval.profiles may decide", protocol.ErrForbidden)
	}
	kind := recording.Rejected
	if decision.Decision == Approve {
		kind = recording.Approved
	}
	return s.intervene(ctx, key, kind, func(state *journey.Transition, details *recording.Intervention) error {
		if line := state.Room.OpenLine(func(line *journey.Line) bool { return line.Approval != nil && line.Approval.ID == id }); line != nil {
			details.Line, details.Profiles = line.ID, profiles
		}
		state.Room.Active = state.Now // The agent gets a full idle timeout in which to come back.
		return state.DecideApproval(id, approver.ID, decision.Decision == Approve, decision.Reason)
	})
}

// Abandon ends someone else's journey, for a caller in its playbook's abandon.profiles.
func (s *Station) Abandon(ctx context.Context, supervisor protocol.Caller, request AbandonRequest) error {
	served, err := s.servedTo(supervisor)
	if err != nil {
		return err
	}
	key, refused := served.Key(request.Caller, request.Room)
	if refused != nil || !protocol.IsID(key.Caller) {
		return fmt.Errorf("%w: the caller and the room are required", protocol.ErrInvalid)
	}
	// Every failure gets the same answer, so that it reveals nothing about another caller's room.
	forbidden := fmt.Errorf("%w: that room has no journey whose playbook lets this caller abandon it", protocol.ErrForbidden)
	profiles := activation.Identify(served.Plan, supervisor).Profiles
	if !slices.ContainsFunc(served.Playbooks, func(playbook *plan.Playbook) bool { return playbook.Abandon.Names(profiles) }) {
		return forbidden
	}
	err = s.intervene(ctx, key, recording.Abandoned, func(state *journey.Transition, details *recording.Intervention) error {
		if details.Profiles = profiles; !state.EndBySupervisor(supervisor.ID, profiles, request.Reason) {
			return forbidden
		}
		return nil
	})
	if errors.Is(err, protocol.ErrNotFound) {
		return forbidden
	}
	return err
}
