package procedures

import (
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// progress is the state of one run, worked out from the room's lines and answers.
type progress struct {
	room    *room
	journey *journey
	*run
	// holder is the task that runs this playbook. It is nil for the journey's own run.
	holder *status
	// id is the subject. It is fixed if a read can no longer change it.
	id      string
	isFixed bool
	tasks   map[*task]*status
}

// status is the state of one task in a run.
type status struct {
	*task
	in *progress
	// applies is what the task's when, and the finishWhen of the steps before it, say.
	applies truth
	// ready is true once everything that the task waits for is done.
	ready, done bool
	// Only reads made after opensAt count for this task, and only those after doneAt for the tasks that wait for it.
	opensAt, doneAt moment
	// lines includes those of a sub-playbook.
	lines []*line
	// answer is what $read has for a read step. It is the latest answer that fits, unless it is frozen.
	answer, latest *answer

	// sub is the current run of a playbook task. It is nil if there is none.
	sub      *progress
	list     []string
	finished []*run
	// restarts is true if the finished runs sent nothing, and were about another subject.
	restarts bool
}

// truth is the value of a condition.
type truth int

const (
	yes truth = iota
	no
	// undecided means that the condition waits for an answer, and unreadable that it cannot be evaluated on the one it has.
	undecided
	unreadable
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// progress returns nil if no journey is open.
func (r *room) progress() *progress {
	if r.journey == nil {
		return nil
	}
	return r.evaluate(r.journey.run, nil, "")
}

// evaluate finds the run's subject, and then the state of its tasks.
func (r *room) evaluate(of *run, holder *status, handed string) *progress {
	about := func(id string, isFixed bool) *progress {
		p := &progress{room: r, journey: r.journey, run: of, holder: holder, id: id, isFixed: isFixed, tasks: map[*task]*status{}}
		for _, t := range of.tasks {
			p.tasks[t] = p.evaluate(t)
		}
		return p
	}
	if id := r.fixedID(of, handed); id != "" || !of.namesID() {
		return about(id, id != "")
	}
	var best *progress
	var latest moment
	for _, id := range append([]string{""}, ids...) {
		if p := about(id, false); best == nil || p.lastNamedAt() > latest {
			best, latest = p, p.lastNamedAt()
		}
	}
	return best
}

// lastNamedAt returns when the latest read was made that fits a step about the subject.
func (p *progress) lastNamedAt() (at moment) {
	for _, s := range p.tasks {
		if s.aboutID && s.answer != nil {
			at = max(at, s.answer.at)
		}
	}
	return at
}

// fixedID returns the subject that the parent, a frozen answer or a line has set, or "".
func (r *room) fixedID(of *run, handed string) string {
	if handed != "" {
		return handed
	}
	for _, t := range of.tasks {
		if frozen := r.frozen(of, t); frozen != nil && t.aboutID {
			return frozen.in.id
		}
	}
	if l := harness.Find(r.lines, func(l *line) bool { return l.run == of && l.task.aboutID && l.ID != "" }); l != nil {
		return l.ID
	}
	return ""
}

// started lists the lines that have begun to go out, oldest first.
func (r *room) started() []*line {
	lines := harness.Filter(r.lines, func(l *line) bool { return l.inJourney() && l.begun() })
	slices.SortFunc(lines, func(a, b *line) int { return int(a.attempts[firstCall].at - b.attempts[firstCall].at) })
	return lines
}

// passed returns the states in which a task was when its own lines, or those that wait for it, began to go out.
func (r *room) passed(at place) (states []*status) {
	for _, l := range r.started() {
		for s := l.before.tasks[l.task]; s != nil; s = s.in.holder {
			if s.place() == at {
				states = append(states, s)
			}
			for _, earlier := range harness.Filter(s.in.run.tasks, s.follows) {
				tasks := append(s.in.tasks[earlier].sub.all(), s.in.tasks[earlier])
				states = append(states, harness.Filter(tasks, func(e *status) bool { return e.place() == at })...)
			}
		}
	}
	return states
}

// frozen returns the state in which a read step was when a write that waits for it began to go out, or nil.
func (r *room) frozen(of *run, t *task) *status {
	if !t.isRead() {
		return nil
	}
	return harness.Find(r.passed(place{of, t}), func(s *status) bool { return s.done })
}

// answerFor returns the answer of a read step as one task sees it. If a frozen answer lacks what that task needs, the
// task uses the latest answer instead, until it or a later task begins to go out.
func (p *progress) answerFor(reader, step *task, isComplete func(*response) bool) *response {
	source := p.tasks[step].origin()
	own := p.tasks[step].response()
	if then := harness.Find(p.room.passed(place{p.run, reader}), func(s *status) bool {
		latest := s.in.tasks[step].origin().latest
		return latest != nil && isComplete(&latest.response)
	}); then != nil {
		source = then.in.tasks[step].origin()
	}
	if own == nil || isComplete(own) || source.latest == nil || source.until && !source.latest.OK {
		return own
	}
	return &source.latest.response
}

// fixedRun returns the state in which a run was when its first line began to go out, or nil.
func (r *room) fixedRun(of *run) *progress {
	l := harness.Find(r.started(), func(l *line) bool { return l.run.within(of) })
	if l == nil {
		return nil
	}
	p := l.before
	for p.run != of {
		p = p.holder.in
	}
	return p
}

func (p *progress) evaluate(t *task) *status {
	s := &status{task: t, in: p, applies: p.applies(t), ready: p.holder == nil || p.holder.admits(t), opensAt: p.since}
	if p.holder != nil {
		s.opensAt = max(s.opensAt, p.holder.opensAt)
	}
	if t.isWrite() {
		s.lines = p.room.linesAt(s.place())
	}
	for _, w := range s.waitsNow() {
		on := p.tasks[w.on]
		if s.ready = s.ready && on.satisfies(w.untilSent); !on.skipped() {
			s.opensAt = max(s.opensAt, on.doneAt)
		}
	}
	if t.isRead() {
		for _, earlier := range s.waitsOn() {
			s.ready, s.opensAt = s.ready && !earlier.hasUnsent(), max(s.opensAt, earlier.doneAt)
		}
	}
	s.ready = s.ready && !s.isHeldUp() && s.waitingRival() == nil
	switch {
	case t.playbook != nil:
		s.evaluateSubPlaybook()
	case t.isRead():
		s.evaluateRead()
	default:
		s.evaluateWrite()
	}
	return s
}

// isHeldUp reports whether a step is sent at once, and so has to wait until a line in front of it is wholly sent.
func (s *status) isHeldUp() bool {
	if !s.isWrite() || slices.ContainsFunc(s.methods, func(m *method) bool { return !m.skill.immediate }) {
		return false
	}
	return slices.ContainsFunc(s.waitsOn(), func(e *status) bool {
		return slices.ContainsFunc(e.lines, func(l *line) bool { return l.begun() && l.outstanding() })
	})
}

// waitingRival returns the earlier step that would get this step's next line, if it cannot take that line yet.
func (s *status) waitingRival() *status {
	if !s.again || !s.isWrite() || len(s.lines) > 0 {
		return nil
	}
	for _, t := range harness.Filter(s.in.run.tasks, s.follows) {
		for _, e := range append(s.in.tasks[t].sub.all(), s.in.tasks[t]) {
			isRival := slices.ContainsFunc(e.methods, func(m *method) bool { return s.methodFor(m.skill) != nil && e.allows(m) != no })
			switch {
			case !isRival || len(e.lines) > 0 || !e.isRequired() || e.skipped():
			case e.ready:
				return nil
			default:
				return e
			}
		}
	}
	return nil
}

// waitsNow leaves out the waits of the methods that the task does not need.
func (s *status) waitsNow() []wait {
	waits, needed := s.waits(), s.chosen()
	if len(needed) == 0 {
		needed = harness.Filter(s.methods, func(m *method) bool { return s.allows(m) != no })
		if picked := s.in.room.choices.pick(s); picked != nil {
			needed = []*method{picked}
		}
		if slices.ContainsFunc(needed, func(m *method) bool {
			return !slices.ContainsFunc(waits, func(w wait) bool { return w.method == m && !s.in.tasks[w.on].satisfies(w.untilSent) })
		}) {
			needed = nil
		}
	}
	return harness.Filter(waits, func(w wait) bool { return w.method == nil || slices.Contains(needed, w.method) })
}

// admits reports whether a playbook task lets one of its own tasks open. A read needs its waits to have been sent.
func (s *status) admits(t *task) bool {
	if !s.ready || s.applies != yes {
		return false
	}
	return !t.isRead() || !slices.ContainsFunc(s.waitsOn(), (*status).hasUnsent)
}

// waitsOn lists the tasks that this one directly waits for, with those that the tasks above it wait for.
func (s *status) waitsOn() (earlier []*status) {
	for ; s != nil; s = s.in.holder {
		for _, w := range s.waitsNow() {
			if on := s.in.tasks[w.on]; !on.skipped() {
				if earlier = append(earlier, on); on.playbook != nil && len(on.lines) == 0 {
					earlier = append(earlier, on.waitsOn()...)
				}
			}
		}
	}
	return earlier
}

func (s *status) skipped() bool   { return s.applies == no }
func (s *status) hasUnsent() bool { return slices.ContainsFunc(s.lines, (*line).outstanding) }

func (s *status) satisfies(untilSent bool) bool {
	keepsOrder := s.playbook == nil || len(s.lines) > 0 || s.ready // A sub-playbook with no line passes on its own waits.
	return s.skipped() || s.done && keepsOrder && (!untilSent || !s.hasUnsent())
}

func (p *progress) applies(t *task) truth {
	if p.holder != nil && p.holder.skipped() {
		return no
	}
	if p.holder != nil && p.holder.applies != yes {
		return undecided
	}
	for _, earlier := range harness.Filter(p.run.tasks, func(e *task) bool { return e.finishWhen && t.follows(e) }) {
		if s := p.tasks[earlier]; s.done && s.answer.Solved {
			return no
		}
	}
	return p.test(t.when, t)
}

// test evaluates the when of a task, or of one of its methods.
func (p *progress) test(c *condition, of *task) truth {
	if c == nil {
		return yes
	}
	others := harness.Filter(p.room.lines, func(l *line) bool {
		return l.place != place{p.run, of} && l != p.room.unseen && (l.begun() || !p.room.ignoresStaged)
	})
	switch {
	case c.kind != nil:
		return truthOf(slices.ContainsFunc(others, func(l *line) bool { return l.skill == c.kind }) != c.negated)
	case c.large:
		total := 0
		for _, l := range others {
			total += *l.Amount
		}
		return truthOf(total > largeTotal)
	case c.id != "" && p.id == "":
		return unreadable
	case c.id != "":
		return truthOf((p.id == c.id) != c.negated)
	}
	source := p.tasks[c.flag.task]
	switch answer := p.answerFor(of, c.flag.task, func(r *response) bool { return r.Flag != nil || c.flag.nullSafe }); {
	case !source.skipped() && (!source.done || source.hasUnsent()):
		return undecided
	case source.skipped() && !c.flag.nullSafe:
		return no
	case source.forEach != nil:
		return truthOf(len(source.list) > 1)
	case answer != nil && answer.Flag != nil:
		return truthOf(*answer.Flag != c.negated)
	case c.flag.nullSafe:
		return truthOf(c.negated)
	default:
		return unreadable
	}
}

// origin returns the step whose answer a reference to the task reads, through the results of sub-playbooks.
func (s *status) origin() *status {
	if s.sub != nil && s.forEach == nil && s.playbook.result != nil {
		return s.sub.tasks[s.playbook.result].origin()
	}
	return s
}

// response returns what a reference to the task reads, or nil if there is no single answer.
func (s *status) response() *response {
	switch {
	case s.skipped():
	case s.answer != nil:
		return &s.answer.response
	case s.isWrite() && len(s.lines) == 1 && s.lines[0].state(firstCall) == sent:
		return &s.lines[0].attempts[firstCall].response
	case s.sub != nil && s.playbook.result != nil:
		return s.sub.tasks[s.playbook.result].response()
	}
	return nil
}

func (s *status) evaluateRead() {
	frozen := s.in.room.frozen(s.in.run, s.task)
	if frozen == nil && (!s.ready || s.applies != yes) {
		return
	}
	passes := func(a *answer) bool { return a.OK || !s.until }
	if fitting := harness.Filter(s.in.room.answers, s.fits); len(fitting) > 0 {
		s.latest = fitting[len(fitting)-1]
		if s.answer, s.done = s.latest, passes(s.latest); s.done {
			s.doneAt = harness.Find(fitting, passes).at
		}
	}
	if frozen != nil {
		s.applies, s.ready, s.done, s.doneAt, s.answer = yes, true, true, frozen.doneAt, frozen.answer
	}
}

func (s *status) fits(a *answer) bool {
	if s.onOpen != nil && a.args != s.gatewayArguments() {
		return false
	}
	return s.methodFor(a.skill) != nil && a.at > s.opensAt && (!s.aboutID || a.args.ID == s.in.id && a.args.ID != "") &&
		(!s.guarded || a.args.View == fullView) && !s.isStale(a)
}

// isStale reports whether another journey may have changed what a read has seen.
func (s *status) isStale(a *answer) bool {
	r := s.in.room
	return slices.ContainsFunc(r.changes, func(c change) bool {
		return c.journey != r.journey && c.at > a.at && (!s.aboutID || c.id == "" || c.id == a.args.ID)
	})
}

// gatewayArguments returns the arguments of the step's onOpen. No read has them if they cannot be evaluated.
func (s *status) gatewayArguments() arguments {
	if id := s.resolve(s.onOpen.id); id != "" {
		return arguments{ID: id, View: fullView}
	}
	return arguments{View: "none"}
}

func (s *status) resolve(source idSource) string {
	switch {
	case source.constant != "":
		return source.constant
	case source.read == nil:
		return s.in.id
	case s.in.tasks[source.read].done || s.onOpen != nil && s.in.tasks[source.read].answer != nil: // onOpen does not wait.
		return s.in.answerFor(s.task, source.read, func(r *response) bool { return r.ID != "" }).ID
	default:
		return ""
	}
}

func (s *status) evaluateWrite() {
	for _, l := range s.lines {
		s.doneAt = max(s.doneAt, l.sentAt())
	}
	if slices.ContainsFunc(s.lines, (*line).begun) {
		s.applies, s.done = yes, true
		return
	}
	chosen := s.chosen()
	s.done = s.applies == yes && len(chosen) == 1 && s.allows(chosen[0]) == yes
}

func (s *status) chosen() []*method {
	return harness.Filter(s.methods, func(m *method) bool {
		return slices.ContainsFunc(s.lines, func(l *line) bool { return l.skill == m.skill })
	})
}

// allows says what the methods' conditions make of one method. Only the first method ever has a when.
func (s *status) allows(m *method) truth {
	first := s.in.test(s.methods[0].when, s.task)
	switch {
	case m == s.methods[0] || first == undecided || first == unreadable && s.choose == byRule:
		return first
	case s.choose == byRule:
		return truthOf(first == no)
	default:
		return yes
	}
}

func (p *progress) requiredDone() bool {
	return !slices.ContainsFunc(p.run.tasks, func(t *task) bool { return p.tasks[t].isNeeded() && !p.tasks[t].satisfies(false) })
}

// isNeeded reports whether a task's playbook needs it. An optional sub-playbook is needed once it has a line.
func (s *status) isNeeded() bool { return !s.optional || s.playbook != nil && len(s.lines) > 0 }

func (s *status) isRequired() bool {
	return s.isNeeded() && (s.in.holder == nil || s.in.holder.isRequired())
}

func (p *progress) doneAt() (at moment) {
	for _, s := range p.tasks {
		if !s.skipped() && (s.isNeeded() || len(s.lines) > 0 || len(s.finished) > 0) {
			at = max(at, s.doneAt)
		}
	}
	return at
}

// all lists the tasks of a run and of the current runs under it, in the order written.
func (p *progress) all() (tasks []*status) {
	if p == nil {
		return nil
	}
	for _, t := range p.run.tasks {
		tasks = append(append(tasks, p.tasks[t]), p.tasks[t].sub.all()...)
	}
	return tasks
}

func (p *progress) steps() []*status {
	return harness.Filter(p.all(), func(s *status) bool { return s.playbook == nil })
}

func (p *progress) at(where place) *status {
	return harness.Find(p.all(), func(s *status) bool { return s.place() == where })
}

func (s *status) place() place { return place{s.in.run, s.task} }
func (s *status) path() string { return s.in.path + s.name }

func (s *status) isOpen() bool {
	return s.applies == yes && s.ready && !s.done && (s.choose != byRule || s.allows(s.methods[0]) != unreadable)
}
