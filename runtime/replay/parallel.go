package replay

import (
	"hash/maphash"
	"slices"
	"sync"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// backlog is how many conversations or events may wait for one worker. It is small, because one can have megabytes.
const backlog = 32

// Parallel shares the rooms of a replay among several workers. Its report is the one that a single Replay would give.
type Parallel struct {
	workers []*worker
	group   sync.WaitGroup
	seed    maphash.Seed
	// given counts the conversations and events so far.
	given int
}

type worker struct {
	*Replay
	work chan func()
}

// NewParallel starts up to that many workers, which run until Finish is called. The inputs must compile, and base may be nil.
// If a skill has a rate limit, there is one worker, because the rooms then have to be judged in order.
func NewParallel(station compiler.Input, base *compiler.Input, options Options, workers int) *Parallel {
	p := &Parallel{seed: maphash.MakeSeed()}
	for len(p.workers) < workers {
		var basePlan *plan.Plan
		stationPlan, _ := compiler.Compile(station)
		if base != nil {
			basePlan, _ = compiler.Compile(*base)
		}
		if hasLimits(stationPlan) || hasLimits(basePlan) {
			workers = 1
		}
		w := &worker{New(stationPlan, basePlan, options), make(chan func(), backlog)}
		p.workers = append(p.workers, w)
		p.group.Go(func() {
			for do := range w.work {
				do()
			}
		})
	}
	return p
}

func hasLimits(p *plan.Plan) bool {
	return p != nil && slices.ContainsFunc(p.Skills, func(skill *plan.Skill) bool { return len(skill.Limits) > 0 })
}

func (p *Parallel) give(to uint64, do func(*Replay)) {
	w, position := p.workers[to%uint64(len(p.workers))], p.given
	p.given++
	w.work <- func() {
		w.position = position
		do(w.Replay)
	}
}

// Transcript queues a conversation.
func (p *Parallel) Transcript(conversation *transcript.Conversation) {
	p.give(uint64(p.given), func(r *Replay) { r.Transcript(conversation) })
}

// Event queues an event for the worker that has its room.
func (p *Parallel) Event(event *recording.Event) {
	to := maphash.Comparable(p.seed, event.RoomKey)
	if p.workers[0].standsAlone(event) {
		to = uint64(p.given)
	}
	p.give(to, func(r *Replay) { r.Event(event) })
}

// Finish waits for the workers, and joins their reports.
func (p *Parallel) Finish() *Report {
	for _, w := range p.workers {
		close(w.work)
	}
	p.group.Wait()
	report := p.workers[0].Finish()
	for _, w := range p.workers[1:] {
		report.join(w.Finish())
	}
	report.sort()
	return report
}
