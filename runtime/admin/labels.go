package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
)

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
	// Label is a playbook's name, or "" for none.
	Label *string `json:"label"`
}

func (p *port) importLabels(w http.ResponseWriter, r *http.Request) error {
	rows, err := labels.Read(http.MaxBytesReader(w, r.Body, MaxLabelBytes))
	if err != nil {
		return fmt.Errorf("%w, so nothing was imported:\n%w", protocol.ErrInvalid, err)
	}
	count, err := p.Learner.Import(r.Context(), rows)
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
		return fmt.Errorf(`%w: label is required: give a playbook's name, or "" for none`, protocol.ErrInvalid)
	}
	return p.Learner.Label(ctx, labelling.ID, labelling.Door, *labelling.Label)
}
