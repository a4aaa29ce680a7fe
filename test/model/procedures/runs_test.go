package procedures

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

func (s *status) evaluateSubPlaybook() {
	r, parent := s.in.room, s.in.run
	if parent.runs[s.task] == nil {
		parent.startRun(s.task, parent.since)
	}
	runs := parent.runs[s.task]
	current := runs[len(runs)-1]
	s.finished = runs[:len(runs)-1]
	for _, each := range runs {
		s.lines = append(s.lines, r.linesUnder(each)...)
	}
	if slices.ContainsFunc(s.lines, (*line).begun) {
		s.applies = yes
	}
	if s.restarts = s.wasAboutOtherSubject(); s.restarts {
		s.finished = nil
	}
	if s.forEach != nil && s.evaluateList(current) {
		return
	}
	handed := ""
	switch fixed := r.fixedRun(current); {
	case s.hands == nil:
	case fixed != nil:
		handed = fixed.id
	case !s.hands.each:
		handed = s.resolve(*s.hands)
	case s.list != nil:
		handed = s.list[len(s.finished)]
	}
	if s.hands != nil && handed == "" && s.applies == yes {
		s.applies = undecided
	}
	s.sub = r.evaluate(current, s, handed)
	if s.forEach == nil {
		s.done, s.doneAt = s.applies == yes && s.sub.requiredDone(), s.sub.doneAt()
	}
}

// about returns the variables on which it depends what the runs of a forEach are about.
func (s *status) about() (about [3]string) {
	about[0] = s.in.id
	if l := harness.Find(s.in.room.lines, func(l *line) bool { return l.run == s.in.run && l.method().aboutZone }); l != nil {
		about[1] = l.Zone
	}
	if s.hands != nil && !s.hands.each {
		about[2] = s.resolve(*s.hands)
	}
	return about
}

func (s *status) wasAboutOtherSubject() bool {
	if len(s.finished) == 0 || len(s.in.room.passed(s.place())) > 0 {
		return false
	}
	for i, now := range s.about() {
		if then := s.finished[len(s.finished)-1].finishedAbout[i]; then != "" && now != "" && then != now {
			return true
		}
	}
	return false
}

// forgetRestartedRuns drops for good the finished runs that no longer count.
func (s *status) forgetRestartedRuns() {
	if runs := s.in.runs[s.task]; s.restarts {
		s.in.runs[s.task] = runs[len(runs)-1:]
	}
}

// evaluateList finds the elements of a forEach, and reports whether all of its runs are finished.
func (s *status) evaluateList(current *run) bool {
	var fixed *progress
	for _, each := range s.in.runs[s.task] {
		fixed = cmp.Or(fixed, s.in.room.fixedRun(each))
	}
	switch {
	case fixed != nil:
		s.list = fixed.holder.list
	case s.applies != yes:
	case s.forEach.read == nil:
		s.list = s.forEach.constant
	case s.in.tasks[s.forEach.read].done:
		s.list = s.in.answerFor(s.task, s.forEach.read, func(r *response) bool { return r.Names != nil }).Names
	}
	if s.list == nil && s.applies == yes {
		s.applies = undecided
	}
	if s.list != nil {
		s.list = s.finishedFirst(s.list)
	}
	if s.list != nil && len(s.list) == 0 {
		s.applies, s.list = no, nil
	}
	s.done, s.doneAt = s.list != nil && len(s.finished) == len(s.list), current.since
	return s.done
}

// finishedFirst puts the elements of the finished runs in front of the rest of a list, which may have changed since.
func (s *status) finishedFirst(list []string) []string {
	finished, rest := []string{}, slices.Clone(list)
	for _, each := range s.finished {
		finished = append(finished, each.finishedFor)
		if i := slices.Index(rest, each.finishedFor); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return append(finished, rest...)
}

func (s *status) isAtEndOfRun() bool {
	return s != nil && s.forEach != nil && s.sub != nil && s.applies == yes && s.ready && s.sub.requiredDone() && !slices.ContainsFunc(s.lines, (*line).pending)
}

// seenWithoutStaged returns a copy of the room in which conditions ignore the lines that can still be removed.
func (r *room) seenWithoutStaged() *room {
	next := *r
	next.ignoresStaged = true
	return &next
}

// finishRuns ends each run of a forEach that has sent all its lines and done its required steps.
func (r *room) finishRuns(now moment) (finished int) {
	for {
		var last *status
		for _, s := range r.progress().all() {
			if s.isAtEndOfRun() && r.seenWithoutStaged().progress().at(s.place()).isAtEndOfRun() {
				last = s
			}
		}
		if last == nil {
			return finished
		}
		if len(r.linesUnder(last.sub.run)) > 0 {
			r.forgetsUpTo = now
		}
		last.forgetRestartedRuns()
		last.sub.finishedFor, last.sub.finishedAbout = last.list[len(last.finished)], last.about()
		last.in.startRun(last.task, now)
		finished++
	}
}
