package compiler_test

import (
	"slices"
	"strings"
	"testing"
)

const (
	aRead  = `invoke: {tool: t}, `
	aWrite = `kinds: [{name: visa}], `
)

func TestSkills(t *testing.T) {
	long := strings.Repeat("v", 65)
	checkRefusals(t, []refusalCase{
		{"a read with no invoke", skill(``), "Invalid visa invoke alone"},
		{"submit with no kinds", trip(`{name: ask, skill: visa}, {name: go, skill: flight, when: "'visa' in $selection.kinds"}`).
			and("Skill/visa", `submit: [{name: file, tool: t}]`), "Invalid visa submit alone"},
		{"an immediate read", skill(aRead + `immediate: true`), "Invalid visa immediate alone"},
		{"offers on some kinds", skill(aRead + `kinds: [{name: a, offers: $response}, {name: b}]`), "Invalid visa kinds[1].offers alone"},
		{"offers with no invoke", skill(`kinds: [{name: a, offers: $response}]`), "Invalid visa invoke alone"},
		{"offers with item", skill(aRead + `kinds: [{name: a, offers: $response, item: {}}]`), "Invalid visa kinds[0].item alone"},
		{"offers that are plain text", skill(aRead + `kinds: [{name: a, offers: response.list}]`), "Invalid visa kinds[0].offers alone"},
		{"keep on a notify", skill(aWrite + `submit: [{name: a, tool: t, mode: notify, keep: {id: $response}}]`), "Invalid visa submit[0].keep alone"},
		{"a header in capitals", skill(aWrite + `submit: [{name: a, tool: t, keep: {id: $headers.Location}}]`), "ExpressionInvalid visa submit[0].keep.id alone"},
		{"a long tool name", objects{"Skill/" + long: aRead}, "Invalid " + long + " toolName alone"},
		{"a schema that does not compile", skill(aRead + `input: {type: object, required: 1}`), "Invalid visa input alone"},
		{"a root combinator", skill(aRead + `input: {type: object, anyOf: [{required: [a]}]}`), "Invalid visa input.anyOf alone"},
		{"a call for no kind", skill(aWrite + `submit: [{name: a, tool: t, kinds: [seat]}]`), "UnknownKind visa submit[0].kinds[0] alone"},
		{"a tool of Convoy's own", skill(aRead + `toolName: get_selection`), "DuplicateName visa toolName alone"},
		{"another skill's tool", skill(aRead + `toolName: fares`), "DuplicateName visa toolName others"},
		{"another skill's kind", skill(`kinds: [{name: seat}]`), "DuplicateName visa kinds[0].name others"},
		{"two kinds with the same name", skill(`kinds: [{name: a}, {name: a}]`), "DuplicateName visa kinds[1].name alone"},
		{"two calls with the same name", skill(aWrite + `submit: [{name: a, tool: t}, {name: a, tool: t}]`), "DuplicateName visa submit[1].name alone"},
		{"two params with the same name", skill(aRead + `params: [{name: a, default: 1}, {name: a, default: 2}]`), "DuplicateName visa params[1].name alone"},
		{"two lookups with the same name", skill(aRead + `lookups: [{name: a, tool: t}, {name: a, tool: t}]`), "DuplicateName visa lookups[1].name alone"},
		{"two facts with the same name", skill(aRead + `remember: [{name: a, value: 1}, {name: a, value: 2}]`), "DuplicateName visa remember[1].name alone"},
		{"unknown profile", skill(aRead + `profiles: [boss]`), "UnknownProfile visa profiles[0] others"},
		{"unknown upstream", skill(aRead + `lookups: [{name: a, tool: t, upstream: crm}]`), "UnknownUpstream visa lookups[0].upstream others"},
		{"unknown dependency", skill(aRead + `dependsOn: [passport]`), "UnknownSkill visa dependsOn[0] later"},
		{"unknown playbook", skill(aWrite + `autoTrigger: tour`), "UnknownPlaybook visa autoTrigger later"},
		{"a write that triggers a playbook without it", trip(goByAir).and("Skill/visa", aWrite+`autoTrigger: trip`), "SkillNotInPlaybook visa autoTrigger others"},
		{"a read may trigger any playbook", trip(goByAir).and("Skill/visa", aRead+`autoTrigger: trip`), ""},
	})
}

func TestNamesInExpressions(t *testing.T) {
	guard := func(check string) objects { return skill(aRead + `guards: [{check: "` + check + `", message: m}]`) }
	second := func(argument string) objects {
		return skill(`kinds: [{name: a}, {name: b}], submit: [{name: one, tool: t, keep: {ref.id: $response}}, {name: only-a, tool: t, kinds: [a], keep: {ref: $response}},
			{name: two, tool: t, kinds: [b], args: {x: "` + argument + `"}}]`)
	}
	const inGuard, inCall = "ExpressionInvalid visa guards[0].check ", "ExpressionInvalid visa submit[2].args.x alone"
	checkRefusals(t, []refusalCase{
		{"no such lookup", guard(`$lookup.a.x == $lookup.a.y`), inGuard + "alone"},
		{"a later lookup", skill(aRead + `lookups: [{name: a, tool: t, args: {x: $lookup.b}}, {name: b, tool: t}]`), "ExpressionInvalid visa lookups[0].args.x alone"},
		{"no such read", guard(`$read[passport].ok`), "UnknownSkill visa guards[0].check later"},
		{"the answer of a write", guard(`$read[flight].ok`), inGuard + "others"},
		{"no such field of the caller", guard(`$caller.name == 'a'`), inGuard + "alone"},
		{"no such field of the selection", guard(`len($selection.lines) == 0`), inGuard + "alone"},
		{"an earlier call's output", second(`$kept.one.ref.id`), ""},
		{"no such param", second(`$params.a`), inCall},
		{"no such call", second(`$kept.zero.ref`), inCall},
		{"no such output", second(`$kept.one.price`), inCall},
		{"its own call", second(`$kept.two.ref`), inCall},
		{"a call of other lines", second(`$kept['only-a'].ref`), inCall},
	})
}

func TestVariablesAllowedInEachField(t *testing.T) {
	const room = "$caller profiles $memory $history $said $read $now "
	const submit = room + "$item $args $values $params $kept $submitted $selection"
	all := strings.Fields(submit + " $each $lookup $response $items")
	for _, field := range []struct{ id, spec, allowed string }{
		{"Station/agency", upstream + `, profiles: [{name: p, when: X}]`, "$caller"},
		{"Playbook/tour", `activation: {when: X}, tasks: [` + stay + `]`, "$caller profiles $memory $history $said"},
		{"Playbook/tour", `submitGuards: [{check: X, message: m}], tasks: [` + stay + `]`, room + "$selection $values"},
		{"Playbook/tour", `tasks: [{name: a, skill: hotel, guards: [{check: X, message: m}]}]`, room + "$args $values $lookup $selection"},
		{"Skill/visa", aRead + `guards: [{check: X, message: m}]`, room + "$args $values $lookup $selection"},
		{"Skill/visa", aRead + `guards: [{check: X, message: m}], kinds: [{name: a, offers: []}]`, room + "$args $values $lookup $selection $item"},
		{"Skill/visa", aRead + `lookups: [{name: a, tool: t, args: {x: X}}]`, room + "$args $values $lookup"},
		{"Skill/visa", aRead + `lookups: [{name: a, tool: t, forEach: X}]`, room + "$args $values $lookup"},
		{"Skill/visa", aRead + `lookups: [{name: a, tool: t, forEach: [], args: {x: X}}]`, room + "$args $values $lookup $each"},
		{"Skill/visa", `invoke: {tool: t, args: {x: X}}`, room + "$args $values $lookup $params"},
		{"Skill/visa", aRead + `remember: [{name: a, value: X}]`, room + "$args $values $lookup $response"},
		{"Skill/visa", aWrite + `remember: [{name: a, value: X}]`, room + "$args $values $lookup $item $kept"},
		{"Skill/visa", aRead + `values: [{name: a, value: X}]`, room + "$args $values $lookup $selection"},
		{"Skill/visa", aWrite + `confirm: {when: X}`, room + "$args $values $lookup $selection $item"},
		{"Skill/visa", aWrite + `submit: [{name: a, tool: t}], readWhen: X`, "$args"},
		{"Skill/visa", aRead + `redact: [{paths: [a], when: X}]`, "$response"},
		{"Skill/visa", aRead + `kinds: [{name: a, offers: X}]`, room + "$response"},
		{"Skill/visa", aRead + `kinds: [{name: a, item: {x: X}}]`, room + "$args $values $lookup $response"},
		{"Skill/visa", `kinds: [{name: a, item: {x: X}}]`, room + "$args $values $lookup"},
		{"Skill/visa", `kinds: [{name: a, label: X}]`, room + "$item $args $values"},
		{"Skill/visa", aWrite + `submit: [{name: a, tool: t, groupBy: X}]`, submit},
		{"Skill/visa", aWrite + `submit: [{name: a, tool: t, args: {x: X}}]`, submit + " $items"},
		{"Skill/visa", aWrite + `submit: [{name: a, tool: t, keep: {x: X}}]`, submit + " $items $response"},
	} {
		for _, variable := range all {
			source := "(" + strings.NewReplacer("$submitted", "$submitted[go.book]", "$history", "$history[fares]").Replace(variable) + ")"
			if !strings.Contains(field.spec, "hen: X") && !strings.Contains(field.spec, "check: X") {
				source = "$" + source
			}
			_, err := trip(goByAir).and(field.id, strings.Replace(field.spec, "X", `"`+source+`"`, 1)).set().Station()
			if allowed := slices.Contains(strings.Fields(field.allowed), variable); allowed != (err == nil) {
				t.Errorf("%s in {%s}: allowed is %v, got %v", variable, field.spec, allowed, err)
			}
		}
	}
}

func TestStations(t *testing.T) {
	const secret = `secretKeyRef: {name: s, key: k}`
	server := func(fields string) objects {
		return objects{"Station/agency": `upstreams: [{name: gds, ` + fields + `}]`}
	}
	const address = `mcp: {url: "http://gds"}, `
	checkRefusals(t, []refusalCase{
		{"not http", server(`mcp: {url: "gds:8080/mcp"}`), "Invalid agency upstreams[0].mcp.url alone"},
		{"no address", server(`timeout: 1s`), "Invalid agency upstreams[0].mcp alone"},
		{"two addresses", server(address + `openAPI: {url: "http://gds", document: "http://gds/d"}`), "Invalid agency upstreams[0].openAPI alone"},
		{"a document in a file", server(`openAPI: {url: "http://gds", document: "file:///d.json"}`), "Invalid agency upstreams[0].openAPI.document alone"},
		{"credentials", server(`mcp: {url: "https://me:secret@gds"}`), "Invalid agency upstreams[0].mcp.url alone"},
		{"a header of the transport", server(address + `headers: [{name: MCP-Session-Id, ` + secret + `}]`), "Invalid agency upstreams[0].headers[0].name alone"},
		{"two headers with the same name", server(address + `headers: [{name: X-Key, ` + secret + `}, {name: x-key, ` + secret + `}]`), "DuplicateName agency upstreams[0].headers[1].name alone"},
		{"a zero timeout", server(address + `timeout: 0s`), "Invalid agency upstreams[0].timeout alone"},
		{"zero durations", station(`rooms: {idleTimeout: 0h}, audit: {retention: 0m}, calibration: {settleAfter: 0ms}`),
			"Invalid agency rooms.idleTimeout alone; Invalid agency audit.retention alone; Invalid agency calibration.settleAfter alone"},
		{"a token named anonymous", station(`auth: {anonymous: true, tokens: [{name: anonymous, ` + secret + `}]}`), "Invalid agency auth.tokens[0].name alone"},
		{"two tokens with the same name", station(`auth: {tokens: [{name: a, ` + secret + `}, {name: a, ` + secret + `}]}`), "DuplicateName agency auth.tokens[1].name alone"},
		{"no namespace", station(`auth: {serviceAccounts: {namespaces: ["*"]}}`), "Invalid agency auth.serviceAccounts.namespaces[0] alone"},
		{"two stores", station(`storage: {volume: {}, postgres: {secretKeyRef: {name: db, key: uri}}}`), "Invalid agency storage alone"},
		{"replicas on a volume", station(`runtime: {replicas: 2}`), "Invalid agency runtime.replicas alone"},
		{"no volume", station(`storage: {volume: {size: 0}}`), "Invalid agency storage.volume.size alone"},
		{"unknown profile", station(`events: {profiles: [robot]}`), "UnknownProfile agency events.profiles[0] alone"},
		{"a part of no kind", station(`selection: {parts: [{name: a, kinds: [cabin], maxItems: 1}]}`), "UnknownKind agency selection.parts[0].kinds[0] later"},
		{"a kind in two parts", station(`selection: {parts: [{name: a, kinds: [seat], maxItems: 1}, {name: b, kinds: [seat], maxItems: 2}]}`),
			"DuplicateName agency selection.parts[1].kinds[0] alone"},
		{"thresholds at their bounds", station(`guidance: {suggest: 1, enforce: 1, margin: 0}`), ""},
		{"suggest above the default enforce", station(`guidance: {suggest: 0.9}`), "Thresholds agency guidance.suggest alone"},
		{"suggest at zero", station(`guidance: {suggest: 0}`), "Thresholds agency guidance.suggest alone"},
		{"enforce below zero", station(`guidance: {enforce: -1}`), "Thresholds agency guidance.enforce alone"},
		{"enforce as a percentage", station(`guidance: {enforce: 85}`), "Thresholds agency guidance.enforce alone"},
		{"a negative margin", station(`guidance: {margin: -0.1}`), "Thresholds agency guidance.margin alone"},
	})
}

func TestSchemaErrorCausesNoFurtherRefusals(t *testing.T) {
	asked := trip(`{name: ask, skill: visa, kind: visa}, ` + bill("$submitted[ask.file].ref") + `{name: go, skill: flight, when: "'visa' in $selection.kinds"}`)
	const calls = `submit: [{name: file, tool: t, keep: {ref: $response}}]`
	checkRefusals(t, []refusalCase{
		{"misspelt kinds", asked.and("Skill/visa", `knids: [{name: visa}], `+calls), "Invalid visa knids alone"},
		{"kinds of the wrong type", asked.and("Skill/visa", `kinds: visa, `+calls), "Invalid visa kinds alone"},
		{"a kind with no name", asked.and("Skill/visa", `kinds: [{label: a}], `+calls), "Invalid visa kinds[0].name alone"},
		{"calls as a mapping", asked.and("Skill/visa", aWrite+`submit: {file: {tool: t}}`), "Invalid visa submit alone"},
		{"tasks as a mapping", skill(aWrite+`autoTrigger: trip, params: [{name: a}]`).and("Playbook/trip", `tasks: {ask: {skill: visa}}`), "Invalid trip tasks alone"},
		{"snake case", trip(`{name: go, one_of: [{name: a, skill: flight}, {name: b, skill: train}]}, ` + billTheTrip), "Invalid trip tasks[0].one_of alone"},
		{"required in quotes", trip(maybeGo + `{name: stay, skill: hotel, required: "false", after: [go]}`), "Invalid trip tasks[1].required alone"},
		{"a task with no name", trip(`{skill: flight}, {name: stay, skill: hotel, after: [go]}`), "Invalid trip tasks[0].name alone"},
		{"upstreams of the wrong type", objects{"Station/agency": `upstreams: gds`}, "Invalid agency upstreams alone"},
		{"a duration in days", station(`audit: {retention: 90d}`), "Invalid agency audit.retention alone"},
		{"too many methods", trip(`{name: go, oneOf: [` + strings.Repeat(`{name: a, skill: flight}, `, 40) + `]}`), "Invalid trip tasks[0].oneOf alone"},
		{"other mistakes are still reported", trip(`{name: go, skill: ferry, colour: red, after: [pack]}`),
			"Invalid trip tasks[0].colour alone; UnknownSkill trip tasks[0].skill others; UnknownTask trip tasks[0].after[0] alone"},
	})
}
