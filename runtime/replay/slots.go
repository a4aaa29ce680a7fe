package replay

import (
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
)

var errOutOfOrder = errors.New("a rate limit may apply, and the transcripts are not in the order of their times")

// slots holds, in the place of the store, the times at which lines were counted against rate limits. They are kept in
// buckets of one window each, in ascending order, so that transcripts cost the same in any order.
type slots map[bucket][]int64

type bucket struct {
	counter string
	per     time.Duration
	number  int64
}

// slotKey finds a slot again, to release it.
type slotKey struct {
	bucket
	at int64
}

// take grants all of the slots, or returns a *journey.RateLimitError and grants none. It returns errOutOfOrder, and grants
// them, if they may have used up a slot that a later call has been given.
func (s slots) take(room *Room, wanted []journey.RateLimitSlot, now time.Time) (err error) {
	at := now.UnixMilli()
	for _, slot := range wanted {
		s.release(room, slot.ID)
	}
	for _, slot := range wanted {
		key := slotKey{bucket{slot.Counter, slot.Per, at / max(1, slot.Per.Milliseconds())}, at}
		if room.slots == nil {
			room.slots = map[string][]slotKey{}
		}
		if !slices.Contains(room.slots[slot.ID], key) { // Two limits can share a counter.
			position, _ := slices.BinarySearch(s[key.bucket], at)
			s[key.bucket], room.slots[slot.ID] = slices.Insert(s[key.bucket], position, at), append(room.slots[slot.ID], key)
		}
	}
	for _, slot := range wanted {
		window := max(1, slot.Per.Milliseconds())
		current := bucket{slot.Counter, slot.Per, at / window}
		if s.count(current, at-window, at) > slot.Max {
			for _, taken := range wanted {
				s.release(room, taken.ID)
			}
			return &journey.RateLimitError{RateLimitSlot: slot, Until: s.nextFree(current, at)}
		}
		if s.count(current, at-window, at+window-1) > slot.Max {
			err = errOutOfOrder
		}
	}
	return err
}

// count returns how many slots were taken after one time and up to another, both within a window of the bucket.
func (s slots) count(around bucket, after, upTo int64) (count int) {
	for number := around.number - 1; number <= around.number+1; number++ {
		times := s[bucket{around.counter, around.per, number}]
		first, _ := slices.BinarySearch(times, after+1)
		end, _ := slices.BinarySearch(times, upTo+1)
		count += end - first
	}
	return count
}

// nextFree returns when the oldest slot of the window that ends now leaves it, or zero if it has none.
func (s slots) nextFree(current bucket, now int64) time.Time {
	for number := current.number - 1; number <= current.number; number++ {
		times := s[bucket{current.counter, current.per, number}]
		if first, _ := slices.BinarySearch(times, now-current.per.Milliseconds()+1); first < len(times) {
			return time.UnixMilli(times[first]).Add(current.per)
		}
	}
	return time.Time{}
}

func (s slots) release(room *Room, id string) {
	for _, key := range room.slots[id] {
		position, _ := slices.BinarySearch(s[key.bucket], key.at)
		s[key.bucket] = slices.Delete(s[key.bucket], position, position+1)
	}
	delete(room.slots, id)
}
