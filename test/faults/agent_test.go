//go:build linux

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/rig"
)

const (
	// hedgeAfter is when an agent stops waiting for a call that is safe to repeat, and repeats it.
	hedgeAfter = 3 * time.Second
	retryAfter = 100 * time.Millisecond
)

// agent drives one room to completion through any of the replicas. It also acts as the room's admin.
type agent struct {
	*shop
	room     string
	replicas []*rig.Replica
	// retries is true if it asks for an errored call to be sent again. Otherwise it removes the line.
	retries bool
	// mayBeRefused is true if a guard may prevent its write from being sent.
	mayBeRefused bool
	// abandoned are the calls that it has stopped waiting for.
	abandoned sync.WaitGroup
}

func (s *shop) agent(room string, replicas ...*rig.Replica) *agent {
	return &agent{shop: s, room: room, replicas: replicas}
}

func (a *agent) anyReplica() *rig.Replica { return a.replicas[rand.IntN(len(a.replicas))] }

// isTransient reports whether the call got no answer, or a refusal that says to try again.
func isTransient(answer protocol.Answer) bool {
	return answer.Raw == nil || answer.Refusal != nil &&
		slices.Contains([]string{"StateUnreadable", "RoomBusy", "UpstreamUnavailable"}, answer.Refusal.Code)
}

// callWithRetries repeats a call until it gets an answer that is not transient. It returns the first such answer,
// so a paused replica may still hold a copy of a call that is safe to repeat.
func (a *agent) callWithRetries(request rig.Request) (answer protocol.Answer, err error) {
	for start := time.Now(); time.Since(start) < rig.Timeout; time.Sleep(retryAfter) {
		var hedge <-chan time.Time
		if !slices.Contains(steps, request.Tool) {
			hedge = time.After(hedgeAfter)
		}
		answered := callAsync(a.anyReplica(), request)
		select {
		case answer = <-answered:
			if !isTransient(answer) {
				return answer, nil
			}
		case <-hedge:
			a.abandoned.Go(func() { <-answered })
		}
	}
	return answer, fmt.Errorf("%s: %s never succeeded: %s", a.room, request.Tool, answer.Raw)
}

// stage adds the lines of an order, and returns the call that submits them.
func (a *agent) stage() (submit rig.Request, err error) {
	for _, step := range steps {
		answer, err := a.callWithRetries(write(a.room, step))
		if err != nil || answer.Line == nil {
			return submit, errors.Join(err, fmt.Errorf("%s: %s made no line: %s", a.room, step, answer.Raw))
		}
		a.acknowledge(step, answer.Line.ID)
		submit = submission(a.room, answer.Selection.Digest)
	}
	return submit, nil
}

func (a *agent) acknowledge(skill, line string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.acknowledged[a.room] == nil {
		a.acknowledged[a.room] = map[string]string{}
	}
	a.acknowledged[a.room][skill] = line
}

// finish repeats a call, and then submits and settles until the selection is empty. It never adds a line again, so
// that the audit detects a lost line.
func (a *agent) finish(request rig.Request) error {
	defer a.abandoned.Wait()
	for start := time.Now(); time.Since(start) < rig.Timeout; time.Sleep(retryAfter) {
		answer, err := a.callWithRetries(request)
		switch {
		case err != nil:
			return err
		case answer.Refusal != nil && !a.expects(answer.Refusal.Code):
			return fmt.Errorf("%s: %s was refused: %s", a.room, request.Tool, answer.Raw)
		case answer.Selection == nil || len(answer.Selection.Lines) == 0:
			return nil
		}
		request = submission(a.room, answer.Selection.Digest)
		switch line := answer.Selection.Lines[0].ID; {
		case refusedWith(answer, "LineErrored") && a.retries:
			request.Args = rig.Object{"digest": answer.Selection.Digest, "retry": []string{line}}
		case refusedWith(answer, "LineErrored"), refusedWith(answer, "GuardFailed"):
			request = rig.Request{Room: a.room, Tool: "remove_from_selection", Args: rig.Object{"line": line}}
		}
		if slices.ContainsFunc(answer.Selection.Lines, func(line protocol.LineView) bool { return line.State == protocol.Unknown }) {
			_ = a.settle() // If it failed, the next answer shows the call as unknown again.
			request = selection(a.room)
		}
	}
	return fmt.Errorf("%s: the selection was never sent", a.room)
}

func (a *agent) expects(code string) bool {
	return slices.Contains([]string{"SelectionChanged", "OutcomeUnknown", "LineErrored", "UnknownLine"}, code) || a.mayBeRefused && code == "GuardFailed"
}

// settle acts as an admin should. It waits until no paused replica can still send, and then looks up each unknown
// call's key at the tool server.
func (a *agent) settle() error {
	a.abandoned.Wait()
	replica := a.anyReplica()
	var room station.RoomView
	body, err := replica.Admin(http.MethodGet, "/admin/room?caller="+rig.Caller+"&room="+a.room, nil)
	if err == nil {
		err = exactjson.DecodeInto(body, &room)
	}
	for _, line := range room.Lines {
		if line.State() != protocol.Unknown {
			continue
		}
		err = a.settleFromRecord(replica, a.room, line)
	}
	return err
}

// settleFromRecord settles a line's unknown call according to the tool server's record.
func (s *shop) settleFromRecord(replica *rig.Replica, room string, line *journey.Line) error {
	call, writes := line.Calls[0], s.tools.Writes()
	settlement := journey.Settlement{Line: line.ID, Attempt: &call.Attempt, Outcome: protocol.Failed}
	if i := slices.IndexFunc(writes, func(write rig.Call) bool { return write.Key == call.Key }); i >= 0 {
		settlement.Outcome, settlement.Response = protocol.Sent, writes[i].Response()
	}
	if call.Attempt == 0 { // A replica of the released version does not number attempts.
		settlement.Attempt = nil
	}
	request := station.SettleRequest{RoomKey: protocol.RoomKey{Caller: rig.Caller, Room: room}, Settlement: settlement}
	_, err := replica.Admin(http.MethodPost, "/admin/unknown/settle", bytes.NewReader(exactjson.Encode(request)))
	return err
}

// staged adds an order to the room, and returns the call that submits it.
func (s *shop) staged(room string, replica *rig.Replica) rig.Request {
	s.t.Helper()
	submit, err := s.agent(room, replica).stage()
	rig.Must(s.t, err)
	return submit
}

// finishAndAudit finishes a room, starting with request, and then audits the shop.
func (s *shop) finishAndAudit(request rig.Request, replicas ...*rig.Replica) auditCounts {
	s.t.Helper()
	rig.Must(s.t, s.agent(request.Room, replicas...).finish(request))
	return s.audit(replicas[0])
}

// finalAnswer returns the first answer to a call that is not transient.
func (s *shop) finalAnswer(request rig.Request, replica *rig.Replica) protocol.Answer {
	s.t.Helper()
	a := s.agent(request.Room, replica)
	answer, err := a.callWithRetries(request)
	rig.Must(s.t, err)
	a.abandoned.Wait()
	return answer
}
