package compiler

import (
	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
)

func (k *skill) resolveOversight() {
	if spec := k.spec.Approval; spec != nil {
		at := k.at.field("approval")
		k.Approval = &plan.Approval{Profiles: k.station.audience(at, spec.Profiles), ExpiresAfter: spec.ExpiresAfter.Duration}
		if spec.When != "" {
			k.Approval.When = k.context(labelVariables).condition(at.field("when"), spec.When)
		}
	}
	for i, spec := range k.spec.Limits {
		at := k.at.entry("limits", i).field("key")
		limit := plan.Limit{Max: int(spec.Max), Per: spec.Per.Duration, Key: k.context(labelVariables).template(at, spec.Key)}
		if limit.Key != nil {
			limit.KeyText = exactjson.Text(data(at, spec.Key))
		}
		k.Limits = append(k.Limits, limit)
	}
}

func approvalShape(k *skill) {
	switch at := k.at.field("approval"); {
	case k.Approval == nil:
	case k.isRead():
		at.refuse(Invalid, Alone, "a skill with no kinds is a read, which makes no line to approve: add kinds, or remove approval")
	case k.Approval.ExpiresAfter <= 0:
		at.field("expiresAfter").refuse(Invalid, Alone, "with a duration of zero, an approval would lapse as it is given: write a longer one")
	}
}

func limitsShape(k *skill) {
	if len(k.Limits) > 0 && len(k.spec.Submit) == 0 && !k.unsure {
		k.at.field("limits").refuse(Invalid, Alone, "a limit counts the lines that go out, and the skill has no submit call: add one, or remove limits")
	}
	for i, limit := range k.Limits {
		at := k.at.entry("limits", i)
		if limit.Per <= 0 {
			at.field("per").refuse(Invalid, Alone, "with a duration of zero, the limit would count nothing: write a window such as 1h")
		}
		if limit.Key != nil && len(limit.Key.Reads()) == 0 {
			at.field("key").refuse(Invalid, Alone, "the key is the same for every line: write an expression such as $caller.id, or leave it out for one count")
		}
	}
}

// audits notes a rule that is only being tried, and reports whether this compilation leaves it out.
func (s *station) audits(at place, enforcement string) (leftOut bool) {
	if enforcement != v1alpha1.EnforcementAudit {
		return false
	}
	s.auditing[at.kind+"/"+at.name] = true
	return s.inForceOnly
}

// withoutAuditing compiles a station that is known to be sound again, with only the rules that bind.
func withoutAuditing(in Input, trial *station) *plan.Plan {
	s := newStation(in)
	s.inForceOnly = true
	s.resolve(in)
	s.judge()
	inForce := s.finish()
	inForce.AuditPlan = trial.finish()
	inForce.AuditPlan.Auditing = trial.auditing
	return inForce
}
