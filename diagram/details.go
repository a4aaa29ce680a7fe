package diagram

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
)

// details are the lines of text in a node.
type details []string

func (d *details) addIf(condition bool, line string) {
	if condition {
		*d = append(*d, line)
	}
}

// addValues adds a line for each value. The format takes its name and its text.
func (d *details) addValues(format string, values v1alpha1.Values) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		*d = append(*d, fmt.Sprintf(format, name, textOf(values[name])))
	}
}

// textOf returns a string without its quotes, and any other value as JSON.
func textOf(value apiextensionsv1.JSON) string {
	var text string
	if json.Unmarshal(value.Raw, &text) == nil && text != "" {
		return text
	}
	return string(value.Raw)
}

// specOf returns the task as it is written, because a compiled template does not keep its text.
func specOf(task *plan.Task) *v1alpha1.Task {
	return &task.Scope.Spec.Tasks[slices.Index(task.Scope.Tasks, task)]
}

func describePlaybook(playbook *plan.Playbook) (lines details) {
	for _, value := range playbook.Spec.Values {
		lines = append(lines, "value "+value.Name+": "+textOf(value.Value))
	}
	lines.addValues("result %s: %s", playbook.Spec.Result)
	lines.addIf(slices.Contains(playbook.UndoOn, v1alpha1.UndoOnFailure), "undone after a failure")
	lines.addIf(slices.Contains(playbook.UndoOn, v1alpha1.UndoOnLeave), "undone if it is left")
	lines.addIf(playbook.NarrowsTools && playbook.Parent == nil, "tools are narrowed to the step")
	return lines
}

func chooser(task *plan.Task) string {
	switch {
	case task.ByRule:
		return "the first that applies"
	case task.ByModel:
		return "the model chooses"
	case task.IsRead:
		return "any of these reads"
	default:
		return "the person chooses"
	}
}

const exitDetail = "ends the journey"

func describeTask(task *plan.Task) (lines details) {
	spec := specOf(task)
	if spec.ForEach != nil {
		lines = append(lines, "for each of "+textOf(*spec.ForEach))
	}
	lines.addIf(task.IsExit(), exitDetail)
	lines.addIf(!task.Required && !task.IsJoin() && !task.IsExit(), "optional")
	lines.addIf(task.Again, "uses a skill again")
	lines.addIf(task.Restage, "staged again if an earlier line changes")
	lines.addValues("about %s: %s", spec.Subject)
	lines.addIf(spec.When != "", "when "+spec.When)
	lines.addIf(spec.Until != "", "until "+spec.Until)
	lines.addIf(spec.FinishWhen != "", "finishes early if "+spec.FinishWhen)
	if task.OnOpen != nil {
		lines = append(lines, "read by the gateway")
		lines.addValues("with %s: %s", spec.OnOpen.Args)
		lines.addIf(task.Until != nil, "every "+short(task.OnOpen.Interval)+", for up to "+short(task.OnOpen.Timeout))
	}
	lines.addIf(len(spec.DependsOn) > 0, "depends on "+strings.Join(spec.DependsOn, ", "))
	for _, guard := range task.Guards {
		lines = append(lines, "guard: "+guard.Message)
	}
	return lines
}

// short writes 5m instead of 5m0s.
func short(duration time.Duration) string { return strings.Replace(duration.String(), "m0s", "m", 1) }

// describeMethod describes method i of a choice.
func describeMethod(task *plan.Task, i int) details {
	method, spec := task.Methods[i], specOf(task).OneOf[i]
	lines := describeCall(task, method)
	lines.addIf(method == task.Fallback, "the fallback")
	lines.addIf(method.Exit && !task.IsExit(), exitDetail)
	lines.addValues("about %s: %s", spec.Subject)
	lines.addIf(spec.When != "", "when "+spec.When)
	lines.addIf(method.Intent != "", "intent: "+method.Intent)
	return lines
}

// describeCall names a method's skill, and says how it is undone if its playbook undoes anything.
func describeCall(task *plan.Task, method *plan.Method) details {
	if task.IsRead {
		return details{"reads " + method.Skill.Name}
	}
	lines := details{method.Skill.Name}
	if len(method.Kinds) < len(method.Skill.Kinds) {
		lines[0] += " (" + strings.Join(method.Kinds, ", ") + ")"
	}
	lines.addIf(!method.Exit && (task.Scope.Undoes(v1alpha1.UndoOnFailure) || task.Scope.Undoes(v1alpha1.UndoOnLeave)), describeUndo(method))
	return lines
}

func describeUndo(method *plan.Method) string {
	var tools []string
	for _, call := range slices.Backward(method.Skill.Submit) {
		switch {
		case !slices.ContainsFunc(method.Kinds, call.Sends):
		case call.Undo == nil && !call.Notify:
			return "cannot be undone"
		case call.Undo != nil && call.Undo.Tool != "":
			tools = append(tools, call.Undo.Tool)
		}
	}
	if tools == nil {
		return "nothing to undo"
	}
	return "undone by " + strings.Join(tools, ", ")
}
