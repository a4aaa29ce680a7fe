package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
)

// MaxLabelBytes bounds one import.
const MaxLabelBytes = 8 << 20

// Imported is the answer of POST /admin/labels.
type Imported struct {
	// Imported is how many distinct texts there were.
	Imported int `json:"imported"`
}

// Labelling is the body of POST /admin/decisions/label.
type Labelling struct {
	ID   string           `json:"id"`
	Door calibration.Door `json:"door"`
	// Label is a playbook's name, or "" for none.
	Label *string `json:"label"`
}

func (p *port) importLabels(w http.ResponseWriter, r *http.Request) error {
	rows, err := labels.Read(http.MaxBytesReader(w, r.Body, MaxLabelBytes))
	if err != nil {
		return fmt.Errorf("%w, so nothing was imported:\n%w", protocol.ErrInvalid, err)
	}
	count, err := p.Learner.Import(r.Context(), rows)
	if err != nil {
		return err
	}
	httpjson.Write(w, Imported{count})
	return nil
}

func (p *port) review(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r, "limit")
	if err != nil {
		return err
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "100"))
	if err != nil || limit < 1 {
		return fmt.Errorf("%w: limit must be a whole number from 1", protocol.ErrInvalid)
	}
	queue, err := p.Learner.Review(r.Context(), limit)
	if err != nil {
		return err
	}
	httpjson.Write(w, queue)
	return nil
}

func (p *port) label(w http.ResponseWriter, r *http.Request) error {
	var labelling Labelling
	if err := httpjson.Read(w, r, &labelling); err != nil {
		return err
	}
	if labelling.Label == nil {
		return fmt.Errorf(`%w: give the label: a playbook's name, or "" for none`, protocol.ErrInvalid)
	}
	if err := p.Learner.Label(r.Context(), labelling.ID, labelling.Door, *labelling.Label); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
