package scenario

import (
	"cmp"
	"context"
	"maps"
	"strconv"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// coverage is the set of rules that have been exercised, keyed by where they are defined.
type coverage map[string]bool

// coverTask records that the task at this path was done. A task of a sub-playbook counts for that playbook.
func (run *scenarioRun) coverTask(playbook, path string) {
	if open := run.plan.PlaybookByName[playbook]; open != nil && open.TaskAt(path) != nil {
		run.coverage["done "+open.TaskAt(path).Rule()] = true
	}
}

// coverSteps records the steps that are done by a call from before the journey opened, which the log has under no task.
func (run *scenarioRun) coverSteps(journey *protocol.JourneyView) {
	if journey == nil {
		return
	}
	for _, step := range journey.Steps {
		if step.State == protocol.StepDone {
			run.coverTask(journey.Playbook, step.Task)
		}
	}
}

// coverRead records coverage for a task whose skill is a read, because a read adds nothing to the log.
func (run *scenarioRun) coverRead(step *Step, got *outcome) {
	if skill := run.plan.SkillByTool[step.Call]; skill != nil && !skill.IsWrite() && got.answer.Refusal == nil && got.room.Journey != nil {
		if task := run.plan.PlaybookByName[got.room.Journey.Playbook].TaskOf(skill.Name); task != nil {
			run.coverTask(got.room.Journey.Playbook, task.Path)
		}
	}
}

// readLog collects coverage from the audit log, so that the engine needs no hook for it.
func (run *scenarioRun) readLog(ctx context.Context) error {
	for entry, err := range run.station.Store.Log(ctx, store.LogQuery{After: run.logRead}) {
		if err == nil {
			run.logRead, err = strconv.ParseInt(entry.ID, 10, 64)
		}
		if err != nil {
			return err
		}
		if entry.Event == protocol.EventAdded || entry.Event == string(protocol.Sent) || entry.Event == protocol.EventStepDone {
			run.coverTask(entry.Playbook, entry.Task)
		}
		run.coverage[entry.Rule] = true
	}
	return nil
}

// Unexercised returns the tasks that no scenario completed, and the guards that never refused a call.
func (p *Player) Unexercised() []string {
	var missed []string
	covered := maps.Clone(p.coverage)
	for _, skill := range cmp.Or(p.plan.AuditPlan, p.plan).Skills { // A guard of a rule set has to refuse only one of its skills.
		for _, guard := range skill.Guards {
			covered[guard.Shared] = covered[guard.Shared] || covered[guard.Rule]
		}
	}
	guards := func(guards []plan.Guard) {
		for _, guard := range guards {
			if rule := cmp.Or(guard.Shared, guard.Rule); !covered[rule] {
				missed, covered[rule] = append(missed, rule+": "+guard.Message), true
			}
		}
	}
	for _, skill := range cmp.Or(p.plan.AuditPlan, p.plan).Skills {
		guards(skill.Guards)
	}
	for _, playbook := range cmp.Or(p.plan.AuditPlan, p.plan).Playbooks {
		for _, task := range playbook.Tasks {
			if rule := task.Rule(); task.IsStep() && !playbook.Audit && !p.coverage["done "+rule] {
				missed = append(missed, rule)
			}
			if !task.IsRead { // The guards of a read step refuse nothing.
				guards(task.Guards)
			}
		}
		guards(playbook.SubmitGuards)
	}
	return missed
}
