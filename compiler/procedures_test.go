package compiler_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	look = `{name: look, read: fares}, `
	fly  = `{name: fly, skill: flight}`
	// leg is a sub-playbook with a subject and a result.
	leg = `result: {ref: "$submitted[fly.book].ref"}, tasks: [{name: fly, skill: flight, subject: {city: $args.city}}]`
)

func withLeg(tasks string) objects { return trip(tasks).and("Playbook/leg", leg) }

func TestTheFormsOfATask(t *testing.T) {
	checkRefusals(t, []refusalCase{
		{"a read and a playbook", withLeg(`{name: a, read: fares, playbook: leg}`), "TaskForm trip tasks[0] alone"},
		{"a write as a read step", trip(`{name: a, read: flight}`), "TaskForm trip tasks[0].read others"},
		{"an unknown read", trip(`{name: a, read: fairs}`), "UnknownSkill trip tasks[0].read others"},
		{"a method with no form", trip(`{name: a, oneOf: [{name: x}, {name: z, skill: train}]}`), "TaskForm trip tasks[0].oneOf[0] alone"},
		{"reads and writes in one choice", trip(`{name: a, oneOf: [{name: x, skill: train}, {name: z, read: fares}]}`), "TaskForm trip tasks[0].oneOf[1] alone"},
		{"one read in several steps", trip(look + `{name: fly, skill: flight, after: [look]}, {name: check, read: fares, after: [fly]}`), ""},
		{"an exit that is a read", trip(`{name: a, read: fares, exit: true}`), "OrphanField trip tasks[0].exit alone"},
		{"restage on a read", trip(`{name: a, read: fares, restage: true}`), "OrphanField trip tasks[0].restage alone"},
		{"restage on a sub-playbook", withLeg(`{name: a, playbook: leg, restage: true}`), "OrphanField trip tasks[0].restage alone"},
		{"restage on a join", trip(look + fly + `, {name: a, allOf: [look, fly], restage: true}`), "OrphanField trip tasks[2].restage alone"},
		{"params on a read", trip(`{name: a, read: fares, params: {x: $subject.x}}`), "OrphanField trip tasks[0].params alone"},
		{"forEach on a write", trip(`{name: a, skill: flight, forEach: [1]}`), "OrphanField trip tasks[0].forEach alone"},
		{"guards on a sub-playbook", withLeg(`{name: a, playbook: leg, guards: [{check: "true", message: m}]}`), "OrphanField trip tasks[0].guards alone"},
		{"a subject on a join", trip(look + fly + `, {name: a, allOf: [look, fly], subject: {x: $args.x}}`), "OrphanField trip tasks[2].subject alone"},
		{"an interval without until", trip(`{name: a, read: fares, onOpen: {interval: 1s}}`), "OrphanField trip tasks[0].onOpen.interval alone"},
		{"an interval of zero", trip(`{name: a, read: fares, until: $response.ok, onOpen: {interval: 0s}}`), "Invalid trip tasks[0].onOpen.interval alone"},
		{"a fallback without the model", trip(`{name: a, fallback: x, oneOf: [{name: x, skill: train}, {name: z, skill: flight}]}`), "OrphanField trip tasks[0].fallback alone"},
		{"a method without an intent", trip(`{name: a, choose: clm, oneOf: [{name: x, skill: train, intent: slowly}, {name: z, skill: flight}]}`),
			"Invalid trip tasks[0].oneOf[1].intent alone"},
		{"a required task after a required exit", trip(`{name: out, skill: train, exit: true, required: true}, {name: a, skill: flight, after: [out]}`),
			"Invalid trip tasks[1].after[0] alone"},
		{"a required task after an exit", trip(`{name: out, skill: train, exit: true}, {name: a, skill: flight, after: [out]}`),
			"RequiredAfterOptional trip tasks[1].after[0] alone"},
		{"an unknown dependency", trip(`{name: a, skill: flight, dependsOn: [fairs]}`), "UnknownSkill trip tasks[0].dependsOn[0] others"},
		{"an immediate task that depends on a staged write", trip(`{name: a, skill: page, dependsOn: [flight]}`), "ImmediateAfterStaged trip tasks[0].dependsOn[0] others"},
		{"an immediate write after a read after a staged write", trip(fly + `, {name: look, read: fares, after: [fly]}, {name: a, skill: page, after: [look]}`), ""},
	})
}

func TestWhatAPlaybooksExpressionsRead(t *testing.T) {
	withValues := func(values, tasks string) objects {
		return objects{"Playbook/trip": "values: [" + values + "], tasks: [" + tasks + "]"}
	}
	checkRefusals(t, []refusalCase{
		{"kinds beside a read", trip(look + fly + `, {name: a, skill: hotel, when: "'seat' in $selection.kinds and $read[look].far"}`), ""},
		{"the whole selection beside a read", trip(look + `{name: a, skill: hotel, when: "len($selection.items) > $read[look].n"}`), "WhenUnreadable trip tasks[1].when alone"},
		{"the result of a write", trip(fly + `, {name: a, skill: hotel, when: "$result[fly].far"}`), "WhenUnreadable trip tasks[1].when alone"},
		{"a when on a later step", trip(`{name: a, skill: hotel, when: "$read[look].far"}, {name: look, read: fares, after: [a]}`), "Cycle trip tasks[1].after[0] alone"},
		{"an until on its own answer", trip(`{name: look, read: fares, until: "$read[look].ok"}`), "Cycle trip tasks[0] alone"},
		{"a lookup in the guard of a read step", trip(`{name: look, read: fares, guards: [{check: $lookup.fare.ok, message: m}]}`),
			"ExpressionInvalid trip tasks[0].guards[0].check alone"},
		{"a skill's last answer in a guard", trip(`{name: a, skill: flight, guards: [{check: "$read[fares].ok", message: m}]}`), ""},
		{"a skill's last answer in a value", withValues(`{name: v, value: "$read[fares].ok"}`, fly), "ExpressionInvalid trip values[0].value alone"},
		{"a later value", withValues(`{name: v, value: $values.w}, {name: w, value: 1}`, fly), "ExpressionInvalid trip values[0].value alone"},
		{"a value twice", withValues(`{name: v, value: 1}, {name: v, value: 2}`, fly), "DuplicateName trip values[1].name alone"},
		{"an output that is not kept", withValues(`{name: v, value: "$submitted[fly.book].id"}`, fly), "UnknownOutput trip values[0].value others"},
		{"an optional step through a value", withValues(`{name: v, value: "$read[look].far"}`, `{name: look, read: fares, required: false}, {name: a, skill: hotel, when: $values.v}`),
			"RequiredReadsOptional trip tasks[1].when alone"},
		{"a calculation in a param", trip(look + `{name: a, skill: invoice, params: {booking: "$read[look].n + 1"}}`), "BindingForm trip tasks[1].params.booking alone"},
		{"a conditional step through a value", withValues(`{name: v, value: "$read[more].ref"}`,
			look+`{name: more, read: fares, when: "$read[look].far"}, {name: a, skill: invoice, params: {booking: $values.v}}`), "BindingToConditional trip tasks[2].params.booking alone"},
		{"a conditional step with a default", withValues(`{name: v, value: "$read[more]?.ref ?? 'none'"}`,
			look+`{name: more, read: fares, when: "$read[look].far"}, {name: a, skill: invoice, params: {booking: $values.v}}`), ""},
		{"$item for a skill without offers", trip(`{name: a, skill: flight, subject: {city: $item.city}}`), "ExpressionInvalid trip tasks[0].subject.city others"},
		{"an undo of its own output", skill(`kinds: [{name: visa}], submit: [{name: ask, tool: ask, keep: {id: $response.id}, undo: {tool: drop, args: {id: $kept.ask.id}}}]`), ""},
		{"an undo without a tool", skill(`kinds: [{name: visa}], submit: [{name: ask, tool: ask, undo: {args: {id: 1}}}]`), "OrphanField visa submit[0].undo.tool alone"},
		{"an undo on another server", skill(`kinds: [{name: visa}], submit: [{name: ask, tool: ask, undo: {upstream: other, tool: drop}}]`), "UnknownUpstream visa submit[0].undo.upstream others"},
	})
}

func TestSubPlaybooks(t *testing.T) {
	chain := func(depth int) objects {
		all := objects{"Playbook/p1": "tasks: [" + fly + "]"}
		for i := 2; i <= depth; i++ {
			all[fmt.Sprint("Playbook/p", i)] = fmt.Sprintf("tasks: [{name: a, playbook: p%d}]", i-1)
		}
		return all
	}
	repeated := func(count int, task string) string {
		tasks := make([]string, count)
		for i := range tasks {
			tasks[i] = fmt.Sprintf("{name: t%d, %s}", i, task)
		}
		return strings.Join(tasks, ", ")
	}
	reads := "tasks: [" + repeated(64, "read: fares") + "]"
	checkRefusals(t, []refusalCase{
		{"four deep", chain(4), ""},
		{"five deep", chain(5), "Invalid p5 tasks[0].playbook others"},
		{"256 steps", trip(repeated(4, "playbook: reads")).and("Playbook/reads", reads), ""},
		{"257 steps", trip(repeated(4, "playbook: reads")+", "+fly).and("Playbook/reads", reads), "Invalid trip tasks[3].playbook others"},
		{"201 runs", withLeg(`{name: a, playbook: leg, forEach: [` + strings.Repeat("1, ", 200) + `1]}`), "Invalid trip tasks[0].forEach alone"},
		{"itself", trip(`{name: a, playbook: trip}`), "Cycle trip tasks[0].playbook alone"},
		{"a loop", trip(`{name: a, playbook: leg}`).and("Playbook/leg", `tasks: [{name: a, playbook: trip}]`), "Cycle trip tasks[0].playbook others"},
		{"one that comes later", trip(`{name: a, playbook: leg}`), "UnknownPlaybook trip tasks[0].playbook later"},
		{"one in audit mode", trip(`{name: a, playbook: leg}`).and("Playbook/leg", "enforcement: audit, "+leg), "Invalid trip tasks[0].playbook others"},
		{"a variable that it does not have", withLeg(`{name: a, playbook: leg, subject: {town: Lyon}}`), "ExpressionInvalid trip tasks[0].subject.town others"},
		{"a variable that only its parent sets", trip(`{name: a, playbook: leg, subject: {city: Lyon}}`).
			and("Playbook/leg", `tasks: [{name: look, read: fares, onOpen: {args: {to: $subject.city}}}]`), ""},
		{"$each without forEach", withLeg(`{name: a, playbook: leg, subject: {city: $each}}`), "ExpressionInvalid trip tasks[0].subject.city alone"},
		{"a result that it does not have", withLeg(`{name: a, playbook: leg}, {name: b, skill: invoice, params: {booking: "$result[a].id"}}`), "UnknownOutput trip tasks[1].params.booking others"},
		{"a call of a sub-playbook", withLeg(`{name: a, playbook: leg}, {name: b, skill: invoice, params: {booking: "$submitted[a.book].ref"}}`), "UnknownCall trip tasks[1].params.booking alone"},
		{"the same one twice", withLeg(`{name: a, playbook: leg}, {name: b, playbook: leg, after: [a]}`), "SkillReused trip tasks[1].playbook others"},
		{"the same one again", withLeg(`{name: a, playbook: leg}, {name: b, playbook: leg, after: [a], again: true}`), ""},
		{"an immediate write after its staged one", withLeg(`{name: a, playbook: leg}, {name: b, skill: page, after: [a]}`), "ImmediateAfterStaged trip tasks[1] others"},
		{"an immediate write after a staged one, with a sub-playbook between", trip(fly+`, {name: a, playbook: leg, after: [fly]}, {name: b, skill: page, after: [a]}`).
			and("Playbook/leg", `tasks: [{name: stay, skill: hotel, required: false}]`), "ImmediateAfterStaged trip tasks[2] others"},
		{"an immediate write after its runs", withLeg(`{name: a, playbook: leg, forEach: [1]}, {name: b, skill: page, after: [a]}`), ""},
	})
}

func TestAProcedureThatCanNeverComplete(t *testing.T) {
	oneWay := func(o objects) objects {
		return o.and("Station/agency", upstream+`, selection: {parts: [{name: way, kinds: [seat, berth], maxItems: 1}]}`)
	}
	checkRefusals(t, []refusalCase{
		{"rivals on both sides of a read", oneWay(trip(fly + `, {name: look, read: fares, after: [fly]}, {name: ride, skill: train, after: [look]}`)), "Invalid trip tasks others"},
		{"a rival in a sub-playbook", oneWay(withLeg(`{name: a, playbook: leg}, {name: ride, skill: train}`)), "Invalid trip tasks others"},
		{"rivals of which an answer skips one", oneWay(trip(look + fly + `, {name: ride, skill: train, when: "$read[look].strike"}`)), ""},
		{"a rival after finishWhen", oneWay(trip(fly + `, {name: look, read: fares, finishWhen: $response.ok}, {name: ride, skill: train, after: [look]}`)), ""},
		{"one skill again in a part with one place", oneWay(trip(fly + `, {name: back, skill: flight, again: true, after: [fly]}`)), ""},
		{"a task that only the later line calls for", trip(`{name: stay, skill: hotel, when: "'seat' in $selection.kinds"}, {name: fly, skill: flight, after: [stay]}`), ""},
		{"a line that is sent before a later one rules it out", trip(`{name: fly, skill: flight, when: "'room' not in $selection.kinds"},
			{name: look, read: fares, after: [fly]}, {name: stay, skill: hotel, after: [look], when: "'seat' in $selection.kinds"}`), ""},
	})
}

func TestNoWayOut(t *testing.T) {
	const tasks = `tasks: [{name: visa, skill: visa}, {name: look, read: fares, after: [visa]}, {name: fly, skill: flight, after: [look]}`
	undoable := skill(`kinds: [{name: visa}], submit: [{name: ask, tool: ask, undo: {}}, {name: tell, tool: tell, mode: notify}]`)
	for spec, want := range map[string]bool{
		tasks + `]`:                    true,
		tasks + `], undoOn: [failure]`: true,
		tasks + `, {name: stay, skill: hotel}], undoOn: [leave]`: true,
		tasks + `], undoOn: [leave]`:                             false,
		tasks + `], abandon: {profiles: [manager]}`:              false,
		tasks + `, {name: out, skill: train, exit: true}]`:       false,
	} {
		result, err := undoable.and("Playbook/trip", spec).set().Compile()
		if got := strings.Contains(fmt.Sprint(result.Warnings), "NoWayOut"); err != nil || len(result.Refusals) > 0 || got != want {
			t.Errorf("%s: got %v, %v and %v, want the warning to be %t", spec, result.Warnings, result.Refusals, err, want)
		}
	}
}
