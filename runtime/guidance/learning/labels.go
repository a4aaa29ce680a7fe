package learning

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
)

// Import stores labelled past requests, all or none, and says how many distinct texts they have.
// A text counts once, with its last label, whatever its case and spacing.
func (l *Learner) Import(ctx context.Context, rows []labels.Row) (int, error) {
	subject, now := l.subject.Load(), l.Now()
	var faults labels.Faults
	byID := map[string]protocol.Decision{}
	for _, row := range rows {
		plain := strings.Join(strings.Fields(strings.ToLower(row.Text)), " ")
		switch err := subject.checkLabel(row.Label); {
		case plain == "":
			faults.Add(row.Line, "the text is empty")
		case len(row.Text) > protocol.MaxRequestBytes:
			faults.Add(row.Line, "the text is past the limit of %d KiB", protocol.MaxRequestBytes>>10)
		case !row.Labelled:
			faults.Add(row.Line, "there is no label: give a playbook's name, or for none a null or an empty cell")
		case err != nil:
			faults.Add(row.Line, "%v", err)
		default:
			id := "import-" + fingerprint(plain)
			byID[id] = protocol.Decision{
				ID: id, Door: calibration.SeekGuidance, At: now, Text: row.Text, Mode: calibration.Observe,
				Label: row.Label, Source: calibration.FromImport, Settled: true,
			}
		}
	}
	if err := faults.Err(); err != nil {
		return 0, fmt.Errorf("%w, so nothing was imported:\n%w", protocol.ErrInvalid, err)
	}
	decisions := slices.SortedFunc(maps.Values(byID), func(a, b protocol.Decision) int { return strings.Compare(a.ID, b.ID) })
	return len(decisions), l.Store.Import(ctx, decisions)
}

// Label gives one decision an admin's label, which overrides any other. "" means none.
func (l *Learner) Label(ctx context.Context, id string, door calibration.Door, label string) error {
	if err := l.subject.Load().checkLabel(label); err != nil {
		return fmt.Errorf("%w: %w", protocol.ErrInvalid, err)
	}
	found, err := l.Store.Label(ctx, id, door, label)
	if err == nil && !found {
		return fmt.Errorf("%w: there is no decision %.100q at the door %.100q", protocol.ErrNotFound, id, door)
	}
	return err
}

func (s *subject) checkLabel(label string) error {
	if label == "" || s.PlaybookByName[label] != nil {
		return nil
	}
	if closest := spelling.Closest(label, maps.Keys(s.PlaybookByName)); closest != "" {
		return fmt.Errorf("the station has no playbook %.100q: did you mean %q?", label, closest)
	}
	return fmt.Errorf("the station has no playbook %.100q", label)
}
