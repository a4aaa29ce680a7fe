package compiler

import (
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// resolveReads refuses what an expression reads by a name that stands for nothing, once a name.
func (c context) resolveReads(at place, reads []expression.Read) {
	type named struct {
		variable    expression.Variable
		name, field string
	}
	seen := map[named]bool{}
	for _, read := range reads {
		key := named{variable: read.Variable}
		if len(read.Path) > 0 && read.Variable != expression.Item {
			key.name = read.Path[0]
		}
		if len(read.Path) > 1 && (read.Variable == expression.Kept || read.Variable == expression.Submitted) {
			key.field = read.Path[1]
		}
		if !seen[key] {
			seen[key] = true
			c.resolveRead(at, key.variable, key.name, key.field)
		}
	}
}

// resolveRead takes an empty name or field for one that is computed, or not written.
func (c context) resolveRead(at place, variable expression.Variable, name, field string) {
	switch {
	case variable == expression.LastRead:
		c.readAnswer(at, name)
	case variable == expression.Submitted:
		c.readSubmitted(at, name, field)
	case variable == expression.Item:
		c.readItem(at)
	case name == "":
	case variable == expression.Args:
		c.readArgument(at, name)
	case variable == expression.Caller:
		readFixedField(at, variable, name, "id", "groups", "claims")
	case variable == expression.Error:
		readFixedField(at, variable, name, "code", "status", "message")
	case variable == expression.Selection:
		readFixedField(at, variable, name, "kinds", "items")
	case variable == expression.Lookup && c.task != nil:
		c.readTaskLookup(at, name)
	case variable == expression.Lookup:
		c.readLookup(at, name)
	case variable == expression.Params:
		c.readParam(at, name)
	case variable == expression.Kept:
		c.readKept(at, name, field)
	}
}

func readFixedField(at place, variable expression.Variable, name string, fields ...string) {
	if !slices.Contains(fields, name) {
		at.refuse(ExpressionInvalid, Alone, "%s never has a field %q: read one of %s", variable, name, quoted(fields))
	}
}

func (c context) readAnswer(at place, name string) {
	s := c.station
	switch read := s.skillByName[name]; {
	case name == "":
		s.readsAnyAnswer = true
	case read == nil:
		scope := WithOthers
		if c.skill != nil {
			scope = UntilLater // Skills come in any order.
		}
		s.unknownSkill(at, scope, name, "$read would never hold its answer")
	case read.IsWrite():
		scope := WithOthers
		if read == c.skill {
			scope = Alone
		}
		at.refuse(ExpressionInvalid, scope, "%q is a write, and $read holds only the answers of reads: name a read, or use remember", name)
	default:
		read.AnswerIsRead = true
	}
}

func (c context) readLookup(at place, name string) {
	switch i, found := c.skill.lookups[name]; {
	case c.skill.at.unsureOf("lookups") || len(c.skill.lookups) < len(c.skill.spec.Lookups):
	case !found:
		at.refuse(ExpressionInvalid, Alone, "the skill has no lookup %q, so there would be no answer to read: %s",
			name, advise(guess(at.out, name, c.skill.lookups), "add it to spec.lookups"))
	case i >= c.lookupsBefore:
		at.refuse(ExpressionInvalid, Alone, "the lookup %q does not come before this one, so it would have no answer yet: read only earlier lookups", name)
	}
}

func (c context) readTaskLookup(at place, name string) {
	lacking := find(c.task.methods, func(m *method) bool {
		if m.skill == nil || m.skill.at.unsureOf("lookups") {
			return false
		}
		_, found := m.skill.lookups[name]
		return !found
	})
	if lacking != nil {
		at.refuse(ExpressionInvalid, WithOthers, "the skill %q has no lookup %q, so this guard would refuse all its lines: %s",
			lacking.skill.Name, name, advise(guess(at.out, name, lacking.skill.lookups), "add it to that skill's lookups"))
	}
}

func (c context) readItem(at place) {
	if c.task == nil {
		return
	}
	if lacking := find(c.task.methods, func(m *method) bool { return m.skill != nil && !m.skill.hasOffers() }); lacking != nil {
		at.refuse(ExpressionInvalid, WithOthers,
			"a guard has $item only for a skill with offers, and %q has none, so this one would refuse all its lines: read $args", lacking.skill.Name)
	}
}

func (c context) readParam(at place, name string) {
	if k := c.skill; !k.params[name] && !k.at.unsureOf("params") && len(k.params) == len(k.spec.Params) {
		at.refuse(ExpressionInvalid, Alone, "the skill has no param %q, so nothing could set it: %s",
			name, advise(guess(at.out, name, k.params), "add it to spec.params"))
	}
}

func (c context) readKept(at place, name, output string) {
	k := c.skill
	switch i, found := k.calls[name]; {
	case k.at.unsureOf("submit") || len(k.calls) < len(k.spec.Submit):
	case !found:
		at.refuse(ExpressionInvalid, Alone, "the skill has no call %q, so nothing would be kept under that name: %s",
			name, advise(guess(at.out, name, k.calls), "name an earlier entry of spec.submit"))
	case i >= c.callsBefore:
		at.refuse(ExpressionInvalid, Alone, "the call %q does not come before this one, so it would have kept nothing yet: read only earlier calls", name)
	case !shareLines(k.spec.Submit[i], k.spec.Submit[c.callsBefore]):
		at.refuse(ExpressionInvalid, Alone, "the call %q is made for none of this call's kinds, so no line would have kept it: give them a kind in common", name)
	case output != "" && !k.outputs[i][output]:
		at.refuse(ExpressionInvalid, Alone, "the call %q does not keep %q, so there would be nothing to read: %s",
			name, output, advise(guess(at.out, output, k.outputs[i]), "add it to the keep of that call, which must be a request"))
	}
}

func shareLines(a, b v1alpha1.SubmitCall) bool {
	return len(a.Kinds) == 0 || len(b.Kinds) == 0 || slices.ContainsFunc(a.Kinds, func(kind string) bool { return slices.Contains(b.Kinds, kind) })
}

// readSubmitted notes the read, which resolveSubmitted judges once the playbooks are known.
func (c context) readSubmitted(at place, name, output string) {
	taskName, call, _ := strings.Cut(name, ".")
	if taskName == "" || call == "" {
		at.refuse(ExpressionInvalid, Alone, "$submitted must name a task and a call, or the submit could not wait for it: write $submitted[<task>.<call>].<output>")
		return
	}
	c.skill.submitted = append(c.skill.submitted, submittedRead{at: at, source: plan.Source{Task: taskName, Call: call}, output: output})
}
