package station

import (
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// The log's events, besides those of journey.
const (
	eventRefused = "refused"
	eventRead    = "read"
	eventErased  = "erased"
	eventPosted  = "event"
)

// log adds an entry to the next commit, after those of the changes made so far.
func (v *visit) log(entry protocol.LogEntry, arguments any) *protocol.LogEntry {
	v.logChanges()
	if open := v.Room.Journey; open != nil {
		entry.Playbook = open.Playbook
	}
	return v.append(entry, arguments)
}

func (v *visit) logChanges() {
	for _, change := range v.Changes[v.logged:] {
		entry := protocol.LogEntry{
			Event: string(change.Event), Playbook: change.Playbook, Skill: change.Skill, Lines: change.Lines,
			Call: change.Call, Key: change.Key, By: change.By, Reason: change.Reason,
		}
		if change.Event == journey.EventSubmitted {
			entry.Digest = v.digest
		}
		if change.Refusal != nil {
			noteRule(&entry, change.Refusal)
		}
		v.append(entry, change.Arguments)
	}
	v.logged = len(v.Changes)
}

func (v *visit) append(entry protocol.LogEntry, arguments any) *protocol.LogEntry {
	entry.Time, entry.Revision, entry.TraceID = v.station.Now().UTC(), v.served.revision, v.traceID
	entry.Caller, entry.Room = v.key.Caller, v.key.Room
	entry.Reason, entry.Error = protocol.Truncate(entry.Reason, protocol.MaxReasonBytes), protocol.Truncate(entry.Error, protocol.MaxReasonBytes)
	if arguments != nil && v.Plan.Spec.Audit.Arguments {
		entry.Arguments = exactjson.Encode(arguments)
	}
	v.entries = append(v.entries, &entry)
	return &entry
}

func (c *command) logRefusal(refused *refusal.Refusal) *protocol.LogEntry {
	entry := protocol.LogEntry{Event: eventRefused, Tool: c.request.Tool, Code: refused.Code, Digest: c.digest}
	if skill := c.Plan.SkillByTool[c.request.Tool]; skill != nil {
		entry.Skill = skill.Name
	}
	entry.Reason, entry.Saw = c.explain(refused)
	if refused.Line != "" {
		entry.Lines = []string{refused.Line}
	}
	noteRule(&entry, refused)
	if c.args == nil || c.request.Tool == plan.ConfirmSelection { // Its arguments were not read, or hold a secret.
		return c.log(entry, nil)
	}
	return c.log(entry, c.args)
}

// noteRule says which rule refused, and why it could not be evaluated if it could not.
func noteRule(entry *protocol.LogEntry, refused *refusal.Refusal) {
	entry.Rule = refused.Rule
	if refused.Cause != nil {
		entry.Error, entry.Unchecked = refused.Cause.Error(), refusal.GuardFailed.HasCode(refused.Code)
	}
}

func (s *Station) publish(entries ...*protocol.LogEntry) {
	for _, entry := range entries {
		s.Logged(entry)
	}
}
