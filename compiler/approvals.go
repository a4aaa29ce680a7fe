package compiler

import (
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
)

func (k *skill) resolveApprovalAndLimits() {
	if spec := k.spec.Approval; spec != nil {
		at := k.at.field("approval")
		k.Approval = &plan.Approval{Profiles: k.station.resolveProfiles(at, spec.Profiles), ExpiresAfter: spec.ExpiresAfter.Duration}
		k.Approval.When = k.exprContext(labelVariables).optionalCondition(at.field("when"), spec.When)
	}
	for i, spec := range k.spec.Limits {
		at := k.at.entry("limits", i).field("key")
		limit := plan.Limit{Max: int(spec.Max), Per: spec.Per.Duration, Key: k.exprContext(labelVariables).template(at, spec.Key)}
		if limit.Key != nil {
			limit.KeyText = exactjson.Text(decodeValue(at, spec.Key))
		}
		k.Limits = append(k.Limits, limit)
	}
}

func approvalShape(k *skill) {
	switch at := k.at.field("approval"); {
	case k.Approval == nil:
	case k.isRead():
		at.refuse(Invalid, ScopeObject, "a skill with no kinds is a read, so it adds no line to approve: add kinds, or remove approval")
	case k.Approval.ExpiresAfter <= 0:
		at.field("expiresAfter").refuse(Invalid, ScopeObject, "with a duration of zero, an approval would expire immediately: set a longer duration")
	}
}

func limitsShape(k *skill) {
	if len(k.Limits) > 0 && len(k.spec.Submit) == 0 && !k.incomplete {
		k.at.field("limits").refuse(Invalid, ScopeObject, "a limit counts the lines that are sent, but the skill has no submit call: add one, or remove limits")
	}
	for i, limit := range k.Limits {
		at := k.at.entry("limits", i)
		if limit.Per <= 0 {
			at.field("per").refuse(Invalid, ScopeObject, "with a duration of zero, the limit would count nothing: set a window such as 1h")
		}
		if limit.Key != nil && len(limit.Key.Reads()) == 0 {
			at.field("key").refuse(Invalid, ScopeObject, "the key is the same for every line: use an expression such as $caller.id, or omit the key to count all lines together")
		}
	}
}
