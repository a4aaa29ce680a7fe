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
	// MaxRequest is the maximum size of a request body, in bytes.
	MaxRequest = 4 << 20
	// maxValues limits the keys and values in a body, and maxBatch limits the messages in a JSON-RPC batch.
	maxValues = 100_000
	maxBatch  = 20
	// valueBytes is added to a body's size for each key and value, to account for its memory once decoded.
	valueBytes = 24
)

var errOverLimit = errors.New("the request exceeds the limit")

// Body reads a request's body. It fails if decoding the body would take too much memory.
func Body(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxRequest))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	shape := jsonshape.Of(body)
	switch {
	case shape.Depth > jsonshape.MaxDepth:
		return nil, fmt.Errorf("%w of %d levels of nesting", errOverLimit, jsonshape.MaxDepth)
	case shape.Values > maxValues:
		return nil, fmt.Errorf("%w of %d keys and values", errOverLimit, maxValues)
	case shape.Members > maxBatch && bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")):
		return nil, fmt.Errorf("%w of %d messages in a batch", errOverLimit, maxBatch)
	}
	if err := inflight.Acquire(r.Context(), len(body)+valueBytes*shape.Values); err != nil {
		return nil, err
	}
	return body, nil
}

// Read decodes a request's body into target. A misspelt or repeated field is an error, because the default that
// would be used instead might name another room.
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
	return exactjson.DecodeInto(body, target) // Decode again: the strict decoder rounds numbers in untyped fields.
}

// Write responds with value as JSON.
func Write(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(exactjson.Encode(value), '\n')) // The write fails only if the client has disconnected.
}

// Fail responds with the HTTP status that matches err. An error that the client did not cause is logged instead of
// returned, because it may reveal the store's location.
func Fail(w http.ResponseWriter, r *http.Request, err error, logger *slog.Logger) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		http.Error(w, fmt.Sprintf("the request exceeds the limit of %d MiB", tooLarge.Limit>>20), http.StatusRequestEntityTooLarge)
		return
	}
	switch {
	case errors.Is(err, inflight.ErrBusy):
		w.Header().Set("Retry-After", "1")
		http.Error(w, inflight.ErrBusy.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, protocol.ErrStoreFull):
		http.Error(w, protocol.ErrStoreFull.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, errOverLimit):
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
		http.Error(w, "the station could not handle the request; see its log for the cause", http.StatusServiceUnavailable)
	}
}
