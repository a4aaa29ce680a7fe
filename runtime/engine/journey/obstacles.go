package journey

import (
	"cmp"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// An obstacle is a refusal that a call would get whatever its arguments, and that is known without a lookup. The
// search for one mirrors those of the engine's checks that need no call, so that the next step never names a dead end.

// obstacleSearch looks for an obstacle, and for the calls that may remove it.
type obstacleSearch struct {
	*Transition
	// progress is nil if no playbook is open.
	progress *plan.Progress
	// path lists the skills whose obstacles are being searched, which cannot help with their own.
	path []*plan.Skill
	// beforeTrigger is the real room, if the search is in a copy in which a write has opened its playbook.
	beforeTrigger *Transition
}

// ObstacleTo returns what would refuse any call of the skill, or nil.
func (t *Transition) ObstacleTo(skill *plan.Skill, progress *plan.Progress) *protocol.Obstacle {
	obstacle, _ := obstacleSearch{Transition: t, progress: progress}.findForCall(skill)
	return obstacle
}

func (t *Transition) obstacleToMethod(progress *plan.Progress, step *plan.Task, method *plan.Method) *protocol.Obstacle {
	return obstacleSearch{Transition: t, progress: progress}.findForMethod(step, method)
}

func (s obstacleSearch) findForMethod(step *plan.Task, method *plan.Method) *protocol.Obstacle {
	if earlier := s.progress.WaitsFor(step, method); len(earlier) > 0 {
		return s.obstacle(s.taskWaiting(s.progress, step, earlier[0]), s.skillsToStart(earlier[0]))
	}
	if refused := s.checkPlaybookFor(method.Skill); refused != nil {
		return s.obstacle(refused, nil)
	}
	if obstacle := s.find(method.Skill, step); obstacle != nil || step.IsRead {
		return obstacle
	}
	for _, rival := range s.progress.Playbook.TasksOf(method.Skill.Name) { // An earlier task with the same skill would get the line.
		if rival.Index < step.Index && !rival.IsExit() && s.progress.IsOpen(rival) && !s.progress.Done(rival) {
			if obstacle := s.find(method.Skill, rival); obstacle != nil {
				return obstacle
			}
		}
	}
	return s.obstacle(s.refusalOfAnyLine(step, method), nil)
}

// find checks the skill's own rules, and the dependsOn and guards of step, which may be nil.
func (s obstacleSearch) find(skill *plan.Skill, step *plan.Task) *protocol.Obstacle {
	s.path = append(slices.Clip(s.path), skill)
	dependsOn, guards := skill.DependsOn, skill.Guards
	if step != nil {
		if dependsOn = slices.Concat(dependsOn, step.DependsOn); !step.IsRead { // A read step's guards judge its answer.
			guards = slices.Concat(guards, step.Guards)
		}
	}
	for i := range dependsOn {
		if refused := s.checkDependencies(skill, dependsOn[i:i+1], s.Room.Lines); refused != nil {
			return s.obstacle(refused, dependsOn[i:i+1])
		}
	}
	for _, guard := range guards {
		if refused := s.checkBeforeCall(guard, skill, step); refused != nil {
			return s.obstacle(refused, s.sourcesOfMissingFacts(guard.Reads))
		}
	}
	return nil
}

// checkBeforeCall evaluates a guard if no argument or lookup could change its result, and otherwise returns nil.
func (s obstacleSearch) checkBeforeCall(guard plan.Guard, skill *plan.Skill, step *plan.Task) *refusal.Refusal {
	reads, inProcedure := guard.Reads, guard.InPlaybook && step != nil && s.IsProcedure()
	if inProcedure {
		reads = step.Scope.ThroughValues(reads)
	}
	dependsOnCall := func(read expression.Read) bool {
		switch read.Variable {
		case expression.Caller, expression.Profiles, expression.Memory, expression.History, expression.Now:
			return false
		case expression.LastRead, expression.Result, expression.Subject, expression.Values: // What a value reads is among the reads.
			// A line that sets a variable can change which answers count.
			return inProcedure && readsOwnVariable(s.progress, step, []expression.Read{{Variable: expression.Subject}})
		case expression.Selection:
			return s.mayReplaceLine(skill)
		default:
			return true
		}
	}
	if slices.ContainsFunc(reads, dependsOnCall) {
		return nil
	}
	env := s.Env().With(expression.Selection, expression.Lazy(func() any { return s.selectionData(s.Room.Lines) }))
	env = withoutLookups(env, skill, &Line{}, guard.OfSkill(guard.AllReads()))
	if inProcedure {
		env = s.progress.EnvFor(step.Scope, env, guard.AllReads(), nil, -1)
	}
	return CheckGuard(guard, env)
}

// mayReplaceLine reports whether a new line of the skill could replace a pending one, which its guards would then not see.
func (s obstacleSearch) mayReplaceLine(skill *plan.Skill) bool {
	return slices.ContainsFunc(skill.Kinds, func(kind *plan.Kind) bool {
		part := s.Plan.PartByKind[kind.Name]
		return slices.ContainsFunc(s.Room.Pending(), func(line *Line) bool {
			return kind.Key != nil && line.Kind == kind.Name || part != nil && part.MaxItems == 1 && slices.Contains(part.Kinds, line.Kind)
		})
	})
}

// refusalOfAnyLine returns what would refuse each kind of line that a method takes.
func (s obstacleSearch) refusalOfAnyLine(step *plan.Task, method *plan.Method) (refused *refusal.Refusal) {
	if taken := s.progress.Taken(step); len(taken) > 0 && !slices.Contains(taken, method) && !s.mayReplaceLine(method.Skill) {
		return methodTaken(s.progress, step, method, false)
	}
	for _, kind := range method.Kinds {
		if refused = s.checkLineWithoutData(method, &Line{Skill: method.Skill.Name, Kind: kind, Task: step.Path}); refused == nil {
			break
		}
	}
	return refused
}

// checkAgainstEarlierLines refuses a line that could duplicate an unknown call, or that would replace a line which has
// to stay. What a line with a key replaces depends on its arguments.
func (s obstacleSearch) checkAgainstEarlierLines(skill *plan.Skill, line *Line) *refusal.Refusal {
	if refused := s.CheckOutcomes(skill, line); refused != nil || skill.Kind(line.Kind).Key != nil {
		return refused
	}
	return s.CheckReplacement(line)
}

// checkLineWithoutData applies the rules that depend only on a new line's kind and task.
func (s obstacleSearch) checkLineWithoutData(method *plan.Method, line *Line) *refusal.Refusal {
	skill, refused := method.Skill, s.checkAgainstEarlierLines(method.Skill, line)
	if refused != nil || skill.Kind(line.Kind).Key != nil && s.mayReplaceLine(skill) {
		return refused
	}
	lines := s.LinesWith(line)
	// The step is open as things are, but its own line may change a condition, or replace a line that it waits for.
	if len(method.Subject) == 0 && (len(lines) == len(s.Room.Lines) || s.progress.Playbook.TestsKind(line.Kind)) {
		if broken := s.CheckPlaybookRules(s.ProgressOf(lines), line); broken != nil && broken.Cause == nil {
			refused = broken
		}
	}
	mayBeSentAtOnce := skill.Immediate && (skill.Approval == nil || skill.Approval.When != nil)
	if refused == nil && mayBeSentAtOnce && len(s.Room.Pending()) > 0 {
		refused = s.CheckPrerequisitesSent(line, lines)
	}
	if refused == nil && mayBeSentAtOnce && len(s.Room.Lines) > 0 {
		refused = s.guardBrokenByOtherLines(line, lines)
	}
	// A line that could only ever block the submit is no way on either.
	if ambiguous := s.CheckBindings(line, lines); ambiguous != nil && (ambiguous.Line == "" || skill.Immediate) {
		refused = cmp.Or(refused, ambiguous)
	}
	if refused = cmp.Or(refused, s.CheckCapacity(line)); refused != nil {
		return refused
	}
	return s.checkSkippedSources(line, lines)
}

// checkSkippedSources refuses a line whose call needs the output of a task that was skipped, and so will never have one.
func (s obstacleSearch) checkSkippedSources(line *Line, lines []*Line) *refusal.Refusal {
	for _, binding := range s.bindingsOf(line) {
		if binding.Value != nil || len(s.linesForSource(s.sourceFor(line, binding.Source), lines)) > 0 {
			continue
		}
		env := s.Env().With(expression.Params, s.paramsOf(line))
		for _, call := range filter(s.callsOf(line), func(call *plan.SubmitCall) bool { return !call.Notify }) {
			if _, err := argumentsThatReadOnly(call, binding.Param).Object(env); err != nil {
				return refusal.Unevaluable.With(s.SkillOf(line).Tool, err.Error())
			}
		}
	}
	return nil
}

// argumentsThatReadOnly returns those arguments of a call that read nothing but the parameter.
func argumentsThatReadOnly(call *plan.SubmitCall, param string) expression.Fields {
	readsOther := func(read expression.Read) bool {
		return !expression.UsesField([]expression.Read{read}, expression.Params, param)
	}
	arguments := maps.Clone(call.Args)
	maps.DeleteFunc(arguments, func(_ string, argument *expression.Template) bool {
		return slices.ContainsFunc(argument.Reads(), readsOther)
	})
	return arguments
}

// guardBrokenByOtherLines returns a submit guard that would judge an immediate line, and that the room's lines already
// break. A guard that is false for an empty selection, or that the line's kind would satisfy, may only be waiting for it.
func (s obstacleSearch) guardBrokenByOtherLines(line *Line, linesWithIt []*Line) *refusal.Refusal {
	check := func(lines []*Line) *refusal.Refusal { return cmp.Or(s.CheckSubmitGuards(lines, []*Line{line})...) }
	if broken := check(s.Room.Lines); broken != nil && check(nil) == nil && check(linesWithIt) != nil {
		return broken
	}
	return nil
}

// findForCall judges a write in the playbook that is open, or that it would open. hasPlace is false if that has a task
// for it, and none that is left to do.
func (s obstacleSearch) findForCall(skill *plan.Skill) (obstacle *protocol.Obstacle, hasPlace bool) {
	if s.progress == nil && skill.IsWrite() {
		s = s.afterTriggerOf(skill)
	}
	if s.progress == nil || !skill.IsWrite() || s.progress.Playbook.TaskOf(skill.Name) == nil {
		return cmp.Or(s.find(skill, nil), s.obstacle(s.refusalOutsideTasks(skill), nil)), true
	}
	if step, method := s.methodThatTakes(skill); method != nil {
		return s.findForMethod(step, method), true
	}
	return s.find(skill, nil), false
}

// refusalOutsideTasks returns what would refuse each kind of line of a skill that has no task.
func (s obstacleSearch) refusalOutsideTasks(skill *plan.Skill) (refused *refusal.Refusal) {
	for _, kind := range skill.Kinds {
		line := &Line{Skill: skill.Name, Kind: kind.Name}
		if refused = s.checkAgainstEarlierLines(skill, line); refused == nil && !s.mayReplaceLine(skill) {
			refused = s.CheckCapacity(line)
		}
		if refused == nil {
			break
		}
	}
	return refused
}

// afterTriggerOf returns a search in a copy of the room in which the write has opened its playbook, if it has one.
func (s obstacleSearch) afterTriggerOf(skill *plan.Skill) obstacleSearch {
	if trigger, _ := s.Principal().TriggerFor(skill); trigger.Playbook != nil {
		s.beforeTrigger, s.Transition = s.Transition, new(*s.Transition)
		s.Room = new(*s.Room)
		s.Room.Journey = &Journey{Playbook: trigger.Playbook.Name}
		s.progress = s.ProgressOf(s.Room.Lines)
	}
	return s
}

func (t *Transition) checkPlaybookFor(skill *plan.Skill) *refusal.Refusal {
	if skill.IsWrite() {
		return t.CheckActivation(skill)
	}
	return t.Principal().CheckExclusive(skill, t.Playbook())
}

// methodThatTakes returns the first step that is not done and has a method for this write, or nil.
func (s obstacleSearch) methodThatTakes(skill *plan.Skill) (*plan.Task, *plan.Method) {
	for _, step := range filter(s.progress.Steps(), func(step *plan.Task) bool { return !s.progress.Done(step) && s.problemOf(s.progress, step, nil) == nil }) {
		if method := first(s.progress.Methods(step), func(method *plan.Method) bool { return method.Skill == skill }); method != nil {
			return step, method
		}
	}
	return nil, nil
}
