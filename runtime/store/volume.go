package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// Once the volume is found to have eight reserves free, small writes cannot use them up within plentyLasts.
const (
	plentyLasts = 50 * time.Millisecond
	smallWrite  = 64 << 10
)

const (
	// largestReserve is enough to rewrite the largest room, or to delete the largest entry.
	largestReserve  = 32 << 20
	smallestReserve = 256 << 10
	// largeVolume is the free space above which no reserve file is kept.
	largeVolume = 4 << 30
	// rowBytes allows for the pages of the tables and indexes that any small write touches.
	rowBytes = 32 << 10
)

// Space is how full a store's volume is.
type Space struct {
	// Capacity is the size of the volume, minus the space that is reserved for essential writes.
	Capacity int64
	// Available is how much of Capacity is left, including the pages that SQLite has freed and will reuse.
	Available int64
	// Full is true if even a small write that is not essential would fail with protocol.ErrStoreFull.
	Full bool
}

// volume prevents SQLite from filling the disk. On a full disk it could not even delete, because each change goes
// to the write-ahead log first. Ordinary writes stop while twice the reserve is still free. Half of that space is
// held in a file, which is deleted if something else fills the disk.
type volume struct {
	database string
	reserve  int64

	mutex sync.Mutex
	// held is the size of the reserve file.
	held int64
	// useReserveFile is true once KeepReserve has been called.
	useReserveFile bool
	// plentyUntil is how long small writes need not measure the volume.
	plentyUntil time.Time
}

func openVolume(database string) *volume {
	v := &volume{database: database, reserve: largestReserve}
	v.held = sizeOf(v.reserveFile())
	if total, free, known := v.measure(); known {
		v.reserve = min(max(total/16, smallestReserve), largestReserve)
		if free < v.reserve { // Opening the database takes space too.
			v.release()
		}
	}
	return v
}

func (v *volume) reserveFile() string { return v.database + "-reserve" }

func (v *volume) walBytes() int64 { return sizeOf(v.database + "-wal") }

// measure returns known as false if the file system does not report its size.
func (v *volume) measure() (total, free int64, known bool) {
	total, free, err := diskSpace(filepath.Dir(v.database))
	return total, free, err == nil && total > 0
}

func sizeOf(name string) int64 {
	info, err := os.Stat(name)
	if err != nil {
		return 0
	}
	return info.Size()
}

// KeepReserve makes a SQLite store hold its reserve in a file from now on. A short-lived store does not need one.
func (s *Store) KeepReserve() {
	if s.volume == nil {
		return
	}
	s.volume.mutex.Lock()
	s.volume.useReserveFile = true
	s.volume.mutex.Unlock()
	if _, free, known := s.volume.measure(); known {
		s.volume.replenish(free)
	}
}

// replenish creates the reserve file if the volume is small enough to need one and has space for it. It returns
// the free space, counting that file as free.
func (v *volume) replenish(free int64) int64 {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	free += v.held
	if v.useReserveFile && v.held < v.reserve && free >= 2*v.reserve && free < largeVolume {
		v.hold(v.reserve)
	}
	return free
}

// hold grows the reserve file to size, or as far as fits. It writes random bytes, which no file system can compress.
func (v *volume) hold(size int64) {
	if file, err := os.OpenFile(v.reserveFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		_, _ = io.CopyN(file, rand.Reader, size-v.held)
		_ = file.Close()
	}
	v.held = sizeOf(v.reserveFile())
}

func (v *volume) release() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	_ = os.Remove(v.reserveFile()) // It may be gone already.
	v.held = 0
}

// close reserves the space that SQLite's -wal and -shm files have just freed, because the next start needs it.
func (v *volume) close() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if _, free, known := v.measure(); known && v.useReserveFile && free < 2*v.reserve && v.held < v.reserve {
		v.hold(v.reserve)
	}
}

func (v *volume) notePlenty() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.plentyUntil = time.Now().Add(plentyLasts)
}

func (v *volume) stillHasPlenty() bool {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return time.Now().Before(v.plentyUntil)
}

// headroom is the space that ordinary writes may still take.
type headroom struct {
	// disk is how much the write-ahead log may grow. total also includes the database's free pages.
	disk, total int64
}

var unlimited = headroom{math.MaxInt64, math.MaxInt64}

// take sets space aside for a write, which goes to the write-ahead log and then to the database.
func (h *headroom) take(bytes int) error {
	size := int64(bytes) + rowBytes
	if size > h.disk || 2*size > h.total {
		return protocol.ErrStoreFull
	}
	h.disk, h.total = h.disk-size, h.total-2*size
	return nil
}

// headroomAt works out the headroom from the disk's free space and the database's page counts.
func (v *volume) headroomAt(ctx context.Context, db querier, free int64) (headroom, error) {
	var size, reusable int64
	err := db.QueryRowContext(ctx, `SELECT page_count * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&size, &reusable)
	free -= max(0, size-sizeOf(v.database)) // The next checkpoint moves these pages into the file.
	return headroom{disk: free - v.reserve/2, total: free + reusable - 2*v.reserve}, err
}

// headroom returns unlimited on PostgreSQL, whose disk cannot be measured from here. wanted is the size of the
// planned writes. If there is plenty of space for them, the database is not queried.
func (s *Store) headroom(ctx context.Context, tx *sql.Tx, wanted int) (headroom, error) {
	if s.volume == nil || wanted < smallWrite && s.volume.stillHasPlenty() {
		return unlimited, nil
	}
	_, free, known := s.volume.measure()
	if !known {
		return unlimited, nil
	}
	if free = s.volume.replenish(free); free > 8*largestReserve+2*int64(wanted)+s.volume.walBytes() {
		s.volume.notePlenty()
		return unlimited, nil
	}
	return s.volume.headroomAt(ctx, tx, free)
}

// checkSpace returns protocol.ErrStoreFull unless there is space for an ordinary write of about this many bytes.
func (s *Store) checkSpace(ctx context.Context, tx *sql.Tx, bytes int) error {
	left, err := s.headroom(ctx, tx, bytes)
	if err != nil {
		return err
	}
	return left.take(bytes)
}

// Space measures the store's volume. It returns nil for PostgreSQL, and for a file system of unknown size.
func (s *Store) Space(ctx context.Context) (*Space, error) {
	if s.volume == nil {
		return nil, nil
	}
	total, free, known := s.volume.measure()
	if !known {
		return nil, nil
	}
	// A write that lacks space empties the write-ahead log first.
	left, err := s.volume.headroomAt(ctx, s.reader, s.volume.replenish(free)+s.volume.walBytes())
	if err != nil {
		return nil, err
	}
	space := &Space{Capacity: max(1, total-2*s.volume.reserve)}
	if space.Full = left.take(rowBytes) != nil; !space.Full {
		space.Available = min(left.total, space.Capacity)
	}
	return space, nil
}

// reclaim frees what it can after a write has failed for lack of space, and reports whether to retry the write.
func (s *Store) reclaim(ctx context.Context, cause error) bool {
	if s.volume == nil || !errors.Is(cause, protocol.ErrStoreFull) {
		return false
	}
	exhausted, wal := isDiskFull(cause), s.volume.walBytes()
	if !exhausted && wal < s.volume.reserve/16 {
		return false
	}
	if exhausted {
		s.volume.release()
	}
	if wal > s.volume.reserve/2 {
		s.backups.interrupt() // Their snapshots keep the write-ahead log from being emptied.
	}
	emptied, _ := s.emptyWAL(ctx) // The write may fit even if this fails.
	return exhausted || emptied
}

// size estimates how many bytes a commit stores.
func (c *Commit) size() (bytes int) {
	if c.Room != nil {
		bytes += len(c.Room.State)
		for _, approval := range c.Room.Approvals {
			bytes += len(approval.Request)
		}
	}
	for _, row := range c.Journal {
		bytes += smallFields + len(row.Entry)
	}
	for _, receipt := range c.Receipts {
		bytes += len(receipt.Answer)
	}
	if c.Unanswered != nil {
		bytes += len(c.Unanswered.Answer)
	}
	for _, entry := range c.Log {
		bytes += entrySize(entry)
	}
	return bytes + sizeOfDecisions(c.Decisions)
}

// smallFields allows for the names, ids and times in a row, and for its indexes.
const smallFields = 512

func sizeOfDecisions(decisions []protocol.Decision) (bytes int) {
	for i := range decisions {
		bytes += smallFields + len(decisions[i].Text)
	}
	return bytes
}

func entrySize(e *protocol.LogEntry) int {
	bytes := smallFields + len(e.Arguments) + len(e.Reason) + len(e.Error)
	for path, value := range e.Saw {
		bytes += len(path) + len(value)
	}
	return bytes
}
