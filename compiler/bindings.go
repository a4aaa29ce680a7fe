package compiler

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

var (
	bindingSyntax = regexp.MustCompile(`^\$submitted\[([-_\pL\pN]+)\.([-_\pL\pN]+)\]\.([-_\pL\pN]+)$`)
	journeySyntax = regexp.MustCompile(`^(\$\(\s*)?\$(read|result|subject|values)\b`)
)

func (p *playbook) resolveBindings(m *method) {
	if m.skill == nil || m.task.IsRead {
		p.station.recordUnattributedParams(m.spec.Params)
	}
	if m.task.IsRead { // orphanFields refuses its params.
		return
	}
	for _, param := range slices.Sorted(maps.Keys(m.spec.Params)) {
		at, value := m.at.field("params").field(param), m.spec.Params[param]
		if m.skill != nil {
			checkBoundParam(at, m.skill, param)
		}
		text, _ := decodeValue(at, &value).(string)
		if journeySyntax.MatchString(text) {
			p.bindToJourney(at, m, param, text)
			continue
		}
		binding, ok := parseBinding(at, param, text)
		if !ok {
			continue
		}
		if source := p.bindingSource(at, m, binding); source != nil {
			m.Bindings, m.Inputs = append(m.Bindings, binding), append(m.Inputs, plan.Input{Task: source.Task})
			m.task.waits = append(m.task.waits, &wait{cause: byBinding, target: source, at: at, method: m})
		}
	}
}

func (s *station) recordUnattributedParams(params v1alpha1.Values) {
	for param := range params {
		s.unattributedParams[param] = true
	}
}

// checkBoundParam refuses a binding to a param that the skill does not declare, or that its invoke reads.
func checkBoundParam(at location, k *skill, param string) {
	k.bound[param] = true
	switch {
	case !k.params[param]:
		intended := closestName(at.findings, param, k.params)
		k.bound[intended] = true
		at.refuse(UnknownParam, ScopeStation, "the skill %q has no param %q, so the binding would have no effect: %s",
			k.Name, param, withSuggestion(intended, "add it to that skill's params"))
	case k.invokeReads(param):
		at.refuse(ParamReadByInvoke, ScopeStation,
			"the invoke of %q reads %q before anything is submitted, so invoke would use the default value and the submit would use the bound value: bind a param that only submit calls read",
			k.Name, param)
	}
}

const bindingForms = "a param can be bound only to $submitted[<task>.<call>].<output>, or to a path into $read[<step>], $result[<task>], $subject or $values: " +
	"put a calculation in the playbook's values, and a fixed value in the param's default"

// parseBinding parses $submitted[task.call].output, and refuses any other value.
func parseBinding(at location, param, text string) (plan.Binding, bool) {
	parts := bindingSyntax.FindStringSubmatch(text)
	if parts == nil {
		at.refuse(BindingForm, ScopeObject, bindingForms)
		return plan.Binding{}, false
	}
	return plan.Binding{Param: param, Source: plan.Source{Task: parts[1], Call: parts[2]}, Output: parts[3]}, true
}

// bindToJourney binds a param to a path into a step's answer, a result, the subject or a value.
func (p *playbook) bindToJourney(at location, m *method, param, text string) {
	c, refusals := p.exprContext(journeyVariables), len(at.findings.refusals)
	c.unknownStep, c.unknownResult = BindingToRead, BindingToResult
	if strings.HasPrefix(text, "$(") {
		text = text[1:]
	}
	value, err := expression.Compile(text, valueVariables...)
	if err != nil {
		refuseExpression(at, err)
		return
	}
	if c.resolveReads(at, value.Reads()); len(at.findings.refusals) > refusals {
		return
	}
	if !expression.IsPath(text) {
		at.refuse(BindingForm, ScopeObject, bindingForms)
		return
	}
	for i, read := range p.ThroughValues(value.Reads()) {
		// A value can allow for a skipped step, whose answer is null.
		allowsNull := i >= len(value.Reads()) && (read.NullSafe || read.Defaulted || len(read.Path) == 1)
		if source := p.inputOf(read); source != nil && !allowsNull && refuseIfConditional(at, source) {
			break
		}
	}
	m.Bindings = append(m.Bindings, plan.Binding{Param: param, Value: value})
	p.waitForInputs(at, m.task, m, value.Reads())
}

func refuseIfConditional(at location, source *task) bool {
	if source.spec.When != "" {
		at.refuse(BindingToConditional, ScopeObject, "%q has a when condition, so it may be skipped and leave nothing to read: "+
			"remove its when, bind to a task that always applies, or bind to one of the playbook's values that has a default", source.Name)
	}
	return source.spec.When != ""
}

// callingTask returns the task that $submitted[...] names, or nil if that is no task with submit calls of its own.
func (p *playbook) callingTask(at location, source plan.Source, consequence string) *task {
	switch t := p.task(at, source.Task, consequence); {
	case t == nil:
	case t.form == join:
		at.refuse(UnknownCall, ScopeObject, "%q is an allOf, which makes no call: name the task that makes %q", t.Name, source.Call)
	case t.form == subPlaybook:
		at.refuse(UnknownCall, ScopeObject, "%[1]q runs another playbook, whose calls are its own: add the output to that playbook's result, and read $result[%[1]s]", t.Name)
	case t.IsRead:
		at.refuse(UnknownCall, ScopeObject, "%[1]q is a read step, which makes no submit call: read $read[%[1]s]", t.Name)
	default:
		return t
	}
	return nil
}

// bindingSource returns the task that the binding waits for, or nil if the binding could never have a value.
func (p *playbook) bindingSource(at location, m *method, binding plan.Binding) *task {
	switch source := p.callingTask(at, binding.Source, "the binding would never have a value"); source {
	case nil:
	case m.task:
		at.refuse(BindingToSelf, ScopeObject, "%q is bound to itself, but it cannot be sent before itself: name another task, or read $kept in a later call of the skill", source.Name)
	default:
		refuseIfConditional(at, source)
		if !source.resolved() || checkSourceCall(at, source, binding) {
			return source
		}
	}
	return nil
}

// checkSourceCall reports whether every method and kind of the source task makes the bound call and keeps its
// output. If not, it refuses the binding.
func checkSourceCall(at location, source *task, binding plan.Binding) bool {
	var callers []*skill
	var lacking *method
	var lackingKind string
	name := binding.Source.Call
	for _, m := range source.methods {
		call := m.skill.Call(name)
		for _, kind := range m.Kinds {
			if call != nil && call.Sends(kind) {
				callers = appendNew(callers, m.skill)
			} else if lacking == nil {
				lacking, lackingKind = m, kind
			}
		}
	}
	switch {
	case len(source.methods) == 0: // choiceTooSmall refuses an empty choice.
	case len(callers) == 0:
		at.refuse(UnknownCall, ScopeStation, "the task %q makes no call named %q, so the binding would never have a value: %s",
			source.Name, name, withSuggestion(closestName(at.findings, name, source.methods[0].callsMade()), "name one of that task's submit calls"))
	case lacking != nil:
		at.refuse(BindingToPartialChoice, ScopeStation,
			"a %q line of the skill %q completes the task %q without the call %q, so there would be no output to read: make that call for every method and kind of the task",
			lackingKind, lacking.skill.Name, source.Name, name)
	default:
		return checkOutputKept(at, callers, name, binding.Output)
	}
	return false
}

func (m *method) callsMade() map[string]bool {
	made := map[string]bool{}
	for _, call := range m.skill.Submit {
		if slices.ContainsFunc(m.Kinds, call.Sends) {
			made[call.Name] = true
		}
	}
	return made
}

// checkOutputKept reports whether each skill's call is a request and, if an output is named, keeps that output. If
// not, it adds a refusal.
func checkOutputKept(at location, skills []*skill, call, output string) bool {
	for _, k := range skills {
		switch i := k.calls[call]; {
		case k.Submit[i].Notify && len(k.outputs[i]) == 0: // If the call has a keep, keepOnNotify refuses the skill instead.
			at.refuse(CallNotRequest, ScopeStation,
				"the call %q of %q has mode: notify, so its response is not kept and cannot be read: set mode: request and add a keep", call, k.Name)
			return false
		case output != "" && !k.outputs[i][output]:
			at.refuse(UnknownOutput, ScopeStation, "the call %q of %q does not keep %q, so there would be nothing to read: %s",
				call, k.Name, output, withSuggestion(closestName(at.findings, output, k.outputs[i]), "add it to that call's keep"))
			return false
		}
	}
	return true
}

// submittedRead is a $submitted[task.call].output in a skill's own call. Unlike a binding, it applies to every
// playbook of the station.
type submittedRead struct {
	at     location
	source plan.Source
	output string
}

// submittedTarget is what one $submitted[task.call] refers to in the station's playbooks.
type submittedTarget struct {
	// task is the first task with that name that makes the call. conflicting is another such task that uses different
	// skills.
	task, conflicting *task
	skills            []*skill
}

func (s *station) resolveSubmitted() {
	read := map[string]bool{}
	for _, k := range s.skills {
		for _, r := range k.submitted {
			read[r.source.Task] = true
		}
	}
	targets, named, unresolved := map[plan.Source]*submittedTarget{}, map[string]bool{}, map[string]bool{}
	for _, p := range s.playbooks {
		for _, t := range p.tasks {
			if read[t.Name] {
				named[t.Name], unresolved[t.Name] = true, unresolved[t.Name] || !t.resolved()
				addTargets(targets, t)
			}
		}
	}
	for _, k := range s.skills {
		for _, r := range k.submitted {
			switch m := targets[r.source]; {
			case s.tasksIncomplete || unresolved[r.source.Task]:
			case !named[r.source.Task]:
				r.at.refuse(UnknownTask, ScopeDeferred, "no playbook has a task %q, so the call would always be held: name a task, not its skill", r.source.Task)
			case m == nil:
				r.at.refuse(UnknownCall, ScopeDeferred, "no task %q makes a call %q, so this call would always be held: name a submit call of its skill", r.source.Task, r.source.Call)
			default:
				checkSubmitted(k, r, m)
			}
		}
	}
}

func addTargets(targets map[plan.Source]*submittedTarget, t *task) {
	callers := map[string][]*skill{}
	for _, m := range t.methods {
		if m.skill == nil {
			continue
		}
		for call := range m.callsMade() {
			if !slices.Contains(callers[call], m.skill) {
				callers[call] = append(callers[call], m.skill)
			}
		}
	}
	for call, skills := range callers {
		slices.SortFunc(skills, func(a, b *skill) int { return a.index - b.index })
		source := plan.Source{Task: t.Name, Call: call}
		if known := targets[source]; known == nil {
			targets[source] = &submittedTarget{task: t, skills: skills}
		} else if !slices.Equal(known.skills, skills) {
			known.conflicting = t
		}
	}
}

func checkSubmitted(k *skill, r submittedRead, m *submittedTarget) {
	staged := find(m.skills, (*skill).isStaged)
	switch {
	case m.conflicting != nil:
		r.at.refuse(AmbiguousSubmitted, ScopeStation,
			"$submitted[%s] refers to one call in the playbook %q and to a different call in %q, but a skill is shared by all playbooks: "+
				"read a param here and bind it in each playbook, or rename one of the tasks", r.source, m.task.at.name, m.conflicting.at.name)
	case slices.Contains(m.skills, k):
		r.at.refuse(BindingToSelf, ScopeStation, "%q is this skill's own task, which cannot be sent before itself: read $kept.%s instead", r.source.Task, r.source.Call)
	case !checkOutputKept(r.at, m.skills, r.source.Call, r.output):
	case k.isImmediate() && staged != nil:
		r.at.refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage, k.Name, "reads", staged.Name)
	}
}
