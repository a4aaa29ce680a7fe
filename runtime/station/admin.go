package station

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
)

// RoomView is a room as an admin sees it.
type RoomView struct {
	protocol.RoomKey
	Active  time.Time        `json:"active"`
	Journey *journey.Journey `json:"journey,omitempty"`
	// Steps is the state of the open journey.
	Steps []protocol.StepView `json:"steps,omitempty"`
	Lines []*journey.Line     `json:"lines"`
	// Stranded lists the partly sent lines whose journey has ended, and the undos of such journeys.
	Stranded []*journey.Line `json:"stranded,omitempty"`
	Memory   map[string]any  `json:"memory,omitempty"`
	// Submitting is true while a submit holds the room.
	Submitting bool `json:"submitting,omitempty"`
}

// UnsettledLine is a line that has been partly sent, and has a call that is unknown or cannot be sent.
type UnsettledLine struct {
	protocol.RoomKey
	Line *journey.Line `json:"line"`
	// Attempt should be named in a settlement, so that the settlement cannot apply to a later attempt.
	Attempt int `json:"attempt"`
	// Stranded is true if the line's journey has ended, so that no agent will finish it.
	Stranded bool `json:"stranded,omitempty"`
}

// SettleRequest is an admin's settlement of an unsettled line.
type SettleRequest struct {
	protocol.RoomKey
	journey.Settlement
}

// administer applies an admin's change to a stored room, and commits it.
func (s *Station) administer(ctx context.Context, key protocol.RoomKey, exclusive bool, change func(*journey.Transition) error) error {
	err := s.rooms.Update(ctx, key, exclusive, func(txn *rooms.Txn) error {
		if !txn.Exists() {
			return fmt.Errorf("%w: caller %q has no room %q", protocol.ErrNotFound, key.Caller, key.Room)
		}
		return change(txn.State)
	})
	if rooms.CannotOpen(err) {
		return fmt.Errorf("%w: %w", protocol.ErrConflict, err)
	}
	return err
}

// Room returns a room as an admin sees it.
func (s *Station) Room(ctx context.Context, caller, room string) (view RoomView, err error) {
	key := protocol.RoomKey{Caller: caller, Room: room}
	err = s.administer(ctx, key, false, func(state *journey.Transition) error {
		view = RoomView{
			RoomKey: key, Active: state.Room.Active, Journey: state.Room.Journey, Lines: append([]*journey.Line{}, state.Room.Lines...),
			Stranded: state.Room.Stranded, Memory: state.Room.Memory, Submitting: state.Room.Submit != nil,
		}
		if open := state.ViewJourney(state.ProgressOf(state.Room.Lines)); open != nil {
			view.Journey, view.Steps = new(*view.Journey), open.Steps
			view.Journey.Procedure, view.Journey.Tasks = nil, nil // They are a stored format, and not part of the API.
		}
		return nil
	})
	return redact.Copy(view), err
}

// EndRequest is an admin's request to end a room's journey, or to reset the room.
type EndRequest struct {
	protocol.RoomKey
	Reason string `json:"reason"`
	// Journey is the id of the journey that the admin has looked at. If it is empty, any journey is ended.
	Journey string `json:"journey,omitempty"`
}

func (e EndRequest) check(room *journey.Room) error {
	if e.Journey != "" && (room.Journey == nil || room.Journey.ID != e.Journey) {
		return fmt.Errorf("%w, because journey %q is no longer the room's open journey", journey.ErrStale, protocol.Truncate(e.Journey, protocol.MaxIDBytes))
	}
	return nil
}

// EndJourney ends a room's journey, whatever its playbook says.
func (s *Station) EndJourney(ctx context.Context, request EndRequest) error {
	return s.intervene(ctx, request.RoomKey, recording.Ended, func(state *journey.Transition, _ *recording.Intervention) error {
		if err := request.check(state.Room); err != nil {
			return err
		}
		if state.EndByAdmin(request.Reason) != nil {
			return fmt.Errorf("%w: the room has no open journey", protocol.ErrNotFound)
		}
		return nil
	})
}

// Reset starts a new conversation in a room. A partly sent line stays on the admin's list.
func (s *Station) Reset(ctx context.Context, request EndRequest) error {
	err := s.intervene(ctx, request.RoomKey, recording.Reset, func(state *journey.Transition, _ *recording.Intervention) error {
		if err := request.check(state.Room); err != nil {
			return err
		}
		state.ResetByAdmin(rand.Text(), request.Reason)
		return nil
	})
	if errors.Is(err, journey.ErrDamagedRoom) {
		err = s.rooms.ReplaceIfDamaged(ctx, request.RoomKey, request.Reason)
	}
	if err == nil || errors.Is(err, protocol.ErrNotFound) { // A room that has only made reads is not stored, but may have sessions.
		s.endSessions(ctx, toolcall.Owner{Caller: request.Caller, Room: request.Room})
	}
	return err
}

// Erase deletes a caller's conversations, requests and recordings.
func (s *Station) Erase(ctx context.Context, caller string) error {
	if caller == "" {
		return fmt.Errorf("%w: the caller is required", protocol.ErrInvalid)
	}
	// A damaged room that is marked as unsettled must not block the erasure.
	unsettled, err := s.Store.UnsettledRooms(ctx)
	for _, key := range unsettled {
		if key.Caller == caller {
			err = errors.Join(err, s.rooms.ReplaceIfDamaged(ctx, key, ""))
		}
	}
	if err != nil {
		return err
	}
	entry := s.rooms.Served().Stamp(&protocol.LogEntry{Event: protocol.EventErased, By: "admin"}, protocol.RoomKey{Caller: caller}, s.Now())
	// No call has this fingerprint, so a retry with an old key is refused.
	err = s.Store.Erase(ctx, caller, journey.EncodeReceipt(&journey.Receipt{Fingerprint: protocol.EventErased}), entry)
	if err != nil {
		return err
	}
	s.Logged(entry)
	s.rooms.ForgetRepaired(ctx)
	return s.EndSessions(ctx, toolcall.Owner{Caller: caller})
}

// Unsettled lists the lines that may need an admin, except those of a submit in progress.
func (s *Station) Unsettled(ctx context.Context) ([]UnsettledLine, error) {
	keys, err := s.Store.UnsettledRooms(ctx)
	if err != nil {
		return nil, err
	}
	all, unknownCalls := []UnsettledLine{}, map[string]bool{}
	for _, key := range keys {
		room := &journey.Room{}
		if err := s.rooms.Update(ctx, key, false, func(txn *rooms.Txn) error {
			room = txn.State.Room
			return nil
		}); err != nil && !rooms.CannotOpen(err) {
			return nil, err
		}
		for _, line := range room.Unsettled() {
			if room.Submit != nil && slices.Contains(room.Submit.Lines, line.ID) || line.Undo != nil && !line.NeedsAdmin() {
				continue
			}
			all = append(all, UnsettledLine{key, redact.Copy(line), line.AttemptToSettle(""), slices.Contains(room.Stranded, line)})
			if line.NeedsAdmin() && line.UnknownCall() == nil { // No agent can finish an undo, so it needs the same alert.
				unknownCalls[line.Undo.Journey] = true
			}
			for _, call := range line.Calls {
				if call.State == protocol.Unknown {
					unknownCalls[call.Key] = true // The lines of a group share one call.
				}
			}
		}
	}
	s.unknownCalls.Store(int64(len(unknownCalls)))
	return all, nil
}

// UnknownCalls returns how many calls were unknown, and how many undos had stopped, when the unsettled lines were last listed, which Maintain also does.
func (s *Station) UnknownCalls() int { return int(s.unknownCalls.Load()) }

// Settle records whether an unknown call was sent, or gives up on a partly sent line.
func (s *Station) Settle(ctx context.Context, request SettleRequest) error {
	if !slices.Contains([]protocol.State{protocol.Sent, protocol.Failed, protocol.Dropped}, request.Outcome) {
		return fmt.Errorf("%w: the outcome must be sent, failed or dropped", protocol.ErrInvalid)
	}
	return s.intervene(ctx, request.RoomKey, recording.Settled, func(state *journey.Transition, details *recording.Intervention) error {
		details.Line, details.Call, details.Outcome = request.Line, request.Call, request.Outcome
		details.Response = state.RecordableResponse(request.Settlement)
		return state.Settle(request.Settlement)
	})
}
