package compiler

import (
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// variablesWithOutputs are those whose second field is known at load time too.
var variablesWithOutputs = variables{expression.Kept, expression.Submitted, expression.Result, expression.Caller}

// skillVariables are those whose names are declared by a skill.
var skillVariables = variables{expression.Args, expression.Lookup, expression.Values}

// resolveReads checks the names that an expression reads. Each unknown name is refused once.
func (c exprContext) resolveReads(at location, reads []expression.Read) {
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
		if len(read.Path) > 1 && slices.Contains(variablesWithOutputs, read.Variable) {
			key.field = read.Path[1]
		}
		if !seen[key] {
			seen[key] = true
			c.resolveRead(at, key.variable, key.name, key.field)
		}
	}
}

// resolveRead checks one read. An empty name or field means that it is computed or omitted.
func (c exprContext) resolveRead(at location, variable expression.Variable, name, field string) {
	c.recordUse(variable, name, field)
	switch {
	case c.playbook != nil && (variable == expression.Submitted || slices.Contains(journeyVariables, variable)):
		c.readJourney(at, variable, name, field)
	case variable == expression.History:
		c.readHistory(at, name)
	case variable == expression.Memory && name != "":
		c.readFact(at, name)
	case c.skill == nil && c.task == nil && slices.Contains(skillVariables, variable): // A rule set is checked again with each skill.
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
	case variable == expression.Headers && name != strings.ToLower(name):
		at.refuse(ExpressionInvalid, ScopeObject, "the names in $headers are in lower case, so %q is never found: write %q", name, strings.ToLower(name))
	case variable == expression.Error:
		readFixedField(at, variable, name, "code", "status", "message")
	case variable == expression.Selection:
		readFixedField(at, variable, name, "kinds", "items")
	case variable == expression.Lookup && c.task != nil:
		c.readTaskLookup(at, name)
	case variable == expression.Lookup || variable == expression.Values:
		c.readDefinition(at, variable, name)
	case variable == expression.Params:
		c.readParam(at, name)
	case variable == expression.Kept:
		c.readKept(at, name, field)
	}
}

// recordUse notes the data that a room has to store only if some expression reads it.
func (c exprContext) recordUse(variable expression.Variable, name, field string) {
	result := c.station.plan
	result.ReadsSelection = result.ReadsSelection || variable == expression.Selection
	result.ReadsSaid = result.ReadsSaid || variable == expression.Said
	switch {
	case variable == expression.Caller && (name == "" || name == "claims") && !slices.Contains(result.ClaimsRead, field):
		result.ClaimsRead = append(result.ClaimsRead, field)
	case variable != expression.Selection || name == "kinds":
	case c.playbook != nil:
		c.playbook.ReadsItems = true
	default:
		result.SkillsReadItems = true
	}
}

// methods lists the methods whose calls the expression reads.
func (c exprContext) methods() []*method {
	if c.method != nil {
		return []*method{c.method}
	}
	return c.task.methods
}

func readFixedField(at location, variable expression.Variable, name string, fields ...string) {
	if !slices.Contains(fields, name) {
		at.refuse(ExpressionInvalid, ScopeObject, "%s has no field %q: use one of %s", variable, name, quoted(fields))
	}
}

func (c exprContext) readAnswer(at location, name string) {
	s := c.station
	switch read := s.skillByName[name]; {
	case name == "":
		s.readsAnyAnswer = true
	case read == nil:
		s.unknownSkill(at, c.scopeOfUnknownSkill(), name, "$read would never contain its response")
	case read.IsWrite():
		scope := ScopeStation
		if read == c.skill {
			scope = ScopeObject
		}
		at.refuse(ExpressionInvalid, scope, "%q is a write, and $read contains only the responses of reads: name a read, or use remember", name)
	default:
		read.AnswerIsRead = true
	}
}

// scopeOfUnknownSkill lets Skills be applied in any order, and after their Station.
func (c exprContext) scopeOfUnknownSkill() Scope {
	if c.playbook != nil {
		return ScopeStation
	}
	return ScopeDeferred
}

func (c exprContext) readHistory(at location, name string) {
	switch k := c.station.skillByName[name]; {
	case name == "":
		at.refuse(ExpressionInvalid, ScopeObject, "$history must name a skill, so that rooms know what to keep: write $history[<skill>]")
	case k == nil:
		c.station.unknownSkill(at, c.scopeOfUnknownSkill(), name, "$history would always be empty")
	case !k.KeepsHistory:
		k.KeepsHistory, c.station.plan.HistorySkills = true, append(c.station.plan.HistorySkills, name)
	}
}

func (c exprContext) readFact(at location, name string) {
	if s := c.station; !s.facts[name] && at.shared == nil {
		at.warn(FactNeverSet, "no skill remembers the fact %q, so it is never set: %s",
			name, withSuggestion(closestName(at.findings, name, s.facts), "add it to the remember of a skill"))
	}
}

func (c exprContext) readTaskLookup(at location, name string) {
	lacking := find(c.task.methods, func(m *method) bool {
		return m.skill != nil && !m.skill.definitionsIncomplete && m.skill.definitions[expression.Lookup][name] == nil
	})
	if lacking != nil {
		at.refuse(ExpressionInvalid, ScopeStation, "the skill %q has no lookup %q, so this guard would refuse all its lines: %s",
			lacking.skill.Name, name, withSuggestion(closestName(at.findings, name, lacking.skill.definitions[expression.Lookup]), "add it to that skill's lookups"))
	}
}

func (c exprContext) readItem(at location) {
	if c.task == nil {
		return
	}
	if lacking := find(c.methods(), func(m *method) bool { return m.skill != nil && !m.skill.hasOffers() }); lacking != nil {
		at.refuse(ExpressionInvalid, ScopeStation,
			"$item can be read here only if the skill has offers, and %q has none, so this would refuse all its lines: read $args instead", lacking.skill.Name)
	}
}

func (c exprContext) readParam(at location, name string) {
	if k := c.skill; !k.params[name] && !k.at.hasSchemaErrorIn("params") && len(k.params) == len(k.spec.Params) {
		at.refuse(ExpressionInvalid, ScopeObject, "the skill has no param %q, so nothing could set it: %s",
			name, withSuggestion(closestName(at.findings, name, k.params), "add it to spec.params"))
	}
}

func (c exprContext) readKept(at location, name, output string) {
	k := c.skill
	switch i, found := k.calls[name]; {
	case k.at.hasSchemaErrorIn("submit") || len(k.calls) < len(k.spec.Submit):
	case !found:
		at.refuse(ExpressionInvalid, ScopeObject, "the skill has no call %q, so nothing would be kept under that name: %s",
			name, withSuggestion(closestName(at.findings, name, k.calls), "name an earlier entry of spec.submit"))
	case i > c.callsBefore || i == c.callsBefore && !c.isUndo:
		at.refuse(ExpressionInvalid, ScopeObject, "the call %q does not come before this one, so it would have kept nothing yet: read only earlier calls", name)
	case c.callsBefore < len(k.spec.Submit) && !shareKind(k.spec.Submit[i], k.spec.Submit[c.callsBefore]):
		at.refuse(ExpressionInvalid, ScopeObject, "the call %q has no kind in common with this call, so its outputs would never be available here: give the two calls a kind in common", name)
	case output != "" && !k.outputs[i][output]:
		at.refuse(ExpressionInvalid, ScopeObject, "the call %q does not keep %q, so there would be nothing to read: %s",
			name, output, withSuggestion(closestName(at.findings, output, k.outputs[i]), "add it to the keep of that call, which must be a request"))
	}
}

func shareKind(a, b v1alpha1.SubmitCall) bool {
	return len(a.Kinds) == 0 || len(b.Kinds) == 0 || slices.ContainsFunc(a.Kinds, func(kind string) bool { return slices.Contains(b.Kinds, kind) })
}

// readSubmitted records the read. resolveSubmitted checks it after the playbooks are resolved.
func (c exprContext) readSubmitted(at location, name, output string) {
	if source, ok := parseSource(at, name); ok {
		c.skill.submitted = append(c.skill.submitted, submittedRead{at: at, source: source, output: output})
	}
}

// parseSource parses the name between the brackets of $submitted[...].
func parseSource(at location, name string) (plan.Source, bool) {
	task, call, _ := strings.Cut(name, ".")
	if task == "" || call == "" {
		at.refuse(ExpressionInvalid, ScopeObject, "$submitted must name a task and a call, so that the submit can wait for that call: write $submitted[<task>.<call>].<output>")
	}
	return plan.Source{Task: task, Call: call}, task != "" && call != ""
}
