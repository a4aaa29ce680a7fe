package rooms

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// retryInterval is the pause between attempts at a commit.
const retryInterval = 200 * time.Millisecond

// Author says who has changed a room.
type Author int

const (
	// ByCaller is the room's own caller, whose changes count as activity.
	ByCaller Author = iota
	// ByGateway is the gateway's own work. It is stored even in a full room, where a wait must still be able to end.
	ByGateway
	// ByOther is anyone else, such as an admin or an approver.
	ByOther
)

// CommitIfChanged commits a change that does not hold the room.
func (t *Txn) CommitIfChanged(ctx context.Context, author Author) error {
	room, now := t.State.Room, t.State.Now
	if offersTooLarge(room.Offers) {
		return ErrTooLarge
	}
	isActivity := author == ByCaller && room.Submit == nil
	if isActivity && room.SelectionVersion != t.selectionVersion { // The room has certainly changed, so one encoding is enough.
		room.Active, isActivity = now, false
	}
	encoded := journey.EncodeRoom(room)
	changed := !bytes.Equal(encoded, t.stored)
	switch {
	case changed && room.Submit != nil:
		return ErrBusy
	case changed && author != ByGateway && journey.IsTooLarge(encoded, 0) && journey.SizeOf(encoded) > journey.SizeOf(t.stored):
		return ErrTooLarge
	case isActivity && (changed || t.Exists() && now.Sub(room.Active) > t.Served.ActivityResolution()):
		room.Active = now
		return t.Commit(ctx)
	default:
		return t.commitEncoded(ctx, encoded)
	}
}

// Commit stores the room, if it has changed, together with the effects.
func (t *Txn) Commit(ctx context.Context) error {
	return t.commitEncoded(ctx, journey.EncodeRoom(t.State.Room))
}

func (t *Txn) commitEncoded(ctx context.Context, encoded []byte) error {
	var room *store.RoomState
	if !bytes.Equal(encoded, t.stored) && t.Key.Room != "" { // A read that names no room stores none.
		room = t.roomState(encoded)
	} else if len(t.State.LogEntries)+len(t.State.EventsTaken) == 0 && t.State.Unanswered == nil {
		return nil
	}
	return t.commitEffects(ctx, room, nil)
}

// roomState describes the room for a commit. encoded is nil if the stored room is kept.
func (t *Txn) roomState(encoded []byte) *store.RoomState {
	room := t.State.Room
	return &store.RoomState{
		From: t.version, To: store.NewVersion(), UID: room.UID, State: encoded, Active: room.Active, Due: t.dueAt(),
		Unsettled: room.Submit != nil || len(room.Unsettled()) > 0, Approvals: t.changedApprovals(),
	}
}

// commitEffects stores the effects that have been collected, with the room unless that is nil.
func (t *Txn) commitEffects(ctx context.Context, room *store.RoomState, releasedLocks []string) error {
	if room != nil && !t.Exists() && !strings.HasPrefix(t.Key.Room, protocol.CallRoomPrefix) {
		if err := t.takeQuota(ctx); err != nil {
			return err
		}
	}
	commit := t.newCommit(room, releasedLocks)
	if err := t.save(ctx, commit); err != nil {
		return err
	}
	if room != nil && room.State != nil {
		t.stored, t.selectionVersion = room.State, t.State.Room.SelectionVersion
	}
	t.State.Effects, t.receiptsExpired, t.approvals = journey.Effects{}, time.Time{}, approvalIDs(t.State.Room)
	t.call.Locks.released(releasedLocks)
	for _, entry := range commit.Log {
		t.rooms.logged(entry)
	}
	return nil
}

func (t *Txn) newCommit(room *store.RoomState, releasedLocks []string) store.Commit {
	effects, now := &t.State.Effects, t.rooms.now()
	commit := store.Commit{
		Key: t.Key, Room: room, At: t.State.Now, Essential: t.essential, ReceiptsExpired: t.receiptsExpired,
		Log: effects.LogEntries, EventsTaken: effects.EventsTaken, Decisions: effects.Decisions,
		LabelUpdates: effects.LabelUpdates, SkillUses: effects.SkillUses, Unanswered: t.unansweredRow(effects.Unanswered),
		RateLimitSlots: store.RateLimitSlots{At: now, Taken: effects.SlotsTaken, Released: effects.SlotsReleased},
		Locks:          store.LockUpdate{Holder: t.call.Locks.holder(), Released: releasedLocks, CallLocks: effects.CallLocks, Resolved: effects.ResolvedCalls},
	}
	for _, entry := range effects.LogEntries {
		if entry.Time.IsZero() {
			t.Served.Stamp(entry, t.Key, now).TraceID = t.call.Request.TraceID
		}
	}
	for _, receipt := range effects.Receipts {
		commit.Receipts = append(commit.Receipts, store.Receipt{Name: receipt.Name, At: t.State.Now, Answer: journey.EncodeReceipt(&receipt)})
	}
	for _, run := range effects.ArchivedRuns {
		commit.FinishedRuns = append(commit.FinishedRuns, store.FinishedRun{Journey: run.Journey, Position: run.Position, Entry: exactjson.Encode(run)})
	}
	// A room that is stored whole already has the intent. The entry of an intent that the store rejected is
	// followed by one that says held, which replaces it.
	for _, entry := range effects.Journal {
		if room.State == nil || entry.Report.State != protocol.Sending {
			row := store.JournalRow{Began: entry.SubmitBegan, Submit: entry.Submit, Position: entry.Position, Entry: exactjson.Encode(entry)}
			commit.Journal = append(commit.Journal, row)
		}
	}
	return commit
}

func (t *Txn) save(ctx context.Context, commit store.Commit) error {
	err := t.rooms.store.Commit(ctx, commit)
	if errors.Is(err, store.ErrCommitUncertain) && commit.Room != nil && t.confirm(ctx, commit) {
		err = nil
	}
	if err == nil && commit.Room != nil {
		t.version = commit.Room.To
	}
	if err == nil && commit.Unanswered != nil {
		t.lease.unanswered = commit.Unanswered
		t.call.watchConnection(commit.Unanswered)
	}
	return err
}

// confirm repeats a commit that may or may not have been stored, until it is known to be stored. If someone
// else has written the room since, it stays uncertain, because deciding the call again might add its line twice.
func (t *Txn) confirm(ctx context.Context, commit store.Commit) bool {
	ctx, cancel := context.WithTimeout(ctx, Lease)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(retryInterval) {
		switch err := t.rooms.store.Commit(ctx, commit); {
		case err == nil:
			return true
		case errors.Is(err, store.ErrConflict):
			if _, version, err := t.rooms.store.Room(ctx, t.Key); err == nil {
				return version == commit.Room.To
			}
		}
	}
	return false
}

// Approval is a line that waits for approval, as its approver sees it.
type Approval struct {
	ID string `json:"id"`
	protocol.RoomKey
	AskedAt time.Time `json:"askedAt"`
	Skill   string    `json:"skill"`
	Line    string    `json:"line"`
	Kind    string    `json:"kind"`
	Label   string    `json:"label"`
	// Item is the line's data, and Calls is what will be sent.
	Item  map[string]any     `json:"item"`
	Calls []*journey.Preview `json:"calls"`
}

// changedApprovals lists the approvals that the room waits for. It returns nil if the store already has that list.
func (t *Txn) changedApprovals() []store.Approval {
	if slices.Equal(approvalIDs(t.State.Room), t.approvals) {
		return nil
	}
	approvals := []store.Approval{}
	for _, line := range t.State.Room.AwaitingApproval() {
		asked := line.Approval
		shown := Approval{asked.ID, t.Key, asked.AskedAt, line.Skill, line.ID, line.Kind, line.Label, line.Item, asked.Calls}
		approvals = append(approvals, store.Approval{ID: asked.ID, Skill: line.Skill, At: asked.AskedAt, Request: redact.Encode(shown)})
	}
	return approvals
}
