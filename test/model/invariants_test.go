package model

import (
	"fmt"
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// delivery is one write, as the tool server received it.
type delivery struct {
	skill, call string
	attempt
	Tags        []string
	Param, Kept string
	// sellsOut is true if this write takes the last of the stock.
	sellsOut bool
}

// callInvariants are checked for each line of each write that reaches the tool server. Each returns what is wrong,
// or "".
var callInvariants = []struct {
	name  string
	check func(*room, *line, *delivery) string
}{
	{"AtMostOnce", atMostOnce},
	{"CallsInOrder", callsInOrder},
	{"TasksInOrder", tasksInOrder},
	{"LinesOneByOne", linesOneByOne},
	{"ValuesAreRight", valuesAreRight},
	{"GuardsAreFresh", guardsAreFresh},
}

func atMostOnce(r *room, l *line, d *delivery) string {
	i := slices.IndexFunc(r.callsOf(l), func(c call) bool { return c.name == d.call })
	switch before := l.attempts[d.call]; {
	case i < 0 || l.skill != d.skill:
		return "it is not a call of this line"
	case before == nil || before.state == failed:
		return ""
	case before.state == errored:
		if !l.retried && !r.callsOf(l)[i].idempotent {
			return "it got an error, and no retry names its line"
		}
	case before.state == sent || !r.callsOf(l)[i].idempotent:
		return fmt.Sprintf("it was already %s", before.state)
	case before.key != d.key || before.args != d.args:
		return fmt.Sprintf("it may have arrived as %s, with the key %s", before.args, before.key)
	}
	return ""
}

func callsInOrder(r *room, l *line, d *delivery) string {
	for _, c := range r.unsent(l) {
		if c.name == d.call {
			break
		}
		if !c.notify {
			return fmt.Sprintf("its call %s was not sent", c.name)
		}
	}
	return ""
}

func tasksInOrder(r *room, l *line, _ *delivery) string {
	if l.begun() { // A later edit may have put another line before it.
		return ""
	}
	// Waiting for a line with no calls means waiting for the lines that it waits for.
	before := reach(l, func(o *line) []*line {
		if o != l && (o.submitted || len(r.callsOf(o)) > 0) {
			return nil
		}
		return append(r.awaited(o), harness.Filter(r.wanted(o, true), func(w *line) bool { return !slices.Contains(r.mayAwait(w), o) })...)
	})
	if first := harness.Find(before, r.outstanding); first != nil {
		return fmt.Sprintf("it waits for %s, which has not been sent", first.tag)
	}
	return ""
}

// linesOneByOne checks that a line is sent only after the earlier lines of its skill, unless they share a call.
func linesOneByOne(r *room, l *line, _ *delivery) string {
	if r.skill(l.skill).immediate || slices.ContainsFunc(r.skill(l.skill).calls, func(c call) bool { return c.grouped }) || l.begun() {
		return ""
	}
	for _, o := range r.lines[:slices.Index(r.lines, l)] {
		if o.skill == l.skill && r.outstanding(o) && (!o.has(unknown) || o.mayStillRun() && !r.onlyNotifyUnknown(o)) {
			return fmt.Sprintf("the earlier line %s has not been sent", o.tag)
		}
	}
	return ""
}

func (r *room) onlyNotifyUnknown(l *line) bool {
	return !slices.ContainsFunc(r.callsOf(l), func(c call) bool { return !c.notify && l.state(c.name) == unknown && !l.attempts[c.name].finished })
}

func valuesAreRight(r *room, l *line, d *delivery) string {
	if d.Kept != "" && d.Kept != l.attempts[firstCall].kept {
		return fmt.Sprintf("its first call kept %q", l.attempts[firstCall].kept)
	}
	right := r.binding(l) == nil && d.Param == unbound || l.state(d.call) == unknown ||
		slices.ContainsFunc(r.sources(l), func(o *line) bool { return o.state(firstCall) == sent && o.attempts[firstCall].kept == d.Param })
	if !right {
		return "its param does not match its binding"
	}
	return ""
}

func guardsAreFresh(r *room, l *line, d *delivery) string {
	retry := slices.ContainsFunc(r.callsOf(l), func(c call) bool { return c.name == d.call && l.state(c.name) == errored && !c.idempotent && !c.notify })
	if (!l.begun() || retry) && r.skill(l.skill).stocked && r.soldOut {
		return "its guard no longer passes"
	}
	return ""
}

// mayStayUnsent reports whether a submit had a reason not to attempt a line's next call.
func (r *room) mayStayUnsent(l *line, tried []*attempt, ranOut bool) bool {
	locked := slices.ContainsFunc(slices.Concat(r.lines, r.stranded), r.lockedBy)
	stopped := func(o *line) bool {
		for _, a := range o.attempts {
			if a.state == unknown || a.state != sent && slices.Contains(tried, a) {
				return true
			}
		}
		return r.skill(o.skill).limited || r.skill(o.skill).stocked && (ranOut || locked) || r.binding(o) != nil && len(r.sources(o)) == 0
	}
	if len(r.callsOf(l)) == 0 {
		return true
	}
	// A line can be held by the lines that it waits for, by earlier lines of its skill, and by lines that share a
	// call with it.
	return stopped(l) || slices.ContainsFunc(reach(l, func(o *line) []*line {
		grouped := slices.ContainsFunc(r.callsOf(o), func(c call) bool { return c.grouped })
		return append(r.mayAwait(o), harness.Filter(r.lines, func(other *line) bool {
			return other.skill == o.skill && (slices.Index(r.lines, other) < slices.Index(r.lines, o) || grouped && other.group == o.group)
		})...)
	}), stopped)
}
