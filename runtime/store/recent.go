package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"

	"convoy.dev/convoy/runtime/protocol"
)

// maxRecentBytes bounds a look at what is recent: one entry or room can hold megabytes.
const maxRecentBytes = 16 << 20

var errEnough = errors.New("enough was read")

// RecentLog lists the newest entries, newest first, of one room or, with a zero key, of the station.
// more is true if older ones were left out.
func (s *Store) RecentLog(ctx context.Context, key protocol.RoomKey, limit int) (entries []protocol.LogEntry, more bool, err error) {
	where, args := s.logFilter, []any{limit + 1, s.station, 0}
	if key != (protocol.RoomKey{}) {
		where, args = where+` AND station = $2 AND room = $4 AND caller = $5`, append(args, key.Room, key.Caller)
	}
	size := 0
	_, err = collect(ctx, s.reader, func(rows *sql.Rows, _ *struct{}) error {
		if len(entries) == limit || size > maxRecentBytes {
			return errEnough
		}
		var seq int64
		var encoded sql.RawBytes
		if err := rows.Scan(&seq, &encoded); err != nil {
			return err
		}
		entries, size = append(entries, protocol.LogEntry{ID: strconv.FormatInt(seq, 10)}), size+len(encoded)
		return json.Unmarshal(encoded, &entries[len(entries)-1])
	}, `SELECT seq, entry FROM log WHERE `+where+` ORDER BY seq DESC LIMIT $1`, args...)
	if errors.Is(err, errEnough) {
		return entries, true, nil
	}
	return entries, false, err
}

// RecentRooms visits the rooms that were last active, newest first. A state is only good during its
// visit. more is true if older rooms were left out.
func (s *Store) RecentRooms(ctx context.Context, limit int, visit func(key protocol.RoomKey, state []byte) error) (more bool, err error) {
	count, size := 0, 0
	_, err = collect(ctx, s.reader, func(rows *sql.Rows, key *protocol.RoomKey) error {
		if count == limit || size > maxRecentBytes {
			return errEnough
		}
		var state sql.RawBytes
		if err := rows.Scan(&key.Caller, &key.Room, &state); err != nil {
			return err
		}
		count, size = count+1, size+len(state)
		return visit(*key, state)
	}, `SELECT caller, room, state FROM rooms WHERE station = $1 ORDER BY active_at DESC LIMIT $2`, s.station, limit+1)
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

// CallersOf lists some of the callers whose log has a room of this id.
func (s *Store) CallersOf(ctx context.Context, room string) ([]protocol.RoomKey, error) {
	return collect(ctx, s.reader, scanRoomKey, `SELECT DISTINCT caller, room FROM
		(SELECT caller, room FROM log WHERE station = $1 AND room = $2 ORDER BY seq DESC LIMIT 1000) AS newest ORDER BY caller`, s.station, room)
}
