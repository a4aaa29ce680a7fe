package patterns

import (
	"cmp"
	"math"
	"slices"
)

const (
	// rare is the share of a procedure's rooms under which a skill is noise.
	rare = 0.08
	// usual is the share of rooms from which a task is required, or an order holds.
	usual = 0.87
	// exclusive is how seldom two methods meet, against how often chance would have them.
	exclusive = 0.25
	// An order must be less likely than this to have come from coin tosses. A read that comes before a
	// write surprises nobody, so five rooms of five will do for it.
	orderChance, readChance = 0.01, 0.04
	maxMethods, maxTasks    = 16, 64
)

// procedure is what one group of rooms has in common.
type procedure struct {
	tasks  []*task
	trails []trail
	rooms  int
}

// task has one skill, or several that exclude each other.
type task struct {
	skills   []string
	required bool
	after    []*task
}

// skillKinds tells the miner what it needs to know of a station's skills.
type skillKinds struct{ isWrite, isImmediate func(string) bool }

func mine(trails []trail, kinds skillKinds) procedure {
	t := tallyOf(trails)
	p := procedure{trails: trails, rooms: t.rooms}
	for _, skill := range t.frequent(rare*float64(t.rooms), kinds.isWrite) {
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
		task.required = share(t.any(task.skills), t.rooms) >= usual
	}
	p.order(t, kinds)
	return p
}

func excludes(t tally, a, b string) bool {
	byChance := float64(t.with[a]) * share(t.with[b], t.rooms)
	return byChance >= 3 && float64(t.both(a, b)) <= exclusive*byChance
}

// order sorts the tasks so that none waits for a later one, and keeps only the waits that no others imply.
func (p *procedure) order(t tally, kinds skillKinds) {
	followers := map[*task]int{}
	for _, first := range p.tasks {
		for _, second := range p.tasks {
			if first != second && precedes(t, first, second, kinds) {
				followers[first]++
				second.after = append(second.after, first)
			}
		}
	}
	left := slices.SortedStableFunc(slices.Values(p.tasks), func(a, b *task) int { return cmp.Compare(followers[b], followers[a]) })
	for p.tasks = nil; len(left) > 0; {
		// If the waits that are left make a loop, the first task loses its own.
		i := max(0, slices.IndexFunc(left, func(next *task) bool {
			return !slices.ContainsFunc(next.after, func(earlier *task) bool { return slices.Contains(left, earlier) })
		}))
		next := left[i]
		waits := slices.DeleteFunc(slices.Clone(p.tasks), func(earlier *task) bool { return !slices.Contains(next.after, earlier) })
		implied := ancestors(waits)
		next.after = slices.DeleteFunc(waits, func(earlier *task) bool { return implied[earlier] })
		p.tasks, left = append(p.tasks, next), slices.Delete(left, i, i+1)
	}
}

// ancestors holds the tasks that these wait for, however indirectly.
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

// precedes is Declare's precedence, among the waits that a playbook can have.
func precedes(t tally, first, second *task, kinds skillKinds) bool {
	isStaged := func(skill string) bool { return !kinds.isImmediate(skill) }
	if second.required && !first.required || slices.ContainsFunc(second.skills, kinds.isImmediate) && slices.ContainsFunc(first.skills, isStaged) {
		return false
	}
	inOrder := t.before(first.skills, second.skills)
	if !first.required { // To wait for it is to require it, so the rooms that lack it count against.
		return holds(inOrder, t.any(second.skills), orderChance)
	}
	return holds(inOrder, inOrder+t.before(second.skills, first.skills), orderChance)
}

// holds reports whether so many rooms of all are both usual and more than luck, by Chernoff's bound.
func holds(rooms, of int, chance float64) bool {
	p := min(1, share(rooms, of))
	divergence := p * math.Log(2*p)
	if p < 1 {
		divergence += (1 - p) * math.Log(2*(1-p))
	}
	return p >= usual && math.Exp(-float64(of)*divergence) <= chance
}

// readsBefore lists the reads that come before a write, wherever it is used.
func readsBefore(all tally, write string, isRead func(string) bool) []string {
	return slices.Sorted(slices.Values(all.frequent(0, func(read string) bool {
		return isRead(read) && holds(all.pairs[[2]string{read, write}], all.with[write], readChance)
	})))
}

// refuses reports whether a room with this trail would have met a refusal.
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
	// Only a submit asks for the required tasks.
	return submits && slices.ContainsFunc(p.tasks, func(t *task) bool { return t.required && !done[t] })
}
