package learning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
)

// Import stores labelled past requests, either all of them or none, and returns the number of distinct texts.
// Texts that differ only in case or spacing count once, with the last label.
func (l *Learner) Import(ctx context.Context, rows []labels.Row) (int, error) {
	config, now := l.config.Load(), l.Now()
	var errs labels.LineErrors
	byID := map[string]protocol.Decision{}
	for _, row := range rows {
		normalised := strings.Join(strings.Fields(strings.ToLower(row.Text)), " ")
		switch err := CheckRowLabel(config.Plan, row, true); {
		case normalised == "":
			errs.Add(row.Line, "the text is empty")
		case len(row.Text) > protocol.MaxRequestBytes:
			errs.Add(row.Line, "the text exceeds the limit of %d KiB", protocol.MaxRequestBytes>>10)
		case err != nil:
			errs.Add(row.Line, "%v", err)
		default:
			id := "import-" + fingerprint(normalised)
			byID[id] = protocol.Decision{
				ID: id, Door: calibration.SeekGuidance, At: now, Text: row.Text, Mode: calibration.Observe,
				Label: row.Label, Source: calibration.FromImport, Settled: true,
			}
		}
	}
	if err := errs.Err(); err != nil {
		return 0, fmt.Errorf("%w, so nothing was imported:\n%w", protocol.ErrInvalid, err)
	}
	decisions := slices.SortedFunc(maps.Values(byID), func(a, b protocol.Decision) int { return strings.Compare(a.ID, b.ID) })
	return len(decisions), l.Store.Import(ctx, decisions)
}

// Label sets an admin's label on one decision, overriding any other label. "" means that no playbook was
// wanted.
func (l *Learner) Label(ctx context.Context, id string, door calibration.Door, label string) error {
	if err := checkLabel(l.config.Load().Plan, label); err != nil {
		return fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	found, err := l.Store.Label(ctx, id, door, label)
	if err == nil && !found {
		return fmt.Errorf("%w: there is no decision %.100q at the door %.100q", protocol.ErrNotFound, id, door)
	}
	return err
}

// CheckRowLabel returns an error if a row's label is not a playbook of the plan, or is required and missing.
func CheckRowLabel(p *plan.Plan, row labels.Row, required bool) error {
	if required && !row.Labelled {
		return errors.New("there is no label: give a playbook's name, or use null or an empty cell if none was wanted")
	}
	return checkLabel(p, row.Label)
}

func checkLabel(p *plan.Plan, label string) error {
	if label == "" || p.PlaybookByName[label] != nil {
		return nil
	}
	if closest := spelling.Closest(label, maps.Keys(p.PlaybookByName)); closest != "" {
		return fmt.Errorf("the station has no playbook %.100q: did you mean %q?", label, closest)
	}
	return fmt.Errorf("the station has no playbook %.100q", label)
}
