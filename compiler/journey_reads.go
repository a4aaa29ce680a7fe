package compiler

import (
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// readJourney checks a name that a playbook's expression reads from its own tasks, subject or values.
func (c exprContext) readJourney(at location, variable expression.Variable, name, field string) {
	switch {
	case variable == expression.LastRead:
		c.readStep(at, name)
	case variable == expression.Result:
		c.readResult(at, name, field)
	case variable == expression.Submitted:
		c.readOutput(at, name, field)
	case variable == expression.Subject:
		c.readVariable(at, name)
	case name != "":
		c.readValue(at, name)
	}
}

// isUncertain reports whether an earlier refusal hides what the named task is.
func (p *playbook) isUncertain(name string) bool {
	t, found := p.taskByName[name]
	return found && (t == nil || t.form == malformed) || !found && p.namesIncomplete
}

func (c exprContext) readStep(at location, name string) {
	p := c.playbook
	for _, t := range p.tasks {
		if t.IsRead && (t.Name == name || name == "") {
			t.keepAnswer()
		}
	}
	if t := p.taskByName[name]; t != nil && t.IsRead || p.isUncertain(name) {
		return
	}
	if c.isGuard {
		c.readAnswer(at, name)
		return
	}
	advice := "add a task that has the skill in read, and name that task"
	if m := find(p.methods, func(m *method) bool { return m.spec.Read == name }); m != nil && name != "" {
		advice = fmt.Sprintf("write $read[%s], which is the name of the task", m.task.Name)
	}
	at.refuse(c.unknownStep, ScopeObject, "$read must name a read step of this playbook, and %q is none: %s", name, advice)
}

func (t *task) keepAnswer() {
	t.AnswerIsRead = true
	for _, m := range t.methods {
		if m.skill != nil {
			m.skill.StepAnswerIsRead = true
		}
	}
}

func (c exprContext) readResult(at location, name, field string) {
	switch t := c.playbook.taskByName[name]; {
	case c.playbook.isUncertain(name):
	case t == nil || t.form != subPlaybook:
		at.refuse(c.unknownResult, ScopeObject, "$result must name a task that runs another playbook, and %q is none: "+
			"name a task that has playbook, or read the output of a call with $submitted[<task>.<call>]", name)
	case t.sub == nil || field == "" || t.sub.at.hasSchemaErrorIn("result"):
	case t.spec.ForEach != nil:
		at.refuse(ExpressionInvalid, ScopeObject, "%q has forEach, so its result is a list and has no field %q: index the list, or use map", name, field)
	case !outputsOf(t.sub.spec.Result)[field]:
		at.refuse(UnknownOutput, ScopeStation, "the result of the playbook %q has no %q, so there would be nothing to read: %s",
			t.sub.Name, field, withSuggestion(closestName(at.findings, field, outputsOf(t.sub.spec.Result)), "add it to that playbook's result"))
	}
}

func (c exprContext) readOutput(at location, name, output string) {
	source, ok := parseSource(at, name)
	if !ok {
		return
	}
	if t := c.playbook.callingTask(at, source, "the value could never be evaluated"); t != nil {
		if t.resolved() && checkSourceCall(at, t, plan.Binding{Source: source, Output: output}) && !slices.Contains(t.CallsRead, source.Call) {
			t.CallsRead = append(t.CallsRead, source.Call)
		}
	}
}

func (c exprContext) readVariable(at location, name string) {
	p := c.playbook
	p.variablesRead[name] = true
	isHanded := func(t *task) bool { _, found := t.spec.Subject[name]; return found }
	if name != "" && !p.variables[name] && !slices.ContainsFunc(p.runBy, isHanded) && !p.skillsIncomplete {
		at.refuse(ExpressionInvalid, ScopeDeferred, "no task has the variable %q in its subject, so it would never have a value: %s",
			name, withSuggestion(closestName(at.findings, name, p.variables), "add it to the subject of a task"))
	}
}

func (c exprContext) readValue(at location, name string) {
	switch i, found := c.playbook.values[name]; {
	case c.playbook.at.hasSchemaErrorIn("values"):
	case !found:
		at.refuse(ExpressionInvalid, ScopeObject, "the playbook has no value %q: %s",
			name, withSuggestion(closestName(at.findings, name, c.playbook.values), "add it to spec.values"))
	case i >= c.valuesBefore:
		at.refuse(ExpressionInvalid, ScopeObject, "the value %q does not come before this one: read only earlier values", name)
	}
}

// inputOf returns the task whose answer, result or output a read reaches, or nil.
func (p *playbook) inputOf(read expression.Read) *task {
	t := p.taskByName[plan.TaskNamedBy(read)]
	switch {
	case t == nil || t.form == malformed:
		return nil
	case read.Variable == expression.LastRead && t.IsRead, read.Variable == expression.Result && t.form == subPlaybook:
		return t
	case read.Variable == expression.Submitted && len(t.methods) > 0:
		return t
	default:
		return nil
	}
}

// waitForInputs makes a task wait for the tasks that an expression reads, also through values. m is nil unless the
// expression is a param of that method.
func (p *playbook) waitForInputs(at location, t *task, m *method, reads []expression.Read) {
	inputs, why := &t.Inputs, byValue
	if m != nil {
		inputs, why = &m.Inputs, byBinding
	}
	for _, read := range p.ThroughValues(reads) {
		target := p.inputOf(read)
		if target == nil {
			continue
		}
		if input := (plan.Input{Task: target.Task, Sent: !target.IsRead}); !slices.Contains(*inputs, input) {
			*inputs, t.waits = append(*inputs, input), append(t.waits, &wait{cause: why, target: target, at: at, method: m, sent: input.Sent})
		}
	}
}
