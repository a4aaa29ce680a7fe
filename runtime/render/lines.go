package render

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	sayStaged    = catalog.Define("SayStaged")
	saySelection = catalog.Define("SaySelection")
	saySendsOnly = catalog.Define("SaySendsOnly", "Lines")
	sayLineIs    = catalog.Define("SayLineStaged")
	sayQuoted    = catalog.Define("Quoted", "Text")
)

const (
	// maxMainFields and maxMainText bound what each answer repeats of a line.
	maxMainFields = 4
	maxMainText   = 40
	quantityField = "quantity"
)

// selection lists the pending lines.
func (n *answerText) selection() {
	if len(n.pending) == 0 || n.knowsSelection() {
		return
	}
	allStaged := !slices.ContainsFunc(n.pending, func(line protocol.LineView) bool { return line.State != protocol.Pending || line.PartlySent })
	if allStaged {
		n.say(sayStaged.With())
	} else {
		n.say(saySelection.With())
	}
	for _, line := range n.pending {
		data, confirm, state := line.Item, "", ""
		if !n.showsAllData() {
			data = n.fieldsToShow(line)
		}
		if line.Confirm != "" {
			confirm = sayQuoted.With(line.Confirm).In(n.language)
		}
		if !allStaged {
			if state = "(" + string(line.State) + ")"; line.State == protocol.Pending && !line.PartlySent {
				state = sayLineIs.With().In(n.language)
			}
		}
		n.list(line.ID, line.Label, textOf(data), textOf(line.Values), confirm, state)
	}
	if sends := n.Selection.Sends; sends != nil {
		n.say(saySendsOnly.With(sends))
	}
}

// knowsSelection reports whether a refusal has left the selection as the agent last saw it, ready to be submitted.
func (n *answerText) knowsSelection() bool {
	return n.call.DigestIsKnown && len(n.Selection.Blockers) == 0 && !n.showsAllData()
}

func textOf(fields map[string]any) string {
	if len(fields) == 0 {
		return ""
	}
	return exactjson.Text(fields)
}

// showsAllData reports whether the answer has the whole item of each line. If every write repeated all of the data,
// a conversation would grow with the square of the number of lines.
func (n *answerText) showsAllData() bool {
	return n.call.Tool == plan.GetSelection || n.isRefused(refusal.SelectionChanged)
}

// fieldsToShow returns a line's main fields and, for a new line, the fields that the agent has neither given nor seen.
func (n *answerText) fieldsToShow(line protocol.LineView) map[string]any {
	fields := mainFields(line)
	if n.Line == nil || n.Line.ID != line.ID || n.call.Tool == plan.AddToSelection {
		return fields
	}
	result, _ := n.Result.(map[string]any)
	for name, value := range line.Item {
		if !reflect.DeepEqual(value, n.call.Args[name]) && !reflect.DeepEqual(value, result[name]) {
			fields[name] = value
		}
	}
	return fields
}

// mainFields picks what a person must hear before they agree to a line, and its label does not say: the quantity
// and the first few numbers. If the line has no label of its own, short texts count too.
func mainFields(line protocol.LineView) map[string]any {
	fields, words := map[string]any{}, strings.Fields(line.Label)
	for _, name := range slices.Sorted(maps.Keys(line.Item)) {
		value, isMain := line.Item[name], false
		switch value := value.(type) {
		case json.Number, int, int64, float64:
			isMain = !slices.Contains(words, exactjson.Text(value))
		case string:
			isMain = line.Label == line.Kind && value != "" && len(value) <= maxMainText
		}
		if name == quantityField || isMain && len(fields) < maxMainFields {
			fields[name] = value
		}
	}
	return fields
}
