package guarantees

import (
	"fmt"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/manifest"
)

const (
	flowers     = `{name: f, skill: fleurs}, `
	maybe       = `{name: f, skill: fleurs, required: false}, `
	vase        = `{name: v, skill: vase}, `
	withVase    = `when: "'vase' in $selection.kinds"`
	deposit     = `{name: a, skill: acompte`
	cash        = `{name: c, skill: comptant`
	reservation = `$submitted[f.reserver].ref`
	atBinding   = ` spec.tasks[1].params.paiement`
)

func invoice(binding string) string {
	return `{name: i, skill: facture, params: {paiement: "` + binding + `"}}, `
}

// TestLoadingRefuses follows the rows of the table in docs/loading.md.
func TestLoadingRefuses(t *testing.T) {
	for _, c := range []struct {
		row               int
		name, tasks, want string
	}{
		{1, "no form", `{name: f}`, "TaskForm spec.tasks[0]"},
		{1, "two forms", flowers + vase + `{name: c, skill: carte, allOf: [f, v]}`, "TaskForm spec.tasks[2]"},
		{2, "kind without skill", flowers + vase + `{name: j, allOf: [f, v], kind: vase}`, "OrphanField spec.tasks[2].kind"},
		{2, "choose without oneOf", `{name: f, skill: fleurs, choose: rule}`, "OrphanField spec.tasks[0].choose"},
		{3, "an undeclared skill", `{name: f, skill: ballons}`, "UnknownSkill spec.tasks[0].skill"},
		{3, "an undeclared kind", `{name: f, skill: fleurs, kind: arbre}`, "UnknownKind spec.tasks[0].kind"},
		{4, "a skill in two tasks", flowers + `{name: g, skill: fleurs}`, "SkillReused spec.tasks[1].skill"},
		{5, "two methods of one kind", `{name: f, oneOf: [{name: a, skill: fleurs, kind: plante}, {name: b, skill: fleurs, kind: plante}]}`, "KindShared spec.tasks[0].oneOf[1].kind"},
		{6, "one method", `{name: p, oneOf: [` + cash + `}]}`, "ChoiceTooSmall spec.tasks[0].oneOf"},
		{6, "a when on every method", `{name: p, oneOf: [` + cash + `, ` + withVase + `}, ` + deposit + `, ` + withVase + `}]}`, "ChoiceWithoutDefault spec.tasks[0].oneOf"},
		{7, "the default before another", `{name: p, choose: rule, oneOf: [` + cash + `}, ` + deposit + `, ` + withVase + `}]}`, "DefaultNotLast spec.tasks[0].oneOf[0]"},
		{8, "a method with no kind", `{name: p, oneOf: [` + cash + `}, {name: l, skill: catalogue}]}`, "MethodWithoutKind spec.tasks[0].oneOf[1].skill"},
		{9, "a required task with no kind", `{name: l, skill: catalogue}`, "RequiredWithoutKind spec.tasks[0].required"},
		{10, "a when that reads something else", `{name: f, skill: fleurs, when: $memory.fete}`, "WhenUnreadable spec.tasks[0].when"},
		{10, "a when that reads no list", `{name: f, skill: fleurs, when: "$selection.kinds == 'vase'"}`, "WhenUnreadable spec.tasks[0].when"},
		{11, "a when on an absent kind", `{name: f, skill: fleurs, when: "'arbre' not in $selection.kinds"}`, "WhenUnknownKind spec.tasks[0].when"},
		{12, "a when on its own kind", `{name: v, skill: vase, ` + withVase + `}`, "WhenOwnKind spec.tasks[0].when"},
		{12, "a when on a joined kind", flowers + vase + `{name: j, allOf: [f, v], ` + withVase + `}`, "WhenOwnKind spec.tasks[2].when"},
		{13, "a join of one", flowers + `{name: j, allOf: [f]}`, "JoinTooSmall spec.tasks[1].allOf"},
		{13, "a join of itself", flowers + `{name: j, allOf: [f, j]}`, "JoinSelf spec.tasks[1].allOf[1]"},
		{13, "a join of an absent task", flowers + `{name: j, allOf: [f, x]}`, "UnknownTask spec.tasks[1].allOf[1]"},
		{14, "a step's field on a join", flowers + vase + `{name: j, allOf: [f, v], label: Tout}`, "JoinField spec.tasks[2].label"},
		{15, "a join of ordered tasks", flowers + `{name: v, skill: vase, after: [f]}, {name: j, allOf: [f, v]}`, "JoinOrdered spec.tasks[2].allOf"},
		{16, "after an absent task", `{name: v, skill: vase, after: [x]}`, "UnknownTask spec.tasks[0].after[0]"},
		{16, "after a read", `{name: l, skill: catalogue, required: false}, {name: v, skill: vase, after: [l]}`, "AfterNeverDone spec.tasks[1].after[0]"},
		{17, "a loop", `{name: f, skill: fleurs, after: [v]}, {name: v, skill: vase, after: [f]}`, "Cycle spec.tasks[0].after[0]"},
		{18, "required after optional", maybe + `{name: v, skill: vase, after: [f]}`, "RequiredAfterOptional spec.tasks[1].after[0]"},
		{18, "the same through a join", maybe + vase + `{name: j, allOf: [f, v]}, {name: c, skill: carte, after: [j]}`, "RequiredAfterOptional spec.tasks[3].after[0]"},
		{19, "params on a choice", `{name: p, params: {a: b}, oneOf: [` + cash + `}, ` + deposit + `}]}`, "ParamsMisplaced spec.tasks[0].params"},
		{20, "a binding to a read", flowers + invoice("$read[catalogue].ref"), "BindingToRead" + atBinding},
		{21, "a binding to a result", flowers + invoice("$result[commande].ref"), "BindingToResult" + atBinding},
		{22, "a binding to a fixed value", flowers + invoice("p-1"), "BindingForm" + atBinding},
		{23, "an undeclared param", flowers + `{name: v, skill: vase, params: {paiement: "` + reservation + `"}}`, "UnknownParam" + atBinding},
		{23, "a param that invoke reads", flowers + `{name: i, skill: facture, params: {langue: "` + reservation + `"}}`, "ParamReadByInvoke spec.tasks[1].params.langue"},
		{24, "a binding to an absent task", vase + invoice(reservation), "UnknownTask" + atBinding},
		{24, "a binding to itself", flowers + invoice("$submitted[i.envoyer].ref"), "BindingToSelf" + atBinding},
		{24, "a binding to an undeclared call", flowers + invoice("$submitted[f.payer].ref"), "UnknownCall" + atBinding},
		{24, "a binding to an output not kept", flowers + invoice("$submitted[f.reserver].prix"), "UnknownOutput" + atBinding},
		{24, "a binding to a notify", `{name: r, skill: rappel}, ` + invoice("$submitted[r.sonner].ref"), "CallNotRequest" + atBinding},
		{25, "a binding to a task with a when", `{name: f, skill: fleurs, ` + withVase + `}, ` + invoice(reservation), "BindingToConditional" + atBinding},
		{26, "a binding to part of a choice", `{name: f, oneOf: [` + flowers + vase + `]}, ` + invoice(reservation), "BindingToPartialChoice" + atBinding},
		{27, "an after that contradicts a binding", `{name: f, skill: fleurs, after: [i]}, ` + invoice(reservation), "AfterAgainstBinding spec.tasks[0].after[0]"},
		{28, "required and bound to optional", maybe + invoice(reservation), "RequiredReadsOptional" + atBinding},
	} {
		t.Run(fmt.Sprintf("row %d: %s", c.row, c.name), func(t *testing.T) {
			more := object("Skill", "rappel", `cognitive: {objective: rappeler}, kinds: [{name: rappel}], submit: [{name: sonner, tool: t, mode: notify}]`)
			if got := refusals(t, floristWith(t, more+object("Playbook", "essai", "tasks: ["+c.tasks+"]"))); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
	t.Run("row 29: a param that nothing sets", func(t *testing.T) {
		more := object("Skill", "avoir", `cognitive: {objective: rendre}, kinds: [{name: avoir}], params: [{name: paiement}]`)
		if got := refusals(t, floristWith(t, more)); got != "ParamUnbound spec.params[0]" {
			t.Errorf("got %s", got)
		}
	})
}

func object(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {station: fleuriste, %s}}\n", kind, name, spec)
}

func refusals(t *testing.T, set *manifest.Set) string {
	t.Helper()
	result, err := set.Compile()
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, refusal := range result.Refusals {
		found = append(found, fmt.Sprint(refusal.Code, " ", refusal.Path))
	}
	return strings.Join(found, "; ")
}
