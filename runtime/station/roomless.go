package station

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

// Under rooms.fallback: stateless, a write that names no room gets a room of its own, which goes away
// once its answer has been written. A repeat is served in the room of the call that it repeats.
const (
	// keyRoomPrefix starts the id of the room of an idempotency key, which stays for rooms.idleTimeout.
	keyRoomPrefix = protocol.CallRoomPrefix + "key-"
	// closeDelay is how long it may take to notice that a host has hung up, after its next call has arrived.
	closeDelay = 100 * time.Millisecond
)

func isKeyRoom(room string) bool { return strings.HasPrefix(room, keyRoomPrefix) }

func skillsThatNeedARoom(p *plan.Plan) map[*plan.Skill]bool {
	needs, skills := map[*plan.Skill]bool{}, p.Skills
	if p.AuditPlan != nil {
		skills = slices.Concat(skills, p.AuditPlan.Skills)
	}
	for _, skill := range skills {
		needs[skill] = needsRoom(skill, p.Spec.Selection.Confirmation == v1alpha1.ConfirmationPerson)
	}
	return needs
}

// needsRoom is false of a read or an immediate write that nothing ties to the rest of a conversation.
func needsRoom(skill *plan.Skill, personConfirms bool) bool {
	waits := skill.IsWrite() && (!skill.Immediate || skill.ShowsOffers() || skill.Approval != nil || personConfirms)
	inPlaybook := len(skill.Playbooks)+len(skill.ExclusiveTo) > 0 || skill.AutoTrigger != nil
	return waits || inPlaybook || len(skill.DependsOn)+len(skill.Remember) > 0 || skill.IsDependency ||
		expression.Uses(skill.Reads(), expression.Memory, expression.LastRead, expression.Selection, expression.Submitted)
}

// noteUse records a skill's use for the patterns of conversations, of which a call with no room is no part.
func (c *command) noteUse(skill *plan.Skill) {
	if !c.state.roomless {
		c.RecordSkillUse(skill)
	}
}

// sessionPrefix starts the ids of the rooms that are made for one MCP session's calls.
func sessionPrefix(request *protocol.Request) string {
	return protocol.CallRoomPrefix + hash([]byte(request.HostSession))[:8] + "-"
}

// roomForCall picks the room of a write that names none.
func (s *Station) roomForCall(ctx context.Context, state *callState, skill *plan.Skill) (protocol.RoomKey, error) {
	key := protocol.RoomKey{Caller: state.request.Caller.ID, Room: sessionPrefix(state.request) + strings.ToLower(rand.Text()[:16])}
	keyed := state.request.IdempotencyKey != ""
	if keyed {
		key.Room = keyRoomPrefix + hash([]byte(state.request.IdempotencyKey))[:32]
	}
	c := s.blank(key).command(state)
	if _, state.refused = c.accept(ctx); state.refused != nil {
		return key, nil
	}
	search := &equalCallSearch{state: state, skill: skill, keyed: keyed, began: time.Now(), leases: map[string]time.Time{}, alive: map[string]bool{}}
	repeated, err := search.run(ctx, c.callFingerprint())
	if repeated != "" {
		key.Room = repeated
	}
	return key, err
}

// equalCallSearch looks among a caller's equal calls for one that a new call repeats, or whose outcome is unknown.
type equalCallSearch struct {
	state *callState
	skill *plan.Skill
	// keyed is true of a call with an idempotency key, which repeats no call with another.
	keyed bool
	began time.Time
	// leases has the lease of each running call as it was first seen, and alive those that have been renewed since.
	leases map[string]time.Time
	alive  map[string]bool
}

// What an earlier equal call is to a new one.
type relation int

const (
	unrelated relation = iota
	undecided
	repeatedByIt
)

// run gives the room of the call that is repeated, or "".
func (e *equalCallSearch) run(ctx context.Context, fingerprint string) (string, error) {
	s, caller := e.state.station, e.state.request.Caller.ID
	var open []store.WriteRef // Calls that arrive during the search cannot be what this one repeats.
	for first := true; first || len(open) > 0; first = false {
		if !first {
			time.Sleep(pollRoom)
		}
		rows, err := s.Store.EqualCalls(ctx, caller, fingerprint)
		if err != nil {
			return "", err
		}
		considered := open
		open = nil
		for _, row := range rows {
			if !first && !slices.Contains(considered, row.WriteRef) {
				continue
			}
			switch relation, err := e.relate(ctx, row); {
			case err != nil:
				return "", err
			case relation == repeatedByIt:
				return row.Room, nil
			case relation == undecided:
				open = append(open, row.WriteRef)
			}
		}
	}
	return "", nil
}

func (e *equalCallSearch) relate(ctx context.Context, row store.Unanswered) (relation, error) {
	s := e.state.station
	if marked := s.marks.latest(row.RoomKey); isAnsweredBy(&row, marked) && !marked.LineWaits {
		return unrelated, nil
	}
	if s.marks.flushRepeats(row.RoomKey) { // The row may be gone now.
		return undecided, nil
	}
	var v *visit
	if err := s.decide(ctx, row.RoomKey, false, func(entered *visit) error { v = entered; return nil }); err != nil {
		return unrelated, err
	}
	v.Roomless = true
	running, waited := v.Room.Submit, time.Since(e.began)
	if running == nil {
		for _, line := range v.Room.Unsettled() {
			if line.UnknownCall() != nil {
				e.state.refused = v.OutcomeUnknown(e.skill, line)
			}
		}
	}
	switch isOthers, err := e.isAnotherConversations(ctx, row); {
	case e.keyed || v.version == 0 || isOthers || err != nil:
		return unrelated, err
	case running == nil && (len(v.Room.Stranded) > 0 || slices.ContainsFunc(v.Room.Pending(), v.HasUnsentWrite)):
		return repeatedByIt, nil
	case row.Delivery == store.DeliveryWritten || running == nil && v.Now.Sub(row.At) >= repeatWindow:
		return unrelated, nil
	case row.Delivery == store.DeliveryLost || running == nil && waited > markPatience:
		return repeatedByIt, nil
	case running == nil:
		return undecided, nil
	}
	return e.relateToRunning(row.WriteRef, running.LeaseUntil, waited)
}

// isAnotherConversations reports whether an equal call came from another MCP session, while this one has
// state of its own in the tool server, such as a cart. A new session may be a host that has reconnected to retry.
func (e *equalCallSearch) isAnotherConversations(ctx context.Context, row store.Unanswered) (bool, error) {
	if e.state.owner.HostSession == "" || strings.HasPrefix(row.Room, sessionPrefix(e.state.request)) {
		return false, nil
	}
	for _, call := range e.skill.Submit {
		if own, err := e.state.station.Store.Session(ctx, store.StoredOwner(e.state.owner), call.Upstream); own.ID != "" || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// relateToRunning decides whether a call that runs, and is not marked as lost, is really still connected.
func (e *equalCallSearch) relateToRunning(write store.WriteRef, lease time.Time, waited time.Duration) (relation, error) {
	connection, isHere := e.state.station.connections.Load(write)
	first, known := e.leases[write.Room]
	switch {
	case isHere && connection.(context.Context).Err() != nil:
		return repeatedByIt, nil
	case (isHere || e.alive[write.Room]) && waited > closeDelay:
		return unrelated, nil
	case waited > 2*submit.Lease:
		return unrelated, errRoomBusy
	case !known:
		e.leases[write.Room] = lease
	}
	// Another replica may have died with the connection, unless it renews its lease. That commit also says
	// whether the connection was open, so it must have begun after this call, and the row is read once more.
	e.alive[write.Room] = known && lease.After(first) && lease.After(e.state.arrived.Add(closeDelay+submit.Lease))
	return undecided, nil
}
