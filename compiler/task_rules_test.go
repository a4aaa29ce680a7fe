package compiler_test

import (
	"strings"
	"testing"
)

const (
	goByAir   = `{name: go, skill: flight}, `
	goAnyWay  = `{name: go, oneOf: [{name: air, skill: flight}, {name: rail, skill: train}]}, `
	stay      = `{name: stay, skill: hotel}, `
	withARoom = `when: "'room' in $selection.kinds"`
)

func TestTaskForms(t *testing.T) {
	checkRefusals(t, []refusalCase{
		{"no form", trip(`{name: go, kind: seat}, {name: stay, skill: hotel, after: [go]}`), "TaskForm trip tasks[0] alone"},
		{"two forms", trip(goByAir + `{name: stay, skill: hotel, allOf: [go]}`), "TaskForm trip tasks[1] alone"},
		{"kind on a join", trip(goByAir + stay + `{name: both, allOf: [go, stay], kind: seat}`), "OrphanField trip tasks[2].kind alone"},
		{"the default choose with no choice", trip(`{name: go, skill: flight, choose: customer}`), "OrphanField trip tasks[0].choose alone"},
		{"unknown skill", trip(`{name: go, skill: ferry, kind: deck}, {name: bill, skill: invoice, params: {booking: "$submitted[go.book].ref"}}`),
			"UnknownSkill trip tasks[0].skill others"},
		{"unknown skill of a method", trip(`{name: go, oneOf: [{name: air, skill: flight}, {name: sea, skill: ferry}]}`), "UnknownSkill trip tasks[0].oneOf[1].skill others"},
		{"another skill's kind", trip(`{name: go, skill: flight, kind: room}`), "UnknownKind trip tasks[0].kind others"},
		{"a kind of a read", trip(`{name: look, skill: fares, kind: seat}`), "UnknownKind trip tasks[0].kind others"},
		{"skill reused by a method", trip(goAnyWay + `{name: back, skill: train}`), "SkillReused trip tasks[1].skill alone"},
		{"the same kind twice", trip(`{name: ride, oneOf: [{name: a, skill: transfer, kind: taxi}, {name: b, skill: transfer, kind: taxi}]}`),
			"KindShared trip tasks[0].oneOf[1].kind alone"},
		{"a method that takes all kinds", trip(`{name: ride, oneOf: [{name: a, skill: transfer}, {name: b, skill: transfer, kind: taxi}]}`),
			"KindShared trip tasks[0].oneOf[1].kind alone"},
		{"a kind each", trip(`{name: ride, oneOf: [{name: a, skill: transfer, kind: shuttle}, {name: b, skill: transfer, kind: taxi}]}`), ""},
		{"one method", trip(`{name: go, oneOf: [{name: air, skill: flight, ` + withARoom + `}]}`), "ChoiceTooSmall trip tasks[0].oneOf alone"},
		{"no method", trip(`{name: go, oneOf: []}, {name: bill, skill: invoice, params: {booking: "$submitted[go.book].ref"}}`), "ChoiceTooSmall trip tasks[0].oneOf alone"},
		{"no default", trip(`{name: go, choose: rule, oneOf: [{name: air, skill: flight, ` + withARoom + `}, {name: rail, skill: train, ` + withARoom + `}]}`),
			"ChoiceWithoutDefault trip tasks[0].oneOf alone"},
		{"two defaults under a rule", trip(`{name: go, choose: rule, oneOf: [{name: air, skill: flight}, {name: rail, skill: train}]}`), "DefaultNotLast trip tasks[0].oneOf[0] alone"},
		{"a read as a method", trip(`{name: go, oneOf: [{name: air, skill: flight}, {name: look, skill: fares}]}, {name: stay, skill: hotel, after: [go]}`),
			"MethodWithoutKind trip tasks[0].oneOf[1].skill others"},
		{"a required read", trip(`{name: look, skill: fares}, {name: go, skill: flight, after: [look]}`), "RequiredWithoutKind trip tasks[0].required others"},
		{"two tasks with the same name", trip(goByAir + `{name: go, skill: flight, required: false}, {name: stay, skill: hotel, after: [go]}`), "DuplicateName trip tasks[1].name alone"},
		{"two methods with the same name", trip(`{name: go, oneOf: [{name: a, skill: flight}, {name: a, skill: train}]}`), "DuplicateName trip tasks[0].oneOf[1].name alone"},
	})
}

func TestWhens(t *testing.T) {
	when := func(source string) objects { return trip(`{name: go, skill: flight, when: "` + source + `"}`) }
	checkRefusals(t, []refusalCase{
		{"and, or and not", when(`not ('room' in $selection.kinds) or 'taxi' not in $selection.kinds and 'bill' in $selection.kinds`), ""},
		{"another variable", when(`'room' in $selection.kinds and $item.late`), "WhenUnreadable trip tasks[0].when alone"},
		{"not read as a list", when(`len($selection.kinds) > 0`), "WhenUnreadable trip tasks[0].when alone"},
		{"no parse", when(`'room' in`), "ExpressionInvalid trip tasks[0].when alone"},
		{"too long", when(strings.Repeat("not ", 600) + `true`), "Invalid trip tasks[0].when alone"},
		{"unknown kind", when(`'cabin' in $selection.kinds`), "WhenUnknownKind trip tasks[0].when others"},
		{"own kind", when(`'seat' not in $selection.kinds`), "WhenOwnKind trip tasks[0].when others"},
		{"a sibling method's kind", trip(`{name: go, oneOf: [{name: air, skill: flight, when: "'berth' not in $selection.kinds"}, {name: rail, skill: train}]}`),
			"WhenOwnKind trip tasks[0].oneOf[0].when others"},
		{"a kind under two joins", trip(goByAir + stay + `{name: ride, skill: transfer}, {name: inner, allOf: [go, stay]}, {name: outer, allOf: [inner, ride], ` + withARoom + `}`),
			"WhenOwnKind trip tasks[4].when others"},
	})
}

func TestJoins(t *testing.T) {
	join := func(fields string) objects { return trip(goByAir + stay + `{name: both, ` + fields + `}`) }
	checkRefusals(t, []refusalCase{
		{"of one", join(`allOf: [go]`), "JoinTooSmall trip tasks[2].allOf alone"},
		{"of one, twice", join(`allOf: [go, go]`), "JoinTooSmall trip tasks[2].allOf alone"},
		{"of none", join(`allOf: []`), "JoinTooSmall trip tasks[2].allOf alone"},
		{"of itself", join(`allOf: [both, go]`), "JoinSelf trip tasks[2].allOf[0] alone"},
		{"of an absent task", join(`allOf: [go, eat]`), "UnknownTask trip tasks[2].allOf[1] alone"},
		{"required", join(`allOf: [go, stay], required: true`), "JoinField trip tasks[2].required alone"},
		{"label", join(`allOf: [go, stay], label: Both`), "JoinField trip tasks[2].label alone"},
		{"after", join(`allOf: [go, stay], after: [both]`), "JoinField trip tasks[2].after alone"},
		{"guards", join(`allOf: [go, stay], guards: [{check: "true", message: m}]`), "JoinField trip tasks[2].guards alone"},
		{"params", join(`allOf: [go, stay], params: {booking: 1}`), "ParamsMisplaced trip tasks[2].params alone"},
	})
}

func TestPlaybookReferences(t *testing.T) {
	with := func(fields string) objects { return objects{"Playbook/trip": fields + `, tasks: [` + goByAir + `]`} }
	guarded := func(task, check string) objects {
		return trip(strings.TrimSuffix(task, "}, ") + `, guards: [{check: "` + check + `", message: m}]}`)
	}
	checkRefusals(t, []refusalCase{
		{"activation profile", with(`activation: {profiles: [boss]}`), "UnknownProfile trip activation.profiles[0] others"},
		{"abandon profile", with(`abandon: {profiles: [manager, boss]}`), "UnknownProfile trip abandon.profiles[1] others"},
		{"exclusive skill with no task", with(`activation: {exclusiveSkills: [hotel]}`), "SkillNotInPlaybook trip activation.exclusiveSkills[0] alone"},
		{"unknown exclusive skill", with(`activation: {exclusiveSkills: [ferry]}`), "UnknownSkill trip activation.exclusiveSkills[0] others"},
		{"exclusive skill misspelt in its task", objects{"Playbook/trip": `activation: {exclusiveSkills: [flight]}, tasks: [{name: go, skill: fligth}]`},
			"UnknownSkill trip tasks[0].skill others"},
		{"activation reads the clock", with(`activation: {when: "$now.Hour() > 8"}`), "ExpressionInvalid trip activation.when alone"},
		{"submit guard reads arguments", with(`submitGuards: [{check: "$args.ok", message: m}]`), "ExpressionInvalid trip submitGuards[0].check alone"},
		{"submit guard reads no skill", with(`submitGuards: [{check: "$read[tides].low", message: m}]`), "UnknownSkill trip submitGuards[0].check others"},
		{"task guard reads its skill's lookup", guarded(goByAir, `$lookup.fare.open && $args.ok`), ""},
		{"one method lacks the lookup", guarded(goAnyWay, `$lookup.fare.open && $lookup.fare.low`), "ExpressionInvalid trip tasks[0].guards[0].check others"},
		{"task guard reads an item with no offers", guarded(goByAir, `$item.a < $item.b`), "ExpressionInvalid trip tasks[0].guards[0].check others"},
	})
}
