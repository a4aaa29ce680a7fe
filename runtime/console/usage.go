package console

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

// usage counts what happened to a playbook's journeys. Journeys that opened before the window are left out.
type usage struct {
	Opened, Completed, Exited, Undone, Left, Refused int
	Refusals, WouldRefuse                            causes
	// tasks is keyed by path. The key "" counts the journeys that ended before they reached any task.
	tasks           map[string]*taskUsage
	refusedAtSubmit int
}

// taskUsage counts what happened at one task.
type taskUsage struct {
	// reached counts the journeys that added a line of the task, did its read or timed out on it. left and undone count those that
	// ended in that way, with this as their last task.
	reached, left, undone   int
	refused, timedOut, runs int
}

// Completion returns the share of the journeys that completed.
func (u *usage) Completion() float64 { return share(u.Completed, u.Opened) }

func (u *usage) at(path string) *taskUsage {
	if u.tasks[path] == nil {
		u.tasks[path] = &taskUsage{}
	}
	return u.tasks[path]
}

type usages map[string]*usage

func (u usages) of(playbook string) *usage {
	if u[playbook] == nil {
		u[playbook] = &usage{Refusals: causes{}, WouldRefuse: causes{}, tasks: map[string]*taskUsage{}}
	}
	return u[playbook]
}

// openJourney is a journey in progress.
type openJourney struct {
	*usage
	// tasks is empty if the playbook has been deleted.
	tasks []*plan.Task
	// reached lists the paths that the journey has reached, and inRun those since its loop last went round.
	reached, inRun []string
	last           string
}

// usages follows each journey through the log.
func (w window) usages(served *plan.Plan) usages {
	all, open := usages{}, map[protocol.RoomKey]*openJourney{}
	for i := range w.entries {
		e := &w.entries[i]
		switch current := open[keyOf(e)]; {
		case e.Event == protocol.EventWouldRefuse:
			all.of(e.Playbook).WouldRefuse.add(e)
		case e.Event == protocol.EventOpened:
			current = &openJourney{usage: all.of(e.Playbook)}
			if playbook := served.PlaybookByName[e.Playbook]; playbook != nil {
				current.tasks = playbook.AllTasks
			}
			current.Opened++
			open[keyOf(e)] = current
		case current != nil && current.follow(e):
			delete(open, keyOf(e))
		}
	}
	return all
}

func (j *openJourney) follow(e *protocol.LogEntry) (ended bool) {
	switch e.Event {
	case protocol.EventAdded, protocol.EventStepDone:
		j.reach(j.taskOf(e, e.Skill))
	case protocol.EventTimedOut:
		j.reach(e.Task)
		j.at(e.Task).timedOut++
	case protocol.EventRunFinished:
		j.at(e.Task).runs++
		j.inRun = slices.DeleteFunc(j.inRun, func(path string) bool { return strings.HasPrefix(path, e.Task+"/") })
	case protocol.EventRefused:
		j.countRefusal(e)
	default:
		return j.countEnd(e.Event)
	}
	return false
}

func (j *openJourney) reach(path string) {
	if path == "" || slices.Contains(j.inRun, path) {
		return
	}
	j.inRun, j.last = append(j.inRun, path), path
	if !slices.Contains(j.reached, path) {
		j.reached = append(j.reached, path)
		j.at(path).reached++
	}
}

func (j *openJourney) countRefusal(e *protocol.LogEntry) {
	j.Refused++
	j.Refusals.add(e)
	if e.Tool == plan.SubmitSelection || e.Tool == plan.ConfirmSelection {
		j.refusedAtSubmit++
	} else if path := j.taskOf(e, refusedSkill(e)); path != "" {
		j.at(path).refused++
	}
}

func (j *openJourney) countEnd(event string) (ended bool) {
	switch event {
	case protocol.EventCompleted:
		j.Completed++
	case protocol.EventExited:
		j.Exited++
	case protocol.EventUndone:
		j.Undone++
		j.at(j.last).undone++
	case protocol.EventAbandoned, protocol.EventReplaced, protocol.EventExpired:
		j.Left++
		j.at(j.last).left++
	default:
		return false
	}
	return true
}

// taskOf returns the path of the task that an entry is about, or "". An entry that names only a skill goes to the
// first of that skill's tasks that the journey has not reached yet, or else to the last.
func (j *openJourney) taskOf(e *protocol.LogEntry, skill string) (path string) {
	if e.Task != "" {
		return e.Task
	}
	for _, task := range j.tasks {
		if task.Uses(skill) {
			if path = task.Path; !slices.Contains(j.inRun, path) {
				break
			}
		}
	}
	return path
}

// refusedSkill returns the skill that a refusal concerns. For a refused offer, the guard's rule names the
// skill.
func refusedSkill(e *protocol.LogEntry) string {
	object, _, _ := strings.Cut(e.Rule, " ")
	if skill, isSkill := strings.CutPrefix(object, "Skill/"); isSkill {
		return skill
	}
	return e.Skill
}
