package journey

import (
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

// JournalEntry records one attempt at a call, or one call that a submit held back. It is written before
// the call is made and completed once with the outcome, and it lasts as long as the conversation.
//
// The room is stored whole at the start and the end of a submit. In between, each commit stores only
// journal entries, so that the cost of a call does not depend on the size of the room.
type JournalEntry struct {
	// SubmitBegan, Submit and Position identify the entry within its conversation.
	SubmitBegan time.Time `json:"-"`
	Submit      int       `json:"-"`
	Position    int       `json:"position"`
	// Journey is the id of the open journey, or "".
	Journey string              `json:"journey,omitempty"`
	Report  protocol.CallReport `json:"report"`
	Lines   []JournalLine       `json:"lines"`
}

// JournalLine is the state in which an attempt left one of its lines.
type JournalLine struct {
	ID   string `json:"id"`
	Task string `json:"task,omitempty"`
	// Call has its Intent only while it is being sent, so that the arguments do not outlive the line.
	Call          Call   `json:"call"`
	Attempts      int    `json:"attempts,omitempty"`
	Errors        int    `json:"errors,omitempty"`
	RateLimitSlot string `json:"slot,omitempty"`
	Submitted     bool   `json:"submitted,omitempty"`
}

// NeedsRoom reports whether the entry must be committed together with the whole room. That is so if
// its call is unknown, because only the room keeps the arguments for a resend and for the admin.
func (e JournalEntry) NeedsRoom() bool {
	return slices.ContainsFunc(e.Lines, func(line JournalLine) bool { return line.Call.State == protocol.Unknown })
}

// UpdateJournal adds an entry to the effects for each call of the submit that is new or has ended since the last update.
func (t *Transition) UpdateJournal() {
	submit := t.Room.Submit
	for position := submit.journaled; position < len(submit.Calls); position++ {
		report := submit.Calls[position]
		entry := JournalEntry{SubmitBegan: submit.BeganAt, Submit: t.Room.Submits, Position: position, Report: *report}
		if t.Room.Journey != nil {
			entry.Journey = t.Room.Journey.ID
		}
		for _, line := range t.Room.linesOf(report) {
			call := *line.call(report.Call)
			if call.State != protocol.Sending {
				call.Intent = nil
			}
			entry.Lines = append(entry.Lines, JournalLine{line.ID, line.Task, call, line.Attempts, line.Errors, line.RateLimitSlot, line.Submitted})
		}
		t.Journal = append(t.Journal, entry)
	}
	submit.journaled = submit.EndedCalls()
}

// EndedCalls counts the calls that have an outcome. Only the last call of a submit can still be running.
func (s *Submit) EndedCalls() int {
	if last := len(s.Calls) - 1; last >= 0 && s.Calls[last].State == protocol.Sending {
		return last
	}
	return len(s.Calls)
}

// ApplyJournal brings a stored room up to date with the entries of its submit, from position EndedCalls on.
func (t *Transition) ApplyJournal(encodedEntries [][]byte) error {
	submit := t.Room.Submit
	for _, encoded := range encodedEntries {
		var entry JournalEntry
		err := exactjson.DecodeInto(encoded, &entry)
		lines := t.Room.linesOf(&entry.Report)
		if err != nil || entry.Position != submit.EndedCalls() || len(lines) != len(entry.Lines) {
			return fmt.Errorf("%w: entry %d of its journal is missing or damaged", ErrDamagedRoom, submit.EndedCalls())
		}
		submit.Calls = append(submit.Calls[:entry.Position], &entry.Report)
		for i, line := range lines {
			recorded := entry.Lines[i]
			line.record(recorded.Call)
			line.Attempts, line.Errors, line.RateLimitSlot = recorded.Attempts, recorded.Errors, recorded.RateLimitSlot
			if recorded.Submitted && !line.Submitted {
				t.markSubmitted(line)
			}
			t.recordInHistory(line)
		}
	}
	if !t.Room.isComplete() {
		return fmt.Errorf("%w: a part of its journal is missing", ErrDamagedRoom)
	}
	submit.journaled = submit.EndedCalls()
	t.Effects = Effects{} // They were committed with the entries.
	return nil
}

func (r *Room) linesOf(report *protocol.CallReport) []*Line {
	lines := r.Lines
	if r.Submit != nil && r.Submit.Undo {
		lines = r.Stranded
	}
	return filter(lines, func(line *Line) bool { return slices.Contains(report.Lines, line.ID) })
}
