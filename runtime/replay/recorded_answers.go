package replay

import (
	"slices"

	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// recordedAnswers serves a recorded call with the answers that it really got, in their order. For a read that it did not
// make, it falls back on the room's earlier answers.
type recordedAnswers struct {
	known     *knownAnswers
	exchanges []*recording.Exchange
	used      []bool
	// next is the position after the last write that has been repeated. Reads before it are stale.
	next int
	// isLater is true once the call has waited, so that only a read which has not been used is fresh.
	isLater bool
	// extraWrite names a tool to which the replay has sent a write that was not really made, or is "".
	extraWrite string
	// taken lists the positions that the running command has used.
	taken []int
}

func newRecordedAnswers(known *knownAnswers, commands []*recording.Command) *recordedAnswers {
	r := &recordedAnswers{known: known}
	for _, command := range commands {
		r.exchanges = append(r.exchanges, command.Exchanges...)
	}
	r.used = make([]bool, len(r.exchanges))
	return r
}

func (r *recordedAnswers) take(i int) *recording.Exchange {
	r.used[i], r.taken = true, append(r.taken, i)
	return r.exchanges[i]
}

func (r *recordedAnswers) read(need *engine.ReadTool) *recording.Exchange {
	var again *recording.Exchange
	for i := r.next; i < len(r.exchanges) && !r.exchanges[i].IsWrite; i++ {
		if exchange := r.exchanges[i]; isAnswerTo(exchange, need.Request) && (!exchange.Unresolved || need.Lock != engine.NoLock) {
			if again = exchange; !r.used[i] {
				return r.take(i)
			}
		}
	}
	switch {
	case r.isLater && need.Purpose == engine.ForStep:
		return nil
	case again != nil || need.Purpose == engine.ForAgent:
		return again
	default:
		return r.known.find(need.Request)
	}
}

// write prefers the recorded call that has the same arguments. An edit may have changed them, but rarely the outcome.
func (r *recordedAnswers) write(request toolcall.Request) *recording.Exchange {
	found := -1
	for i, exchange := range r.exchanges {
		if !exchange.IsWrite || r.used[i] || exchange.Upstream != request.Upstream || exchange.Tool != request.Tool {
			continue
		}
		if isAnswerTo(exchange, request) {
			found = i
			break
		}
		if found < 0 {
			found = i
		}
	}
	if found < 0 || mayHaveChanged(r.exchanges[found]) {
		r.known.forget(request.Tool)
	}
	if found < 0 {
		r.extraWrite = request.Tool
		return nil
	}
	r.next = max(r.next, found+1)
	return r.take(found)
}

func mayHaveChanged(write *recording.Exchange) bool {
	return write.Outcome != toolcall.Refused && write.Outcome != toolcall.Unreached
}

// rewind frees the reads of a command that was dropped before it had sent anything.
func (r *recordedAnswers) rewind() {
	for _, i := range r.taken {
		r.used[i] = r.exchanges[i].IsWrite
	}
	r.taken = nil
}

func (r *recordedAnswers) timeHasPassed() { r.isLater, r.taken = true, nil }

// keep adds to the room's known answers what the call has really read and written.
func (r *recordedAnswers) keep(wanted map[string]bool) {
	for _, exchange := range r.exchanges {
		if exchange.IsWrite && mayHaveChanged(exchange) {
			r.known.forget(exchange.Tool)
		} else if !exchange.IsWrite && wanted[exchange.Tool] {
			r.known.add(exchange)
		}
	}
	if r.extraWrite != "" {
		r.known.forget(r.extraWrite)
	}
}

// hasSkippedEveryWrite reports whether the call has really sent a write, and the replay has sent none.
func (r *recordedAnswers) hasSkippedEveryWrite() bool {
	return r.next == 0 && r.extraWrite == "" && slices.ContainsFunc(r.exchanges, func(exchange *recording.Exchange) bool { return exchange.IsWrite })
}
