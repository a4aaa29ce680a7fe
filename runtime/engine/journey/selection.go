package journey

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

const (
	// MaxLines is the maximum number of pending lines in a selection.
	MaxLines = 200
	// offersKept is how many offers of earlier answers can still be picked.
	offersKept = 200

	reasonReplaced = "replaced"
)

// replacedBy returns the pending line that a new line replaces, or nil. That is the line in its part if the part has
// maxItems 1, and otherwise the line of its kind with an equal key.
func (t *Transition) replacedBy(line *Line) *Line {
	part := t.Plan.PartByKind[line.Kind]
	key, _ := t.keyOf(line)
	if key == "" && (part == nil || part.MaxItems != 1) {
		return nil
	}
	if task := t.taskOf(line); task != nil && task.TakesOneLine { // The new line belongs to the next task.
		return nil
	}
	return first(t.Room.Lines, func(other *Line) bool {
		switch {
		case other == line || other.Submitted || t.isOfOtherStep(line, other):
			return false
		case part != nil && part.MaxItems == 1:
			return slices.Contains(part.Kinds, other.Kind)
		default:
			otherKey, _ := t.keyOf(other)
			return other.Kind == line.Kind && otherKey == key
		}
	})
}

// isOfOtherStep reports whether two lines of one skill belong to different tasks, and so do not compete for a place.
func (t *Transition) isOfOtherStep(line, other *Line) bool {
	return line.Skill == other.Skill && t.taskOf(line) != t.taskOf(other)
}

// keyOf returns a line's key as JSON, or "" if its kind has none.
func (t *Transition) keyOf(line *Line) (string, error) {
	skill := t.SkillOf(line)
	if skill == nil || skill.Kind(line.Kind).Key == nil {
		return "", nil
	}
	key, err := skill.Kind(line.Kind).Key.Value(t.ownEnv(line))
	if err != nil {
		return "", err
	}
	return string(Canonical(key)), nil
}

// LinesWith returns the selection as it would be with this line added at the end.
func (t *Transition) LinesWith(line *Line) []*Line {
	replaced := t.replacedBy(line)
	return append(filter(t.Room.Lines, func(other *Line) bool { return other != line && other != replaced }), line)
}

// CheckReplacement refuses a new line that has no key, or that would replace a partly sent line or a line that it depends on.
func (t *Transition) CheckReplacement(line *Line) *refusal.Refusal {
	if _, err := t.keyOf(line); err != nil {
		return refusal.Unevaluable.With(t.SkillOf(line).Tool, err.Error()).Because("Skill/"+line.Skill+" spec.kinds.key", err)
	}
	switch replaced := t.replacedBy(line); {
	case replaced == nil:
	case replaced.Started():
		return refusal.PartlySent.With(replaced.ID)
	case t.SkillOf(line).Kind(line.Kind).Key != nil && t.erroredCall(replaced) != nil: // It may have taken effect, so this would be no correction.
		return refusal.LineErrored.With(replaced.ID, t.erroredCall(replaced).Reason)
	}
	return t.CheckDependencies(t.SkillOf(line), t.LinesWith(line))
}

// CheckCapacity refuses a new line if its part, or the whole selection, is full.
func (t *Transition) CheckCapacity(line *Line) *refusal.Refusal {
	if part := t.Plan.PartByKind[line.Kind]; part != nil {
		held := filter(t.LinesWith(line), func(other *Line) bool {
			return slices.Contains(part.Kinds, other.Kind) && !t.isOfOtherStep(line, other)
		})
		if len(held) > int(part.MaxItems) {
			return refusal.PartFull.With(part.Name, part.MaxItems).Explain(causeFullOf.With(t.mention(held[0])))
		}
	}
	if t.replacedBy(line) == nil && len(t.Room.Pending()) >= MaxLines {
		return refusal.TooManyLines.With(MaxLines)
	}
	return nil
}

// Add puts a line that has passed its checks in the selection.
func (t *Transition) Add(line *Line) {
	switch replaced := t.replacedBy(line); {
	case replaced == nil:
	case t.SkillOf(line).Immediate && !t.NeedsApproval(line) && !t.PersonConfirms(line):
		line.Displaces, t.Room.Lines = replaced, without(t.Room.Lines, replaced)
	default:
		t.remove(replaced, reasonReplaced)
	}
	line.ID, line.Tool = t.Room.nextID("l"), t.SkillOf(line).Tool
	line.Label = label(t.SkillOf(line).Kind(line.Kind), t.lineEnv(line))
	t.Room.Lines = append(t.Room.Lines, line)
	t.Room.SelectionVersion++
	t.forgetSetback(line)
	t.Log(protocol.LogEntry{Event: protocol.EventAdded, Task: line.Task, Skill: line.Skill, Lines: []string{line.ID}, Arguments: t.Loggable(line.Args)})
}

// resolveDisplaced removes the line that an immediate line has displaced. If nothing of the new line was sent, it
// restores the displaced line to its old position instead.
func (t *Transition) resolveDisplaced(line *Line) {
	displaced := line.Displaces
	line.Displaces = nil
	switch {
	case displaced == nil:
	case line.Started():
		t.remove(displaced, reasonReplaced)
	default:
		t.Room.Lines = append(t.Room.Lines, displaced)
		slices.SortFunc(t.Room.Lines, func(a, b *Line) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	}
}

// Remove takes a pending line out of the selection.
func (t *Transition) Remove(id string) *refusal.Refusal {
	line := first(t.Room.Pending(), func(line *Line) bool { return line.ID == id })
	switch {
	case line == nil:
		return refusal.UnknownLine.With()
	case line.Started():
		return refusal.PartlySent.With(line.ID)
	}
	t.remove(line, "")
	return nil
}

func (t *Transition) remove(line *Line, reason string) {
	t.noteRemoval(line, reason == reasonReplaced)
	t.Room.dropLines(func(other *Line) bool { return other == line })
	t.recordFinalState(line)
	t.Log(protocol.LogEntry{Event: protocol.EventRemoved, Skill: line.Skill, Lines: []string{line.ID}, Reason: reason})
}

// label evaluates a line's label. It falls back to the kind's name, so that a missing label never loses a line.
func label(kind *plan.Kind, env expression.Env) string {
	if kind.Label != nil {
		if label, err := kind.Label.Show(env); err == nil && label != "" {
			return label
		}
	}
	return kind.Name
}

// Item makes a line's data from the agent's arguments and invoke's answer. added names the arguments that Convoy has added to the schema.
func Item(kind *plan.Kind, args map[string]any, added []string, response any, env expression.Env) (map[string]any, error) {
	if kind.Item != nil {
		return kind.Item.Object(env.With(expression.Args, plan.Omit(args, kind.Withheld)))
	}
	item := maps.Clone(plan.Omit(args, added))
	if fields, ok := expression.Object(response); ok {
		maps.Copy(item, fields)
	}
	return item, nil
}

// ShowOffers turns invoke's answer, which env holds, into offers that the agent can pick.
func (t *Transition) ShowOffers(skill *plan.Skill, args map[string]any, env expression.Env) ([]*Offer, *refusal.Refusal) {
	offers := []*Offer{}
	for _, kind := range skill.Kinds {
		items, err := offeredItems(kind, env)
		if err != nil {
			return nil, refusal.OffersUnreadable.With(skill.Tool, err.Error())
		}
		for _, item := range items {
			offers = append(offers, &Offer{Skill: skill.Name, Kind: kind.Name, Label: label(kind, t.Env().With(expression.Args, args).With(expression.Item, item)), Item: item, Args: args})
		}
	}
	for _, offer := range offers {
		offer.ID = t.Room.nextID("o")
	}
	t.Room.Offers = slices.Concat(t.Room.Offers[max(0, len(t.Room.Offers)-offersKept):], offers)
	return offers, nil
}

func offeredItems(kind *plan.Kind, env expression.Env) ([]map[string]any, error) {
	value, err := kind.Offers.Value(env)
	if err != nil {
		return nil, err
	}
	list, ok := expression.Open(value).([]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("the offers of %s are not a list", kind.Name)
	}
	items := make([]map[string]any, len(list))
	for i, element := range list {
		if items[i], ok = expression.Object(element); !ok {
			return nil, fmt.Errorf("offer %d of %s is not an object", i, kind.Name)
		}
	}
	return items, nil
}

// LineFromOffer creates a line from an offer, so that the line's data comes from the tool server.
func (t *Transition) LineFromOffer(id string, quantity any) (*plan.Skill, *Line, *refusal.Refusal) {
	offer := first(t.Room.Offers, func(offer *Offer) bool { return offer.ID == id })
	if offer == nil {
		return nil, nil, refusal.UnknownOffer.With()
	}
	line := &Line{Skill: offer.Skill, Kind: offer.Kind, Args: offer.Args, Item: maps.Clone(offer.Item)}
	line.Item["quantity"] = quantity
	if skill := t.SkillOf(line); skill != nil {
		return skill, line, nil
	}
	return nil, nil, refusal.UnknownOffer.With()
}
