package station

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

const (
	// trialPatience bounds how long an auditing rule's lookups may delay a call.
	trialPatience = 3 * time.Second
)

// handleOnTrial decides the command and, if the plan has auditing rules, decides it again in a copy
// of the room as if they were enforced. That copy sends nothing, and only the log hears of it.
func (c *command) handleOnTrial(ctx context.Context) *refusal.Refusal {
	if c.Plan.AuditPlan == nil || c.Room.Submit != nil {
		if c.Room.Submit == nil {
			c.Room.Audit = nil
		}
		return c.handle(ctx)
	}
	imagined, err := c.CloneForAudit()
	refused := c.handle(ctx)
	if err != nil || c.failure != nil || c.repeated {
		return refused
	}
	// It has its own copy of what was heard, so that a lookup which it cuts short fails no real guard.
	trial := &command{
		visit:   &visit{Transition: imagined, station: c.station, served: c.served, key: c.key},
		request: c.request, state: c.state, heard: &heard{results: maps.Clone(c.heard.results)}, real: c, consent: c.consent,
	}
	ctx, cancel := context.WithTimeout(ctx, trialPatience)
	defer cancel()
	would := trial.handle(ctx)
	if trial.failure != nil {
		return refused
	}
	c.KeepAuditJourney(imagined)
	for _, event := range trial.events {
		if len(c.Plan.PlaybooksByEvent[event.Type]) == 0 && !slices.Contains(c.events, event) {
			c.events = append(c.events, event)
		}
	}
	if would != nil && !trial.cutShort && (refused == nil || refused.Code != would.Code || c.Say(refused.Sentence) != c.Say(would.Sentence)) {
		c.logWouldRefuse(trial, would)
	}
	return refused
}

func (c *command) logWouldRefuse(trial *command, would *refusal.Refusal) {
	object := trial.blame(would)
	if object == "" {
		return
	}
	entry := c.logRefusal(would)
	entry.Event, entry.Auditing, entry.Reason = protocol.EventWouldRefuse, object, protocol.Truncate(c.Say(would.Sentence), protocol.MaxReasonBytes)
	_, entry.Saw = trial.explain(would)
	if playbook, isPlaybook := strings.CutPrefix(object, "Playbook/"); isPlaybook {
		entry.Playbook = playbook
	}
}

// blame names the object whose auditing rule is behind a refusal, or gives "" if none can be.
func (c *command) blame(would *refusal.Refusal) string {
	object, _, _ := strings.Cut(would.Rule, " ")
	if c.Plan.Auditing[object] {
		return object
	}
	suspects := []*plan.Playbook{c.Playbook()}
	skills := []*plan.Skill{c.Plan.SkillByTool[c.request.Tool]}
	for _, line := range c.Room.Lines {
		if line.ID == would.Line {
			skills = append(skills, c.Plan.SkillByName[line.Skill])
		}
	}
	for _, skill := range skills {
		if skill != nil {
			suspects = slices.Concat(suspects, skill.ExclusiveTo, skill.Playbooks)
		}
	}
	if i := slices.IndexFunc(suspects, func(p *plan.Playbook) bool { return p != nil && p.Audit }); i >= 0 {
		return "Playbook/" + suspects[i].Name
	}
	return ""
}

// WouldRefuse counts, by Kind/name, the calls that each object's auditing rules would have refused
// since it has had any.
func (s *Station) WouldRefuse(ctx context.Context) (map[string]int64, error) {
	trial, counts := s.served.Load().AuditPlan, map[string]int64{}
	if trial == nil {
		return counts, nil
	}
	stored, err := s.Store.AuditCounts(ctx)
	for object := range trial.Auditing {
		counts[object] = stored[object]
	}
	return counts, err
}

// endTrials forgets the counts of the objects that no longer audit, once every replica knows.
func (s *Station) endTrials(ctx context.Context, served *served) error {
	counts, err := s.Store.AuditCounts(ctx)
	for object := range counts {
		if err == nil && (served.AuditPlan == nil || !served.AuditPlan.Auditing[object]) && s.Now().Sub(served.since) > planLag {
			err = s.Store.DeleteAuditCount(ctx, object)
		}
	}
	return err
}
