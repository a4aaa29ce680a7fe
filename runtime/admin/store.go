package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// Erasure is the body of POST /admin/erase.
type Erasure struct {
	Caller string `json:"caller"`
}

// Restored is the response of POST /admin/restore.
type Restored struct {
	Rows int `json:"rows"`
}

func (p *port) backup(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/jsonl")
	if err := p.Store.Backup(r.Context(), w); err != nil {
		p.Logger.Error("sending the backup failed part way", "error", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (p *port) restore(w http.ResponseWriter, r *http.Request) error {
	rows, err := p.Store.Restore(r.Context(), r.Body)
	if errors.Is(err, store.ErrBadBackup) || errors.Is(err, store.ErrNotEmpty) {
		return fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	return respond(w, Restored{rows}, err)
}

func (p *port) erase(ctx context.Context, erasure Erasure) error {
	return p.Station.Erase(ctx, erasure.Caller)
}
