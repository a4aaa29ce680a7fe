package journey

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// Digest identifies the current selection and the calls that it would make. It changes whenever the lines change,
// and whenever a remembered value or an edit changes what a line would send.
func (t *Transition) Digest() string {
	if t.Room.SelectionVersion == 0 {
		return "empty" // The room may not be stored yet, so its UID may still change.
	}
	if submit := t.Room.Submit; submit != nil && submit.Digest != "" {
		return submit.Digest
	}
	return t.digestOf(t.Room.SelectionVersion, t.Room.Pending()...)
}

// LineDigest is like Digest, for a line that is sent alone. It starts with the line's id and a hyphen.
func (t *Transition) LineDigest(line *Line) string { return line.ID + "-" + t.digestOf(line.ID, line) }

func (t *Transition) digestOf(name any, lines ...*Line) string {
	hash, previewed := sha256.New(), map[*plan.SubmitCall]bool{}
	fmt.Fprintln(hash, t.Room.UID, name)
	for _, line := range lines {
		if line.Computed != nil {
			fmt.Fprintln(hash, line.Computed.Revision)
		}
		for _, call := range t.callsLeft(line) {
			hash.Write([]byte(call.Upstream + " " + call.Tool + "\n"))
			switch {
			case call.GroupBy != nil && !previewed[call]:
				previewed[call] = true
				for _, group := range t.groups(call, lines) {
					hash.Write(exactjson.Encode([]any{lineIDs(group), t.previewFor(group[0], group, call)}))
				}
			case call.GroupBy == nil && call.Args != nil: // Without args it sends the line's data, which only changes with its revision.
				hash.Write(exactjson.Encode(t.previewFor(line, []*Line{line}, call)))
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}

// groups splits the lines that still have to make a groupBy call into the groups that would share one call.
func (t *Transition) groups(call *plan.SubmitCall, lines []*Line) (groups [][]*Line) {
	positions := map[string]int{}
	for _, line := range filter(lines, func(line *Line) bool { return !line.Submitted && slices.Contains(t.callsLeft(line), call) }) {
		value := ""
		if !t.knownOnlyAtSubmit(line, call.GroupBy.Reads()) {
			value, _ = t.groupOf(line, call)
		}
		if _, known := positions[value]; !known {
			positions[value], groups = len(groups), append(groups, nil)
		}
		groups[positions[value]] = append(groups[positions[value]], line)
	}
	return groups
}

// Relabel evaluates again each label that shows a remembered or read value that its line will send, so that a
// label never names one customer while the call pays another.
func (t *Transition) Relabel() {
	for _, line := range t.Room.Lines {
		if skill := t.SkillOf(line); skill != nil && !line.Started() && t.labelShowsSentFact(line) {
			line.Label = label(skill.Kind(line.Kind), t.lineEnv(line))
		}
	}
}

func (t *Transition) labelShowsSentFact(line *Line) bool {
	return slices.ContainsFunc(t.SkillOf(line).Kind(line.Kind).Label.Reads(), func(shown expression.Read) bool {
		isFact := shown.Variable == expression.Memory || shown.Variable == expression.LastRead
		return isFact && slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool {
			if len(shown.Path) == 0 {
				return expression.Uses(call.Args.Reads(), shown.Variable)
			}
			return expression.UsesField(call.Args.Reads(), shown.Variable, shown.Path[0])
		})
	})
}

// Preview is one call as it would be sent.
type Preview struct {
	Call     string         `json:"call"`
	Upstream string         `json:"upstream"`
	Tool     string         `json:"tool"`
	Args     map[string]any `json:"args"`
	// ArgsInItem is set only in the stored form. See EncodeRoom.
	ArgsInItem []string `json:"argsInItem,omitempty"`
	// Later names the arguments that only the submit can work out: from an earlier call's answer,
	// the time or the selection.
	Later []string `json:"later,omitempty"`
	// Basis is a hash of the other inputs of those arguments, and Source is a hash of their expressions.
	Basis  string `json:"basis,omitempty"`
	Source string `json:"source,omitempty"`
}

// preview renders the calls that a line still has to make.
func (t *Transition) preview(line *Line) []*Preview {
	previews := []*Preview{}
	for _, call := range t.callsLeft(line) {
		previews = append(previews, t.previewFor(line, t.sharing(line, call), call))
	}
	return previews
}

// callsLeft lists the calls of a line that cannot have arrived.
func (t *Transition) callsLeft(line *Line) []*plan.SubmitCall {
	return filter(t.callsOf(line), func(call *plan.SubmitCall) bool { return !line.call(call.Name).mayHaveArrived() })
}

// previewFor renders a call that is shared by lines, which must include line.
func (t *Transition) previewFor(line *Line, lines []*Line, call *plan.SubmitCall) *Preview {
	preview := &Preview{Call: call.Name, Upstream: call.Upstream, Tool: call.Tool, Args: lines[0].Item}
	if call.Args == nil {
		return preview
	}
	known, later := expression.Fields{}, expression.Fields{}
	for name, field := range call.Args {
		if t.knownOnlyAtSubmit(line, field.Reads()) {
			later[name], preview.Later = field, append(preview.Later, name)
		} else {
			known[name] = field
		}
	}
	if preview.Args = known.Available(t.withhold(t.callEnv(lines, call), lines[0], &call.Call)); len(later) == 0 {
		return preview
	}
	slices.Sort(preview.Later)
	basis := []any{lineIDs(lines), t.SkillOf(line).Defaults, t.bindingsOf(line), later.Reads()}
	for _, source := range t.sourcesOf(line) {
		basis = append(basis, lineIDs(t.linesForSource(source, t.Room.Lines)))
	}
	for _, read := range later.Reads() {
		basis = append(basis, map[expression.Variable]any{
			expression.Memory: t.Room.Memory, expression.LastRead: t.Room.Answers, expression.Selection: lineIDs(t.Room.Lines),
			expression.Values: line.Computed.values(), expression.History: t.Room.History, expression.Said: t.Room.Said,
		}[read.Variable])
	}
	if known := filter(t.bindingsOf(line), func(b plan.Binding) bool { return b.Value != nil }); len(known) > 0 {
		params := t.paramsOf(line)
		for _, binding := range known {
			basis = append(basis, params[binding.Param])
		}
	}
	preview.Basis = fingerprint(string(exactjson.Encode(basis)))
	skill := t.SkillOf(line)
	preview.Source = fingerprint(string(exactjson.Encode(skill.Spec.Submit[slices.Index(skill.Submit, call)].Args)))
	return preview
}

func (t *Transition) knownOnlyAtSubmit(line *Line, reads []expression.Read) bool {
	return expression.Uses(reads, expression.Kept, expression.Submitted, expression.Now, expression.Selection) ||
		slices.ContainsFunc(t.bindingsOf(line), func(b plan.Binding) bool {
			return b.Value == nil && expression.UsesField(reads, expression.Params, b.Param)
		})
}

// sharing lists the lines that may share a call with this one, itself included.
func (t *Transition) sharing(line *Line, call *plan.SubmitCall) []*Line {
	if call.GroupBy == nil {
		return []*Line{line}
	}
	groups := t.groups(call, t.Room.Lines)
	return groups[slices.IndexFunc(groups, func(group []*Line) bool { return slices.Contains(group, line) })]
}
