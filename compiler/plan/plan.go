// Package plan holds a station as the gateway serves it: checked, with every name resolved and
// every expression compiled. The compiler makes a Plan, and nothing changes it afterwards.
package plan

import (
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/expression"
)

// Convoy's built-in tools. A skill may not use one of these names.
const (
	SeekGuidance        = "seek_guidance"
	StartPlaybook       = "start_playbook"
	AbandonPlaybook     = "abandon_playbook"
	GetSelection        = "get_selection"
	AddToSelection      = "add_to_selection"
	RemoveFromSelection = "remove_from_selection"
	SubmitSelection     = "submit_selection"
	ConfirmSelection    = "confirm_selection"
)

// OwnTools lists Convoy's built-in tools.
var OwnTools = []string{
	SeekGuidance, StartPlaybook, AbandonPlaybook, GetSelection, AddToSelection, RemoveFromSelection, SubmitSelection, ConfirmSelection,
}

// Plan is one compiled station.
type Plan struct {
	Namespace, Name string
	// Spec is the Station's spec, with its defaults.
	Spec     v1alpha1.StationSpec
	Profiles []Profile

	// Skills and Playbooks are in the order of their names.
	Skills    []*Skill
	Playbooks []*Playbook

	SkillByName    map[string]*Skill
	SkillByTool    map[string]*Skill
	PlaybookByName map[string]*Playbook
	// PlaybooksByEvent lists, in the order of their names, the playbooks that each event type opens.
	PlaybooksByEvent map[string][]*Playbook
	// PartByKind has the part of the selection that holds each kind, if one does.
	PartByKind map[string]*v1alpha1.Part
	// HasUnguidedWrites is true if some write has neither an autoTrigger nor a playbook that it is exclusive to.
	HasUnguidedWrites bool
	// FailedWhen has the failedWhen of each upstream, which may be nil.
	FailedWhen map[string]*expression.Expression
	// ClaimsRead names the claims of a caller that some expression reads. It contains "" if any claim may be read.
	ClaimsRead []string
	// SkillsReadItems is true if an expression of some skill can read $selection.items.
	SkillsReadItems bool
	// ReadsSelection is true if any expression, apart from a test of kinds in a when, reads $selection.
	ReadsSelection bool
	// ReadsSaid is true if any expression reads $said.
	ReadsSaid bool
	// Redacts is true if any skill has redact, and RedactsArguments if any of them names an argument.
	Redacts, RedactsArguments bool
	// RedactByTool holds, for the name of an upstream tool, the redact entries of all the skills that call it.
	RedactByTool map[string][]Redaction
	// HistorySkills names the skills that have KeepsHistory.
	HistorySkills []string

	// AuditPlan is the station as it would be if its rules in audit mode were enforced, or nil if it has none. Those
	// rules appear nowhere else in the plan.
	AuditPlan *Plan
	// Auditing is set only in an AuditPlan. It holds each object that has a rule in audit mode, as Kind/name.
	Auditing map[string]bool
}

// Upstream returns the upstream of that name, or nil.
func (p *Plan) Upstream(name string) *v1alpha1.Upstream {
	if i := slices.IndexFunc(p.Spec.Upstreams, func(upstream v1alpha1.Upstream) bool { return upstream.Name == name }); i >= 0 {
		return &p.Spec.Upstreams[i]
	}
	return nil
}

// MayAskPerson reports whether the person, and not the agent, may have to agree to a line of the skill. skill is nil
// if it has been deleted.
func (p *Plan) MayAskPerson(skill *Skill) bool {
	if skill != nil && skill.Confirm != nil {
		return skill.Confirm.ByPerson
	}
	return p.Spec.Selection.Confirmation == v1alpha1.ConfirmationPerson
}

// Profile is a named group of callers.
type Profile struct {
	Name string
	When *expression.Expression
}

// Audience lists the profiles that may do something. An empty audience admits everyone.
type Audience []string

// Admits reports whether a caller with these profiles is in the audience.
func (a Audience) Admits(profiles []string) bool { return len(a) == 0 || a.Names(profiles) }

// Names reports whether the audience lists one of these profiles.
func (a Audience) Names(profiles []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(profiles, name) })
}

// Guard is a condition that a call must meet.
type Guard struct {
	Check *expression.Expression
	// Reads lists what Check reads. For a skill's guard, that includes the reads of its lookups and values.
	Reads []expression.Read
	// Message is the message as it was written, and Text is its compiled form.
	Message string
	Text    *expression.Text
	// Rule says where the guard is written, for the log: "Skill/refund spec.guards[0]".
	Rule string
	// Shared is set for a guard of a rule set, and says where it is written: "Station/shop spec.ruleSets[0].guards[0]".
	Shared string
	// InPlaybook is true if the guard is a playbook's, and reads its steps, subject, values or selection.
	InPlaybook bool
}

// AllReads lists what the guard's check and its message read.
func (g Guard) AllReads() []expression.Read { return append(slices.Clip(g.Reads), g.Text.Reads()...) }

// FollowsSelection reports whether the guard reads $selection, and lookups only through values. A line keeps those
// values, so the guard can judge a changed selection before the submit makes the lookups again.
func (g Guard) FollowsSelection() bool {
	return !g.InPlaybook && expression.Uses(g.Reads, expression.Selection) && expression.Uses(g.Reads, expression.Lookup) &&
		!expression.Uses(g.Check.Reads(), expression.Lookup)
}

// OfSkill returns the reads without those of $values if the guard is a playbook's, where that names the playbook's values.
func (g Guard) OfSkill(reads []expression.Read) []expression.Read {
	if !g.InPlaybook {
		return reads
	}
	return slices.DeleteFunc(slices.Clone(reads), func(read expression.Read) bool { return read.Variable == expression.Values })
}

// FindGuard returns the guard whose Rule is this one, or nil.
func (p *Plan) FindGuard(rule string) *Guard {
	object, _, _ := strings.Cut(rule, " ")
	kind, name, _ := strings.Cut(object, "/")
	var lists [][]Guard
	if skill := p.SkillByName[name]; skill != nil && kind == "Skill" {
		lists = append(lists, skill.Guards)
	} else if playbook := p.PlaybookByName[name]; playbook != nil {
		lists = append(lists, playbook.SubmitGuards)
		for _, task := range playbook.Tasks {
			lists = append(lists, task.Guards)
		}
	}
	for _, guards := range lists {
		if i := slices.IndexFunc(guards, func(guard Guard) bool { return guard.Rule == rule }); i >= 0 {
			return &guards[i]
		}
	}
	return nil
}
