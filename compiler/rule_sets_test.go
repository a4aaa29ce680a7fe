package compiler_test

import "testing"

func TestRuleSets(t *testing.T) {
	const owner = `{name: owner, lookups: [{name: trip, tool: trip, args: {id: $args.id}}], guards: [{check: $lookup.trip.mine, message: not yours}]}`
	const cheap = `{name: cheap, values: [{name: gross, value: $values.net * 1.2}], guards: [{check: $values.gross < 90, message: "$($values.gross)"}]}`
	using := func(sets, spec string) objects { return station(`ruleSets: [`+sets+`]`).and("Skill/visa", aRead+spec) }
	checkRefusals(t, []refusalCase{
		{"the skill reads the set's lookup", using(owner, `ruleSets: [owner], guards: [{check: $lookup.trip.open, message: closed}]`), ""},
		{"the set's value reads the skill's", using(cheap, `ruleSets: [cheap], values: [{name: net, value: $args.price}]`), ""},
		{"a set that nobody lists", using(cheap, ``), ""},
		{"a name that the skill lacks", using(cheap, `ruleSets: [cheap]`), "ExpressionInvalid visa ruleSets[0] others"},
		{"an unknown set hides its names", using(owner, `ruleSets: [ownr], guards: [{check: $lookup.trip.open, message: closed}]`), "UnknownRuleSet visa ruleSets[0] others"},
		{"a set that is not listed", using(owner, `guards: [{check: $lookup.trip.open, message: closed}]`), "ExpressionInvalid visa guards[0].check alone"},
		{"listed twice", using(owner, `ruleSets: [owner, owner]`), "DuplicateName visa ruleSets[1] alone"},
		{"two sets of one name", using(owner+", "+owner, ``), "DuplicateName agency ruleSets[1].name alone"},
		{"a clash with the skill", using(owner, `ruleSets: [owner], lookups: [{name: trip, tool: other}]`), "DuplicateName visa lookups[0].name others"},
		{"a clash between sets", using(owner+`, {name: other, lookups: [{name: trip, tool: t}]}`, `ruleSets: [owner, other]`), "DuplicateName visa ruleSets[1] others"},
		{"a lookup and a value may share a name", using(owner, `ruleSets: [owner], values: [{name: trip, value: $lookup.trip}]`), ""},
		{"its own error is reported once", using(`{name: a, guards: [{check: "1 +", message: m}]}`, `ruleSets: [a]`), "ExpressionInvalid agency ruleSets[0].guards[0].check alone"},
		{"a loop through the skill", using(cheap, `ruleSets: [cheap], values: [{name: net, value: $values.gross}]`), "ExpressionInvalid visa values[0] others"},
		{"$item with no offers", using(`{name: a, guards: [{check: $item.free, message: m}]}`, `ruleSets: [a]`), "ExpressionInvalid visa ruleSets[0] others"},
	})
}

func TestRulesOfASkill(t *testing.T) {
	const call = `submit: [{name: ask, tool: ask, keep: {id: $response.id}}], `
	checkRefusals(t, []refusalCase{
		{"a lookup reads a value", skill(aRead + `values: [{name: id, value: $args.id}], lookups: [{name: a, tool: t, args: {id: $values.id}}]`), ""},
		{"a value reads itself", skill(aRead + `values: [{name: a, value: $values.a}]`), "ExpressionInvalid visa values[0].value alone"},
		{"a lookup and a value read each other", skill(aRead + `values: [{name: a, value: $lookup.b}], lookups: [{name: b, tool: t, args: {x: $values.a}}]`), "ExpressionInvalid visa values[0] others"},
		{"two values of one name", skill(aRead + `values: [{name: a, value: 1}, {name: a, value: 2}]`), "DuplicateName visa values[1].name alone"},
		{"a message that is not closed", skill(aRead + `guards: [{check: $args.a, message: "is $($args.a"}]`), "ExpressionInvalid visa guards[0].message alone"},
		{"a text with an unknown value", skill(aWrite + `confirm: {text: "$($values.fee)"}`), "ExpressionInvalid visa confirm.text alone"},
		{"confirm on a read", skill(aRead + `confirm: {}`), "Invalid visa confirm alone"},
		{"the history of no skill", skill(aRead + `guards: [{check: "len($history[viza]) == 0", message: m}]`), "UnknownSkill visa guards[0].check later"},
		{"all of the history", skill(aRead + `guards: [{check: "len($history) == 0", message: m}]`), "ExpressionInvalid visa guards[0].check alone"},
		{"readWhen on a read", skill(aRead + `readWhen: $args.get`), "Invalid visa readWhen alone"},
		{"readWhen with two calls", skill(aWrite + `submit: [{name: a, tool: t}, {name: b, tool: t}], readWhen: $args.get`), "Invalid visa readWhen alone"},
		{"a JSONPath", skill(aRead + `redact: [{paths: ["items[*].pin", "a..b"]}]`), "Invalid visa redact[0].paths[0] alone; Invalid visa redact[0].paths[1] alone"},
		{"extra input that is no schema", skill(aRead + `extraInput: {why: string}`), "Invalid visa extraInput alone"},
		{"extra input that the input has", skill(aRead + `input: {type: object, properties: {why: {}}}, extraInput: {why: {}}`), "DuplicateName visa extraInput.why alone"},
		{"a fact from a call", skill(aWrite + call + `remember: [{name: a, value: $kept.ask.id}]`), ""},
		{"a fact that the call does not keep", skill(aWrite + call + `remember: [{name: a, value: $kept.ask.ref}]`), "ExpressionInvalid visa remember[0].value alone"},
		{"a fact from a call and the invoke", skill(aRead + aWrite + call + `remember: [{name: a, value: $kept.ask.id + $response.id}]`), "ExpressionInvalid visa remember[0].value alone"},
	})
	checkWarnings(t, []refusalCase{
		{"a fact that nothing remembers", skill(aRead + `guards: [{check: $memory.user != nil, message: m}]`), "FactNeverSet visa guards[0].check others"},
		{"such a fact in a rule set", station(`ruleSets: [{name: a, guards: [{check: $memory.user != nil, message: m}]}]`).and("Skill/visa", aRead+`ruleSets: [a]`),
			"FactNeverSet agency ruleSets[0].guards[0].check others"},
		{"a lock through a value", skill(aWrite + `lookups: [{name: a, tool: t}], values: [{name: b, value: $lookup.a}], guards: [{check: $values.b, message: m}]`), "SerialLookup visa lookups[0] others"},
	})
}

func TestSelectionAlwaysEmpty(t *testing.T) {
	unstaged := func(spec string) objects {
		all := skill(aWrite + `immediate: true, values: [{name: count, value: $(len($selection.items))}], guards: [{check: $values.count == 0, message: m}], ` + spec)
		for _, name := range []string{"flight", "train", "hotel", "transfer", "invoice"} {
			all["Skill/"+name] = aRead
		}
		return all
	}
	checkRefusals(t, []refusalCase{
		{"through a value", unstaged(``), "SelectionAlwaysEmpty visa guards[0].check later"},
		{"in a playbook", unstaged(``).and("Playbook/trip", `tasks: [{name: a, skill: visa}]`), ""},
		{"beside a staged write", unstaged(``).and("Skill/hotel", `kinds: [{name: room}]`), ""},
		{"its lines wait for an approval", unstaged(`approval: {profiles: [manager]}`), ""},
	})
}
