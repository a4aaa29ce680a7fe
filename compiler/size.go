package compiler

import (
	"fmt"

	"convoy.dev/convoy/api/v1alpha1"
)

// The size limits of a station. Package bundle checks the size of its bundle.
const (
	MaxSkills    = 1000
	MaxPlaybooks = 1000
	maxTasks     = 64
	maxMethods   = 16
	maxExamples  = 100
	maxToolName  = 64
)

// withinLimits reports whether the station is small enough to serve. If not, it refuses the newest object. No
// other check runs in that case, so this refusal bypasses location.refuse, which could suppress it.
func (s *station) withinLimits(in Input) bool {
	refuse := func(kind, name string, count, limit int) {
		s.findings.refusals = append(s.findings.refusals, Finding{Invalid, kind, name, "spec.station",
			fmt.Sprintf("the station would have %d %ss, over the limit of %d: move some to another station", count, kind, limit), ScopeStation})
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

// checkListLength reports whether a list is within its limit, and refuses it if not.
func checkListLength(at location, list string, length, limit int) bool {
	if length > limit {
		at.field(list).refuse(Invalid, ScopeObject, "%s has %d entries, over the limit of %d: remove some", list, length, limit)
	}
	return length <= limit
}
