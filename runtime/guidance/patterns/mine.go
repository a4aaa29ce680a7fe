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
	tasks     []*task
	sequences []sequence
	rooms     int
}

// task has one skill, or several skills that exclude each other.
type task struct {
	skills   []string
	required bool
	after    []*task
}

// skillKinds tells the miner which of a station's skills are writes, and which are immediate.
type skillKinds struct{ isWrite, isImmediate func(string) bool }

func mine(sequences []sequence, kinds skillKinds) procedure {
	t := countRooms(sequences)
	p := procedure{sequences: sequences, rooms: t.rooms}
	for _, skill := range t.frequent(noiseShare*float64(t.rooms), kinds.isWrite) {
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
	p.order(t, kinds)
	return p
}

func excludes(t roomCounts, a, b string) bool {
	byChance := float64(t.with[a]) * share(t.with[b], t.rooms)
	return byChance >= 3 && float64(t.both(a, b)) <= exclusiveRatio*byChance
}

// order sorts the tasks topologically, and removes the dependencies that other dependencies imply.
func (p *procedure) order(t roomCounts, kinds skillKinds) {
	followers := map[*task]int{}
	for _, first := range p.tasks {
		for _, second := range p.tasks {
			if first != second && precedes(t, first, second, kinds) {
				followers[first]++
				second.after = append(second.after, first)
			}
		}
	}
	remaining := slices.SortedStableFunc(slices.Values(p.tasks), func(a, b *task) int { return cmp.Compare(followers[b], followers[a]) })
	for p.tasks = nil; len(remaining) > 0; {
		// If the remaining dependencies form a cycle, the first task loses its dependencies on the remaining
		// tasks.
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
func precedes(t roomCounts, first, second *task, kinds skillKinds) bool {
	isStaged := func(skill string) bool { return !kinds.isImmediate(skill) }
	if second.required && !first.required || slices.ContainsFunc(second.skills, kinds.isImmediate) && slices.ContainsFunc(first.skills, isStaged) {
		return false
	}
	inOrder := t.before(first.skills, second.skills)
	if !first.required { // Depending on a task makes it required, so rooms without it count against the order.
		return isSignificant(inOrder, t.any(second.skills), orderSignificance)
	}
	return isSignificant(inOrder, inOrder+t.before(second.skills, first.skills), orderSignificance)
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

// readsBefore returns the reads that usually come before a write, across all procedures.
func readsBefore(all roomCounts, write string, isRead func(string) bool) []string {
	return slices.Sorted(slices.Values(all.frequent(0, func(read string) bool {
		return isRead(read) && isSignificant(all.pairs[[2]string{read, write}], all.with[write], readSignificance)
	})))
}

// refuses reports whether the procedure would have refused a room that used this sequence of skills.
func (p *procedure) refuses(skills []string, dependsOn map[string][]string, kinds skillKinds) bool {
	done, submits := map[*task]bool{}, false
	for i, skill := range skills {
		at := slices.IndexFunc(p.tasks, func(t *task) bool { return slices.Contains(t.skills, skill) })
		if at < 0 {
			continue
		}
		own := p.tasks[at]
		if done[own] || slices.ContainsFunc(own.after, func(earlier *task) bool { return !done[earlier] }) ||
			slices.ContainsFunc(dependsOn[skill], func(read string) bool { return !slices.Contains(skills[:i], read) }) {
			return true
		}
		done[own], submits = true, submits || !kinds.isImmediate(skill)
	}
	// Required tasks are checked only at submit.
	return submits && slices.ContainsFunc(p.tasks, func(t *task) bool { return t.required && !done[t] })
}
