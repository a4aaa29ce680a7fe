package compiler

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

func duplicateSkillNames(k *skill) {
	refuseDuplicates(k.at, "remember", k.spec.Remember, func(f v1alpha1.Fact) string { return f.Name })
	refuseDuplicates(k.at, "params", k.spec.Params, func(p v1alpha1.Param) string { return p.Name })
	refuseDuplicates(k.at, "kinds", k.spec.Kinds, func(kind v1alpha1.Kind) string { return kind.Name })
	refuseDuplicates(k.at, "submit", k.spec.Submit, func(c v1alpha1.SubmitCall) string { return c.Name })
}

func toolNameTooLong(k *skill) {
	if len(k.Tool) > maxToolName {
		k.at.field("toolName").refuse(Invalid, ScopeObject,
			"the tool name has %d characters, and MCP hosts reject names over the limit of %d: set a shorter toolName", len(k.Tool), maxToolName)
	}
}

// readShape refuses a skill with no kinds that is written like a write, or that calls nothing.
func readShape(k *skill) {
	switch {
	case k.IsWrite() || k.at.hasSchemaErrorIn("kinds"):
	case len(k.spec.Submit) > 0:
		k.at.field("submit").refuse(Invalid, ScopeObject,
			"a skill with no kinds is a read and adds no line, so these calls would never be sent: add kinds, or remove submit")
	case k.spec.Immediate:
		k.at.field("immediate").refuse(Invalid, ScopeObject,
			"a skill with no kinds is a read, so it adds no line to submit immediately: add kinds, or remove immediate")
	case k.spec.Invoke == nil:
		k.at.field("invoke").refuse(Invalid, ScopeObject,
			"a skill with no kinds is a read, and a read needs an invoke to get its result: add invoke, or add kinds to make it a write")
	}
}

func offersShape(k *skill) {
	if !k.hasOffers() {
		return
	}
	if k.spec.Invoke == nil {
		k.at.field("invoke").refuse(Invalid, ScopeObject, "offers come from the response of invoke, but the skill has no invoke: add invoke, or remove offers")
	}
	for i, kind := range k.spec.Kinds {
		switch at := k.at.entry("kinds", i); {
		case kind.Offers == nil:
			at.field("offers").refuse(Invalid, ScopeObject,
				"the kind %q has no offers but another kind does, so a line of this kind could never be added: set offers on all kinds, or on none", kind.Name)
		case kind.Item != nil:
			at.field("item").refuse(Invalid, ScopeObject,
				"item has no effect on a kind with offers, because $item is then the offer and its quantity: remove item, and set the fields in offers")
		}
	}
}

func confirmShape(k *skill) {
	if k.Confirm != nil && k.isRead() {
		k.at.field("confirm").refuse(Invalid, ScopeObject, "a skill with no kinds is a read, so it adds no line to confirm: add kinds, or remove confirm")
	}
}

func readWhenShape(k *skill) {
	switch at := k.at.field("readWhen"); {
	case k.spec.ReadWhen == "" || k.incomplete:
	case k.isRead():
		at.refuse(Invalid, ScopeObject, "a skill with no kinds is always a read: add kinds and a submit call, or remove readWhen")
	case len(k.Submit) != 1 || k.Invoke != nil || slices.ContainsFunc(k.Kinds, func(kind *plan.Kind) bool { return !k.Submit[0].Sends(kind.Name) }):
		at.refuse(Invalid, ScopeObject, "readWhen makes the skill's only call as a read, so the skill must have exactly one submit call, for all of its kinds, and no invoke: give the read a Skill of its own")
	}
}

func (k *skill) noteSelectionGuard(at location, reads []expression.Read) {
	if expression.Uses(reads, expression.Selection) {
		k.selectionGuards = append(k.selectionGuards, at)
	}
}

// selectionAlwaysEmpty refuses a guard that could never see a line. A line that is sent at once leaves the selection,
// unless a playbook keeps it.
func selectionAlwaysEmpty(k *skill) {
	s := k.station
	linesMayWait := func(other *skill) bool {
		return other.incomplete || other.isStaged() || other.IsWrite() && (other.Approval != nil || s.plan.MayAskPerson(other.Skill))
	}
	if len(k.selectionGuards) == 0 || slices.ContainsFunc(s.skills, linesMayWait) ||
		slices.ContainsFunc(s.playbooks, func(p *playbook) bool { return p.mayHaveTaskFor(k.Name) }) {
		return
	}
	for _, at := range k.selectionGuards {
		at.refuse(SelectionAlwaysEmpty, ScopeDeferred, "the station has no staged write and %[1]q is in no playbook, so this guard would always see an empty $selection: "+
			"read $history[%[1]s] for what the conversation has already sent", k.Name)
	}
}

func keepOnNotify(k *skill) {
	for i, call := range k.spec.Submit {
		if call.Mode == v1alpha1.ModeNotify && len(call.Keep) > 0 {
			k.at.entry("submit", i).field("keep").refuse(Invalid, ScopeObject,
				"the call %q has mode: notify, so its response is not kept: remove keep, or set mode: request", call.Name)
		}
	}
}

func paramUnbound(k *skill) {
	if k.station.tasksIncomplete {
		return
	}
	for i, param := range k.spec.Params {
		if param.Default != nil || k.bound[param.Name] || k.station.unattributedParams[param.Name] {
			continue
		}
		advice := "give it a default, or bind it in a task's params"
		if k.invokeReads(param.Name) {
			advice = "give it a default, because a task cannot bind a param that invoke reads"
		}
		k.at.entry("params", i).refuse(ParamUnbound, ScopeDeferred,
			"%q has no default and no task binds it, so every call that reads it would be held: %s", param.Name, advice)
	}
}

func (k *skill) invokeReads(param string) bool {
	return expression.UsesField(k.invokeArgs, expression.Params, param)
}

func triggerWithoutTask(k *skill) {
	if k.trigger != nil && k.IsWrite() && !k.trigger.mayHaveTaskFor(k.Name) {
		k.at.field("autoTrigger").refuse(SkillNotInPlaybook, ScopeStation,
			"the playbook %q has no task for this write, so its rules would not apply to the line that opens it: add the task, or remove autoTrigger", k.trigger.Name)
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
