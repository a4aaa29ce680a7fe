package procedures

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"convoy.dev/convoy/test/model/internal/harness"
)

// stationModels generates stations. The last playbook is the main one, and the first has a single write.
var stationModels = rapid.Custom(func(t *rapid.T) *stationModel {
	g := &generator{Random: harness.Uniform(t), stationModel: &stationModel{}}
	for i := range 3 {
		g.reads = append(g.reads, &skill{name: fmt.Sprint("r", i), picky: i == 2})
	}
	g.immediate, g.undoable = harness.Pick(g.Random, []int{0, 0, 30, 100}), g.Chance(65)
	g.newWrite(false) // It belongs to no playbook.
	errand := &task{name: "t0", methods: []*method{{skill: g.newWrite(g.Chance(50))}}, aboutID: g.Chance(50)}
	g.playbooks = []*playbook{{name: "errand", tasks: []*task{errand}}}
	if g.Chance(30) {
		errand.methods[0].skill.autoTrigger = g.playbooks[0]
	}
	g.newPlaybook("main", 0)
	return g.stationModel
})

type generator struct {
	harness.Random
	*stationModel
	// immediate is the percentage of writes that are immediate. In an undoable station, most calls have an undo.
	immediate int
	undoable  bool
}

func (g *generator) newWrite(immediate bool) *skill {
	s := &skill{name: fmt.Sprint("w", len(g.writes)), immediate: immediate, keyed: !immediate && g.Chance(30)}
	forms := []undoForm{alwaysUndone, noUndo, noUndo, nothingToUndo}
	if g.undoable {
		forms = append(slices.Repeat([]undoForm{alwaysUndone}, 12), undoneUnlessFree, undoneUnlessFree, undoneByReceipt, nothingToUndo, nothingToUndo, noUndo)
	}
	s.calls = []call{{name: firstCall, undo: harness.Pick(g.Random, forms)}}
	if g.Chance(15) {
		s.calls = append(s.calls, call{name: "then", undo: harness.Pick(g.Random, forms)})
	} else if g.Chance(10) {
		s.calls = append(s.calls, call{name: "tell", notify: true, undo: harness.Pick(g.Random, []undoForm{noUndo, alwaysUndone})})
	}
	g.writes = append(g.writes, s)
	return s
}

func (g *generator) newPlaybook(name string, depth int) *playbook {
	p := &playbook{name: name, guarded: g.Chance(12), supervised: depth == 0 && g.Chance(15), narrowsTools: depth == 0 && g.Chance(25), byEvent: depth == 0 && g.Chance(20)}
	if g.undoable && g.Chance(75) || g.Chance(15) {
		p.undoOn = harness.Pick(g.Random, [][]string{{onFailure, onLeave}, {onFailure, onLeave}, {onFailure}, {onLeave}})
	}
	aboutID := g.Chance(65)
	for n := 3 - depth + g.Random(4-depth); len(p.tasks) < n || len(p.writeSkills()) == 0; {
		g.addTask(p, depth, aboutID)
	}
	if depth == 0 && g.immediate == 0 && g.Chance(25) {
		g.addSignOff(p)
	}
	g.addExits(p)
	if answers := harness.Filter(p.tasks, p.alwaysAnswers); depth > 0 && len(answers) > 0 && g.Chance(75) {
		p.result = harness.Pick(g.Random, answers)
	}
	if own := harness.Filter(p.tasks, (*task).isWrite); len(own) > 0 {
		if s := harness.Pick(g.Random, own).methods[0].skill; g.Chance(35) && s.autoTrigger == nil && !slices.ContainsFunc(g.playbooks, s.usedBy) {
			s.autoTrigger = p
		}
		if s := harness.Pick(g.Random, own).methods[0].skill; g.Chance(12) && !slices.ContainsFunc(g.playbooks, s.usedBy) {
			p.exclusive = s
		}
	}
	g.playbooks = append(g.playbooks, p)
	return p
}

func (s *skill) usedBy(p *playbook) bool { return len(p.tasksFor(s)) > 0 }

func (p *playbook) writeSkills() (skills []*skill) {
	for _, t := range harness.Filter(p.allTasks(), (*task).isWrite) {
		for _, m := range t.methods {
			skills = append(skills, m.skill)
		}
	}
	return skills
}

// alwaysAnswers reports whether a task is a required step that nothing can skip, and that has one kind of answer.
func (p *playbook) alwaysAnswers(t *task) bool {
	return t.playbook == nil && t.when == nil && !t.optional && (t.isRead() || len(t.methods) == 1) &&
		!slices.ContainsFunc(p.tasks, func(e *task) bool { return e.finishWhen && t.follows(e) })
}

func (p *playbook) namesID() bool {
	return slices.ContainsFunc(p.tasks, func(t *task) bool { return t.aboutID })
}

// addTask appends a task. The first of a playbook is required and unconditional, so that no run is empty.
func (g *generator) addTask(p *playbook, depth int, aboutID bool) {
	t := &task{name: fmt.Sprint("t", len(p.tasks)), optional: len(p.tasks) > 0 && g.Chance(14)}
	earlier := harness.Filter(p.tasks, func(e *task) bool { return t.optional || !e.optional })
	if len(earlier) > 0 && g.Chance(75) {
		t.after = []*task{earlier[len(earlier)-1]}
	}
	if len(earlier) > 1 && g.Chance(25) {
		t.after = append(t.after, harness.Pick(g.Random, earlier[:len(earlier)-1]))
	}
	if len(p.tasks) > 0 && g.Chance(35) {
		t.when = g.newCondition(p, t, earlier)
	}
	switch {
	case depth < 2 && len(g.playbooks) < 3 && len(p.tasks) < 5 && g.Chance(22-8*depth):
		g.makeSubPlaybook(p, t, earlier, depth)
	case len(p.tasks) < 6 && g.Chance(40) || len(p.tasks) == 0 && g.Chance(40):
		t.aboutID = aboutID && g.Chance(85)
		g.makeRead(p, t, earlier)
	default:
		t.aboutID = aboutID && g.Chance(85)
		g.makeWrite(p, t, earlier, depth)
	}
	p.tasks = append(p.tasks, t)
}

// newCondition returns a condition on an earlier answer or on the subject, or nil if there is neither.
func (g *generator) newCondition(p *playbook, t *task, earlier []*task) *condition {
	if p.hasIDBefore(t) && g.Chance(15) {
		return &condition{id: ids[0], negated: g.Chance(50)}
	}
	sources := harness.Filter(earlier, func(e *task) bool { return e.isRead() || p.canBeBound(e) || e.forEach != nil && e.when == nil })
	if len(sources) == 0 {
		return nil
	}
	on := &reference{task: harness.Pick(g.Random, sources)}
	on.nullSafe = on.task.isRead() && g.Chance(30)
	on.throughValue = on.task.isWrite() || (on.nullSafe || on.task.when == nil && on.task.forEach == nil) && g.Chance(30)
	return &condition{flag: on, negated: on.task.forEach == nil && g.Chance(40)}
}

// hasIDBefore reports whether the task directly follows a step that sets the subject.
func (p *playbook) hasIDBefore(t *task) bool {
	return slices.ContainsFunc(t.after, func(e *task) bool { return e.aboutID && p.alwaysAnswers(e) })
}

func (p *playbook) canBeBound(t *task) bool {
	return p.alwaysAnswers(t) || t.playbook != nil && t.playbook.result != nil && t.forEach == nil && t.when == nil && !t.optional
}

func (p *playbook) certainReads(among []*task) []*task {
	return harness.Filter(among, func(e *task) bool { return e.isRead() && p.alwaysAnswers(e) })
}

func (g *generator) makeRead(p *playbook, t *task, earlier []*task) {
	i := g.Random(len(g.reads))
	t.methods = []*method{{name: "m0", skill: g.reads[i]}}
	t.until, t.finishWhen, t.guarded = g.Chance(35), g.Chance(14), g.Chance(20)
	if g.Chance(15) {
		t.methods = append(t.methods, &method{name: "m1", skill: g.reads[(i+1)%len(g.reads)]})
		return
	}
	checksAWrite := slices.ContainsFunc(t.after, (*task).isWrite)
	if t.until = t.until || checksAWrite && g.Chance(40); !g.Chance(40) && (!checksAWrite || !g.Chance(40)) {
		return
	}
	t.onOpen = &onOpen{id: idSource{constant: ids[0]}, interval: 3 * time.Second, timeout: 7 * time.Second}
	if g.Chance(50) {
		t.onOpen.interval, t.onOpen.timeout = 15*time.Second, time.Minute
	}
	// A step about the subject reads the subject, or it could never agree with the journey's lines.
	if sources := p.certainReads(harness.Filter(earlier, t.follows)); t.aboutID && p.hasIDBefore(t) {
		t.onOpen.id = idSource{}
	} else if t.aboutID = false; len(sources) > 0 && g.Chance(50) {
		t.onOpen.id = idSource{read: harness.Pick(g.Random, sources)}
	}
}

func (g *generator) makeWrite(p *playbook, t *task, earlier []*task, depth int) {
	// The real skill is chosen last, because it depends on what the task waits for.
	t.methods, t.guarded = []*method{{name: "m0", skill: g.writes[0]}}, g.Chance(15)
	if g.Chance(28) {
		g.addMethods(p, t, earlier)
	}
	for _, m := range t.methods {
		if sources := harness.Filter(earlier, p.canBeBound); len(sources) > 0 && g.Chance(30) {
			m.param = &reference{task: harness.Pick(g.Random, sources), throughValue: g.Chance(25)}
		} else {
			m.bindsID = t.aboutID && g.Chance(15)
		}
		m.aboutZone = g.Chance(15)
	}
	if reads := p.certainReads(t.after); len(reads) > 0 && g.Chance(20) {
		t.vouchedBy = reads[0]
	}
	if g.Chance(7) {
		t.dependsOn = g.reads[0]
	}
	if depth == 0 && len(p.tasks) > 0 && t.when == nil && g.immediate == 0 && g.Chance(20) {
		t.when = g.newSelectionCondition(p, earlier)
	}
	reusable := p.reusableSkills(t)
	if t.again = len(t.methods) == 1 && len(reusable) > 0 && (t.when == nil || t.when.kind == nil) && g.Chance(25); t.again {
		t.methods[0].skill = harness.Pick(g.Random, reusable)
		return
	}
	immediate := g.Chance(g.immediate) && (g.immediate == 100 || depth == 0 && !t.followsStaged())
	for _, m := range t.methods {
		m.skill = g.newWrite(immediate)
	}
}

func (g *generator) addMethods(p *playbook, t *task, earlier []*task) {
	t.methods = append(t.methods, &method{name: "m1"})
	switch t.choose = harness.Pick(g.Random, []string{"", byRule, byModel}); {
	case t.choose == byModel && g.Chance(60):
		t.methods = append(t.methods, &method{name: "m2"})
		t.fallback = t.methods[2]
	case t.choose == "":
		t.methods[1].exit = g.Chance(40)
	}
	if t.choose == byRule || g.Chance(35) {
		t.methods[0].when = g.newCondition(p, t, earlier)
	}
	if t.choose == byRule && t.methods[0].when == nil {
		t.choose = ""
	}
}

// newSelectionCondition returns a condition on a total or a kind, or nil if no write comes earlier.
func (g *generator) newSelectionCondition(p *playbook, earlier []*task) *condition {
	writes := harness.Filter(earlier, func(e *task) bool { return e.isWrite() && len(p.tasksFor(e.methods[0].skill)) == 1 })
	if len(writes) == 0 {
		return nil
	}
	if g.Chance(50) {
		return &condition{large: true}
	}
	return &condition{kind: harness.Pick(g.Random, writes).methods[0].skill, negated: g.Chance(40)}
}

// reusableSkills lists the skills that a task with again could use, because it follows every task that has them.
func (p *playbook) reusableSkills(t *task) []*skill {
	return harness.Filter(p.writeSkills(), func(s *skill) bool {
		return (!s.immediate || !t.followsStaged()) && !slices.ContainsFunc(p.tasks, func(e *task) bool {
			uses := e.methodFor(s) != nil || e.playbook != nil && s.usedBy(e.playbook)
			return uses && (!t.follows(e) || len(e.methods) > 1) || e.when != nil && e.when.kind == s ||
				slices.ContainsFunc(p.tasksFor(s), func(user *task) bool { return user.methodFor(s).exit })
		})
	})
}

// followsStaged reports whether a task directly waits for a staged write, which an immediate one may not do.
func (t *task) followsStaged() bool {
	return slices.ContainsFunc(t.waits(), func(w wait) bool {
		return w.on.playbook != nil || w.on.isWrite() && !w.on.methods[0].skill.immediate
	})
}

func (g *generator) makeSubPlaybook(p *playbook, t *task, earlier []*task, depth int) {
	used := harness.Filter(p.tasks, func(e *task) bool { return e.playbook != nil })
	if len(used) == 1 && t.follows(used[0]) && !used[0].playbook.hasExit() && !slices.ContainsFunc(p.tasks, func(e *task) bool { return e.again }) && g.Chance(50) {
		t.playbook, t.again = used[0].playbook, true
	} else {
		t.playbook = g.newPlaybook(p.name+"-"+t.name, depth+1)
	}
	lists := p.certainReads(earlier)
	switch {
	case g.Chance(50):
		t.forEach = &listSource{constant: ids[:1+g.Random(2)]}
		if len(lists) > 0 && g.Chance(75) {
			t.forEach = &listSource{read: harness.Pick(g.Random, lists)}
		}
		t.hands = &idSource{each: true}
	case p.hasIDBefore(t) && g.Chance(60):
		t.hands = &idSource{}
	case len(lists) > 0 && g.Chance(70):
		t.hands = &idSource{read: harness.Pick(g.Random, lists)}
	}
	if !t.playbook.namesID() {
		t.hands = nil
	}
}

func (p *playbook) hasExit() bool {
	return slices.ContainsFunc(p.allTasks(), func(t *task) bool {
		return slices.ContainsFunc(t.methods, func(m *method) bool { return m.exit })
	})
}

// addSignOff puts a task in front of a write whose own line can make that task apply.
func (g *generator) addSignOff(p *playbook) {
	write := harness.Find(p.tasks, func(t *task) bool { return t.isWrite() && t.when == nil && len(p.tasksFor(t.methods[0].skill)) == 1 })
	if write == nil {
		return
	}
	signOff := &task{name: "sign", methods: []*method{{skill: g.newWrite(false)}}, when: &condition{large: true}}
	if g.Chance(30) {
		signOff.when = &condition{kind: write.methods[0].skill}
	}
	write.after, p.tasks = append(write.after, signOff), slices.Insert(p.tasks, slices.Index(p.tasks, write), signOff)
}

// addExits appends up to two exits, which share a skill.
func (g *generator) addExits(p *playbook) {
	var shared *skill
	steps := harness.Filter(p.tasks, func(t *task) bool { return !t.optional })
	for i := range harness.Pick(g.Random, []int{0, 0, 0, 0, 1, 1, 2}) {
		if shared == nil {
			shared = g.newWrite(g.immediate == 100)
		}
		t := &task{name: fmt.Sprint("x", i), optional: true, methods: []*method{{skill: shared, exit: true}}, guarded: i == 0 && g.Chance(40), aboutID: p.namesID() && g.Chance(30)}
		if g.Chance(60) {
			t.after = []*task{harness.Pick(g.Random, steps)}
		}
		if g.Chance(30) {
			t.when = g.newCondition(p, t, steps)
		}
		p.tasks = append(p.tasks, t)
	}
}
