package store

import (
	"database/sql"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
)

var (
	// wholeStation matches a query plan step that reads all of a station's rows. That is allowed only if fewRows matches too.
	wholeStation = regexp.MustCompile(`^SCAN (rooms|receipts|events|log|decisions|approvals|places|trails|[drt])\b|\(station=\?\)`)
	fewRows      = regexp.MustCompile(`rooms_unsettled|rooms_due|decisions_fresh|SEARCH (alarms|editions|trials)\b`)
	// rareRows has the partial index for each condition that few rows meet.
	rareRows = map[string]string{
		"AND unsettled": "rooms_unsettled", "AND waiting": "events_waiting", "AND due_at > 0": "rooms_due",
		"AND NOT settled": "decisions_unsettled", "AND fresh": "decisions_fresh", "AND opened <> ''": "decisions_opened",
	}
)

func TestCallsAndMaintenanceNeverScanAWholeStation(t *testing.T) {
	g, ctx, now, key := NewWithT(t), t.Context(), time.Now(), protocol.RoomKey{Caller: "kiosk", Room: "lunch"}
	s, err := Open(ctx, filepath.Join(t.TempDir(), "store.db"), "shop/canteen")
	g.Expect(err).To(Succeed())
	defer s.Close()
	_, _, err = s.Room(ctx, key)
	g.Expect(errors.Join(err,
		s.Commit(ctx, Commit{Key: key, Room: &RoomState{To: 1, State: []byte("{}")}}),
		s.Commit(ctx, Commit{Key: key, Room: &RoomState{From: 1, To: 2, State: []byte("{}"), Approvals: []Approval{}}}),
		errorOf(s.Receipt(ctx, key, "digest")), errorOf(s.WaitingEvents(ctx, key)), s.DeleteRoom(ctx, key, 2, nil),
		errorOf(s.UnsettledRooms(ctx)), errorOf(s.IdleRooms(ctx, now, 1)), errorOf(s.AuditCounts(ctx)),
		errorOf(s.DueRooms(ctx, 1)), errorOf(s.FinishedRuns(ctx, key, "journey")), s.PruneFinishedRuns(ctx, now),
		s.PruneLog(ctx, now), s.PruneReceipts(ctx, now), s.PruneEvents(ctx, now), s.PruneRateLimitSlots(ctx, now), s.PruneSkillSequences(ctx, now),
		s.Record(ctx, []*recording.Event{{RoomKey: key, Time: now}}), s.PruneRecordings(ctx, now),
		errorOf(s.CollectEvidence(ctx, now, now)), errorOf(s.Alarms(ctx)), errorOf(s.OpeningDecisions(ctx, calibration.Doors[0], now, 1)),
	)).To(Succeed())

	statements := slices.Concat(statementsOf(g, t, s.reader), statementsOf(g, t, s.writer))
	g.Expect(len(statements)).To(BeNumerically(">", 15))
	for _, statement := range statements {
		steps, err := collect(ctx, s.reader, func(rows *sql.Rows, step *string) error {
			return rows.Scan(new(int), new(int), new(int), step)
		}, "EXPLAIN QUERY PLAN "+statement, slices.Repeat([]any{1}, 10)...)
		g.Expect(err).To(Succeed())
		for condition, index := range rareRows {
			if strings.Contains(statement, condition) {
				g.Expect(steps).To(ContainElement(ContainSubstring(index)), statement)
			}
		}
		for _, step := range steps {
			if wholeStation.MatchString(step) && !fewRows.MatchString(step) {
				t.Errorf("%s\nis planned as %s", statement, step)
			}
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

// statementsOf lists the statements that a pool's only connection has run.
func statementsOf(g *WithT, t *testing.T, db *sql.DB) (statements []string) {
	conn, err := db.Conn(t.Context())
	g.Expect(err).To(Succeed())
	defer conn.Close()
	g.Expect(conn.Raw(func(driver any) error {
		statements = slices.Collect(maps.Keys(driver.(*preparedConn).statements))
		return nil
	})).To(Succeed())
	return statements
}
