package plan

import (
	"iter"
	"maps"
	"slices"

	"convoy.dev/convoy/expression"
)

// maxNestedTrials limits how many subjects are tried in vain for steps that depend on a sub-playbook. Each such trial
// repeats those of the sub-playbook, so their cost multiplies with depth. The next read then sets its variables untried.
const maxNestedTrials = 4

// Variables returns the subject of a playbook's current run. It must not be changed.
func (p *Progress) Variables(scope *Playbook) map[string]any {
	if !p.Playbook.IsProcedure || p.Optimistic {
		return nil
	}
	if variables, known := p.variables[scope]; known {
		return variables
	}
	variables := p.fixedVariables(scope)
	if p.variables == nil {
		p.variables = map[*Playbook]map[string]any{}
	}
	p.variables[scope] = variables
	steps := filter(scope.Tasks, func(task *Task) bool { return task.IsRead })
	// A variable from an earlier read can open the step of a later one.
	tried := &trials{closed: map[*Task][]map[string]any{}}
	for known := -1; known < len(p.variables[scope]); {
		known = len(p.variables[scope])
		for _, read := range slices.Backward(p.Reads) {
			for _, step := range steps {
				p.takeVariables(step, read, tried)
			}
		}
	}
	return p.variables[scope]
}

// trials holds what the search for one playbook's variables has tried in vain.
type trials struct {
	// closed lists the subjects with which a step was not open, or opened only after the read. No earlier read fits it then.
	closed map[*Task][]map[string]any
	// nested lists the subjects whose trial had to evaluate a sub-playbook.
	nested []map[string]any
}

func containsSubject(subjects []map[string]any, subject map[string]any) bool {
	return slices.ContainsFunc(subjects, func(other map[string]any) bool { return expression.Equal(subject, other) })
}

// fixedVariables returns the variables that no later read can change. Those that can no longer change at all come first.
func (p *Progress) fixedVariables(scope *Playbook) map[string]any {
	variables := map[string]any{}
	add := func(subject map[string]any) {
		if disagreement(subject, variables) == "" {
			maps.Copy(variables, subject)
		}
	}
	addLines := func(started bool) {
		for _, line := range p.Lines {
			if line.Method != nil && line.Task.Scope == scope && line.Started == started {
				add(line.Subject)
			}
		}
	}
	if scope.Parent != nil {
		add(p.verdict(scope.Parent).handed)
	}
	addLines(true)
	for _, task := range scope.Tasks {
		if p.HasBegun(task) {
			add(p.Record.Variables[task.Path])
		} else if p.isFrozen(task) {
			add(p.Answer(task).Subject)
		}
	}
	addLines(false)
	return variables
}

// takeVariables adds the variables of a read to those that are not set yet, if the read fits the step with them.
func (p *Progress) takeVariables(step *Task, read *Read, tried *trials) {
	scope := step.Scope
	for _, method := range step.Methods {
		known := p.variables[scope]
		if isSet := func(name string) bool { _, found := known[name]; return found }; method.Skill.Name != read.Skill || all(maps.Keys(method.Subject), isSet) {
			continue
		}
		subject, isAbout := p.subjectOf(method, read)
		if !isAbout || disagreement(subject, known) != "" {
			continue
		}
		if maps.Copy(subject, known); containsSubject(tried.closed[step], subject) {
			continue
		}
		p.variables[scope] = subject
		if !p.passesTrial(step, read, tried) {
			p.variables[scope] = known
		}
		p.forget(scope)
	}
}

// passesTrial reports whether the variables that are set now should be kept.
func (p *Progress) passesTrial(step *Task, read *Read, tried *trials) (fits bool) {
	subject := p.variables[step.Scope]
	if since, isOpen := p.opensAt(step); isOpen && read.Clock > since {
		_, fits = p.fits(step, read, since)
	} else {
		tried.closed[step] = append(tried.closed[step], subject)
	}
	isEvaluated := func(inner *Playbook) bool { return p.variables[inner] != nil }
	if fits || !slices.ContainsFunc(step.Scope.Scopes[1:], isEvaluated) || containsSubject(tried.nested, subject) {
		return fits
	}
	tried.nested = append(tried.nested, subject)
	return len(tried.nested) > maxNestedTrials
}

// forget drops what has been evaluated with a trial value of a playbook's variables.
func (p *Progress) forget(scope *Playbook) {
	for _, task := range scope.AllTasks {
		*p.state(task) = taskState{lines: p.state(task).lines}
	}
	for _, inner := range scope.Scopes[1:] {
		delete(p.variables, inner)
	}
}

// Mismatch returns the name of a variable on which a line disagrees with its run, or "".
func (p *Progress) Mismatch(line *Line) string {
	return disagreement(line.Subject, p.Variables(line.Task.Scope))
}

// disagreement returns the first name that has different values in two sets of variables, or "".
func disagreement(a, b map[string]any) (first string) {
	for name, value := range a {
		if other, found := b[name]; found && !expression.Equal(value, other) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// Variables evaluates a subject. Unlike the arguments of a call, it may not leave out a field that is missing.
func Variables(subject expression.Fields, env expression.Env) (map[string]any, error) {
	if len(subject) == 0 {
		return nil, nil
	}
	variables := make(map[string]any, len(subject))
	for _, name := range slices.Sorted(maps.Keys(subject)) {
		var err error
		if variables[name], err = subject[name].Value(env); err != nil {
			return nil, err
		}
	}
	return variables, nil
}

func all[T any](elements iter.Seq[T], holds func(T) bool) bool {
	for element := range elements {
		if !holds(element) {
			return false
		}
	}
	return true
}
