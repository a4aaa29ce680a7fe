package station

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/rooms"
)

// errInterrupted marks a submit that lost its room after a call may have been sent. It must never be decided again.
var errInterrupted = errors.New("the submit lost its room")

// run is the loop that takes a call from its room to its answer. It performs each action that the engine asks for.
func (c *call) run(ctx context.Context, txn *rooms.Txn) (*engine.Result, error) {
	c.txn = txn
	c.gathered.startAttempt(txn.State.Room)
	if c.background {
		c.Request.Caller = txn.State.Room.LastCaller(txn.Key.Caller)
	}
	c.tape = c.newTape()
	auditRun := c.newAuditRun()
	command := engine.New(txn.State, c.input())
	for {
		var err error
		next := command.Next()
		switch action := next.(type) {
		case *engine.Decided:
			c.audit(ctx, command, auditRun)
			if action.Sends { // From here on the call goes on if its host disconnects, and a shutdown waits for it.
				ctx = context.WithoutCancel(ctx)
				c.station.sending.RLock()
				defer c.station.sending.RUnlock()
				defer txn.Release()
			}
			if action.SendsAlone {
				err = txn.CheckSize()
			}
		case *engine.Commit:
			if !c.withoutStore {
				err = txn.CommitIfChanged(ctx, c.author())
			}
		case *engine.Hold:
			if err = txn.Hold(ctx, action.KeepLocks, action.BeforeSend); action.BeforeSend && rooms.IsRejection(err) {
				action.Rejected, err = err, nil
			}
			c.lockDeadline = time.Now().Add(rooms.WaitTimeout)
		case *engine.Send:
			clear(c.gathered.results) // The write may change what a lookup would answer.
			action.Request.Progress = c.progress()
			action.Result = c.callUpstream(ctx, action.Request)
		case *engine.Result:
			c.keepTape(command, action)
			return action, nil
		default:
			err = c.gather(ctx, action)
		}
		if err != nil && txn.IsHeld() {
			txn.Release()
			c.reportLateOutcome(ctx, command)
			return nil, fmt.Errorf("%w: %s", errInterrupted, err.Error())
		}
		if err != nil {
			return nil, err
		}
		c.tape.note(next)
	}
}

func (c *call) input() engine.Call {
	return engine.Call{
		Request: c.Request, Key: c.txn.Key, FinishedWrites: c.FinishedWrites(), Blocked: c.blocked, Nonce: rand.Text(),
		Earlier: c.earlier, WaitUntil: c.waitUntil, Background: c.background,
	}
}

// reportLateOutcome tells the room's new holder that a call which it has recorded as unknown was in fact sent.
func (c *call) reportLateOutcome(ctx context.Context, command *engine.Command) {
	key, response := command.LastSent()
	if key == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rooms.WaitTimeout)
	defer cancel()
	if err := c.station.rooms.Update(ctx, c.txn.Key, false, func(txn *rooms.Txn) error {
		txn.State.Caller = c.txn.State.Caller
		txn.State.Resolve(key, protocol.Sent, response)
		return nil
	}); err != nil {
		c.station.Logger.Error("A call was sent, but stays unknown in the journal", "key", key, "error", err)
	}
}

func (c *call) author() rooms.Author {
	if c.background {
		return rooms.ByGateway
	}
	return rooms.ByCaller
}
