package compiler_test

import (
	"testing"

	"convoy.dev/convoy/compiler"
)

func checkWarnings(t *testing.T, cases []refusalCase) {
	t.Helper()
	for _, c := range cases {
		if _, report := compiler.Compile(c.given.station(t).Input); summaries(report.Warnings) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, summaries(report.Warnings), c.want)
		}
	}
}

func TestSerialLookup(t *testing.T) {
	const guard = `guards: [{check: $lookup.quota.open, message: closed}]`
	const first, second = "SerialLookup visa lookups[0] others", "SerialLookup visa lookups[1] others"
	guarded := func(lookups string) objects {
		return skill(aWrite+`lookups: [`+lookups+`], `+guard).and("Skill/fares", aRead+`remember: [{name: country, value: $response}]`)
	}
	unguarded := skill(aWrite + `lookups: [{name: quota, tool: quota}]`)
	checkWarnings(t, []refusalCase{
		{"no arguments", guarded(`{name: quota, tool: quota}`), first},
		{"locked on purpose, but for everyone", guarded(`{name: quota, tool: quota, args: {of: FR}, lock: true}`), first},
		{"not locked", guarded(`{name: quota, tool: quota, lock: false}`), ""},
		{"an argument", guarded(`{name: quota, tool: quota, args: {of: $args.country}}`), ""},
		{"an argument through forEach", guarded(`{name: quota, tool: quota, forEach: $args.countries, args: {of: $each}}`), ""},
		{"an argument through a lookup", guarded(`{name: who, tool: who, args: {id: $args.id}}, {name: quota, tool: quota, args: {of: $lookup.who.country}}`), ""},
		{"beside a lookup with an argument", guarded(`{name: who, tool: who, args: {id: $args.id}}, {name: quota, tool: quota}`), second},
		{"read through a lookup", guarded(`{name: year, tool: year}, {name: quota, tool: quota, args: {of: $args.country, in: $lookup.year}}`), first},
		{"a fact of the room", guarded(`{name: quota, tool: quota, args: {of: $memory.country}}`), first},
		{"a fact of the room, on purpose", guarded(`{name: quota, tool: quota, args: {of: $memory.country}, lock: true}`), ""},
		{"no guard reads it", unguarded, ""},
		{"a task's guard reads it", unguarded.and("Playbook/trip", `activation: {intent: go}, tasks: [{name: ask, skill: visa, `+guard+`}]`), first},
		{"a read", skill(`invoke: {tool: visa}, lookups: [{name: quota, tool: quota}], ` + guard), ""},
	})
}

func TestGroupDropsLines(t *testing.T) {
	grouped := func(args string) objects {
		return skill(`kinds: [{name: stamp}], submit: [{name: ask, tool: ask, groupBy: $item.embassy, args: {` + args + `}}]`)
	}
	checkWarnings(t, []refusalCase{
		{"only the first line", grouped(`at: $item.embassy, passport: $item.passport`), "GroupDropsLines visa submit[0].args others"},
		{"only what the lines share", grouped(`at: $item.embassy.id`), ""},
		{"every line", grouped(`at: $item.city, all: $items`), ""},
		{"an undo of the first line", grouped(`all: $items}, undo: {tool: drop, args: {passport: $item.passport}`), "GroupDropsLines visa submit[0].undo others"},
		{"an undo with no args", grouped(`all: $items}, undo: {tool: drop`), "GroupDropsLines visa submit[0].undo others"},
		{"an undo of the group", grouped(`all: $items}, undo: {tool: drop, args: {at: $item.embassy}`), ""},
	})
}

func TestArgumentMisspelt(t *testing.T) {
	reading := func(name string) objects {
		return skill(`input: {type: object, properties: {country: {}}}, invoke: {tool: visa, args: {of: $args.` + name + `}}`)
	}
	checkWarnings(t, []refusalCase{
		{"a typo", reading("contry"), "ArgumentMisspelt visa invoke.args.of others"},
		{"declared", reading("country"), ""},
		{"another name", reading("note"), ""},
	})
}
