package station

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// maxApprovals bounds one list of the lines that wait.
const maxApprovals = 200

// Approval is a line that waits, as its approver sees it.
type Approval struct {
	ID string `json:"id"`
	protocol.RoomKey
	AskedAt time.Time `json:"askedAt"`
	Skill   string    `json:"skill"`
	Line    string    `json:"line"`
	Kind    string    `json:"kind"`
	Label   string    `json:"label"`
	// Item is the line's data, and Calls what will be sent.
	Item  map[string]any     `json:"item"`
	Calls []*journey.Preview `json:"calls"`
}

// The decisions of an approver.
const (
	Approve = "approve"
	Reject  = "reject"
)

// ApprovalDecision is what an approver says of a line.
type ApprovalDecision struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason,omitempty"`
}

// AbandonRequest asks to end another caller's journey.
type AbandonRequest struct {
	protocol.RoomKey
	Reason string `json:"reason"`
}

func approvalIDs(room *journey.Room) (ids []string) {
	for _, line := range room.AwaitingApproval() {
		ids = append(ids, line.Approval.ID)
	}
	return ids
}

// changedApprovals lists the requests that wait in the room, or gives nil if the store has those already.
func (v *visit) changedApprovals() []store.Approval {
	if slices.Equal(approvalIDs(v.Room), v.awaiting) {
		return nil
	}
	approvals := []store.Approval{}
	for _, line := range v.Room.AwaitingApproval() {
		asked := line.Approval
		shown := Approval{asked.ID, v.key, asked.AskedAt, line.Skill, line.ID, line.Kind, line.Label, line.Item, asked.Calls}
		approvals = append(approvals, store.Approval{ID: asked.ID, Skill: line.Skill, At: asked.AskedAt, Request: exactjson.Encode(shown)})
	}
	return approvals
}

// approves reports whether a caller may decide on a skill's lines. A caller with no token could be the asker.
func (p *served) approves(caller protocol.Caller, profiles []string, name string) bool {
	skill := p.SkillByName[name]
	return skill != nil && skill.Approval != nil && skill.Approval.Profiles.Names(profiles) && caller.ID != protocol.Anonymous
}

// Approvals lists the oldest lines that a caller may approve.
func (s *Station) Approvals(ctx context.Context, approver protocol.Caller) ([]Approval, error) {
	served, err := s.servedTo(approver)
	if err != nil {
		return nil, err
	}
	profiles := served.identify(approver).Profiles
	if !slices.ContainsFunc(served.Skills, func(skill *plan.Skill) bool { return served.approves(approver, profiles, skill.Name) }) {
		return []Approval{}, nil
	}
	return s.listApprovals(ctx, func(a store.Approval) bool {
		return a.Caller != approver.ID && served.approves(approver, profiles, a.Skill)
	})
}

// AllApprovals lists the oldest lines that wait, for an admin.
func (s *Station) AllApprovals(ctx context.Context) ([]Approval, error) {
	return s.listApprovals(ctx, func(store.Approval) bool { return true })
}

func (s *Station) listApprovals(ctx context.Context, wanted func(store.Approval) bool) ([]Approval, error) {
	list, size := []Approval{}, 0
	for stored, err := range s.Store.Approvals(ctx) {
		if err != nil || len(list) == maxApprovals || size > MaxRoomBytes {
			return list, err
		}
		if wanted(stored) {
			list, size = append(list, Approval{}), size+len(stored.Request)
			if err := exactjson.DecodeInto(stored.Request, &list[len(list)-1]); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

// DecideApproval approves or rejects the line that waits under an id.
func (s *Station) DecideApproval(ctx context.Context, approver protocol.Caller, id string, ruling ApprovalDecision) error {
	served, err := s.servedTo(approver)
	switch {
	case err != nil:
		return err
	case ruling.Decision != Approve && ruling.Decision != Reject:
		return fmt.Errorf("%w: the decision is %s or %s", protocol.ErrInvalid, Approve, Reject)
	case len(ruling.Reason) > protocol.MaxReasonBytes:
		return fmt.Errorf("%w: the reason is past the limit of %d bytes", protocol.ErrInvalid, protocol.MaxReasonBytes)
	case !protocol.IsID(id):
		return fmt.Errorf("%w: %w", protocol.ErrNotFound, journey.ErrNotAwaited)
	}
	key, skill, err := s.Store.Approval(ctx, id)
	switch {
	case err != nil:
		return err
	case skill == "":
		return fmt.Errorf("%w: %w", protocol.ErrNotFound, journey.ErrNotAwaited)
	case key.Caller == approver.ID:
		return fmt.Errorf("%w: nobody decides on a line of their own", protocol.ErrForbidden)
	case !served.approves(approver, served.identify(approver).Profiles, skill):
		return fmt.Errorf("%w: only a caller with one of the skill's approval.profiles may decide", protocol.ErrForbidden)
	}
	err = s.administer(ctx, key, true, func(v *visit) error {
		v.Room.Active = v.Now // The agent gets a whole idle time-out to come back in.
		return v.DecideApproval(id, approver.ID, ruling.Decision == Approve, ruling.Reason)
	})
	if errors.Is(err, journey.ErrNotAwaited) {
		return fmt.Errorf("%w: %w", protocol.ErrNotFound, err)
	}
	return err
}

// Abandon ends someone else's journey, for a caller in its playbook's abandon.profiles.
func (s *Station) Abandon(ctx context.Context, supervisor protocol.Caller, request AbandonRequest) error {
	served, err := s.servedTo(supervisor)
	if err != nil {
		return err
	}
	key, refused := served.roomOf(request.Caller, request.Room)
	if refused != nil || !protocol.IsID(key.Caller) {
		return fmt.Errorf("%w: name the caller and the room", protocol.ErrInvalid)
	}
	// One answer for all, so that it tells nothing of another's room.
	forbidden := fmt.Errorf("%w: that room has no journey whose playbook lets this caller abandon it", protocol.ErrForbidden)
	profiles := served.identify(supervisor).Profiles
	if !slices.ContainsFunc(served.Playbooks, func(playbook *plan.Playbook) bool { return playbook.Abandon.Names(profiles) }) {
		return forbidden
	}
	err = s.administer(ctx, key, true, func(v *visit) error {
		if !v.EndBySupervisor(supervisor.ID, profiles, request.Reason) {
			return forbidden
		}
		return nil
	})
	if errors.Is(err, protocol.ErrNotFound) {
		return forbidden
	}
	return err
}
