package store

import (
	"context"
	"database/sql"
)

func (s *Store) countTrial(ctx context.Context, tx *sql.Tx, object string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO trials (station, object, refusals) VALUES ($1, $2, 1)
		ON CONFLICT (station, object) DO UPDATE SET refusals = trials.refusals + 1`, s.station, object)
	return err
}

// AuditCounts says, by Kind/name, how many calls each object's auditing rules would have refused.
func (s *Store) AuditCounts(ctx context.Context) (map[string]int64, error) {
	counts := map[string]int64{}
	_, err := collect(ctx, s.reader, func(rows *sql.Rows, object *string) error {
		var count int64
		err := rows.Scan(object, &count)
		counts[*object] = count
		return err
	}, `SELECT object, refusals FROM trials WHERE station = $1`, s.station)
	return counts, err
}

// DeleteAuditCount forgets an object's count.
func (s *Store) DeleteAuditCount(ctx context.Context, object string) error {
	return s.exec(ctx, `DELETE FROM trials WHERE station = $1 AND object = $2`, s.station, object)
}
