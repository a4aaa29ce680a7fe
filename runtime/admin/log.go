package admin

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

func (p *port) log(w http.ResponseWriter, r *http.Request) error {
	query, err := logQuery(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/jsonl")
	started := false
	for entry, err := range p.Store.Log(r.Context(), query) {
		if err != nil && !started {
			return err
		}
		if err == nil {
			_, err = w.Write(append(exactjson.Encode(entry), '\n'))
		}
		if err != nil {
			// The status has been sent, so aborting the connection is the only way to signal an incomplete log.
			p.Logger.Warn("sending the log failed part way", "error", err)
			panic(http.ErrAbortHandler)
		}
		started = true
	}
	return nil
}

func logQuery(r *http.Request) (store.LogQuery, error) {
	values, err := readQuery(r, "caller", "room", "playbook", "since", "after")
	query := store.LogQuery{Caller: values.Get("caller"), Room: values.Get("room"), Playbook: values.Get("playbook")}
	if err != nil {
		return query, err
	}
	if since := values.Get("since"); since != "" {
		if query.Since, err = time.Parse(time.RFC3339, since); err != nil {
			return query, fmt.Errorf("%w: since must be a time such as 2026-01-31T09:00:00Z, with any + written %%2B", protocol.ErrInvalid)
		}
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
