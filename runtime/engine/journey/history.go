package journey

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	// MaxHistory is how many entries a room keeps for one skill.
	MaxHistory = 200
	// maxSaid is how many of the person's messages a room keeps.
	maxSaid = 50
	// A history that is larger than smallHistoryBytes must leave historyReserveBytes free in its room, so that it cannot
	// keep the conversation from going on.
	smallHistoryBytes   = 64 << 10
	historyReserveBytes = 1 << 20
)

var errHistoryFull = fmt.Errorf("the skill has been used more than %d times in this conversation, or its history no longer fits in the room", MaxHistory)

// History is what one skill has done in a room.
type History struct {
	// Tool finds the skill again after a rename.
	Tool    string          `json:"tool"`
	Entries []*HistoryEntry `json:"entries,omitempty"`
	// Overflowed is true once an entry did not fit. The rest are then dropped, because a rule must not judge on a part.
	Overflowed bool `json:"overflowed,omitempty"`
}

// HistoryEntry is one read, or one line of which a call may have arrived.
type HistoryEntry struct {
	Time time.Time `json:"time"`
	// Line, Attempts and State are set only for a write.
	Line     string         `json:"line,omitempty"`
	Attempts int            `json:"attempts,omitempty"`
	State    protocol.State `json:"state,omitempty"`
	// Data holds the other fields of the entry. It stays encoded until an expression needs it.
	Data json.RawMessage `json:"data"`

	decoded map[string]any
}

func (e *HistoryEntry) value(watch *expression.Watch) map[string]any {
	if e.decoded == nil {
		e.decoded = map[string]any{}
		_ = exactjson.DecodeInto(e.Data, &e.decoded) // It was valid JSON when the room was decoded.
		e.decoded["time"] = watch.Time(e.Time)
	}
	if e.State != "" {
		e.decoded["state"] = string(e.State)
	}
	return e.decoded
}

// withHistory adds $history to env, without the entries of the lines that are being judged. The lines that are ahead
// count as sent.
func (t *Transition) withHistory(env expression.Env, judged, ahead []*Line) expression.Env {
	if len(t.Plan.HistorySkills) == 0 {
		return env
	}
	return env.With(expression.History, expression.Lazy(sync.OnceValue(func() any {
		bySkill := map[string]any{}
		for _, skill := range t.Plan.HistorySkills {
			bySkill[skill] = t.Room.History[skill].value(t.withSharers(slices.Concat(judged, ahead)), t.Watch)
		}
		for _, line := range ahead {
			if entries, isKept := bySkill[line.Skill].([]any); isKept {
				entry := t.historyFields(line)
				entry["state"], entry["time"] = string(protocol.Sent), t.Watch.Time(t.RuleTime())
				bySkill[line.Skill] = append(entries, entry)
			}
		}
		return bySkill
	})))
}

// withSharers returns the ids of these lines and of those with which they share an errored call, because that call is
// retried for all of them or for none.
func (t *Transition) withSharers(lines []*Line) []string {
	ids := lineIDs(lines)
	for _, line := range lines {
		if errored := line.callIn(protocol.Errored); errored != nil {
			ids = append(ids, lineIDs(t.linesWithCall(errored.Key))...)
		}
	}
	return ids
}

// WithLinesAhead returns a line's guard variables as they would be if the earlier lines of its groupBy call had been
// sent. Otherwise lines that go out together could each pass a guard that the others break.
func (t *Transition) WithLinesAhead(env expression.Env, line *Line, ahead []*Line) expression.Env {
	if len(ahead) == 0 {
		return env
	}
	return t.withHistory(env, []*Line{line}, ahead).With(expression.Memory, t.memoryAfter(ahead))
}

// LeavesTraces reports whether sending a line changes what rules can read in the room.
func (t *Transition) LeavesTraces(line *Line) bool {
	skill := t.SkillOf(line)
	return skill.KeepsHistory || len(factsWhenSent(skill)) > 0
}

func (h *History) value(leftOut []string, watch *expression.Watch) any {
	entries := []any{}
	switch {
	case h == nil:
		return entries
	case h.Overflowed:
		return expression.Failed(errHistoryFull)
	}
	for _, entry := range h.Entries {
		if entry.Line == "" || !slices.Contains(leftOut, entry.Line) {
			entries = append(entries, entry.value(watch))
		}
	}
	return entries
}

// addToHistory appends an entry with these fields.
func (t *Transition) addToHistory(skill *plan.Skill, entry *HistoryEntry, fields map[string]any) {
	history := cmp.Or(t.Room.History[skill.Name], &History{})
	if history.Tool, t.Room.History = skill.Tool, with(t.Room.History, skill.Name, history); history.Overflowed {
		return
	}
	if skill.AsRead != nil || skill.Write != nil { // Reads and writes share this list, so a rule must be able to test any field of either.
		given := fields
		fields = map[string]any{"response": nil, "item": nil, "values": nil, "kept": nil, "state": nil}
		maps.Copy(fields, given)
	}
	entry.Data = exactjson.Encode(fields)
	history.Entries = append(history.Entries, entry)
	size := 0
	for _, entry := range history.Entries {
		size += len(entry.Data)
	}
	if len(history.Entries) > MaxHistory || size > smallHistoryBytes && IsTooLarge(EncodeRoom(t.Room), historyReserveBytes) {
		history.Entries, history.Overflowed = nil, true
	}
}

// recordInHistory brings a line's entry up to date with its calls. It is safe to repeat, which replaying the journal needs.
func (t *Transition) recordInHistory(line *Line) {
	if line.Undo != nil {
		t.recordUndone(line)
		return
	}
	skill, entry := t.Plan.SkillByName[line.Skill], &HistoryEntry{Time: t.RuleTime(), Line: line.ID, Attempts: line.Attempts}
	if skill == nil || !skill.KeepsHistory && t.Room.History[line.Skill] == nil || t.Roomless {
		return
	}
	if entry.State = t.historyState(line); t.Room.Submit != nil {
		entry.Time = t.Room.Submit.BeganAt.Add(t.ClockOffset)
	}
	history := cmp.Or(t.Room.History[line.Skill], &History{})
	if earlier := history.entryOf(line.ID); earlier != nil {
		if earlier.Attempts == entry.Attempts {
			entry.Time = earlier.Time
		}
		history.Entries = slices.DeleteFunc(history.Entries, func(other *HistoryEntry) bool { return other == earlier })
	} else if !skill.KeepsHistory || !slices.Contains(t.Room.Lines, line) { // A stranded line may belong to an earlier conversation.
		return
	}
	if entry.State == "" {
		return
	}
	t.addToHistory(skill, entry, t.historyFields(line))
	slices.SortStableFunc(history.Entries, func(a, b *HistoryEntry) int { return a.Time.Compare(b.Time) })
}

// historyFields returns the data of a line's entry. It leaves out a list or an object that was made from $history,
// because each entry would then hold all those before it.
func (t *Transition) historyFields(line *Line) map[string]any {
	definitions, values := t.Plan.SkillByName[line.Skill].Definitions, map[string]any{}
	for name, value := range line.Computed.values() {
		reads := definitions.Through([]expression.Read{{Variable: expression.Values, Path: []string{name}}})
		if !expression.IsContainer(expression.Reveal(value)) || !expression.Uses(reads, expression.History) {
			values[name] = value
		}
	}
	return map[string]any{"args": line.Args, "item": line.Item, "values": values, "kept": line.kept()}
}

func (h *History) entryOf(line string) *HistoryEntry {
	if h == nil {
		return nil
	}
	return first(h.Entries, func(entry *HistoryEntry) bool { return entry.Line == line })
}

// historyState returns the least certain state of the calls that may have arrived, or "" if none can have. A notify
// does not count beside a write.
func (t *Transition) historyState(line *Line) protocol.State {
	has := func(states ...protocol.State) bool {
		return slices.ContainsFunc(line.Calls, func(entry *Call) bool {
			call := t.callNamed(line, entry.Name)
			return slices.Contains(states, entry.State) && (call == nil || !call.Notify || !t.hasWrite(line))
		})
	}
	switch {
	case has(protocol.Unknown, protocol.Sending):
		return protocol.Unknown
	case has(protocol.Errored):
		return protocol.Errored
	case has(protocol.Sent) || line.Submitted:
		return protocol.Sent
	case line.Errors > 0: // A later attempt has failed, which says nothing about the one that errored.
		return protocol.Errored
	default:
		return ""
	}
}

// recordUndone marks the lines whose undos have all been sent. Until then their writes still stand.
func (t *Transition) recordUndone(undo *Line) {
	if len(t.Room.History) == 0 {
		return
	}
	isUndone := map[*HistoryEntry]bool{}
	for _, call := range undo.Undo.Calls {
		for _, id := range call.lines() {
			if entry := t.Room.History[call.Skill].entryOf(id); entry != nil {
				soFar, seen := isUndone[entry]
				isUndone[entry] = (soFar || !seen) && undo.call(call.Name()).is(protocol.Sent)
			}
		}
	}
	for entry, undone := range isUndone {
		if undone {
			entry.State = protocol.Undone
		}
	}
}

// recordNothingToUndo marks the lines of an undone journey that need no call to undo them.
func (t *Transition) recordNothingToUndo(undo *undoPlan) {
	for _, line := range undo.lines {
		entry := t.Room.History[line.Skill].entryOf(line.ID)
		if entry != nil && !slices.ContainsFunc(undo.Calls, func(call *UndoCall) bool { return slices.Contains(call.lines(), line.ID) }) {
			entry.State = protocol.Undone
		}
	}
}

// followRenamedHistories moves the history of a deleted Skill to the Skill that now has its tool name.
func (t *Transition) followRenamedHistories() {
	for name, history := range t.Room.History {
		if skill := t.Plan.SkillByTool[history.Tool]; skill != nil && t.Plan.SkillByName[name] == nil && t.Room.History[skill.Name] == nil {
			t.Room.History[skill.Name] = history
			delete(t.Room.History, name)
		}
	}
}

// Hear adds one of the person's messages to $said. A host passes the same message with every call of a turn, so one
// that equals the last is not added again.
func (t *Transition) Hear(words string) {
	said := t.Room.Said
	if t.Plan.ReadsSaid && words != "" && !t.Roomless && (len(said) == 0 || said[len(said)-1] != words) {
		t.Room.Said = slices.Concat(said[max(0, len(said)-maxSaid+1):], []string{words})
	}
}
