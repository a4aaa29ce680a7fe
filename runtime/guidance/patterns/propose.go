package patterns

import (
	"cmp"
	"reflect"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
)

const (
	maxProposals = 20
	// A write is a procedure's own if at least ownShare of the rooms that make it follow that procedure.
	ownShare = 0.75
)

// Proposal is a procedure that some rooms follow, and the playbooks that could enforce it. No two proposals have a
// write or a name in common.
type Proposal struct {
	// SeenIn counts those rooms.
	SeenIn int
	// Variants has the strictest first. They have not been compiled.
	Variants []v1alpha1.Playbook
}

// Proposals mines the traffic. The procedures that the most rooms follow come first.
func (t *Traffic) Proposals() []Proposal {
	sequences := t.allSequences()
	m := miner{Traffic: t, all: countRooms(sequences), procedures: map[string]int{}, names: map[string]string{}, used: map[string]bool{}}
	var groups []roomCounts
	for _, own := range partition(sequences, t.kinds, nil, true) {
		group := countRooms(own)
		for _, write := range m.writesOf(group) {
			m.procedures[write]++
		}
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b roomCounts) int { return cmp.Compare(b.rooms, a.rooms) })
	proposals := append(m.proposeProcedures(groups), m.proposeLoneWrites(sequences)...)
	slices.SortStableFunc(proposals, func(a, b Proposal) int { return cmp.Compare(b.SeenIn, a.SeenIn) })
	return proposals[:min(len(proposals), maxProposals, compiler.MaxPlaybooks-len(t.station.Playbooks))]
}

func (m *miner) proposeProcedures(groups []roomCounts) (proposals []Proposal) {
	for i := 0; i < len(groups) && len(proposals) < maxProposals; i++ {
		// Any write of a suggested playbook opens it, so a write that other rooms make too would open it in the wrong ones.
		writes := slices.DeleteFunc(m.writesOf(groups[i]), func(write string) bool {
			return m.procedures[write] > 1 || share(groups[i].with[write], m.all.with[write]) < ownShare
		})
		if variants := m.variants(groups[i], writes); len(variants) > 0 {
			proposals = append(proposals, Proposal{groups[i].rooms, variants})
		}
	}
	return proposals
}

// proposeLoneWrites takes each write that is in no procedure as one by itself, with its reads. Conversations often mix
// such writes, for example when a customer returns one order and cancels another.
func (m *miner) proposeLoneWrites(sequences []sequence) (proposals []Proposal) {
	having, leading := map[string][]sequence{}, map[string]int{}
	for _, s := range sequences {
		for _, skill := range s.skills {
			having[skill] = append(having[skill], s)
		}
		if first := slices.IndexFunc(s.skills, m.kinds.isWrite); first >= 0 {
			leading[s.skills[first]] += s.rooms
		}
	}
	for _, write := range m.all.frequent(0, m.kinds.isWrite) {
		// A write that usually follows another one closes some procedure, which would have made its reads stale.
		if m.used[write] || m.procedures[write] > 1 || 2*leading[write] < m.all.with[write] || len(proposals) == maxProposals {
			continue
		}
		if variants := m.variants(countRooms(having[write]), []string{write}); len(variants) > 0 {
			proposals = append(proposals, Proposal{m.all.with[write], variants})
		}
	}
	return proposals
}

// miner holds what the proposals of one station have to agree on.
type miner struct {
	*Traffic
	all roomCounts
	// procedures counts the procedures that have each write.
	procedures map[string]int
	// names has the write after which each playbook is named.
	names map[string]string
	// used holds the skills that some variant has.
	used map[string]bool
}

func (m *miner) writesOf(group roomCounts) []string {
	return group.frequent(noiseShare*float64(group.rooms), m.kinds.isWrite)
}

// variants lists the playbooks for a group of rooms, each of which allows something that the first would refuse.
func (m *miner) variants(group roomCounts, writes []string) (variants []v1alpha1.Playbook) {
	reads := group.frequent(0, m.kinds.isRead)
	add := func(writes, reads []string, about subject) {
		p := mine(group, writes, reads, m.kinds.isImmediate)
		if !about.tiesTasks(&p) {
			about = subject{}
		}
		if m.dropIdleTasks(&p, about); !m.constrains(&p, about) {
			return
		}
		for _, skill := range p.skills() {
			m.used[skill] = true
		}
		playbook := m.playbook(&p, about)
		if !slices.ContainsFunc(variants, func(other v1alpha1.Playbook) bool { return reflect.DeepEqual(other, playbook) }) {
			variants = append(variants, playbook)
		}
	}
	whole := mine(group, writes, reads, m.kinds.isImmediate)
	subjects := m.arguments.subjects(&whole, m.all)
	var best subject
	if len(subjects) > 0 {
		best = subjects[0]
	}
	for _, about := range subjects {
		add(writes, reads, about)
		// A read that has no subject goes stale with the first of several orders that a conversation handles.
		add(writes, about.among(reads), about)
	}
	add(writes, reads, subject{})
	// With a read step, a task takes only one write. So either the reads go, or the writes that agents repeat.
	add(writes, nil, best)
	add(slices.DeleteFunc(slices.Clone(writes), m.isRepeated), reads, best)
	// An agent may also take several orders through one step, and then all of them through the next.
	if first := slices.IndexFunc(whole.tasks, func(t *task) bool { return !t.isRead }); first >= 0 && len(subjects) > 0 {
		add(whole.tasks[first].skills, best.among(reads), best)
	}
	add(writes, nil, subject{})
	return variants
}

func (s subject) among(skills []string) []string {
	return slices.DeleteFunc(slices.Clone(skills), func(skill string) bool { return s.paths[skill] == "" })
}

func (m *miner) isRepeated(write string) bool {
	return share(m.repeats[write], m.all.with[write]) > 1-usualShare
}

// dropIdleTasks removes each optional, immediate write that nothing ties to another task.
func (m *miner) dropIdleTasks(p *procedure, about subject) {
	awaited := ancestors(p.tasks)
	p.tasks = slices.DeleteFunc(p.tasks, func(t *task) bool {
		return !t.required && !awaited[t] && len(t.after) == 0 && len(t.skills) == 1 && m.kinds.isImmediate(t.skills[0]) && about.paths[t.skills[0]] == ""
	})
}

// constrains reports whether a playbook for the procedure would ask anything of an agent. Only a submit checks that
// the required tasks are done, so immediate writes need an order or a subject.
func (m *miner) constrains(p *procedure, about subject) bool {
	isStaged := func(skill string) bool { return !m.kinds.isImmediate(skill) }
	return len(p.tasks) > 1 && (len(about.paths) > 0 || slices.ContainsFunc(p.tasks, func(t *task) bool {
		return len(t.after) > 0 || slices.ContainsFunc(t.skills, isStaged)
	}))
}
