package station

import (
	"cmp"
	"context"
	"fmt"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
)

// PostEvent queues an automation event in its room, where it waits for the next call that finds no playbook open.
func (s *Station) PostEvent(ctx context.Context, sender protocol.Caller, event protocol.Event) error {
	served, err := s.servedTo(sender)
	if err != nil {
		return err
	}
	if !plan.Audience(served.Spec.Events.Profiles).Names(activation.Identify(served.Plan, sender).Profiles) {
		return fmt.Errorf("%w: only a caller with one of the station's events.profiles may post events", protocol.ErrForbidden)
	}
	return s.Deliver(ctx, sender.ID, event)
}

// Deliver is PostEvent for a sender that is already known to be allowed.
func (s *Station) Deliver(ctx context.Context, sender string, event protocol.Event) error {
	key, refused := s.rooms.Served().Key(cmp.Or(event.Caller, sender), event.Room)
	if refused != nil || !protocol.IsID(event.ID) || !protocol.IsID(event.Type) || !protocol.IsID(key.Caller) {
		return fmt.Errorf("%w: an event needs an id, a type and a room, each printable text of at most %d bytes", protocol.ErrInvalid, protocol.MaxIDBytes)
	}
	entry := s.rooms.Served().Stamp(&protocol.LogEntry{Event: protocol.EventPosted, By: sender, Reason: event.Type}, key, s.Now())
	err := s.Store.PostEvent(ctx, key, protocol.QueuedEvent{Sender: sender, ID: event.ID, Type: event.Type, At: entry.Time}, entry)
	if err == nil && entry.ID != "" { // An event that was seen before gets no entry.
		s.Logged(entry)
		if recorded := s.newEvent(s.rooms.Served(), recording.Posted, key); recorded != nil {
			recorded.EventType = event.Type
			s.record(recorded)
		}
	}
	return err
}
