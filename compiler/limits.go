package compiler

import (
	"fmt"

	"convoy.dev/convoy/api/v1alpha1"
)

// The limits of a station. That of its bundle is measured where the bundle is made.
const (
	MaxSkills    = 1000
	MaxPlaybooks = 1000
	maxTasks     = 64
	maxMethods   = 16
	maxExamples  = 100
	maxToolName  = 64
)

// withinLimits refuses the newest object of a station too large to serve, before any work is spent
// on it. Nothing else is checked then, so nothing may silence this refusal.
func (s *station) withinLimits(in Input) bool {
	refuse := func(kind, name string, count, limit int) {
		s.findings.refusals = append(s.findings.refusals, Finding{Invalid, kind, name, "spec.station",
			fmt.Sprintf("the station would have %d %ss, past the limit of %d: move some to another station", count, kind, limit), WithOthers})
	}
	skills, playbooks := len(in.Skills), len(in.Playbooks)
	if skills > MaxSkills {
		refuse(v1alpha1.KindSkill, in.Skills[skills-1].Name, skills, MaxSkills)
	}
	if playbooks > MaxPlaybooks {
		refuse(v1alpha1.KindPlaybook, in.Playbooks[playbooks-1].Name, playbooks, MaxPlaybooks)
	}
	return skills <= MaxSkills && playbooks <= MaxPlaybooks
}

// fits refuses a list that is past its limit.
func fits(at place, list string, length, limit int) bool {
	if length > limit {
		at.field(list).refuse(Invalid, Alone, "%s has %d entries, past the limit of %d: remove some", list, length, limit)
	}
	return length <= limit
}
