package plan

import (
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// EnvFor adds to env what an expression of a playbook reads from its journey. $selection leaves out the lines of
// the given task, which may be nil, and the line at the given index of Lines, which may be -1.
func (p *Progress) EnvFor(scope *Playbook, env expression.Env, reads []expression.Read, task *Task, line int) expression.Env {
	return p.envWith(scope, env, reads, task, line, nil)
}

// evaluateFor calls evaluate for an expression on which a task opens. If that fails on answers that have stopped
// changing, it tries once more with later answers, which only this task then sees. The journey could otherwise never
// go on, and letting every task see them could open a second branch after the first was sent.
func (p *Progress) evaluateFor(task *Task, reads []expression.Read, evaluate func(expression.Env) error) error {
	err := evaluate(p.envWith(task.Scope, p.Env, reads, task, -1, nil))
	if err == nil {
		return nil
	}
	later := map[*Task]*Answer{}
	for _, step := range filter(tasksReadBy(task.Scope, reads), p.isFrozen) {
		answer := p.Record.Answers[replacementKey(task, step)]
		if answer == nil || !p.HasBegun(task) && !p.IsOvertaken(task) {
			answer = new(p.findAnswer(step))
		}
		if answer.DoneAt > 0 {
			later[step] = answer
		}
	}
	if len(later) == 0 || evaluate(p.envWith(task.Scope, p.Env, reads, task, -1, later)) != nil {
		return err
	}
	maps.Copy(later, p.state(task).replacements)
	p.state(task).replacements = later
	return nil
}

// tasksReadBy lists the tasks that the reads reach, also through the result of a sub-playbook that runs once.
func tasksReadBy(scope *Playbook, reads []expression.Read) (tasks []*Task) {
	for _, read := range scope.ThroughValues(reads) {
		task := scope.Task(TaskNamedBy(read))
		if task == nil || slices.Contains(tasks, task) {
			continue
		}
		if tasks = append(tasks, task); task.Sub != nil && task.ForEach == nil {
			tasks = append(tasks, tasksReadBy(task.Sub, task.Sub.Result.Reads())...)
		}
	}
	return tasks
}

// replacementKey is the key in Record.Answers for the later answer of a step that one task has used.
func replacementKey(task, step *Task) string { return task.Path + " " + step.Path }

func (p *Progress) envWith(scope *Playbook, env expression.Env, reads []expression.Read, task *Task, line int, later map[*Task]*Answer) expression.Env {
	reads = scope.ThroughValues(reads)
	answers, results, outputs := map[string]any{}, map[string]any{}, map[string]any{}
	for _, read := range reads {
		switch source := scope.Task(TaskNamedBy(read)); {
		case read.Variable == expression.LastRead && len(read.Path) == 0:
			maps.Copy(answers, p.SkillAnswers)
			for _, step := range filter(scope.Tasks, func(step *Task) bool { return step.IsRead }) {
				p.putAnswer(answers, step)
			}
		case read.Variable == expression.LastRead && (source == nil || !source.IsRead):
			if answer, found := p.SkillAnswers[read.Path[0]]; found {
				answers[read.Path[0]] = answer
			}
		case read.Variable == expression.LastRead && later[source] != nil:
			answers[source.Name] = later[source].Read.value()
		case read.Variable == expression.LastRead:
			p.putAnswer(answers, source)
		case read.Variable == expression.Result:
			p.putResult(results, source, later)
		case read.Variable == expression.Submitted:
			p.putOutputs(outputs, source, read.Path[0])
		}
	}
	env = env.With(expression.LastRead, answers).With(expression.Result, results).With(expression.Submitted, outputs)
	if expression.Uses(reads, expression.Subject) {
		env = env.With(expression.Subject, p.Variables(scope))
	}
	if expression.Uses(reads, expression.Selection) {
		env = env.With(expression.Selection, SelectionData(p.linesFor(scope, task, line)))
	}
	values := map[string]any{}
	env = env.With(expression.Values, values)
	for _, named := range scope.Values {
		if expression.UsesField(reads, expression.Values, named.Name) {
			value, err := named.Template.Value(env.PassingOn())
			if values[named.Name] = value; err != nil {
				values[named.Name] = expression.Failed(err)
			}
		}
	}
	return env
}

func (p *Progress) putAnswer(answers map[string]any, step *Task) {
	switch read := p.Answer(step).Read; {
	case read != nil && read.Response != nil:
		answers[step.Name] = read.value()
	case p.Skipped(step):
		answers[step.Name] = nil
	default:
		delete(answers, step.Name)
	}
}

func (p *Progress) putResult(results map[string]any, task *Task, later map[*Task]*Answer) {
	switch {
	case task.ForEach != nil && p.verdict(task).over:
		results[task.Name] = p.resultsOfRuns(task)
	case p.Skipped(task):
		results[task.Name] = nil
	case p.isReady(Input{Task: task, Sent: true}):
		results[task.Name] = p.resultOf(task.Sub, later)
	}
}

func (p *Progress) resultOf(scope *Playbook, later map[*Task]*Answer) map[string]any {
	return scope.Result.Available(p.envWith(scope, p.Env, scope.Result.Reads(), nil, -1, later))
}

// resultsOfRuns returns one result for each finished run. None is stored for a playbook that has no result.
func (p *Progress) resultsOfRuns(task *Task) []any {
	results, run := []any{}, p.runOf(task)
	_ = exactjson.DecodeInto(run.Results, &results) // It is empty or a list.
	for len(results) < run.Finished {
		results = slices.Insert(results, 0, any(map[string]any{}))
	}
	return results
}

func (p *Progress) putOutputs(outputs map[string]any, task *Task, name string) {
	if _, call, _ := strings.Cut(name, "."); p.Skipped(task) {
		outputs[name] = nil
	} else if kept := p.Outputs(task, call); kept != nil {
		outputs[name] = kept
	}
}

// kindsFor returns $selection.kinds for the when of a task.
func (p *Progress) kindsFor(task *Task) []string {
	if task.Sub == nil && len(p.Record.Finished) == 0 { // A step cannot test for its own kinds.
		return p.kinds
	}
	return kindsOf(p.linesFor(task.Scope, task, -1))
}

func (p *Progress) linesFor(scope *Playbook, task *Task, left int) []Line {
	var lines []Line
	for _, finished := range p.Record.Finished {
		// A run does not see the runs before it, and a task's when does not see the task's own lines.
		loop := p.Playbook.TaskAt(finished.Loop)
		if loop == nil || !loop.Contains(scope.Parent) && (task == nil || !task.Contains(loop)) {
			lines = append(lines, finished.Line())
		}
	}
	for i, line := range p.Lines {
		if i != left && p.sees(&p.Lines[i]) && (task == nil || !task.Contains(line.Task)) {
			lines = append(lines, line)
		}
	}
	return lines
}

// Line returns the line as $selection shows it.
func (f FinishedLine) Line() Line {
	return Line{Skill: f.Skill, Kind: f.Kind, Item: f.Item, Submitted: true}
}

// SelectionData returns $selection.
func SelectionData(lines []Line) map[string]any {
	items := make([]any, 0, len(lines))
	for _, line := range lines {
		if !line.New || line.Item != nil { // A write is first judged before its invoke, which its item may need.
			items = append(items, map[string]any{"skill": line.Skill, "kind": line.Kind, "item": line.Item, "submitted": line.Submitted})
		}
	}
	return map[string]any{"kinds": expression.List(kindsOf(lines)), "items": items}
}

func kindsOf(lines []Line) (kinds []string) {
	for _, line := range lines {
		if !slices.Contains(kinds, line.Kind) {
			kinds = append(kinds, line.Kind)
		}
	}
	return kinds
}
