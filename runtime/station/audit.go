package station

import (
	"context"
	"errors"
	"maps"
	"time"

	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
)

// auditTimeout limits how long the lookups of rules in audit mode may delay a call.
const auditTimeout = 3 * time.Second

// newAuditRun starts the same call on a copy of the room, as if the rules in audit mode were enforced. It
// returns nil if the plan has no such rules.
func (c *call) newAuditRun() *engine.Command {
	state := c.txn.State
	if state.Plan.AuditPlan == nil || state.Room.Submit != nil || c.withoutStore || c.background || state.Room.DueUndo() != nil || c.earlier != nil && c.earlier.IsAnswered() {
		return nil
	}
	clone, err := state.CloneForAudit()
	if err != nil {
		return nil
	}
	input := c.input()
	input.WaitUntil = time.Time{} // It judges a write at once, on the answers that its own reads get.
	return engine.New(clone, input)
}

// audit takes an audit run as far as its decision, and logs what it would have refused. The run takes no lock,
// makes no invoke, and gets the scores and the digest of the real call.
func (c *call) audit(ctx context.Context, command, run *engine.Command) {
	if run == nil || !command.HasJudged() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, auditTimeout)
	defer cancel()
	results := maps.Clone(c.gathered.results) // A lookup that times out here must not fail a real guard later.
	if before := run.CatchUp(); before != nil && c.runUntilDecided(ctx, before, results) != nil {
		return
	}
	switch err := c.runUntilDecided(ctx, run, results); {
	case err == nil:
		command.KeepAuditState(run)
		command.LogWouldRefuse(run)
	case errors.Is(err, errBeyondRealCall):
		command.KeepAuditState(run)
	}
}

var errBeyondRealCall = errors.New("the audit run needs an invoke that the real call did not make")

func (c *call) runUntilDecided(ctx context.Context, run *engine.Command, results map[readKey]toolcall.Result) error {
	for {
		switch need := run.Next().(type) {
		case *engine.Decided:
			return nil
		case *engine.ReadTool:
			result, made := results[keyOf(need)]
			if !made && !need.IsByGateway() {
				return errBeyondRealCall
			}
			if need.Result = result; !made {
				need.Result = c.callUpstream(ctx, need.Request)
				results[keyOf(need)] = need.Result
				c.tape.noteAuditLookup(need)
			}
		case *engine.Rank:
			if need.Ranking = c.gathered.ranking; need.Question.Task != nil {
				need.Ranking = c.rank(ctx, need.Question)
			}
		case *engine.ReadDigest:
			need.Digest = c.gathered.digest
		case *engine.ReadDelivery: // The real call has found that there is no answer to replay.
		default:
			if err := c.gather(ctx, need); err != nil {
				return err
			}
		}
	}
}

// WouldRefuse counts, by Kind/name, the calls that each object's rules in audit mode would have refused
// since the object has had such rules.
func (s *Station) WouldRefuse(ctx context.Context) (map[string]int64, error) {
	auditPlan, counts := s.rooms.Served().AuditPlan, map[string]int64{}
	if auditPlan == nil {
		return counts, nil
	}
	stored, err := s.Store.AuditCounts(ctx)
	for object := range auditPlan.Auditing {
		counts[object] = stored[object]
	}
	return counts, err
}

// deleteAuditCounts deletes the counts of the objects that have left audit mode, once every replica knows that.
func (s *Station) deleteAuditCounts(ctx context.Context, served *rooms.Served) error {
	counts, err := s.Store.AuditCounts(ctx)
	for object := range counts {
		if err == nil && (served.AuditPlan == nil || !served.AuditPlan.Auditing[object]) && s.Now().Sub(served.Since) > rooms.MaxPlanLag {
			err = s.Store.DeleteAuditCount(ctx, object)
		}
	}
	return err
}
