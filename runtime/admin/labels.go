package admin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"

	"convoy.dev/convoy/runtime/httpjson"
	"convoy.dev/convoy/runtime/learning"
	"convoy.dev/convoy/runtime/station"
)

// Imported is the answer of POST /admin/labels.
type Imported struct {
	Imported int `json:"imported"`
}

func (p *port) importLabels(w http.ResponseWriter, r *http.Request) error {
	// Read first, so that nothing is taken from a body that was cut short.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, httpjson.MaxRequest))
	if err != nil {
		return fmt.Errorf("%w: %w", station.ErrInvalid, err)
	}
	count, err := p.Import(r.Context(), bytes.NewReader(body))
	if errors.Is(err, learning.ErrBadLabels) {
		return fmt.Errorf("%w: %w", station.ErrInvalid, err)
	}
	if err != nil {
		return err
	}
	httpjson.Write(w, Imported{count})
	return nil
}
