package rooms

import (
	"slices"
	"sync"
)

// lockWaiters are this replica's writes that wait for locks. The store decides who gets a lock. This
// list only keeps a write from polling the store while it cannot be next. The zero value is ready to use.
type lockWaiters struct {
	mutex   sync.Mutex
	waiting []*lockWaiter
}

type lockWaiter struct {
	ticket int64
	wanted []string
	// woken receives a value when a lock is released and this waiter is first in its queue.
	woken chan struct{}
}

func (all *lockWaiters) join(ticket int64, wanted []string) *lockWaiter {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	waiter := &lockWaiter{ticket: ticket, wanted: wanted, woken: make(chan struct{}, 1)}
	all.waiting = append(all.waiting, waiter)
	return waiter
}

func (all *lockWaiters) leave(waiter *lockWaiter) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.waiting = slices.DeleteFunc(all.waiting, func(other *lockWaiter) bool { return other == waiter })
}

// wake tells the first waiter for each of these locks that it has been released.
func (all *lockWaiters) wake(names []string) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, name := range names {
		var first *lockWaiter
		for _, waiter := range all.waiting {
			if slices.Contains(waiter.wanted, name) && (first == nil || waiter.ticket < first.ticket) {
				first = waiter
			}
		}
		if first != nil {
			select {
			case first.woken <- struct{}{}:
			default:
			}
		}
	}
}

// isBehind reports whether another waiter of this replica has waited longer for one of the same locks.
func (all *lockWaiters) isBehind(waiter *lockWaiter) bool {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return slices.ContainsFunc(all.waiting, func(other *lockWaiter) bool {
		return other.ticket < waiter.ticket && slices.ContainsFunc(other.wanted, func(name string) bool { return slices.Contains(waiter.wanted, name) })
	})
}
