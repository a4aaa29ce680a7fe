package expression_test

import (
	"strconv"
	"strings"
	"testing"

	. "convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

func TestAConditionDoesNotMistakeAWrapperForTheAnswer(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ source, answer, want string }{
		{`X != 'closed'`, `{"result": "closed"}`, refused},
		{`X == 'open'`, `{"result": "open"}`, refused},
		{`string(X) != '7'`, `{"result": 7}`, refused},
		{`X != 7`, `{"result": "7"}`, refused},
		{`X != true`, `{"result": true}`, refused},
		{`X != nil`, `{"result": null}`, refused},
		{`'ann' not in X`, `{"result": ["ann"]}`, refused},
		{`len(X) > 0`, `{"result": []}`, refused},
		{`len(X) > 0`, `{"result": null}`, refused},
		{`X?.frozen != true`, `{"result": {"frozen": true}}`, refused},
		{`not (X.frozen ?? false)`, `{"result": {"frozen": true}}`, refused},
		{`none(X, # == 'closed')`, `[{"result": "open"}, {"result": "closed"}]`, refused},

		{`X != 'closed'`, `{"result": "open"}`, "true"},
		{`X == 'open'`, `{"result": "closed"}`, "false"},
		{`X != nil`, `{"result": "open"}`, "true"},
		{`'error' not in X`, `{"result": {"id": 1}}`, "true"},
		{`X.result != 'closed'`, `{"result": "closed"}`, "false"},
		{`'result' in X`, `{"result": "open"}`, "true"},
		{`all(X, .result == 'open')`, `[{"result": "open"}]`, "true"},
		{`X != 'closed'`, `{"result": "closed", "id": 1}`, "true"},
	} {
		for _, variable := range []Variable{Lookup, LastRead, Memory, Item, Response} {
			read, value := string(variable)+".x", `{"x": `+c.answer+`}`
			if variable == Response {
				read, value = string(variable), c.answer
			}
			source := strings.ReplaceAll(c.source, "X", read)
			compiled, err := CompileCondition(source, variable)
			if err != nil {
				t.Fatalf("%s does not compile: %v", source, err)
			}
			given := data(t, value)
			holds, err := compiled.Holds(Env{}.With(variable, given))
			got := strconv.FormatBool(holds)
			if err != nil && !holds && strings.Contains(err.Error(), "add .result") {
				got = refused
			} else if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("%s with %s gave %s, want %s", source, c.answer, got, c.want)
			}
			if !Equal(given, data(t, value)) {
				t.Errorf("%s changed its data to %s", source, exactjson.Encode(given))
			}
		}
	}
}

func TestAnArgumentOrAFactNamedResultIsNotAWrapper(t *testing.T) {
	compiled, err := CompileCondition(`$args?.force != true and len($args) == 1 and len($memory) == 1`, Args, Memory)
	if err != nil {
		t.Fatal(err)
	}
	value := data(t, `{"result": "passed"}`)
	if holds, err := compiled.Holds(Env{}.With(Args, value).With(Memory, value)); !holds || err != nil {
		t.Errorf("it gave %v, %v", holds, err)
	}
}
