package journey

import (
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// maxUnsentNamed keeps the room that holds only the notice of an expiry small.
const maxUnsentNamed = 20

func (t *Transition) idleFor(duration time.Duration) bool {
	return !t.Room.Active.IsZero() && t.Now.Sub(t.Room.Active) >= duration
}

// expire ends the room's conversation, and keeps a notice of the lines that it never sent.
func (t *Transition) expire() {
	room := t.Room
	room.Updates = filter(room.Updates, func(update protocol.Update) bool { return !isExpiryNotice(update) }) // Nobody came back for it.
	// A line that got an error may have taken effect.
	unsent := filter(room.Lines, func(line *Line) bool { return !line.Started() && line.Errors == 0 })
	idle := protocol.LogEntry{Event: protocol.EventExpired, By: ByStation, Reason: "the room was idle"}
	if room.Journey != nil {
		t.endUnfinished(idle)
	}
	if idle.Lines = t.discard(func(*Line) bool { return true }); len(idle.Lines) > 0 {
		t.Log(idle)
	}
	if named := min(len(unsent), maxUnsentNamed); named > 0 {
		t.LogEntries[len(t.LogEntries)-1].Unsent = len(unsent)
		t.tell(protocol.Update{Type: protocol.UpdateExpired, Lines: t.namesOf(unsent[:named]), More: len(unsent) - named})
	}
}

func isExpiryNotice(update protocol.Update) bool { return update.Type == protocol.UpdateExpired }

// HasExpiryNotice reports whether the agent has yet to be told of lines that an expiry has dropped.
func (r *Room) HasExpiryNotice() bool { return slices.ContainsFunc(r.Updates, isExpiryNotice) }

// KeepOnlyNotice prepares an expired room to be kept for one more idle timeout, and reports whether it has a notice
// of unsent lines that is worth that.
func (t *Transition) KeepOnlyNotice() bool {
	room := t.Room
	if !room.HasExpiryNotice() {
		return false
	}
	updates := filter(room.Updates, func(update protocol.Update) bool { return update.Type != protocol.UpdateRead })
	*room = Room{UID: room.UID, Serial: room.Serial, Submits: room.Submits, Writes: room.Writes, Updates: updates, ToolList: room.ToolList, Active: t.Now}
	return true
}
