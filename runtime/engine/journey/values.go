package journey

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var (
	errNotKept = errors.New("it could not be evaluated for this line")
	sayRevised = catalog.Define("SayRevised", "Line", "Text")
)

// Computed is what a line keeps of its skill's values and confirmation, as they were when it was last shown.
type Computed struct {
	// At is the $now of that time, and Revision counts the changes since the line was added.
	At       time.Time `json:"at"`
	Revision int       `json:"revision,omitempty"`
	// Values leaves out those that could not be evaluated. Lookups has only those that the line reads directly.
	Values  map[string]any `json:"values,omitempty"`
	Lookups map[string]any `json:"lookups,omitempty"`
	// Response is the answer of the invoke, if the line's data is built from it and from values.
	Response any `json:"response,omitempty"`
	// Text is the confirm.text. Waived is true if the confirm.when was false.
	Text   string `json:"text,omitempty"`
	Waived bool   `json:"waived,omitempty"`
}

func (c *Computed) values() map[string]any {
	if c == nil {
		return nil
	}
	return c.Values
}

// valuesIn returns the values that the reads can reach.
func (c *Computed) valuesIn(reads []expression.Read) map[string]any {
	values := maps.Clone(c.values())
	maps.DeleteFunc(values, func(name string, _ any) bool { return !expression.UsesField(reads, expression.Values, name) })
	return values
}

// Computes reports whether a line has values or a confirmation to work out. A line keeps them once a call of it may have arrived.
func (t *Transition) Computes(line *Line) bool {
	skill := t.SkillOf(line)
	return !line.Started() && line.Errors == 0 && (line.Computed != nil || skill.Confirm != nil || len(skill.Kind(line.Kind).Reads.All) > 0)
}

// lineEnv returns the variables of a line's label, approval, limits, calls and facts.
func (t *Transition) lineEnv(line *Line) expression.Env { return t.withLine(t.Env(), line) }

func (t *Transition) withLine(env expression.Env, line *Line) expression.Env {
	env = env.With(expression.Item, t.itemOf(line, nil)).With(expression.Args, line.Args)
	skill := t.SkillOf(line)
	if skill == nil || len(skill.Definitions) == 0 || line.Computed == nil {
		return env
	}
	for variable, kept := range keptDefinitions(skill, line) {
		env = env.With(variable, kept)
	}
	return env
}

// keptDefinitions returns $lookup and $values as the line has kept them. Reading one that it lacks is an error.
func keptDefinitions(skill *plan.Skill, line *Line) map[expression.Variable]map[string]any {
	computed := cmp.Or(line.Computed, &Computed{})
	all := map[expression.Variable]map[string]any{expression.Lookup: {}, expression.Values: {}}
	for _, definition := range skill.Definitions {
		all[definition.Variable][definition.Name] = expression.Failed(errNotKept)
	}
	maps.Copy(all[expression.Lookup], computed.Lookups)
	maps.Copy(all[expression.Values], computed.Values)
	return all
}

// itemOf returns $item. If that is made of the agent's arguments, it has those of extraInput too, unless they are
// withheld. The stored data has none of them, so that no call sends them by default.
func (t *Transition) itemOf(line *Line, withheld []string) map[string]any {
	skill := t.SkillOf(line)
	if skill == nil || len(skill.ExtraNames) == 0 || skill.Kind(line.Kind).Item != nil {
		return line.Item
	}
	item := map[string]any{}
	for _, name := range skill.ExtraNames {
		if value, found := line.Args[name]; found && !slices.Contains(withheld, name) {
			item[name] = value
		}
	}
	maps.Copy(item, line.Item)
	return item
}

// withhold takes out of $args and $item the arguments of extraInput that a call does not name.
func (t *Transition) withhold(env expression.Env, line *Line, call *plan.Call) expression.Env {
	if len(call.Withheld) == 0 {
		return env
	}
	return env.With(expression.Args, call.Without(line.Args)).With(expression.Item, t.itemOf(line, call.Withheld))
}

// ReadCallEnv adds to env the $item and $items of a submit call that readWhen has made a read.
func (t *Transition) ReadCallEnv(env expression.Env, line *Line, call *plan.Call) expression.Env {
	item := t.itemOf(line, call.Withheld)
	return env.With(expression.Item, item).With(expression.Items, []any{item})
}

// EvaluateValue works out one of a skill's values. An error is returned in the form that expressions can read.
func EvaluateValue(definition *plan.Definition, env expression.Env) any {
	value, err := definition.Value.Value(env.PassingOn())
	if err != nil {
		return expression.Failed(err)
	}
	return value
}

// withoutLookups adds to a line's guard variables the values that the reads need, without making a lookup. A value that
// reads a lookup is taken from the line.
func withoutLookups(env expression.Env, skill *plan.Skill, line *Line, reads []expression.Read) expression.Env {
	if skill == nil || !expression.Uses(reads, expression.Values, expression.Lookup) {
		return env
	}
	kept := keptDefinitions(skill, line)
	env, reads = env.With(expression.Lookup, kept[expression.Lookup]).With(expression.Values, kept[expression.Values]), skill.Definitions.Through(reads)
	for _, definition := range skill.Definitions {
		if definition.Value != nil && definition.IsReadBy(reads) && !expression.Uses(definition.Reads(), expression.Lookup) {
			kept[expression.Values][definition.Name] = EvaluateValue(definition, env)
		}
	}
	return env
}

// Compute returns a copy of a line with the values that env holds, and with the data, the label and the confirmation
// that follow from them. env must have all that the line's kind reads. It fails if something that is sent has no value.
func (t *Transition) Compute(line *Line, env expression.Env) (*Line, error) {
	skill, next, before := t.SkillOf(line), new(*line), cmp.Or(line.Computed, &Computed{})
	kind := skill.Kind(line.Kind)
	next.Computed = &Computed{At: env.Get(expression.Now).(time.Time), Revision: before.Revision, Response: before.Response}
	if err := next.Computed.keep(skill.Definitions, kind.Reads, env); err != nil {
		return nil, err
	}
	if kind.ItemReadsValues && line.ID != "" {
		var err error
		if next.Item, err = Item(kind, line.Args, nil, nil, env.With(expression.Response, before.Response)); err != nil {
			return nil, err
		}
	} else if kind.ItemReadsValues && expression.Uses(kind.Item.Reads(), expression.Response) {
		next.Computed.Response = env.Get(expression.Response)
	}
	if env = env.With(expression.Item, t.itemOf(next, nil)); kind.ItemReadsValues || expression.Uses(kind.Label.Reads(), expression.Values) {
		next.Label = label(kind, env)
	}
	if confirm := skill.Confirm; confirm != nil {
		if next.Computed.Text = confirm.Text.Show(env); confirm.When != nil {
			holds, err := confirm.When.Holds(env)
			next.Computed.Waived = !holds && err == nil
		}
	}
	return next, nil
}

func (c *Computed) keep(definitions plan.Definitions, reads plan.LineReads, env expression.Env) error {
	needed := definitions.Through(reads.All)
	for _, definition := range definitions {
		if definition.Lookup != nil && !definition.IsReadBy(reads.All) || !definition.IsReadBy(needed) {
			continue
		}
		value := env.Get(definition.Variable).(map[string]any)[definition.Name]
		switch err := expression.FailureOf(value); {
		case err != nil && definition.IsReadBy(reads.Sent):
			return fmt.Errorf("%s.%s: %w", definition.Variable, definition.Name, err)
		case err != nil:
		case definition.Lookup != nil:
			c.Lookups = with(c.Lookups, definition.Name, value)
		default:
			c.Values = with(c.Values, definition.Name, value)
		}
	}
	return nil
}

// SentValues returns those of a line's values that its calls send, or that its data is made of.
func (t *Transition) SentValues(line *Line) map[string]any {
	return line.Computed.valuesIn(t.SkillOf(line).Kind(line.Kind).Reads.Sent)
}

// Differs reports whether a line from Compute has to be shown again: it sends or shows something else, or it needs an
// agreement that it did not need before.
func (t *Transition) Differs(line, next *Line) bool {
	return !sameData(line.Item, next.Item) || !expression.Equal(t.SentValues(line), t.SentValues(next)) ||
		line.Label != next.Label || cmp.Or(line.Computed, &Computed{}).Text != next.Computed.Text || t.NeedsMoreConsent(line, next)
}

// NeedsMoreConsent reports whether a line from Compute needs a confirmation or an approval that the line did not.
func (t *Transition) NeedsMoreConsent(line, next *Line) bool {
	return t.PersonConfirms(next) && !t.PersonConfirms(line) || t.NeedsApproval(next) && !t.NeedsApproval(line)
}

// TakeValues gives a line the values of a line from Compute. isRevision is true if they have to be shown.
func (t *Transition) TakeValues(line, next *Line, isRevision bool) {
	if isRevision {
		next.Computed.Revision++
		t.Room.SelectionVersion++
		t.Revised = appendUnique(t.Revised, line.ID)
		t.Log(protocol.LogEntry{Event: protocol.EventRevised, Task: line.Task, Skill: line.Skill, Lines: []string{line.ID}})
	} else if line.Computed != nil {
		next.Computed.At = line.Computed.At
	}
	t.RoomChanged = t.RoomChanged || !reflect.DeepEqual(line.Computed, next.Computed)
	line.Computed, line.Item, line.Label = next.Computed, next.Item, next.Label
}

// FollowSelection works out again the pending lines whose values read $selection, such as a total, so that an answer
// never shows one that its own change has made wrong. It returns a sentence for each line that has changed.
func (t *Transition) FollowSelection() (notices []string) {
	for _, line := range t.Room.Lines {
		skill := t.SkillOf(line)
		if skill == nil || line.Computed == nil || !skill.Kind(line.Kind).Reads.Selection || !t.Computes(line) {
			continue
		}
		env := withoutLookups(t.GuardEnv(line).With(expression.Now, line.Computed.At), t.SkillOf(line), line, skill.Kind(line.Kind).Reads.All)
		if next, err := t.Compute(line, env); err == nil && t.Differs(line, next) {
			t.TakeValues(line, next, true)
			notices = append(notices, t.Say(sayRevised.With(line.ID, cmp.Or(line.Computed.Text, line.Label))))
		}
	}
	return notices
}
