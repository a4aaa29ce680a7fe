package model

import (
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// lineRules are checked when a line is added, and again when it is submitted. The room already contains the line.
var lineRules = []func(*room, *line, harness.Reasons){
	(*room).accessRules, (*room).guardRules, (*room).activationRules, (*room).taskRules,
}

func (r *room) accessRules(l *line, rs harness.Reasons) {
	s := r.skill(l.skill)
	rs.Must(s.suspended || !r.has(s.profile), "NotAllowed")
	for _, on := range s.dependsOn {
		rs.Must(!r.used[on] && !slices.ContainsFunc(r.lines, func(o *line) bool { return o.skill == on }), "DependencyMissing")
	}
}

func (r *room) guardRules(l *line, rs harness.Reasons) {
	s, t := r.skill(l.skill), r.open.taskOf(l.skill)
	rs.Must(s.capped && l.amount == refusedBySkill || s.stocked && r.soldOut || t != nil && t.guarded && l.amount == refusedByTask, "GuardFailed")
}

func (r *room) activationRules(l *line, rs harness.Reasons) {
	listing := harness.Filter(r.playbooks, func(p *playbook) bool { return slices.Contains(p.exclusive, l.skill) })
	rs.Must(len(listing) > 0 && !slices.Contains(listing, r.open), "ExclusiveSkill", "NotAllowed")
	rs.Must(!r.inJourney(l) && slices.ContainsFunc(r.playbooks, func(p *playbook) bool { return r.triggers(l.skill, p) }), "PlaybookOpen")
}

func (r *room) triggers(skill string, p *playbook) bool {
	return r.eligible(p) && (r.skill(skill).autoTrigger == p.name || p.whenFlagged && p.taskOf(skill) != nil)
}

func (r *room) taskRules(l *line, rs harness.Reasons) {
	t := r.open.taskOf(l.skill)
	if t == nil {
		return
	}
	m, fixed := t.methodOf(l), r.fixedMethod(t)
	rs.Add(!r.holds(t.when) || r.ruleFindsNothing(t), fixed == nil, "TaskSkipped")
	for _, name := range t.after {
		rs.Must(!r.done(r.open.task(name)), "TaskWaiting")
	}
	for _, reader := range t.methods {
		rs.Add(reader.reads != "" && !r.done(r.open.task(reader.reads)), reader == m, "TaskWaiting")
	}
	if rs.Must(m == nil, "KindNotTaken"); m == nil {
		return
	}
	rs.Add(t.byRule && r.ruled(t) != m, fixed != m, "MethodRuledOut")
	rs.Add(!t.byRule && !r.holds(m.when), fixed != m, "MethodUnavailable")
	rs.Add(len(r.chosen(t)) > 1, fixed != m, "MethodTaken", "TwoMethods")
}

func (r *room) holds(c condition) bool {
	return c == nil || slices.ContainsFunc(c, func(test kindTest) bool {
		return test.present == slices.ContainsFunc(r.lines, func(l *line) bool { return l.kind == test.kind })
	})
}

func (r *room) linesOf(t *task) []*line {
	return harness.Filter(r.lines, func(l *line) bool { return t.methodOf(l) != nil })
}

func (r *room) chosen(t *task) []*method {
	return harness.Filter(t.methods, func(m *method) bool {
		return slices.ContainsFunc(r.lines, func(l *line) bool { return t.methodOf(l) == m })
	})
}

// fixedMethod returns the method that has a line that is at least partly sent, or nil.
func (r *room) fixedMethod(t *task) *method {
	if l := harness.Find(r.linesOf(t), (*line).begun); l != nil {
		return t.methodOf(l)
	}
	return nil
}

func (r *room) ruled(t *task) *method {
	return harness.Find(t.methods, func(m *method) bool { return r.holds(m.when) })
}

func (r *room) ruleFindsNothing(t *task) bool { return t.byRule && r.skill(r.ruled(t).skill).suspended }

func (r *room) skipped(t *task) bool {
	return r.fixedMethod(t) == nil && (!r.holds(t.when) || r.ruleFindsNothing(t))
}

// done reports whether a task is done. A skipped task counts as done, because nothing waits for it.
func (r *room) done(t *task) bool {
	chosen := r.chosen(t)
	switch {
	case r.skipped(t):
		return true
	case t.joins != nil:
		return !slices.ContainsFunc(t.joins, func(name string) bool { return !r.done(r.open.task(name)) })
	case r.fixedMethod(t) != nil:
		return true
	case len(chosen) != 1 || r.skill(chosen[0].skill).suspended:
		return false
	case t.byRule:
		return chosen[0] == r.ruled(t)
	default:
		return r.holds(chosen[0].when)
	}
}

func (r *room) requiredDone() bool {
	return r.open == nil || !slices.ContainsFunc(r.open.steps(), func(t *task) bool { return !t.optional && !r.done(t) })
}

// complete reports whether the journey may be completed. A line that belongs to no task may stay pending, but it
// must not be the reason that a task is skipped, because it can still be removed.
func (r *room) complete() bool {
	gone := *r
	gone.lines = harness.Filter(r.lines, func(l *line) bool { return l.begun() })
	return !slices.ContainsFunc(r.pending(), r.inJourney) && r.requiredDone() && gone.requiredDone()
}

func (r *room) lineRefusals(l *line) harness.Reasons {
	rs := harness.Reasons{}
	for _, rule := range lineRules {
		rule(r, l, rs)
	}
	return rs
}

// refusals returns the reasons not to add a line.
func (r *room) refusals(l *line) harness.Reasons {
	next := r.with(l)
	rs := next.lineRefusals(l)
	others := *next // It lacks the line that the new one replaces.
	others.lines = harness.Filter(next.lines, func(o *line) bool { return o != l })
	if rs["TaskWaiting"] && !r.isSentImmediately(l) && !others.waits(l) {
		delete(rs, "TaskWaiting") // A task that only this line makes apply blocks the submit instead.
		rs.May(r.rulesOutALine(next) || rs["KindNotTaken"], "TaskWaiting")
	}
	for _, old := range slices.Concat(r.lines, r.stranded) {
		rs.Must(old.skill == l.skill && old.mayStillRun(), "OutcomeUnknown") // No two lines are equal, as each has its tag.
		rs.May(r.isSentImmediately(l) && r.skill(l.skill).stocked && r.lockedBy(old), "OutcomeUnknown")
	}
	linesInPart, capacity := r.linesInPart(l.kind)
	pending := harness.Filter(linesInPart, func(l *line) bool { return !l.submitted })
	rs.Must(capacity == 1 && slices.ContainsFunc(pending, (*line).begun), "PartlySent")
	linesInPart, _ = next.linesInPart(l.kind)
	rs.Must(len(linesInPart) > capacity, "PartFull")
	if r.isSentImmediately(l) {
		next.submitRules([]*line{l}, rs)
	}
	return rs
}

// waits reports whether a line's task waits for another in this room, which need not contain the line.
func (r *room) waits(l *line) bool {
	rs := harness.Reasons{}
	r.taskRules(l, rs)
	_, waiting := rs["TaskWaiting"]
	return waiting
}

// rulesOutALine reports whether a task that has a line is done in this room, and no longer in the next.
func (r *room) rulesOutALine(next *room) bool {
	return slices.ContainsFunc(r.lines, func(l *line) bool {
		t := r.open.taskOf(l.skill)
		return t != nil && r.done(t) && !next.done(t)
	})
}

// lockedBy reports whether a line's unknown call may still hold the lock on the stock lookup.
func (r *room) lockedBy(l *line) bool { return l.mayStillRun() && r.skill(l.skill).stocked }

// blockers returns the reasons not to submit.
func (r *room) blockers() harness.Reasons {
	rs := harness.Reasons{}
	rs.Must(len(r.pending()) == 0, "EmptySelection")
	rs.Must(!r.requiredDone() && !r.onlyImmediate(), "RequiredTaskMissing")
	for _, l := range r.pending() {
		rs.Must(r.needsRetry(l) && !l.retried, "LineErrored")
		for code, binding := range r.lineRefusals(l) {
			rs.Add(true, binding && !l.begun(), code)
		}
	}
	r.submitRules(r.pending(), rs)
	return rs
}

func (r *room) submitRules(sending []*line, rs harness.Reasons) {
	rs.Must(r.open != nil && r.open.guarded && slices.ContainsFunc(r.lines, func(l *line) bool { return l.amount == refusedAtSubmit }), "GuardFailed")
	for _, l := range sending {
		sources := r.sources(l)
		several := slices.ContainsFunc(sources, func(o *line) bool { return !r.shareFirstCall(o, sources[0]) })
		rs.Add(several, len(r.unsent(l)) > 0 && !l.begun(), "BindingAmbiguous")
	}
}

// binding returns the task that provides a line's param, or nil.
func (r *room) binding(l *line) *task {
	if t := r.open.taskOf(l.skill); t != nil && t.methodOf(l) != nil {
		return r.open.task(t.methodOf(l).reads)
	}
	return nil
}

func (r *room) sources(l *line) []*line {
	if t := r.binding(l); t != nil {
		return r.linesOf(t)
	}
	return nil
}

func (r *room) shareFirstCall(a, b *line) bool {
	if a == b || a.begun() || b.begun() {
		return a.attempts[firstCall] == b.attempts[firstCall]
	}
	return a.skill == b.skill && a.group == b.group && r.skill(a.skill).calls[0].grouped
}

// awaited returns the lines that directly precede a line because of after, bindings or dependsOn.
func (r *room) awaited(l *line) []*line {
	lines := harness.Filter(r.lines, func(o *line) bool { return slices.Contains(r.skill(l.skill).dependsOn, o.skill) })
	if t := r.open.taskOf(l.skill); t != nil {
		for _, name := range t.after {
			lines = append(lines, r.linesBehind(r.open.task(name))...)
		}
	}
	return append(lines, r.sources(l)...)
}

func (r *room) linesBehind(t *task) (lines []*line) {
	if r.skipped(t) {
		return nil
	}
	for _, name := range t.joins {
		lines = append(lines, r.linesBehind(r.open.task(name))...)
	}
	return append(lines, r.linesOf(t)...)
}

// wanted returns the lines that a line's when condition asks for. If needed is true, it returns only those without
// which the condition is false.
func (r *room) wanted(l *line, needed bool) (lines []*line) {
	t := r.open.taskOf(l.skill)
	if t == nil || t.methodOf(l) == nil {
		return nil
	}
	for _, c := range []condition{t.when, t.methodOf(l).when} {
		for _, test := range c {
			without := *r
			without.lines = harness.Filter(r.lines, func(o *line) bool { return o.kind != test.kind })
			if test.present && (!needed || !without.holds(c)) {
				lines = append(lines, harness.Filter(r.lines, func(o *line) bool { return o.kind == test.kind })...)
			}
		}
	}
	return lines
}

// reach returns the lines that can be reached from a line by following edges.
func reach(from *line, edges func(*line) []*line) []*line {
	found := edges(from)
	for i := 0; i < len(found); i++ {
		found = append(found, harness.Filter(edges(found[i]), func(l *line) bool { return !slices.Contains(found, l) })...)
	}
	return found
}

// mayAwait returns every line that precedes a line under any interpretation of the rules.
func (r *room) mayAwait(l *line) []*line {
	return reach(l, func(l *line) []*line {
		lines := append(r.awaited(l), r.wanted(l, false)...)
		if t := r.open.taskOf(l.skill); t != nil {
			for _, m := range t.methods {
				if m.reads != "" {
					lines = append(lines, r.linesOf(r.open.task(m.reads))...)
				}
			}
		}
		return lines
	})
}

// outstanding reports whether a line has an unsent call that others would wait for.
func (r *room) outstanding(l *line) bool {
	return slices.ContainsFunc(r.unsent(l), func(c call) bool { return !c.notify })
}
