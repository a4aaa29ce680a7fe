package station

import (
	"cmp"
	"context"
	"fmt"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/store"
)

// PostEvent makes an automation event wait in its room, until that room's next call with no playbook open.
func (s *Station) PostEvent(ctx context.Context, sender Caller, event Event) error {
	served, err := s.servedTo(sender)
	if err != nil {
		return err
	}
	if !plan.Audience(served.Spec.Events.Profiles).Names(served.identify(sender).Profiles) {
		return fmt.Errorf("%w: only a caller with one of the station's events.profiles may post events", ErrForbidden)
	}
	return s.Deliver(ctx, sender.ID, event)
}

// Deliver is PostEvent for a sender that is already known to be allowed.
func (s *Station) Deliver(ctx context.Context, sender string, event Event) error {
	key, refused := s.served.Load().roomOf(cmp.Or(event.Caller, sender), event.Room)
	if refused != nil || !IsID(event.ID) || !IsID(event.Type) || !IsID(key.Caller) {
		return fmt.Errorf("%w: an event needs an id, a type and a room, each printable text of at most %d bytes", ErrInvalid, maxIDBytes)
	}
	v := s.blank(key)
	entry := v.log(store.Entry{Event: eventPosted, By: sender, Reason: event.Type}, nil)
	err := s.Store.PostEvent(ctx, key, store.Event{Sender: sender, ID: event.ID, Type: event.Type, At: v.Now}, entry)
	if err == nil && entry.ID != "" { // An event that was seen before gets no entry.
		s.publish(entry)
	}
	return err
}
