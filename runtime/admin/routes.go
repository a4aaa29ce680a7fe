package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

// room takes the room's key from the query, because hosts may choose ids that are not valid in a path.
func (p *port) room(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r, "caller", "room")
	if err != nil {
		return err
	}
	if query.Get("caller") == "" {
		return fmt.Errorf("%w: name the room with ?caller=CALLER&room=ROOM", protocol.ErrInvalid)
	}
	view, err := p.Station.Room(r.Context(), query.Get("caller"), query.Get("room"))
	return respond(w, view, err)
}

// endAction returns the route that ends a room's journey or resets the room.
func endAction(end func(context.Context, station.EndRequest) error) route {
	return action(func(ctx context.Context, request station.EndRequest) error {
		if request.Caller == "" || request.Reason == "" {
			return fmt.Errorf("%w: give the caller, the room, and a reason for the log", protocol.ErrInvalid)
		}
		return end(ctx, request)
	})
}

func (p *port) unreadable(w http.ResponseWriter, _ *http.Request) error {
	httpjson.Write(w, p.Station.Unreadable())
	return nil
}

func (p *port) log(w http.ResponseWriter, r *http.Request) error {
	query, err := logQuery(r)
	if err != nil {
		return err
	}
	return writeLines(p, w, nil, p.Store.Log(r.Context(), query))
}

func (p *port) recordings(w http.ResponseWriter, r *http.Request) error {
	values, err := readQuery(r, "since")
	if err != nil {
		return err
	}
	since, err := sinceOf(values)
	if err != nil {
		return err
	}
	recordings, err := p.Station.Recordings(r.Context(), store.RecordingQuery{Since: since})
	if err != nil {
		return err
	}
	return writeLines(p, w, &recording.Header{Format: recording.Format, Events: recordings.Count}, recordings.Events(r.Context()))
}

// writeLines streams JSON Lines: the header, unless it is nil, and then the values.
func writeLines[T any](p *port, w http.ResponseWriter, header *recording.Header, values iter.Seq2[T, error]) error {
	w.Header().Set("Content-Type", "application/jsonl")
	lines, started := json.NewEncoder(w), header != nil
	if lines.SetEscapeHTML(false); started {
		_ = lines.Encode(header) // If the client has gone, the next line finds that out.
	}
	for value, err := range values {
		if err != nil && !started {
			return err
		}
		if err == nil {
			err = lines.Encode(value)
		}
		if err != nil {
			// The status has been sent, so aborting the connection is the only way to signal that lines are missing.
			p.Logger.Warn("sending the log or the recordings failed part way", "error", err)
			panic(http.ErrAbortHandler)
		}
		started = true
	}
	return nil
}

// sinceOf returns the zero time if the query has no since.
func sinceOf(values url.Values) (since time.Time, err error) {
	if written := values.Get("since"); written != "" {
		if since, err = time.Parse(time.RFC3339, written); err != nil {
			err = fmt.Errorf("%w: since must be a time such as 2026-01-31T09:00:00Z, with any + written %%2B", protocol.ErrInvalid)
		}
	}
	return since, err
}

func logQuery(r *http.Request) (store.LogQuery, error) {
	values, err := readQuery(r, "caller", "room", "playbook", "since", "after")
	query := store.LogQuery{Caller: values.Get("caller"), Room: values.Get("room"), Playbook: values.Get("playbook")}
	if err != nil {
		return query, err
	}
	if query.Since, err = sinceOf(values); err != nil {
		return query, err
	}
	if after := values.Get("after"); after != "" {
		if query.After, err = strconv.ParseInt(after, 10, 64); err != nil {
			return query, fmt.Errorf("%w: after must be the id of an entry", protocol.ErrInvalid)
		}
	}
	return query, nil
}

// readQuery refuses unknown and repeated parameters, because an ignored filter would give a wrong result.
func readQuery(r *http.Request, known ...string) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	for name, values := range query {
		if !slices.Contains(known, name) || len(values) > 1 {
			return nil, fmt.Errorf("%w: %q is unknown or repeated; give each of %s at most once", protocol.ErrInvalid, name, strings.Join(known, ", "))
		}
	}
	return query, nil
}

// MaxLabelBytes is the size limit of one import.
const MaxLabelBytes = 8 << 20

// Imported is the response of POST /admin/labels.
type Imported struct {
	// Imported is the number of distinct texts.
	Imported int `json:"imported"`
}

// Labelling is the body of POST /admin/decisions/label.
type Labelling struct {
	ID   string           `json:"id"`
	Door calibration.Door `json:"door"`
	// Label is a playbook's name, a method's name at a choice, or "" for none.
	Label *string `json:"label"`
}

func (p *port) importLabels(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r, "choice")
	if err != nil {
		return err
	}
	rows, err := labels.Read(http.MaxBytesReader(w, r.Body, MaxLabelBytes))
	if err != nil {
		return fmt.Errorf("%w, so nothing was imported:\n%w", protocol.ErrInvalid, err)
	}
	count, err := p.Learner.Import(r.Context(), query.Get("choice"), rows)
	return respond(w, Imported{count}, err)
}

func (p *port) review(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r, "limit")
	if err != nil {
		return err
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "100"))
	if err != nil || limit < 1 {
		return fmt.Errorf("%w: limit must be a positive integer", protocol.ErrInvalid)
	}
	queue, err := p.Learner.Review(r.Context(), limit)
	return respond(w, queue, err)
}

func (p *port) label(ctx context.Context, labelling Labelling) error {
	if labelling.Label == nil {
		return fmt.Errorf(`%w: label is required: give the name of a playbook or a method, or "" for none`, protocol.ErrInvalid)
	}
	return p.Learner.Label(ctx, labelling.ID, labelling.Door, *labelling.Label)
}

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

// SignIn is the response of POST /admin/console/link.
type SignIn struct {
	// Path signs in the first browser that opens it. It works only at the replica that issued it.
	Path string `json:"path"`
}

func (p *port) consoleLink(w http.ResponseWriter, _ *http.Request) error {
	httpjson.Write(w, SignIn{p.pages.Link()})
	return nil
}
