package engine

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

// An audit run is an ordinary command for the same call, on a copy of the room and under the plan in which
// the rules in audit mode are enforced. It is stopped at Decided, so it stores and sends nothing.

// HasJudged is false if a command that has reached Decided only repeats an earlier answer, or leaves the call to a later command.
func (c *Command) HasJudged() bool { return !c.result.Repeated && !c.putOff }

// KeepAuditState takes over from an audit run the playbook in audit mode that is open, and the events that only such a playbook wanted.
func (c *Command) KeepAuditState(audit *Command) {
	t := c.state
	t.KeepAuditJourney(audit.state)
	for _, event := range audit.state.EventsTaken {
		if len(t.Plan.PlaybooksByEvent[event.Type]) == 0 && !slices.Contains(t.EventsTaken, event) {
			t.EventsTaken = append(t.EventsTaken, event)
		}
	}
}

// LogWouldRefuse logs the refusal of an audit run, unless the command itself was refused in the same way.
func (c *Command) LogWouldRefuse(audit *Command) {
	would := audit.refused
	if would == nil {
		return
	}
	message, object := c.state.Say(would.Sentence), audit.auditedObject()
	if object == "" || c.refused != nil && c.refused.Code == would.Code && c.state.Say(c.refused.Sentence) == message {
		return
	}
	entry := c.logRefusal(would)
	entry.Event, entry.Auditing, entry.Reason, entry.Saw = protocol.EventWouldRefuse, object, c.state.LoggableReason(would), audit.valuesSeen(would)
	if playbook, isPlaybook := strings.CutPrefix(object, "Playbook/"); isPlaybook {
		entry.Playbook = playbook
	}
}

// auditedObject returns the Kind/name of the object in audit mode that caused the command's refusal, or "" if none can have.
func (c *Command) auditedObject() string {
	t := c.state
	if object, _, _ := strings.Cut(c.refused.Rule, " "); t.Plan.Auditing[object] {
		return object
	}
	playbooks := []*plan.Playbook{t.Playbook()}
	skills := []*plan.Skill{t.Plan.SkillByTool[c.call.Request.Tool]}
	if line := t.Room.Line(c.refused.Line); line != nil {
		skills = append(skills, t.Plan.SkillByName[line.Skill])
	}
	for _, skill := range skills {
		if skill != nil {
			playbooks = slices.Concat(playbooks, skill.ExclusiveTo, skill.Playbooks)
		}
	}
	if i := slices.IndexFunc(playbooks, func(p *plan.Playbook) bool { return p != nil && p.Audit }); i >= 0 {
		return "Playbook/" + playbooks[i].Name
	}
	return ""
}

// CatchUp returns a command that has to reach Decided before this audit run starts, or nil. It makes the reads that the
// gateway would have made since the last call, if the open playbook were enforced.
func (c *Command) CatchUp() *Command {
	if !c.state.IsAuditJourney() || !c.state.IsProcedure() {
		return nil
	}
	return New(c.state, Call{Request: &protocol.Request{Caller: c.call.Request.Caller}, Background: true})
}
