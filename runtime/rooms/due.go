package rooms

import (
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
)

// headStart is how long an agent's own call has to do the work that it has left in a room, before any replica may.
const headStart = 2 * time.Second

func (t *Txn) dueAt() time.Time {
	due := t.State.Room.DueAt(t.State.Now)
	if !due.IsZero() && t.call.Request.Tool != "" && t.State.Room.Submit == nil {
		return due.Add(headStart)
	}
	return due
}

// FinishedRuns reads the undos of a journey's finished runs. One that cannot be decoded is left out, which the undo notices.
func (t *Txn) FinishedRuns(ctx context.Context, id string) (runs []journey.ArchivedRun, err error) {
	entries, err := t.rooms.store.FinishedRuns(ctx, t.Key, id)
	for _, entry := range entries {
		var run journey.ArchivedRun
		if exactjson.DecodeInto(entry, &run) == nil && !slices.Contains(run.Calls, nil) {
			runs = append(runs, run)
		}
	}
	return runs, err
}
