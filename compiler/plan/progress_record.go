package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// The methods in this file return the Record that follows from an event. They do not change the progress.

// BeforeSending returns the record with everything that stops changing if lines of these tasks start to be sent: the
// answers that they wait for, the variables that they read, and the lists and the variables of the runs that they are in.
func (p *Progress) BeforeSending(steps []*Task) Record {
	record := p.Record
	record.Answers, record.Runs, record.Variables = map[string]*Answer{}, map[string]*Run{}, map[string]map[string]any{}
	maps.Copy(record.Runs, p.Record.Runs)
	for _, task := range p.Playbook.AllTasks {
		isAwaited := slices.ContainsFunc(steps, func(step *Task) bool { return step.Follows(task) })
		if task.IsRead && (p.isFrozen(task) || isAwaited && p.Done(task)) {
			record.Answers[task.Path] = p.Answer(task)
		}
		if p.verdict(task); isAwaited || slices.ContainsFunc(steps, task.Contains) || p.HasBegun(task) || p.IsOvertaken(task) {
			for step, answer := range p.state(task).replacements {
				record.Answers[replacementKey(task, step)] = answer
			}
		}
		isSent := slices.ContainsFunc(steps, task.Contains)
		if task.Sub != nil && (isSent || isAwaited && p.verdict(task).restarts) {
			run, v := p.runOf(task), p.verdict(task)
			run.Handed, run.Remaining = v.handed, v.remaining
			record.Runs[task.Path] = &run
		}
		if variables := p.variablesReadBy(task); len(variables) > 0 && (isSent || p.HasBegun(task)) {
			record.Variables[task.Path] = variables
		}
	}
	return record
}

// variablesReadBy returns the variables on which it depends whether a task applies, and what its lines send.
func (p *Progress) variablesReadBy(task *Task) map[string]any {
	reads := slices.Concat(task.When.Reads(), task.Subject.Reads(), task.ForEach.Reads())
	for _, method := range task.Methods {
		reads = append(reads, method.When.Reads()...)
		for _, binding := range method.Bindings {
			reads = append(reads, binding.Value.Reads()...)
		}
	}
	if reads = task.Scope.ThroughValues(reads); !expression.Uses(reads, expression.Subject) {
		return nil
	}
	variables := maps.Clone(p.Variables(task.Scope))
	maps.DeleteFunc(variables, func(name string, _ any) bool { return !expression.UsesField(reads, expression.Subject, name) })
	return variables
}

// FinishedRun returns the innermost task whose current run of a forEach has sent all its lines and done its required
// steps, or nil.
func (p *Progress) FinishedRun() *Task {
	for _, task := range slices.Backward(p.Playbook.AllTasks) {
		// A task must not be skipped because of a line that can still be removed.
		if p.hasNothingLeftInRun(task) && (!slices.ContainsFunc(p.Lines, func(line Line) bool { return !line.Started }) ||
			p.hiding(func(line *Line) bool { return !line.Started }).hasNothingLeftInRun(task)) {
			return task
		}
	}
	return nil
}

func (p *Progress) hasNothingLeftInRun(task *Task) bool {
	return task.ForEach != nil && (p.IsOpen(task) || p.runHasBegun(task)) && !p.hasLine(task, isPending) && p.requiredDone(task.Sub)
}

func isPending(line *Line) bool { return !line.Submitted }

// AfterRun returns the record once the current run of a forEach is finished, at this clock. The run's lines must then
// leave the selection. keepItems says whether some expression can still read them.
func (p *Progress) AfterRun(loop *Task, clock int, keepItems bool) Record {
	isInRun := func(path string) bool { return strings.HasPrefix(path, loop.Path+"/") }
	record := Record{
		Answers: without(p.Record.Answers, isInRun), Runs: without(p.Record.Runs, isInRun), Choices: without(p.Record.Choices, isInRun),
		Variables: without(p.Record.Variables, isInRun), Skipped: slices.DeleteFunc(slices.Clone(p.Record.Skipped), isInRun),
	}
	run, remaining := p.runOf(loop), p.verdict(loop).remaining
	run.Finished, run.Since, run.Handed, run.Sent = run.Finished+1, clock, nil, p.HasBegun(loop)
	if len(remaining) > 0 && run.Sent {
		run.Remaining, run.Passed, run.LastOuter, run.LastHanded = remaining[1:], nil, nil, nil
	} else if len(remaining) > 0 {
		run.Passed, run.LastOuter, run.LastHanded = append(slices.Clip(run.Passed), remaining[0]), p.Variables(loop.Scope), p.verdict(loop).handed
	}
	if loop.Sub.Result != nil {
		run.Results = appendEncoded(run.Results, p.resultOf(loop.Sub, nil))
	}
	record.Runs[loop.Path] = &run

	finished := slices.Clone(p.Record.Finished)
	for _, line := range p.Lines {
		if loop.Contains(line.Task) {
			finished = append(finished, FinishedLine{loop.Path, line.Skill, line.Kind, line.Item})
		}
	}
	for _, line := range finished {
		if isInRun(line.Loop) {
			line.Loop = loop.Path
		}
		if line.Loop == loop.Path && !keepItems {
			if line.Item = nil; slices.ContainsFunc(record.Finished, func(other FinishedLine) bool { return other.Loop == line.Loop && other.Kind == line.Kind }) {
				continue
			}
		}
		record.Finished = append(record.Finished, line)
	}
	return record
}

// appendEncoded returns a copy of a JSON list, which may be nil, with one more element.
func appendEncoded(list json.RawMessage, element any) json.RawMessage {
	if len(list) == 0 {
		return exactjson.Encode([]any{element})
	}
	return slices.Concat(list[:len(list)-1], []byte(","), exactjson.Encode(element), []byte("]"))
}

// Position returns the number of a forEach's current run, from 1, and how many runs it has. Both are 0 while its list is not known.
func (p *Progress) Position(loop *Task) (position, count int) {
	remaining, finished := len(p.verdict(loop).remaining), p.runOf(loop).Finished
	if remaining == 0 {
		return 0, 0
	}
	return finished + 1, finished + remaining
}

func without[T any](byPath map[string]T, matches func(path string) bool) map[string]T {
	kept := map[string]T{}
	for path, value := range byPath {
		if !matches(path) {
			kept[path] = value
		}
	}
	return kept
}
