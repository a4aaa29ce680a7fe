package journey

// Extent measures how much a conversation has done. It is 0 for a new one, and grows with each call that later rules can
// depend on. A replay compares the extents of a room's recorded events to find out whether one is missing.
func (r *Room) Extent() int {
	extent := r.Journeys + r.Clock + len(r.Used) + len(r.SkillSequence) + len(r.Memory) + len(r.Answers) + len(r.Said)
	for _, history := range r.History {
		extent += len(history.Entries)
	}
	if r.SelectionVersion > 0 { // These counters outlast their conversation.
		extent += r.Writes.Count + r.Submits
	}
	return extent
}
