package journey

import (
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

// A room forgets its oldest reads past these limits. The steps that they would have done then need another read.
const (
	maxReads     = 64
	maxReadBytes = 2 << 20
	maxChanges   = 32
)

// ReadLog holds the reads that can do a step.
type ReadLog struct {
	// Reads lists the latest of them, and Clock counts all.
	Reads []*plan.Read `json:"reads,omitempty"`
	Clock int          `json:"clock,omitempty"`
	// Changes lists the calls that have made some of them stale.
	Changes []plan.Change `json:"changes,omitempty"`
}

// RecordRead stores as much about a read and its answer as other skills and the playbooks' steps depend on. given is
// nil unless the gateway made the read, in which case it holds the arguments before the schema was applied.
func (t *Transition) RecordRead(skill *plan.Skill, args, given map[string]any, response any) {
	room := t.Room
	if given == nil {
		room.stored().Starts = nil
	}
	if skill.IsDependency {
		room.Used = appendUnique(room.Used, skill.Name)
	}
	if skill.AnswerIsRead {
		if room.Answers == nil {
			room.Answers = map[string]any{}
		}
		room.Answers[skill.Name] = response
	}
	if skill.KeepsHistory && !t.Roomless {
		t.addToHistory(skill, &HistoryEntry{Time: t.RuleTime()}, map[string]any{"args": args, "response": response})
	}
	if !skill.IsStep || t.Roomless {
		return
	}
	room.Clock++
	t.lastRead = &plan.Read{Clock: room.Clock, Time: t.RuleTime(), Skill: skill.Name, Args: args}
	if skill.StepAnswerIsRead {
		t.lastRead.Response = exactjson.Encode(response)
	}
	if given != nil && !sameData(args, given) {
		t.lastRead.Given = given
	}
	room.Reads = append(slices.Clip(room.Reads), t.lastRead)
	t.forgetOldReads()
}

// LogStepsDone logs the steps that the last read has done.
func (t *Transition) LogStepsDone(lines []*Line) {
	if t.lastRead == nil || !t.IsProcedure() {
		return
	}
	progress := t.ProgressOf(lines)
	for _, step := range t.Playbook().ReadStepsOf(t.lastRead.Skill) {
		if progress.Answer(step).DoneAt == t.lastRead.Clock {
			t.Log(protocol.LogEntry{Event: protocol.EventStepDone, Task: step.Path, Skill: t.lastRead.Skill})
		}
	}
}

// forgetOldReads keeps the reads within their limits. It never forgets the last read, or one that a step depends on.
func (t *Transition) forgetOldReads() {
	room, size := t.Room, 0
	sizeOf := func(read *plan.Read) int { return len(read.Response) + len(exactjson.Encode(read.Args)) }
	for _, read := range room.Reads {
		size += sizeOf(read)
	}
	count := len(room.Reads)
	if count <= maxReads && size <= maxReadBytes {
		return
	}
	inUse := t.readsInUse()
	room.Reads = filter(room.Reads, func(read *plan.Read) bool {
		if count <= maxReads && size <= maxReadBytes || inUse[read.Clock] || read == t.lastRead {
			return true
		}
		count, size = count-1, size-sizeOf(read)
		return false
	})
	room.forgetOldChanges()
}

// readsInUse returns the clocks of the reads that give a step its answer, or that first did it.
func (t *Transition) readsInUse() map[int]bool {
	inUse := map[int]bool{}
	if progress := t.ProgressOf(t.Room.Lines); progress != nil {
		for _, step := range filter(progress.Playbook.AllTasks, func(task *plan.Task) bool { return task.IsRead }) {
			if answer := progress.Answer(step); answer.Read != nil {
				inUse[answer.Read.Clock], inUse[answer.DoneAt] = true, true
			}
		}
	}
	return inUse
}

// recordChange notes that a call of a journey may have arrived, so that the reads before it do not count for a later one.
func (r *Room) recordChange(journey string, subject map[string]any) {
	if len(r.Reads) == 0 {
		return
	}
	r.Changes = append(filter(r.Changes, func(change plan.Change) bool { return change.Journey != journey || !sameData(change.Subject, subject) }),
		plan.Change{Journey: journey, Clock: r.Clock, Subject: subject})
	if len(r.Changes) > maxChanges {
		r.Changes = append([]plan.Change{mergeChanges(r.Changes[0], r.Changes[1])}, r.Changes[2:]...)
	}
}

// mergeChanges returns a change that makes stale every read that either one does.
func mergeChanges(earlier, later plan.Change) plan.Change {
	later.Subject = maps.Clone(later.Subject)
	maps.DeleteFunc(later.Subject, func(name string, value any) bool {
		other, found := earlier.Subject[name]
		return !found || !expression.Equal(value, other)
	})
	if earlier.Journey != later.Journey {
		later.Journey = ""
	}
	return later
}

// forgetOldChanges drops the changes that are older than every read.
func (r *Room) forgetOldChanges() {
	r.Changes = filter(r.Changes, func(change plan.Change) bool { return len(r.Reads) > 0 && change.Clock >= r.Reads[0].Clock })
}

// recordChanges notes the calls of these lines that may have arrived, if they belong to a journey.
func (t *Transition) recordChanges(lines []*Line) {
	if len(t.Room.Reads) == 0 || len(lines) == 0 {
		return
	}
	progress := t.ProgressOf(t.Room.Lines)
	for _, line := range filter(lines, func(line *Line) bool { return line.Started() || line.Errors > 0 }) {
		if slices.Contains(t.Room.Stranded, line) {
			t.Room.recordChange("", nil)
		} else if task := t.taskOf(line); task != nil {
			t.Room.recordChange(t.Room.Journey.ID, progress.Variables(task.Scope))
		}
	}
}
