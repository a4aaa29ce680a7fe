package patterns

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A skill that less than noiseShare of a procedure's rooms use is ignored.
	noiseShare = 0.08
	// A task is required, or an order holds, if it is seen in at least usualShare of the rooms.
	usualShare = 0.87
	// Two skills exclude each other if they occur together at most exclusiveRatio times as often as by chance.
	exclusiveRatio = 0.25
	// These are significance levels: an order must be less likely than this to arise from coin tosses. A read
	// before a write is expected, so five rooms out of five are enough for it.
	orderSignificance, readSignificance = 0.01, 0.04
	maxMethods, maxTasks                = 16, 64
)

// procedure is what one group of rooms has in common.
type procedure struct {
	// tasks are in an order that their dependencies allow.
	tasks []*task
	rooms int
}

// task is a read step, one write, or several writes that exclude each other.
type task struct {
	skills           []string
	isRead, required bool
	after            []*task
}

// skillKinds tells the miner which of a station's skills it may use as writes and as reads, and which are immediate.
type skillKinds struct{ isWrite, isRead, isImmediate func(string) bool }

// mine finds the procedure that some rooms follow with these skills. writes has the most frequent first.
func mine(t roomCounts, writes, reads []string, isImmediate func(string) bool) procedure {
	p := procedure{rooms: t.rooms}
	for _, skill := range writes {
		i := slices.IndexFunc(p.tasks, func(choice *task) bool {
			return len(choice.skills) < maxMethods && !slices.ContainsFunc(choice.skills, func(method string) bool { return !excludes(t, skill, method) })
		})
		if i >= 0 {
			p.tasks[i].skills = append(p.tasks[i].skills, skill)
		} else if len(p.tasks) < maxTasks {
			p.tasks = append(p.tasks, &task{skills: []string{skill}})
		}
	}
	for _, task := range p.tasks {
		slices.Sort(task.skills)
		task.required = share(t.any(task.skills), t.rooms) >= usualShare
	}
	for _, first := range p.tasks {
		for _, second := range p.tasks {
			if first != second && precedes(t, first, second, isImmediate) {
				second.after = append(second.after, first)
			}
		}
	}
	p.addReadSteps(t, reads)
	p.sort(t)
	return p
}

// addReadSteps adds a step for each read that usually comes before a write. The step is required only if that write is.
func (p *procedure) addReadSteps(t roomCounts, reads []string) {
	writes := slices.Clone(p.tasks)
	for _, read := range reads {
		step, isNeeded := &task{skills: []string{read}, isRead: true}, false
		for _, write := range writes {
			if len(p.tasks) < maxTasks && !slices.ContainsFunc(write.skills, func(skill string) bool { return !isUsualBefore(t, read, skill) }) {
				write.after, isNeeded = append(write.after, step), true
				step.required = step.required || write.required
			}
		}
		if isNeeded {
			p.tasks = append(p.tasks, step)
		}
	}
}

func isUsualBefore(t roomCounts, read, write string) bool {
	return isSignificant(t.pairs[[2]string{read, write}], t.with[write], readSignificance)
}

func excludes(t roomCounts, a, b string) bool {
	byChance := float64(t.with[a]) * share(t.with[b], t.rooms)
	return byChance >= 3 && float64(t.both(a, b)) <= exclusiveRatio*byChance
}

// sort puts the tasks in the order in which rooms do them, as far as their dependencies allow, and removes the
// dependencies that other dependencies imply.
func (p *procedure) sort(t roomCounts) {
	followers := map[*task]int{}
	for _, first := range p.tasks {
		for _, second := range p.tasks {
			if t.before(first.skills, second.skills) > t.before(second.skills, first.skills) {
				followers[first]++
			}
		}
	}
	remaining := slices.SortedStableFunc(slices.Values(p.tasks), func(a, b *task) int { return cmp.Compare(followers[b], followers[a]) })
	for p.tasks = nil; len(remaining) > 0; {
		// If the remaining dependencies form a cycle, the first task loses its dependencies on the remaining
		// tasks. No read is among those, because a read waits for nothing.
		i := max(0, slices.IndexFunc(remaining, func(next *task) bool {
			return !slices.ContainsFunc(next.after, func(earlier *task) bool { return slices.Contains(remaining, earlier) })
		}))
		next := remaining[i]
		deps := slices.DeleteFunc(slices.Clone(p.tasks), func(earlier *task) bool { return !slices.Contains(next.after, earlier) })
		implied := ancestors(deps)
		next.after = slices.DeleteFunc(deps, func(earlier *task) bool { return implied[earlier] })
		p.tasks, remaining = append(p.tasks, next), slices.Delete(remaining, i, i+1)
	}
}

// ancestors returns the tasks that the given tasks depend on, directly or indirectly.
func ancestors(tasks []*task) map[*task]bool {
	found := map[*task]bool{}
	for queue := slices.Clone(tasks); len(queue) > 0; queue = queue[1:] {
		for _, earlier := range queue[0].after {
			if !found[earlier] {
				found[earlier], queue = true, append(queue, earlier)
			}
		}
	}
	return found
}

// precedes tests the precedence constraint of the Declare language, limited to the dependencies that a playbook
// can express.
func precedes(t roomCounts, first, second *task, isImmediate func(string) bool) bool {
	isStaged := func(skill string) bool { return !isImmediate(skill) }
	if second.required && !first.required || slices.ContainsFunc(second.skills, isImmediate) && slices.ContainsFunc(first.skills, isStaged) {
		return false
	}
	return isSignificant(t.before(first.skills, second.skills), t.any(second.skills), orderSignificance)
}

// isSignificant reports whether rooms out of total is at least usualShare and, by the Chernoff bound, unlikely
// to be due to chance.
func isSignificant(rooms, total int, significance float64) bool {
	p := min(1, share(rooms, total))
	divergence := p * math.Log(2*p)
	if p < 1 {
		divergence += (1 - p) * math.Log(2*(1-p))
	}
	return p >= usualShare && math.Exp(-float64(total)*divergence) <= significance
}

func (p *procedure) skills() (skills []string) {
	for _, task := range p.tasks {
		skills = append(skills, task.skills...)
	}
	return skills
}
