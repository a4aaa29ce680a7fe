package procedures

import (
	"slices"
	"time"

	"convoy.dev/convoy/test/model/internal/harness"
)

// stationModel is the model's description of a station.
type stationModel struct {
	reads, writes []*skill
	// playbooks has each playbook after those that it runs.
	playbooks []*playbook
}

type skill struct {
	name string
	// calls is empty for a read.
	calls []call
	// keyed makes the argument slot the key of the skill's kind.
	immediate, keyed bool
	// picky gives a read a guard that refuses the id refusedID.
	picky       bool
	autoTrigger *playbook
}

type call struct {
	name   string
	notify bool
	undo   undoForm
}

type undoForm int

const (
	alwaysUndone undoForm = iota
	// undoneUnlessFree has a when that is false if the line's amount is zero.
	undoneUnlessFree
	// undoneByReceipt reads an output that the tool server sometimes leaves out.
	undoneByReceipt
	nothingToUndo
	noUndo
)

type playbook struct {
	name string
	// tasks has each task after those that it waits for.
	tasks  []*task
	undoOn []string
	// result is the task whose answer the playbook returns, if there is one.
	result    *task
	exclusive *skill
	// guarded refuses a submit with the amount refusedAtSubmit. Only a manager may leave a supervised playbook.
	guarded, supervised, narrowsTools, byEvent bool
}

// task has methods, which are all reads or all writes, or it runs a playbook.
type task struct {
	name     string
	methods  []*method
	after    []*task
	when     *condition
	optional bool
	// aboutID gives the task the subject variable id.
	aboutID bool
	// guarded refuses a write with the amount refusedByTask, and ignores a read whose view is not full.
	guarded bool

	// A read step with until needs an answer that is ok. One with finishWhen ends its branch if the answer is solved.
	until, finishWhen bool
	onOpen            *onOpen

	choose   string
	fallback *method
	// vouchedBy is a read step whose flag must be true if the line has an amount.
	vouchedBy *task
	dependsOn *skill
	again     bool

	playbook *playbook
	// hands is where the playbook's id comes from, if the task sets it.
	hands   *idSource
	forEach *listSource
}

type method struct {
	name  string
	skill *skill
	when  *condition
	// param is bound to the serial number of a task's answer. bindsID binds it to the subject instead.
	param   *reference
	bindsID bool
	// aboutZone adds the subject variable zone.
	aboutZone, exit bool
}

type onOpen struct {
	id                idSource
	interval, timeout time.Duration
}

// idSource is a constant, the id in a read step's answer, the element of a forEach, or else $subject.id.
type idSource struct {
	constant string
	read     *task
	each     bool
}

// listSource is the names in a read step's answer, or else a constant.
type listSource struct {
	read     *task
	constant []string
}

// reference reads the answer of a read step, the result of a playbook, or the outputs of a write's first call.
type reference struct {
	task *task
	// nullSafe reads it with ?. and throughValue puts the expression in one of the playbook's values.
	nullSafe, throughValue bool
}

// condition is a when. Exactly one of its tests is set.
type condition struct {
	// flag tests the flag of an answer. For a forEach, it tests whether there were several runs.
	flag *reference
	// kind tests whether the selection has a line of that skill, and id whether that is the subject.
	kind *skill
	id   string
	// large tests whether the amounts in the selection add up to more than largeTotal.
	large   bool
	negated bool
}

const (
	firstCall = "go"
	refusedID = "c"
	manager   = "boss"

	onFailure = "failure"
	onLeave   = "leave"
	byRule    = "rule"
	byModel   = "clm"

	refusedByTask   = 2
	refusedAtSubmit = 3
	largeTotal      = 10
)

var (
	ids   = []string{"a", "b", refusedID}
	zones = []string{"east", "west"}
)

func (d *stationModel) skills() []*skill { return slices.Concat(d.reads, d.writes) }

func (d *stationModel) skill(name string) *skill {
	return harness.Find(d.skills(), func(s *skill) bool { return s.name == name })
}

func (d *stationModel) playbook(name string) *playbook {
	return harness.Find(d.playbooks, func(p *playbook) bool { return p.name == name })
}

func (s *skill) isRead() bool { return s.calls == nil }

func (t *task) isRead() bool  { return len(t.methods) > 0 && t.methods[0].skill.isRead() }
func (t *task) isWrite() bool { return len(t.methods) > 0 && !t.isRead() }

// isExit reports whether the whole task is a way out, and not only one of its methods.
func (t *task) isExit() bool { return len(t.methods) == 1 && t.methods[0].exit }

func (t *task) methodFor(s *skill) *method {
	return harness.Find(t.methods, func(m *method) bool { return m.skill == s })
}

// allTasks lists the playbook's tasks and those of the playbooks that it runs.
func (p *playbook) allTasks() (tasks []*task) {
	for _, t := range p.tasks {
		if tasks = append(tasks, t); t.playbook != nil {
			tasks = append(tasks, t.playbook.allTasks()...)
		}
	}
	return tasks
}

func (p *playbook) tasksFor(s *skill) []*task {
	return harness.Filter(p.allTasks(), func(t *task) bool { return t.methodFor(s) != nil })
}

func (p *playbook) contains(other *playbook) bool {
	return p == other || slices.ContainsFunc(p.allTasks(), func(t *task) bool { return t.playbook == other })
}

// wait is one task's need of another.
type wait struct {
	on *task
	// method is set if only that method waits.
	method *method
	// untilSent is true if staged lines are not enough.
	untilSent bool
}

func (t *task) waits() (waits []wait) {
	for _, earlier := range t.after {
		waits = append(waits, wait{on: earlier, untilSent: t.isRead()})
	}
	if t.when != nil && t.when.flag != nil {
		waits = append(waits, wait{on: t.when.flag.task, untilSent: true})
	}
	for _, m := range t.methods {
		if m.when != nil && m.when.flag != nil {
			waits = append(waits, wait{on: m.when.flag.task, untilSent: true})
		}
		if m.param != nil {
			waits = append(waits, wait{on: m.param.task, method: m, untilSent: m.param.throughValue || !m.param.task.isWrite()})
		}
	}
	if t.hands != nil && t.hands.read != nil {
		waits = append(waits, wait{on: t.hands.read})
	}
	if t.forEach != nil && t.forEach.read != nil {
		waits = append(waits, wait{on: t.forEach.read})
	}
	return waits
}

// follows reports whether the task waits for another of its playbook, directly or not, and whatever is skipped.
func (t *task) follows(earlier *task) bool {
	return slices.ContainsFunc(t.waits(), func(w wait) bool { return w.on == earlier || w.on.follows(earlier) })
}
