package station

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

// gathered is what a call has fetched so far. It outlives a lost race, and the audit run reuses it.
type gathered struct {
	// results holds the tool servers' answers since a write was last sent in the room.
	results map[readKey]toolcall.Result
	// sent describes the room when the results were fetched. anyRoom is true if they are valid whatever it has sent.
	sent    sentState
	anyRoom bool
	ranking activation.Ranking
	digest  string
}

// sentState changes whenever a write of a room may have arrived. A read from before that must not count as made after it.
type sentState struct {
	submits, unsettled int
	isSending          bool
}

type readKey struct {
	isLookup             bool
	clock                int
	upstream, tool, args string
}

func keyOf(read *engine.ReadTool) readKey {
	return readKey{read.IsByGateway(), read.Clock, read.Request.Upstream, read.Request.Tool, string(read.Request.Args)}
}

func (g *gathered) startAttempt(room *journey.Room) {
	if sent := (sentState{room.Submits, len(room.Unsettled()), room.Submit != nil}); g.results == nil || g.sent != sent && !g.anyRoom {
		g.results, g.sent = map[readKey]toolcall.Result{}, sent
	}
	g.ranking = activation.Ranking{}
}

// gather fetches something that the engine needs to know. An error ends the attempt.
func (c *call) gather(ctx context.Context, need engine.Action) (err error) {
	s, txn := c.station, c.txn
	switch need := need.(type) {
	case *engine.ReadSchema:
		s.readSchema(ctx, c.Request.Caller, need)
	case *engine.ReadTool:
		err = c.readTool(ctx, need)
	case *engine.Authorize:
		if s.Servers != nil {
			need.Err = s.Servers.Authorize(ctx, c.Request.Caller, need.Upstream)
		}
	case *engine.ExtendLocks:
		need.Extended, need.Err = s.Store.ExtendCallLocks(ctx, need.CallKey, s.Now())
	case *engine.ReadEvents:
		if !c.withoutStore {
			need.Events, err = s.Store.WaitingEvents(ctx, txn.Key)
		}
	case *engine.ReadReceipt:
		var encoded []byte
		if encoded, err = s.Store.Receipt(ctx, txn.Key, need.Name); err == nil {
			need.Receipt, err = journey.DecodeReceipt(encoded)
		}
	case *engine.ReadDelivery:
		need.Unanswered, need.Lost, err = txn.Unanswered(ctx, need.Number, need.Wait)
	case *engine.ReadDigest:
		c.gathered.digest = txn.State.Digest()
		need.Digest = c.gathered.digest
	case *engine.Rank:
		if need.Ranking = c.rank(ctx, need.Question); need.Question.Task == nil {
			c.gathered.ranking = need.Ranking
		}
	case *engine.ReadArchive:
		need.Runs, err = txn.FinishedRuns(ctx, need.Journey)
	case *engine.CheckConnection:
		need.Closed, need.Err = txn.IsAbandoned(ctx, need.Write)
	case *engine.CheckShutdown:
		stopBy, server := s.stopBy.Load(), txn.Served.Upstream(need.Upstream)
		need.TooLate = stopBy != nil && (server == nil || s.Now().Add(server.Timeout.Duration).After(*stopBy))
	default:
		err = fmt.Errorf("the engine asked for %T, which cannot be gathered", need)
	}
	return err
}

func (c *call) rank(ctx context.Context, question activation.Question) activation.Ranking {
	if c.station.Ranker == nil {
		return activation.Ranking{}
	}
	return c.station.Ranker.Rank(ctx, question)
}

// readSchema finds a skill's own schema, or else that of the tool which gets its arguments.
func (s *Station) readSchema(ctx context.Context, caller protocol.Caller, read *engine.ReadSchema) {
	skill := read.Skill
	read.Schema = cmp.Or(skill.Input, inputschema.Any)
	for _, call := range skill.Calls()[len(skill.Lookups):] {
		schema, err := s.Upstreams.Schema(ctx, caller, call.Upstream, call.Tool)
		switch {
		case errors.Is(err, toolcall.ErrAppOnly):
			read.Err = err
			return
		case errors.Is(err, toolcall.ErrNoSuchTool): // The tool server decides about a tool that it does not list.
		case skill.Input == nil && call == skill.Passthrough():
			read.Schema, read.Err = schema, err
		case skill.Borrows != nil && call == skill.Borrows.From && err == nil:
			read.Schema = skill.Borrows.Schema(schema)
		}
	}
}

// readTool takes the lookup's lock if it has one, and makes the call unless an equal one has been made.
func (c *call) readTool(ctx context.Context, read *engine.ReadTool) error {
	key := keyOf(read)
	if read.Lock != engine.NoLock {
		if err := c.lock(ctx, read, key); err != nil || read.LockErr != nil {
			return err
		}
	}
	result, made := c.gathered.results[key]
	if !made {
		request := read.Request
		if !read.IsByGateway() {
			request.Progress = c.progress()
		}
		result = c.callUpstream(ctx, request)
		c.gathered.results[key] = result
	}
	read.Result = result
	return nil
}

func (c *call) lock(ctx context.Context, read *engine.ReadTool, key readKey) error {
	mayWait := read.Lock == engine.LockOrWait
	isNew, err := c.Locks.Take(ctx, read.LockName, mayWait)
	switch {
	case err == nil:
		if isNew { // Only an answer that was fetched under the lock counts.
			delete(c.gathered.results, key)
		}
		return nil
	case errors.Is(err, journey.ErrLockUnresolved):
		read.LockErr = err
		return nil
	case errors.Is(err, journey.ErrLockTaken) && mayWait:
		clear(c.gathered.results)
		err = c.Locks.Wait(ctx, c.lockDeadline)
	}
	switch {
	case !c.txn.IsHeld(): // The room may have changed during the wait, so the call is decided again.
		return cmp.Or(err, store.ErrConflict)
	case err != nil:
		read.LockErr = journey.ErrLockTaken
	default:
		read.LockErr = engine.ErrLockWaited
	}
	return nil
}

// callUpstream makes a call for the agent's caller, in the session that belongs to its conversation.
func (c *call) callUpstream(ctx context.Context, request toolcall.Request) toolcall.Result {
	request.Caller, request.Owner = c.Request.Caller, c.owner
	result := c.station.Upstreams.Call(ctx, request)
	c.sessionLost = c.sessionLost || result.SessionLost
	return result
}

// progress returns the function that passes a tool server's progress on to the host, or nil. A message could quote a
// value that redact hides, so a station that redacts passes on only the numbers.
func (c *call) progress() func(protocol.Progress) {
	report := c.Request.Progress
	if report == nil || !c.txn.Served.Redacts {
		return report
	}
	return func(progress protocol.Progress) {
		progress.Message = ""
		report(progress)
	}
}
