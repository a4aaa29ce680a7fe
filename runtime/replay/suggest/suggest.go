// Package suggest mines playbooks from past conversations, and replays those conversations to see what each one would
// have refused. It does no I/O.
package suggest

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/replay"
)

const (
	// The strictest variant is chosen that refuses at most goodShare as many rooms as follow its procedure. If there is
	// none, the strictest is chosen that refuses at most worstShare.
	goodShare, worstShare = 0.25, 0.5
	// Each replay holds its own plans and open rooms. These limit the replays that share a pass, and their objects in all.
	maxReplays, maxObjects = 20, 2000
)

// Source passes the same conversations to a sink each time that it is called.
type Source func(replay.Sink) error

// Options says how to replay.
type Options struct {
	replay.Setting
	// Workers is how many goroutines share the replays, with at least one for each. If it is 0, they run on the caller's.
	Workers int
}

// Result is what a source suggests.
type Result struct {
	// Suggestions has those that the most rooms follow first. It is not nil.
	Suggestions []patterns.Suggestion
	// Writing counts the rooms that were mined, which are those with a write that no playbook governs.
	Writing int
	// Dropped counts the procedures for which every playbook would have refused most of their rooms.
	Dropped int
}

// From reads a source once to mine it, and once to replay it with each procedure's strictest playbook. It reads the
// source again only if a looser playbook has to be tried, or if the station is large.
func From(source Source, station *plan.Plan, options Options) (Result, error) {
	miner := newMiner(station)
	if err := source(miner); err != nil {
		return Result{}, err
	}
	var searches []*search
	for _, proposal := range miner.finish() {
		searches = append(searches, &search{seenIn: proposal.SeenIn, untried: proposal.Variants})
	}
	capacity := min(maxReplays, max(1, maxObjects/(1+len(station.Skills)+len(station.Playbooks))))
	for open := slices.Clone(searches); len(open) > 0; {
		var pass trials
		each, count := options, min(len(open), capacity)
		each.Workers = (options.Workers + count - 1) / count
		for _, s := range open[:count] {
			if t := s.next(station, each); t != nil {
				pass = append(pass, t)
			}
		}
		if err := pass.run(source); err != nil {
			return Result{}, err
		}
		open = slices.DeleteFunc(open, func(s *search) bool { return len(s.untried) == 0 || s.strictestWithin(goodShare) != nil })
	}
	result := Result{Suggestions: []patterns.Suggestion{}, Writing: miner.traffic.Rooms()}
	for _, s := range searches {
		if chosen := s.choice(); chosen != nil {
			result.Suggestions = append(result.Suggestions, chosen.suggestion(s.seenIn, station))
		} else if len(s.tried) > 0 {
			result.Dropped++
		}
	}
	return result, nil
}

// search looks for the playbook that fits one procedure. Both lists have the strictest variant first.
type search struct {
	seenIn  int
	untried []v1alpha1.Playbook
	tried   []*trial
}

// next begins the trial of the next variant that compiles, or returns nil. Variants are tried one by one, because
// replaying a source costs more than reading it again.
func (s *search) next(station *plan.Plan, options Options) (t *trial) {
	for ; len(s.untried) > 0 && t == nil; s.untried = s.untried[1:] {
		t = newTrial(s.untried[0], station, options)
	}
	if t != nil {
		s.tried = append(s.tried, t)
	}
	return t
}

func (s *search) choice() *trial {
	if good := s.strictestWithin(goodShare); good != nil {
		return good
	}
	return s.strictestWithin(worstShare)
}

func (s *search) strictestWithin(share float64) *trial {
	if i := slices.IndexFunc(s.tried, func(t *trial) bool { return float64(t.misfits()) <= share*float64(s.seenIn) }); i >= 0 {
		return s.tried[i]
	}
	return nil
}
