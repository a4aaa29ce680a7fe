package admin

import (
	"errors"
	"fmt"
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// Erasure is the body of POST /admin/erase.
type Erasure struct {
	Caller string `json:"caller"`
}

// Restored is the answer of POST /admin/restore.
type Restored struct {
	Rows int `json:"rows"`
}

func (p *port) backup(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/jsonl")
	if err := p.Store.Backup(r.Context(), w); err != nil {
		p.Logger.Error("the backup was cut short", "error", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (p *port) restore(w http.ResponseWriter, r *http.Request) error {
	rows, err := p.Store.Restore(r.Context(), r.Body)
	if errors.Is(err, store.ErrBadBackup) || errors.Is(err, store.ErrNotEmpty) {
		return fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	if err != nil {
		return err
	}
	httpjson.Write(w, Restored{rows})
	return nil
}

func (p *port) erase(w http.ResponseWriter, r *http.Request) error {
	var erasure Erasure
	if err := httpjson.Read(w, r, &erasure); err != nil {
		return err
	}
	if err := p.Station.Erase(r.Context(), erasure.Caller); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
