package journey

import (
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

func (t *Transition) nameOf(line *Line) protocol.LineName {
	return protocol.LineName{ID: line.ID, Label: protocol.Truncate(line.Label, protocol.MaxIDBytes)}
}

func (t *Transition) namesOf(lines []*Line) (names []protocol.LineName) {
	for _, line := range lines {
		names = append(names, t.nameOf(line))
	}
	return names
}

// mention returns a line's label and id, for a sentence.
func (t *Transition) mention(line *Line) catalog.Sentence { return t.nameOf(line).Mention() }

// aboutLine returns a refusal whose first blank names a line: by its label for the agent, and only by its id for the log.
func (t *Transition) aboutLine(reason refusal.Reason, line *Line, detail any) *refusal.Refusal {
	refused := reason.With(t.mention(line), detail)
	refused.Unquoted = &reason.With(line.ID, detail).Sentence
	return refused
}
