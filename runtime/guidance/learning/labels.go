package learning

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
)

// Import stores labelled past requests, either all of them or none, and returns the number of distinct texts.
// Texts that differ only in case or spacing count once, with the last label. The labels are the methods of
// choice, which is named as playbook/task, or playbooks if choice is empty.
func (l *Learner) Import(ctx context.Context, choice string, rows []labels.Row) (int, error) {
	t, err := FindTarget(l.config.Load().Plan, choice)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	now := l.Now()
	var errs labels.LineErrors
	byID := map[string]protocol.Decision{}
	for _, row := range rows {
		normalised := strings.Join(strings.Fields(strings.ToLower(row.Text)), " ")
		switch err := t.CheckRowLabel(row, true); {
		case normalised == "":
			errs.Add(row.Line, "the text is empty")
		case len(row.Text) > protocol.MaxRequestBytes:
			errs.Add(row.Line, "the text exceeds the limit of %d KiB", protocol.MaxRequestBytes>>10)
		case err != nil:
			errs.Add(row.Line, "%v", err)
		default:
			id := path.Join("import-"+fingerprint(normalised), choice)
			byID[id] = protocol.Decision{
				ID: id, Door: t.doors[0], Skill: choice, At: now, Text: row.Text, Mode: calibration.Observe,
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

// Label sets an admin's label on one decision, overriding any other label. "" means that no playbook or method
// was wanted.
func (l *Learner) Label(ctx context.Context, id string, door calibration.Door, label string) error {
	notFound := fmt.Errorf("%w: there is no decision %.100q at the door %.100q", protocol.ErrNotFound, id, door)
	t := l.config.Load().byDoor[door.Of(id)]
	if t == nil {
		return notFound
	}
	if err := t.checkLabel(label); err != nil {
		return fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	found, err := l.Store.Label(ctx, id, door, label)
	if err == nil && !found {
		return notFound
	}
	return err
}
