package procedures

import (
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// refusalOrder is the order in which a new line's task is checked. The first check that fails gives the code.
var refusalOrder = []string{"InvalidArguments", "SubjectMismatch", "TaskSkipped", "RuleUnreadable", "TaskDone", "TaskWaiting"}

// with returns a copy of the room in which a new line is at a place, and has replaced the line with its key.
func (r *room) with(l *line, at place) *room {
	l.place = at
	next := r.without(harness.Filter(r.replacedBy(l), func(old *line) bool { return !old.begun() })...)
	next.lines = append(next.lines, l)
	return next
}

func (r *room) replacedBy(l *line) []*line {
	return harness.Filter(r.linesAt(l.place), func(old *line) bool {
		return l.skill.keyed && old.skill == l.skill && old.Slot == l.Slot && old.pending()
	})
}

// placesFor returns the steps that a new line may go to. There are several only if the design does not say which,
// and none if all the steps of its skill are over.
func (r *room) placesFor(l *line) []place {
	if r.journey == nil || !l.skill.usedBy(r.journey.playbook) {
		return []place{{}}
	}
	var all, taken []place
	for _, s := range harness.Filter(r.progress().steps(), func(s *status) bool { return s.methodFor(l.skill) != nil }) {
		next := r.with(l, s.place())
		next.unseen = l
		judged := next.progress().at(s.place())
		switch all = append(all, s.place()); {
		case len(r.journey.tasksFor(l.skill)) == 1:
			return all
		case judged.skipped():
		case len(s.lines) > 0 && l.isExit():
			taken = append(taken, s.place())
		case len(s.lines) > 0:
		case !l.isExit() && r.passesOver(judged, l):
			taken = append(taken, s.place())
		case !l.isExit() || judged.ready && judged.applies == yes && (!s.aboutID || l.ID != "" && judged.in.id == l.ID):
			return append(taken, s.place())
		}
	}
	if len(all) > 0 && l.isExit() {
		return all
	}
	return taken
}

// passesOver reports whether a line leaves a step for a later one with its skill, because the step is optional or
// skipped and would refuse it, or has ruled its skill out.
func (r *room) passesOver(s *status, l *line) bool {
	before := r.progress().at(s.place())
	picked, isOptional := r.choices.pick(s), !before.isRequired() || before.skipped()
	return s.allows(l.method()) == no || picked != nil && picked != l.method() || isOptional && len(r.refusals(l, s.place()).Binding()) > 0
}

// refusals returns the reasons not to add a line at a place.
func (r *room) refusals(l *line, at place) harness.Reasons {
	next := r.with(l, at)
	rs := next.lineRefusals(l)
	if l.inJourney() {
		// A staged line is not refused for a task that only this line makes apply.
		before := *next
		if before.unseen = l; rs["TaskWaiting"] && !before.lineRefusals(l)["TaskWaiting"] {
			rs = before.lineRefusals(l)
			rs.May(l.task.choose == byModel, "MethodRuledOut") // The ranker is asked once the task is open without the line.
		}
		r.taskDoneRule(l, rs)
		picked := r.choices.pick(next.progress().at(at))
		rs.Add(picked != nil && picked != l.method(), len(r.linesAt(at)) == 0, "MethodRuledOut")
		rs.May(l.task.choose == byModel && rs["MethodTaken"], "MethodRuledOut")
	}
	rs.Must(slices.ContainsFunc(r.replacedBy(l), (*line).begun), "PartlySent")
	rs.Must(slices.ContainsFunc(r.replacedBy(l), func(old *line) bool { return old.has(errored) }), "LineErrored")
	rs.Must(slices.ContainsFunc(slices.Concat(r.lines, r.stranded), func(old *line) bool { return old.skill == l.skill && old.has(unknown) }), "OutcomeUnknown")
	if l.skill.immediate {
		next.submitGuardRule([]*line{l}, rs)
		rs.Must(slices.ContainsFunc(next.awaited(l), (*line).outstanding) && !l.isExit(), "TaskWaiting")
		rs.May(slices.ContainsFunc(next.awaited(l), (*line).pending), "TaskWaiting")
		next.bindingRule(l, rs)
	}
	return rs
}

// taskDoneRule keeps one answer from serving a second write.
func (r *room) taskDoneRule(l *line, rs harness.Reasons) {
	isStrict := func(t *task) bool { return t.isRead() || t.again }
	lines := r.linesAt(l.place)
	rs.Must(slices.ContainsFunc(r.journey.allTasks(), isStrict) && slices.ContainsFunc(lines, (*line).begun), "TaskDone")
	rs.May(len(lines) > 0 && slices.ContainsFunc(l.task.methods, func(m *method) bool { return len(r.journey.tasksFor(m.skill)) > 1 }), "TaskDone")
}

// lineRefusals are checked when a line is added, and again when it is submitted. The room already contains the line.
func (r *room) lineRefusals(l *line) harness.Reasons {
	rs := harness.Reasons{}
	for _, p := range r.playbooks {
		rs.Must(p.exclusive == l.skill && (r.journey == nil || !r.journey.contains(p)), "ExclusiveSkill")
	}
	if !l.inJourney() {
		rs.Must(r.journey != nil && l.skill.autoTrigger != nil && !l.skill.usedBy(r.journey.playbook), "PlaybookOpen")
		rs.Must(r.journey != nil && r.journey.narrowsTools, "OutsidePlaybook")
		return rs
	}
	s := r.progress().at(l.place)
	for _, rule := range []func(*status, *line, harness.Reasons){subjectRules, orderRules, methodRules, guardRules} {
		rule(s, l, rs)
	}
	return rs
}

func subjectRules(s *status, l *line, rs harness.Reasons) {
	rs.Must(s.aboutID && l.ID == "", "InvalidArguments")
	// A sub-playbook that is still waiting may not have been handed its subject.
	rs.Add(s.aboutID && l.ID != "" && l.ID != s.in.id, s.in.holder == nil || s.ready, "SubjectMismatch")
	rs.May(s.aboutID && s.in.holder != nil && s.in.holder.skipped(), "SubjectMismatch") // One that is skipped is handed none.
	if l.method().aboutZone {
		first := harness.Find(s.in.room.lines, func(o *line) bool { return o.run == l.run && o.method().aboutZone })
		rs.Must(first.Zone != l.Zone, "SubjectMismatch")
	}
}

func orderRules(s *status, _ *line, rs harness.Reasons) {
	rs.Must(s.skipped(), "TaskSkipped")
	rs.Must(s.applies == unreadable && s.ready, "RuleUnreadable")
	rs.Must(!s.skipped() && (!s.ready || s.applies == undecided), "TaskWaiting")
	for above := s; above != nil; above = above.in.holder {
		rs.May(above.applies == unreadable, "RuleUnreadable")
	}
}

func methodRules(s *status, l *line, rs harness.Reasons) {
	fixed := slices.ContainsFunc(s.lines, func(o *line) bool { return o.skill == l.skill && o.begun() })
	allowed := s.allows(l.method())
	if s.choose == byRule {
		rs.Add(allowed == no, !fixed, "MethodRuledOut")
	} else {
		rs.Add(allowed == no, !fixed, "MethodUnavailable")
	}
	rs.Add(allowed == unreadable, !fixed && s.ready && !s.skipped(), "RuleUnreadable")
	rs.Add(len(s.chosen()) > 1, !fixed, "MethodTaken", "TwoMethods")
}

func guardRules(s *status, l *line, rs harness.Reasons) {
	rs.Must(s.guarded && *l.Amount == refusedByTask, "GuardFailed")
	if s.vouchedBy != nil && *l.Amount != 0 {
		answer := s.in.tasks[s.vouchedBy].response()
		rs.Must(answer == nil || answer.Flag == nil || !*answer.Flag, "GuardFailed")
	}
	rs.Must(s.dependsOn != nil && !s.in.room.readSkills[s.dependsOn], "DependencyMissing")
}

// exitLine returns the pending line that would end the journey, or nil.
func (r *room) exitLine() *line { return harness.Find(r.pending(), (*line).isExit) }

// toSend returns the lines that a submit would send.
func (r *room) toSend() []*line {
	if exit := r.exitLine(); exit != nil {
		return r.withAwaited(exit)
	}
	return r.pending()
}

func (r *room) withAwaited(exit *line) []*line {
	awaited := r.awaited(exit)
	return harness.Filter(r.pending(), func(l *line) bool { return l == exit || slices.Contains(awaited, l) })
}

// awaited returns the lines that a line waits for, directly or not. Nothing waits through a skipped task.
func (r *room) awaited(l *line) (lines []*line) {
	if !l.inJourney() {
		return nil
	}
	for _, s := range r.progress().at(l.place).behind() {
		lines = append(lines, s.lines...)
	}
	return lines
}

func (s *status) behind() []*status {
	found := s.sentAfter()
	for i := 0; i < len(found); i++ {
		if lines := found[i].lines; len(lines) > 0 && !slices.ContainsFunc(lines, (*line).pending) {
			continue // It is too late to send anything in front of it.
		}
		found = append(found, harness.Filter(found[i].sentAfter(), func(e *status) bool { return !slices.Contains(found, e) })...)
	}
	return found
}

// sentAfter adds to a task's waits the task whose kind its when needs, unless that task waits for this one.
func (s *status) sentAfter() []*status {
	earlier := s.waitsOn()
	if s.when != nil && s.when.kind != nil && !s.when.negated {
		earlier = append(earlier, harness.Filter(s.in.all(), func(e *status) bool { return e.methodFor(s.when.kind) != nil && !e.follows(s.task) })...)
	}
	return earlier
}

// blockers returns the reasons not to submit.
func (r *room) blockers() harness.Reasons {
	rs, sending := harness.Reasons{}, r.toSend()
	rs.Must(len(sending) == 0, "EmptySelection")
	resumes := len(sending) > 0 && !slices.ContainsFunc(sending, func(l *line) bool { return !l.skill.immediate })
	if r.exitLine() == nil && !resumes {
		// The design does not say whether a step blocks the submit if only some of its methods wait for it.
		rs.Add(r.blocksTheSubmit((*status).waitsNow), r.blocksTheSubmit((*status).waits), "RequiredTaskMissing")
	}
	for _, l := range sending {
		rs.Must(l.has(errored) && !l.retried, "LineErrored")
		for code, binding := range r.lineRefusals(l) {
			rs.Add(true, binding && !l.begun(), code)
		}
		r.bindingRule(l, rs)
	}
	r.submitGuardRule(sending, rs)
	r.exitRule(sending, rs)
	return rs
}

// exitRule holds the lines of an exit's submit to their order without the lines that it leaves out. Only the exit's
// own conditions may depend on those.
func (r *room) exitRule(sending []*line, rs harness.Reasons) {
	leftOut := harness.Filter(r.lines, func(l *line) bool { return !l.begun() && !slices.Contains(sending, l) })
	if len(leftOut) == 0 {
		return
	}
	kept := r.without(leftOut...)
	for _, l := range harness.Filter(sending, func(l *line) bool { return !l.begun() }) {
		s := kept.progress().at(l.place)
		if s == nil || s.skipped() {
			rs.Add(true, !l.isExit(), "TaskWaiting")
			continue
		}
		rs.Must(!s.ready || !l.isExit() && len(kept.lineRefusals(l).Binding()) > 0, "TaskWaiting")
	}
}

// blocksTheSubmit reports whether a required step is missing, given what each task is taken to wait for.
func (r *room) blocksTheSubmit(waits func(*status) []wait) bool {
	return slices.ContainsFunc(r.progress().steps(), func(s *status) bool {
		return s.isRequired() && !s.satisfies(false) && !s.waitsForASubmit(waits)
	})
}

// waitsForASubmit reports whether a task waits, directly or not, for a pending line to be sent.
func (s *status) waitsForASubmit(waits func(*status) []wait) bool {
	if s.forEach != nil && slices.ContainsFunc(s.lines, (*line).pending) || s.isAtEndOfRun() || s.isHeldUp() || s.isRead() && slices.ContainsFunc(s.waitsOn(), (*status).hasUnsent) {
		return true
	}
	if rival := s.waitingRival(); rival != nil && rival.waitsForASubmit(waits) {
		return true
	}
	isHeld := func(e *status) bool { return !e.satisfies(false) && e.waitsForASubmit(waits) }
	for at := s; at != nil; at = at.in.holder {
		for _, w := range waits(at) {
			on := at.in.tasks[w.on]
			if !on.skipped() && (w.untilSent && on.hasUnsent() || !on.done && slices.ContainsFunc(append(on.sub.all(), on), isHeld)) {
				return true
			}
		}
	}
	return false
}

func (r *room) submitGuardRule(sending []*line, rs harness.Reasons) {
	if r.journey == nil {
		return
	}
	refused := func(l *line) bool { return *l.Amount == refusedAtSubmit }
	for _, s := range append(r.progress().all(), &status{sub: &progress{run: r.journey.run}}) {
		if s.sub == nil || !s.sub.guarded {
			continue
		}
		own := harness.Filter(sending, func(l *line) bool { return s.sub.run == r.journey.run || l.run.within(s.sub.run) })
		rs.Must(slices.ContainsFunc(own, refused), "GuardFailed")
		rs.May((len(own) > 0 || s.task == nil) && slices.ContainsFunc(r.lines, refused), "GuardFailed")
	}
}

func (p *playbook) readsOutputOf(source *task) bool {
	return p.result == source || slices.ContainsFunc(p.tasks, func(t *task) bool {
		return slices.ContainsFunc(t.waits(), func(w wait) bool { return w.on == source && (w.untilSent || w.method != nil) })
	})
}

// bindingRule refuses a line whose param would be read from several lines, and such lines themselves.
func (r *room) bindingRule(l *line, rs harness.Reasons) {
	if !l.inJourney() {
		return
	}
	rs.May(len(r.linesAt(l.place)) > 1 && l.run.readsOutputOf(l.task), "BindingAmbiguous")
	if l.method().param == nil {
		return
	}
	source := r.progress().at(l.place).in.tasks[l.method().param.task]
	rs.Add(source.isWrite() && len(source.lines) > 1, !l.begun() && !l.method().param.throughValue, "BindingAmbiguous")
}

// param returns the value that the line's param must have now, or nil if it has none.
func (r *room) param(l *line) any {
	if !l.inJourney() || l.method().param == nil && !l.method().bindsID {
		return unbound
	}
	in := r.progress().at(l.place).in
	if l.method().bindsID {
		return in.id
	}
	if answer := in.tasks[l.method().param.task].response(); answer != nil {
		return float64(answer.Serial)
	}
	return nil
}

// requiredLeft reports whether the journey has a required task that is neither done nor skipped.
func (r *room) requiredLeft() bool { return !r.progress().requiredDone() }

// optionalLeft reports whether a step other than an exit could still be done.
func (r *room) optionalLeft() bool {
	return slices.ContainsFunc(r.progress().steps(), func(s *status) bool {
		return !s.satisfies(false) && slices.ContainsFunc(s.methods, func(m *method) bool { return !m.exit && s.allows(m) != no })
	})
}

// mayComplete reports whether nothing keeps the journey open. A pending line that belongs to no task may stay, but
// it must not be the reason that a task is skipped, because it can still be removed.
func (r *room) mayComplete() bool {
	return !r.hasPending() && !r.requiredLeft() && !r.without(r.pending()...).requiredLeft()
}
