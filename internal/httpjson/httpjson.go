// Package httpjson reads and writes the JSON bodies of the plain HTTP routes, on both ports.
package httpjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"sigs.k8s.io/json"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/internal/jsonshape"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	// MaxRequest is how many bytes a request may have.
	MaxRequest = 4 << 20
	// maxValues is how many keys and values it may have, and maxBatch how many messages.
	maxValues = 100_000
	maxBatch  = 20
	// valueBytes is what each key and value adds to a body's size, for the memory that it takes once decoded.
	valueBytes = 24
)

var errPastLimit = errors.New("the request is past the limit")

// Body reads a request's body, unless decoding it would take too much.
func Body(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequest))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	measured := jsonshape.Of(body)
	switch {
	case measured.Depth > jsonshape.MaxDepth:
		return nil, fmt.Errorf("%w of %d levels of nesting", errPastLimit, jsonshape.MaxDepth)
	case measured.Values > maxValues:
		return nil, fmt.Errorf("%w of %d keys and values", errPastLimit, maxValues)
	case measured.Members > maxBatch && bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")):
		return nil, fmt.Errorf("%w of %d messages in a batch", errPastLimit, maxBatch)
	}
	if err := inflight.Need(r.Context(), len(body)+valueBytes*measured.Values); err != nil {
		return nil, err
	}
	return body, nil
}

// Read fills target from a request's body. A misspelt or repeated field is an error, since the
// default that would take its place might name another room.
func Read(w http.ResponseWriter, r *http.Request, target any) error {
	body, err := Body(w, r)
	if err != nil {
		return err
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	strict, err := json.UnmarshalStrict(body, target)
	if err := errors.Join(append(strict, err)...); err != nil {
		return fmt.Errorf("%w: the body is not the expected JSON object: %w", protocol.ErrInvalid, err)
	}
	return exactjson.DecodeInto(body, target) // The strict decoder rounds the numbers of a free value.
}

// Write answers with a value.
func Write(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(exactjson.Encode(value), '\n')) // If the client has left, nobody is there to tell.
}

// Fail answers with the status that fits an error. One that is not the client's goes to the log,
// since it may speak of the store's location.
func Fail(w http.ResponseWriter, r *http.Request, err error, logger *slog.Logger) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		http.Error(w, fmt.Sprintf("the request is past the limit of %d MiB", tooLarge.Limit>>20), http.StatusRequestEntityTooLarge)
		return
	}
	switch {
	case errors.Is(err, inflight.ErrBusy):
		w.Header().Set("Retry-After", "1")
		http.Error(w, inflight.ErrBusy.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, protocol.ErrStoreFull):
		http.Error(w, protocol.ErrStoreFull.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, errPastLimit):
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
	case errors.Is(err, protocol.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, protocol.ErrForbidden):
		http.Error(w, err.Error(), http.StatusForbidden)
	case errors.Is(err, protocol.ErrThrottled):
		w.Header().Set("Retry-After", "1")
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case errors.Is(err, protocol.ErrConflict):
		http.Error(w, err.Error(), http.StatusConflict)
	case errors.Is(err, protocol.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	default:
		logger.Error("a request failed", "route", r.Pattern, "error", err)
		http.Error(w, "the station could not do this now; its log says why", http.StatusServiceUnavailable)
	}
}
