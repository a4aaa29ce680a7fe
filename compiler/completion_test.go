package compiler_test

import "testing"

func TestAPlaybookThatCanNeverComplete(t *testing.T) {
	const (
		refused = "Invalid trip tasks others"
		both    = `{name: fly, skill: flight}, {name: ride, skill: train}`
	)
	inOnePart := func(o objects, places string) objects {
		return o.and("Station/agency", upstream+`, selection: {parts: [{name: way, kinds: [seat, berth], maxItems: `+places+`}]}`)
	}
	checkRefusals(t, []refusalCase{
		{"two required tasks with one place", inOnePart(trip(both), "1"), refused},
		{"two required tasks with two places", inOnePart(trip(both), "2"), ""},
		{"rivals in one choice", inOnePart(trip(`{name: go, oneOf: [{name: fly, skill: flight}, {name: ride, skill: train}]}`), "1"), ""},
		{"a task that calls for its rival", inOnePart(trip(`{name: fly, skill: flight}, {name: ride, skill: train, when: "'seat' in $selection.kinds"}`), "1"), refused},
		{"whens that undo each other", trip(`{name: fly, skill: flight, when: "'room' not in $selection.kinds"},
			{name: stay, skill: hotel, when: "'seat' in $selection.kinds"}`), refused},
		{"whens that exclude each other", trip(`{name: fly, skill: flight, when: "'room' not in $selection.kinds"},
			{name: stay, skill: hotel, when: "'seat' not in $selection.kinds"}`), ""},
		{"a task that unseats the method that it waits for", trip(`{name: stay, skill: hotel, after: [go]}, {name: go, choose: rule,
			oneOf: [{name: fly, skill: flight, when: "'room' not in $selection.kinds"}, {name: ride, skill: train}]}`), refused},
		{"a kind of no task as the way out", trip(`{name: fly, skill: flight, when: "'room' not in $selection.kinds"},
			{name: stay, skill: hotel, when: "'seat' in $selection.kinds and 'bill' not in $selection.kinds"}`), ""},
	})
}
