package compiler_test

import (
	"strings"
	"testing"
)

func bill(reference string) string {
	return `{name: bill, skill: invoice, params: {booking: "` + reference + `"}}, `
}

const (
	billTheTrip = `{name: bill, skill: invoice, params: {booking: "$submitted[go.book].ref"}}, `
	maybeGo     = `{name: go, skill: flight, required: false}, `
	both        = `{name: both, allOf: [go, stay]}, `
	// visaAfterFares depends on fares, and so on a flight if fares does.
	visaAfterFares   = `kinds: [{name: visa}], dependsOn: [fares]`
	faresAfterFlight = `invoke: {tool: fares}, dependsOn: [flight]`
)

func TestOrder(t *testing.T) {
	checkRefusals(t, []refusalCase{
		{"join of tasks ordered through a third", trip(goByAir + `{name: ride, skill: transfer, after: [go]}, {name: stay, skill: hotel, after: [ride]}, ` + both),
			"JoinOrdered trip tasks[3].allOf alone"},
		{"join of tasks ordered by a binding", trip(goByAir + billTheTrip + `{name: j, allOf: [go, bill]}`), "JoinOrdered trip tasks[2].allOf alone"},
		{"join of tasks ordered by dependsOn", trip(goByAir+`{name: stay, skill: visa}, `+both).and("Skill/visa", visaAfterFares).and("Skill/fares", faresAfterFlight),
			"JoinOrdered trip tasks[2].allOf others"},
		{"join ordered with an inner join's step", trip(goByAir + stay + both + `{name: ride, skill: transfer, after: [go]}, {name: all, allOf: [both, ride]}`),
			"JoinOrdered trip tasks[4].allOf alone"},
		{"only the inner join is refused", trip(goByAir + `{name: stay, skill: hotel, after: [go]}, ` + both + `{name: ride, skill: transfer}, {name: all, allOf: [both, ride]}`),
			"JoinOrdered trip tasks[2].allOf alone"},
		{"after an absent task", trip(`{name: go, skill: flight, after: [pack]}`), "UnknownTask trip tasks[0].after[0] alone"},
		{"required after a read", trip(`{name: look, skill: fares, required: false}, {name: go, skill: flight, after: [look]}`), "AfterNeverDone trip tasks[1].after[0] others"},
		{"after a join of a read", trip(`{name: go, skill: fares, required: false}, ` + stay + both + `{name: ride, skill: transfer, after: [both]}`),
			"AfterNeverDone trip tasks[3].after[0] others"},
		{"required after optional", trip(maybeGo + `{name: stay, skill: hotel, after: [go]}`), "RequiredAfterOptional trip tasks[1].after[0] alone"},
		{"required after a join of an optional", trip(maybeGo + stay + both + `{name: ride, skill: transfer, after: [both]}`), "RequiredAfterOptional trip tasks[3].after[0] alone"},
		{"required after conditional", trip(`{name: go, skill: flight, ` + withARoom + `}, {name: ride, skill: transfer, after: [go]}`), ""},
	})
}

func TestLoops(t *testing.T) {
	checkRefusals(t, []refusalCase{
		{"after itself", trip(`{name: go, skill: flight, after: [go]}`), "Cycle trip tasks[0].after[0] alone"},
		{"no other order finding is reported", trip(`{name: go, skill: flight, required: false, after: [stay]}, {name: stay, skill: page, after: [go]}, ` + both),
			"Cycle trip tasks[0].after[0] alone"},
		{"through a join", trip(both + goByAir + `{name: stay, skill: hotel, after: [both]}`), "Cycle trip tasks[2].after[0] alone"},
		{"of joins", trip(goByAir + `{name: a, allOf: [go, b]}, {name: b, allOf: [go, a]}`), "Cycle trip tasks[1].allOf[1] alone"},
		{"two loops", trip(`{name: go, skill: flight, after: [go]}, {name: stay, skill: hotel, after: [stay]}`),
			"Cycle trip tasks[0].after[0] alone; Cycle trip tasks[1].after[0] alone"},
		{"of bindings", trip(billTheTrip+`{name: go, skill: visa, params: {paid: "$submitted[bill.mail].ref"}}`).
			and("Skill/visa", `params: [{name: paid}], kinds: [{name: visa}], submit: [{name: book, tool: t, keep: {ref: $response}}]`),
			"Cycle trip tasks[0].params.booking alone"},
		{"after against dependsOn, by a skill that is no task", trip(`{name: ask, skill: visa}, {name: go, skill: flight, after: [ask]}`).
			and("Skill/visa", visaAfterFares).and("Skill/fares", faresAfterFlight), "Cycle trip tasks[1].after[0] others"},
		{"after against a skill's own $submitted", trip(`{name: ask, skill: visa}, {name: go, skill: flight, after: [ask]}`).
			and("Skill/visa", submits("$submitted[go.book].ref")), "Cycle trip tasks[1].after[0] others"},
		{"of skills, once", trip(goByAir+`{name: ask, skill: visa}`).and("Skill/visa", visaAfterFares).and("Skill/fares", `invoke: {tool: t}, dependsOn: [visa]`),
			"Cycle visa dependsOn[0] others"},
		{"a skill that depends on itself", skill(`invoke: {tool: t}, dependsOn: [fares, visa]`), "Cycle visa dependsOn[1] alone"},
		{"after against a binding", trip(billTheTrip + `{name: go, skill: flight, after: [bill]}`), "AfterAgainstBinding trip tasks[1].after[0] alone"},
		{"after a join against a binding", trip(billTheTrip + stay + `{name: j, allOf: [bill, stay]}, {name: go, skill: flight, after: [j]}`),
			"AfterAgainstBinding trip tasks[3].after[0] alone"},
	})
}

func TestCycleMessageListsTheCycle(t *testing.T) {
	_, err := trip(both + goByAir + `{name: stay, skill: hotel, after: [ride]}, {name: ride, skill: transfer, after: [both]}`).set().Station()
	if want := `"stay" is after "ride", which is after "both", which joins "stay"`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestBindings(t *testing.T) {
	const at = " trip tasks[1].params.booking "
	checkRefusals(t, []refusalCase{
		{"to a choice", trip(goAnyWay + billTheTrip), ""},
		{"to a call of the task's one kind", trip(`{name: aller-à, skill: transfer, kind: taxi}, ` + bill("$submitted[aller-à.call].ref")), ""},
		{"params on a choice", trip(goByAir+`{name: ask, params: {paid: x}, oneOf: [{name: a, skill: visa}, {name: b, skill: hotel}]}`).
			and("Skill/visa", `params: [{name: paid}], kinds: [{name: visa}]`), "ParamsMisplaced trip tasks[1].params alone"},
		{"to a read", trip(goByAir + bill("$read[fares].low")), "BindingToRead" + at + "alone"},
		{"to a result", trip(goByAir + bill("$result[tour].ref")), "BindingToResult" + at + "alone"},
		{"to a number", trip(goByAir + `{name: bill, skill: invoice, params: {booking: 7}}`), "BindingForm" + at + "alone"},
		{"to another variable", trip(goByAir + bill("$memory.ref")), "BindingForm" + at + "alone"},
		{"to more than the form", trip(goByAir + bill("$submitted[go.book].ref + 'x'")), "BindingForm" + at + "alone"},
		{"to no output", trip(goByAir + bill("$submitted[go.book]")), "BindingForm" + at + "alone"},
		{"of a misspelt param", trip(goByAir+`{name: ask, skill: visa, params: {piad: "$submitted[go.book].ref"}}`).
			and("Skill/visa", `params: [{name: paid}], kinds: [{name: visa}]`), "UnknownParam trip tasks[1].params.piad others"},
		{"of a param that invoke reads", trip(goByAir + `{name: bill, skill: invoice, params: {style: "$submitted[go.book].ref"}}`),
			"ParamReadByInvoke trip tasks[1].params.style others"},
		{"to an absent task", trip(goByAir + bill("$submitted[flight.book].ref")), "UnknownTask" + at + "alone"},
		{"to itself", trip(goByAir + bill("$submitted[bill.mail].ref")), "BindingToSelf" + at + "alone"},
		{"to a sibling method", trip(`{name: go, oneOf: [{name: a, skill: flight}, {name: b, skill: invoice, params: {booking: "$submitted[go.book].ref"}}]}`),
			"BindingToSelf trip tasks[0].oneOf[1].params.booking alone"},
		{"to a call that no method makes", trip(goAnyWay + bill("$submitted[go.pay].ref")), "UnknownCall" + at + "others"},
		{"to a call of another kind", trip(`{name: go, skill: transfer, kind: shuttle}, ` + bill("$submitted[go.call].ref")), "UnknownCall" + at + "others"},
		{"to an optional read", trip(`{name: go, skill: fares, required: false}, ` + billTheTrip), "UnknownCall" + at + "others"},
		{"to a join", trip(goByAir + bill("$submitted[both.book].ref") + stay + both), "UnknownCall" + at + "alone"},
		{"to an output that one method lacks", trip(goAnyWay+billTheTrip).and("Skill/train", `kinds: [{name: berth}], submit: [{name: book, tool: t}]`),
			"UnknownOutput" + at + "others"},
		{"to one method's notify", trip(goAnyWay+billTheTrip).and("Skill/train", `kinds: [{name: berth}], submit: [{name: book, tool: t, mode: notify}]`),
			"CallNotRequest" + at + "others"},
		{"to a conditional task", trip(`{name: go, skill: flight, ` + withARoom + `}, ` + billTheTrip), "BindingToConditional" + at + "alone"},
		{"to a partial choice", trip(`{name: go, oneOf: [{name: a, skill: flight}, {name: b, skill: hotel}]}, ` + billTheTrip), "BindingToPartialChoice" + at + "others"},
		{"to a call that one kind skips", trip(`{name: go, skill: transfer}, ` + bill("$submitted[go.call].ref")), "BindingToPartialChoice" + at + "others"},
		{"to an optional task", trip(maybeGo + billTheTrip), "RequiredReadsOptional" + at + "alone"},
		{"no task binds it", skill(`params: [{name: paid}], kinds: [{name: visa}]`), "ParamUnbound visa params[0] later"},
	})
}

func submits(argument string) string {
	return `kinds: [{name: visa}], submit: [{name: file, tool: t, args: {ref: "` + argument + `"}, keep: {ref: $response}}]`
}

func TestSubmittedInASkill(t *testing.T) {
	const at = " visa submit[0].args.ref "
	reading := func(reference string) objects { return trip(goByAir).and("Skill/visa", submits(reference)) }
	checkRefusals(t, []refusalCase{
		{"one call in two playbooks", reading("$submitted[go.book].ref").and("Playbook/tour", "tasks: ["+goByAir+"]"), ""},
		{"a task with the same name that lacks the call", reading("$submitted[go.book].ref").and("Playbook/tour", "tasks: [{name: go, skill: hotel}]"), ""},
		{"two calls", reading("$submitted[go.book].ref").and("Playbook/tour", "tasks: ["+goAnyWay+"]"), "AmbiguousSubmitted" + at + "others"},
		{"no such task", reading("$submitted[sail.book].ref"), "UnknownTask" + at + "later"},
		{"no such call", reading("$submitted[go.pay].ref"), "UnknownCall" + at + "later"},
		{"no such output", reading("$submitted[go.book].price"), "UnknownOutput" + at + "others"},
		{"no call named", reading("$submitted[go].ref"), "ExpressionInvalid" + at + "alone"},
		{"its own task", trip(`{name: ask, skill: visa}`).and("Skill/visa", submits("$submitted[ask.file].ref")), "BindingToSelf" + at + "others"},
	})
}

func TestImmediateAfterStaged(t *testing.T) {
	const immediate = `immediate: true, `
	checkRefusals(t, []refusalCase{
		{"after", trip(goAnyWay + `{name: ring, skill: page, after: [go]}`), "ImmediateAfterStaged trip tasks[1].after[0] others"},
		{"after a join, once", trip(goByAir + stay + both + `{name: ring, skill: page, after: [both]}`), "ImmediateAfterStaged trip tasks[3].after[0] others"},
		{"as a method", trip(goByAir + `{name: tell, after: [go], oneOf: [{name: a, skill: invoice}, {name: b, skill: page}]}`), "ImmediateAfterStaged trip tasks[1].after[0] others"},
		{"bound", trip(goByAir+billTheTrip).and("Skill/invoice", immediate+agency["Skill/invoice"]), "ImmediateAfterStaged trip tasks[1].params.booking others"},
		{"only a staged method is bound", trip(goByAir + `{name: tell, oneOf: [{name: a, skill: invoice, params: {booking: "$submitted[go.book].ref"}}, {name: b, skill: page}]}`), ""},
		{"a when that needs a kind", trip(`{name: ring, skill: page, ` + withARoom + `}`), "ImmediateAfterStaged trip tasks[0].when others"},
		{"a method's when", trip(`{name: tell, oneOf: [{name: a, skill: invoice}, {name: b, skill: page, when: "not ('room' not in $selection.kinds)"}]}`),
			"ImmediateAfterStaged trip tasks[0].oneOf[1].when others"},
		{"a when that excludes a kind", trip(`{name: ring, skill: page, when: "'room' not in $selection.kinds"}`), ""},
		{"dependsOn, by a read", skill(immediate+visaAfterFares).and("Skill/fares", faresAfterFlight), "ImmediateAfterStaged visa dependsOn[0] others"},
		{"only the first of a chain", skill(immediate+`kinds: [{name: visa}], dependsOn: [page]`).and("Skill/page", agency["Skill/page"]+`, dependsOn: [hotel]`),
			"ImmediateAfterStaged page dependsOn[0] others"},
		{"its own $submitted", trip(goByAir).and("Skill/visa", immediate+submits("$submitted[go.book].ref")), "ImmediateAfterStaged visa submit[0].args.ref others"},
		{"staged after immediate", trip(`{name: ring, skill: page}, {name: go, skill: flight, after: [ring]}`), ""},
	})
}
