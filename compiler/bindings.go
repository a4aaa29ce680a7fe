package compiler

import (
	"maps"
	"regexp"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
)

var (
	bindingSyntax = regexp.MustCompile(`^\$submitted\[([-_\pL\pN]+)\.([-_\pL\pN]+)\]\.([-_\pL\pN]+)$`)
	readSyntax    = regexp.MustCompile(`^(\$\(\s*)?\$read\b`)
	resultSyntax  = regexp.MustCompile(`^(\$\(\s*)?\$result\b`)
)

func (p *playbook) resolveBindings(m *method) {
	if m.skill == nil {
		p.station.noteStrayParams(m.spec.Params)
	}
	for _, param := range slices.Sorted(maps.Keys(m.spec.Params)) {
		at, value := m.at.field("params").field(param), m.spec.Params[param]
		if m.skill != nil {
			boundParam(at, m.skill, param)
		}
		text, _ := data(at, &value).(string)
		binding, ok := bindingForm(at, param, text)
		if !ok {
			continue
		}
		if source := p.bindingSource(at, m, binding); source != nil {
			m.Bindings = append(m.Bindings, binding)
			m.task.waits = append(m.task.waits, &wait{cause: byBinding, target: source, at: at, method: m})
		}
	}
}

func (s *station) noteStrayParams(params v1alpha1.Values) {
	for param := range params {
		s.strayParams[param] = true
	}
}

// boundParam is row 23.
func boundParam(at place, k *skill, param string) {
	k.bound[param] = true
	switch {
	case !k.params[param]:
		meant := guess(at.out, param, k.params)
		k.bound[meant] = true
		at.refuse(UnknownParam, WithOthers, "the skill %q has no param %q, so the binding would set nothing: %s",
			k.Name, param, advise(meant, "add it to that skill's params"))
	case k.invokeReads(param):
		at.refuse(ParamReadByInvoke, WithOthers,
			"the invoke of %q reads %q before anything is submitted, so it would get the default and the submit another value: bind a param that only submit calls read",
			k.Name, param)
	}
}

// bindingForm is rows 20 to 22.
func bindingForm(at place, param, text string) (plan.Binding, bool) {
	const form = "$submitted[<task>.<call>].<output>"
	switch parts := bindingSyntax.FindStringSubmatch(text); {
	case parts != nil:
		return plan.Binding{Param: param, Source: plan.Source{Task: parts[1], Call: parts[2]}, Output: parts[3]}, true
	case readSyntax.MatchString(text):
		at.refuse(BindingToRead, Alone, "a read submits nothing that a task could be bound to: bind to %s, or write $read[...] in the skill's own call", form)
	case resultSyntax.MatchString(text):
		at.refuse(BindingToResult, Alone, "a playbook has no result that another could read: bind to %s of a task in this one", form)
	default:
		at.refuse(BindingForm, Alone, "a binding can only carry what another task kept: write exactly %s, or make a fixed value the param's default", form)
	}
	return plan.Binding{}, false
}

// bindingSource is rows 24 and 25. It returns the task that the binding waits for, or nil if the
// binding would resolve to nothing.
func (p *playbook) bindingSource(at place, m *method, binding plan.Binding) *task {
	source := p.task(at, binding.Source.Task, "the binding would resolve to nothing")
	switch {
	case source == nil:
	case source == m.task:
		at.refuse(BindingToSelf, Alone, "%q is bound to itself, and cannot go out before itself: name another task, or read $kept in the skill's later call", source.Name)
	case source.form == join:
		at.refuse(UnknownCall, Alone, "%q is an allOf, which makes no call: name the task that makes %q", source.Name, binding.Source.Call)
	default:
		if source.spec.When != "" {
			at.refuse(BindingToConditional, Alone,
				"%q has a when, so it may be skipped and leave nothing to read: remove its when, or bind to a task that always applies", source.Name)
		}
		if !source.resolved() || makesCall(at, source, binding) {
			return source
		}
	}
	return nil
}

// makesCall is rows 24 and 26: however the source is done, it must keep the output.
func makesCall(at place, source *task, binding plan.Binding) bool {
	var makers []*skill
	var lacking *method
	var lackingKind string
	name := binding.Source.Call
	for _, m := range source.methods {
		call := m.skill.Call(name)
		for _, kind := range m.Kinds {
			if call != nil && call.Sends(kind) {
				makers = appendNew(makers, m.skill)
			} else if lacking == nil {
				lacking, lackingKind = m, kind
			}
		}
	}
	switch {
	case len(source.methods) == 0: // An empty choice is refused where it stands.
	case len(makers) == 0:
		at.refuse(UnknownCall, WithOthers, "%q makes no call %q, so the binding would resolve to nothing: %s",
			source.Name, name, advise(guess(at.out, name, source.methods[0].callsMade()), "name a submit call that its lines make"))
	case lacking != nil:
		at.refuse(BindingToPartialChoice, WithOthers,
			"a %q line of the skill %q does %q without the call %q, and would leave nothing to read: make that call for every method and kind of the task",
			lackingKind, lacking.skill.Name, source.Name, name)
	default:
		return keepsOutput(at, makers, name, binding.Output)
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

// keepsOutput is row 24: each skill's call must be a request, and keep the output if one is named.
func keepsOutput(at place, skills []*skill, call, output string) bool {
	for _, k := range skills {
		switch i := k.calls[call]; {
		case k.Submit[i].Notify && len(k.outputs[i]) == 0: // With a keep, the skill is refused.
			at.refuse(CallNotRequest, WithOthers,
				"the call %q of %q is a notify, whose answer is not kept, so there would be nothing to read: give it mode: request, and a keep", call, k.Name)
			return false
		case output != "" && !k.outputs[i][output]:
			at.refuse(UnknownOutput, WithOthers, "the call %q of %q does not keep %q, so there would be nothing to read: %s",
				call, k.Name, output, advise(guess(at.out, output, k.outputs[i]), "add it to that call's keep"))
			return false
		}
	}
	return true
}
