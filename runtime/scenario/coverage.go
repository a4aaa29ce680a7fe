package scenario

import (
	"cmp"
	"context"
	"strconv"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// coverage holds the rules that have been exercised, by where they are written.
type coverage map[string]bool

func taskRule(playbook *plan.Playbook, task *plan.Task) string {
	return "Playbook/" + playbook.Name + " task " + task.Name
}

func (st *stage) noteTask(playbook, skill string) {
	if open := st.plan.PlaybookByName[playbook]; open != nil && open.TaskOf(skill) != nil {
		st.coverage["done "+taskRule(open, open.TaskOf(skill))] = true
	}
}

// noteRead covers a task whose skill is a read, which leaves nothing in the log.
func (st *stage) noteRead(step *Step, got *outcome) {
	if skill := st.plan.SkillByTool[step.Call]; skill != nil && !skill.IsWrite() && got.answer.Refusal == nil && got.room.Journey != nil {
		st.noteTask(got.room.Journey.Playbook, skill.Name)
	}
}

// readLog takes the coverage from the audit log, so the engine needs no hook for it.
func (st *stage) readLog(ctx context.Context) error {
	for entry, err := range st.station.Store.Log(ctx, store.LogQuery{After: st.logRead}) {
		if err == nil {
			st.logRead, err = strconv.ParseInt(entry.ID, 10, 64)
		}
		if err != nil {
			return err
		}
		if entry.Event == protocol.EventAdded || entry.Event == string(protocol.Sent) {
			st.noteTask(entry.Playbook, entry.Skill)
		}
		st.coverage[entry.Rule] = true
	}
	return nil
}

// Unexercised lists the tasks that no scenario has done, and the guards that have refused no call.
func (p *Player) Unexercised() []string {
	var missed []string
	guards := func(guards []plan.Guard) {
		for _, guard := range guards {
			if !p.coverage[guard.Rule] {
				missed = append(missed, guard.Rule+": "+guard.Message)
			}
		}
	}
	for _, skill := range cmp.Or(p.plan.AuditPlan, p.plan).Skills {
		guards(skill.Guards)
	}
	for _, playbook := range cmp.Or(p.plan.AuditPlan, p.plan).Playbooks {
		for _, task := range playbook.Tasks {
			if rule := taskRule(playbook, task); !task.IsJoin() && !playbook.Audit && !p.coverage["done "+rule] {
				missed = append(missed, rule)
			}
			guards(task.Guards)
		}
		guards(playbook.SubmitGuards)
	}
	return missed
}
