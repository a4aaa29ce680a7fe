package expression_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	. "convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

var everything = []Variable{Args, Memory, LastRead, Submitted, Now, Item, Params}

func environment(t testing.TB) Env {
	t.Helper()
	return Env{}.
		With(Args, data(t, `{"price": 0.1, "fee": 0.20, "big": 9007199254740993, "one": 1.0, "none": null, "text": "5",
			"huge": 1e9999, "ids": ["a", "b", "a"], "rows": [{"n": 10, "k": 1}, {"n": 9, "k": 1.0}, {"n": 0.5, "k": 2}]}`)).
		With(Memory, data(t, `{}`)).With(Item, data(t, `{}`)).With(Params, data(t, `{}`)).
		With(LastRead, data(t, `{"3d-print": {"ok": true}}`)).
		With(Submitted, data(t, `{"le-geste.pay": {"id": 7}}`)).
		With(Now, time.Date(2026, 3, 2, 15, 0, 0, 0, time.UTC))
}

func data(t testing.TB, text string) any {
	t.Helper()
	value, err := exactjson.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func evaluate(t *testing.T, source string) (string, error) {
	t.Helper()
	compiled, err := Compile(source, everything...)
	if err != nil {
		t.Fatalf("%s does not compile: %v", source, err)
	}
	value, err := compiled.Value(environment(t))
	if err != nil {
		return "", err
	}
	return string(exactjson.Encode(value)), nil
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		`0.1 + 0.2 == 0.3`:                                     `true`,
		`$args.price + $args.fee`:                              `0.3`,
		`$args.fee`:                                            `0.20`,
		`$args.big`:                                            `9007199254740993`,
		`$args.big == 9007199254740992`:                        `false`,
		`9223372036854775807 + 1`:                              `9223372036854775808`,
		`0.10000000000000000001 > 0.1`:                         `true`,
		`'é' + 'è' == "éè" ? 1.50 : .5`:                        `1.5`,
		`[1 / 4, 7 % 4, 2 ** 70, 4 ^ 0.5, -.5]`:                `[0.25,3,1180591620717411303424,2,-0.5]`,
		`1 / 3`:                                                `0.3333333333333333333333333333333333`,
		`0 < $args.price < 1`:                                  `true`,
		`$args.one in [1, 2]`:                                  `true`,
		`[$args.one, {a: 2}] == [1, {a: 2.0}]`:                 `true`,
		`'ids' in $args && 'z' not in $args.ids`:               `true`,
		`$args.rows | sum(.n * 0.1)`:                           `1.95`,
		`sum([])`:                                              `0`,
		`max($args.rows | map(.n))`:                            `10`,
		`[min(3, $args.fee), mean([1, 2]), median([9, 1, 2])]`: `[0.20,1.5,2]`,
		`[round(2.5), floor(-0.5), ceil(0.1), int("7.9"), abs(-2)]`: `[3,-1,1,7,2]`,
		`$args.rows | sortBy(.n, "desc") | map(.n)`:                 `[10,9,0.5]`,
		`$args.rows | groupBy(.k) | values() | map(len(#))`:         `[2,1]`,
		`$args.rows | map(.k) | uniq() | len()`:                     `2`,
		`$args.rows | reduce(#acc + .n, 0)`:                         `19.5`,
		`[$args.ids[$args.one], $args.ids[-1], $args.ids[1:]]`:      `["b","a",["b","a"]]`,
		`take($args.ids, $args.one)`:                                `["a"]`,
		`all(0..len($args.ids) - 1, $args.ids[#] != "c")`:           `true`,
		`let n = len($args.ids); count($args.ids, # == "a") < n`:    `true`,
		`split("a,b", ",")[1] + string($args.big)`:                  `"b9007199254740993"`,
		`fromJSON("[9007199254740993]")[0]`:                         `9007199254740993`,
		`[$memory?.user, $memory?.a.b, $memory.a.b ?? 1]`:           `[null,null,1]`,
		`$memory.a ?? $memory.b ?? "c"`:                             `"c"`,
		`$args.none`:                                                `null`,
		`$read[3d-print].ok && $submitted[le-geste.pay].id == 7`:    `true`,
		`"$read[a-b]"`: `"$read[a-b]"`,
		`$now - date("2026-03-01") > duration("24h")`: `true`,
		`[$now.Hour(), $now.Weekday(), $now]`:         `[15,1,"2026-03-02T15:00:00Z"]`,
		`($now - date("2026-03-02")).Hours() + 0.1`:   `15.1`,
	} {
		if got, err := evaluate(t, source); got != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestEvaluationErrors(t *testing.T) {
	for source, want := range map[string]string{
		`$memory.user == $args.user`:             "$memory.user is absent",
		`$args?.rows[0].missing`:                 "is absent",
		`$args.ids[3]`:                           "is absent",
		`$args.none.field`:                       "is absent",
		`$args.rows | all(.absent)`:              "is absent",
		`$args.text < 10`:                        "a string and a number cannot be compared",
		`$args.none <= 10`:                       "nil and a number cannot be compared",
		`len($args.big) > 0`:                     "a number has no length",
		`all($args.text, false)`:                 "a string is not a list",
		`$args.price / 0`:                        "division by zero",
		`$args.huge + 1`:                         "exceeds the limit",
		`float("NaN" + $args.text[1:]) > 1`:      "not a finite number",
		`max($args.ids[3:])`:                     "the list is empty",
		`$args.text.Len()`:                       "only a time or a duration has methods",
		`all(1..2000, all(1..2000, true))`:       "limit",
		`reduce(1..64, #acc + #acc, $args.text)`: "more than the limit of 1000000 steps",
		`reduce(1..64, [#acc, #acc], [])`:        "more than the limit of 1000000 steps",
	} {
		if got, err := evaluate(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %s, %v; want an error with %q", source, got, err, want)
		}
	}
}

func TestAnErrorNeverQuotesAValue(t *testing.T) {
	env := Env{}.With(Args, data(t, `{"text": "(private", "list": [["private"], "private"]}`))
	for _, source := range []string{
		"date($args.text)", "date($args.text, '2006')", "date('2027', '2006', $args.text)", "duration($args.text)", "duration('1' + $args.text)",
		"timezone($args.text)", "'a' matches $args.text", "fromPairs($args.list)", "fromPairs($args.list[1:])", "fromPairs($args.text)", "$args[0:1]",
		"sort([1], $args.text)", "int($args.text)", "float($args.text)", "fromJSON($args.text)", "fromBase64($args.text)", "$args.text + 1",
	} {
		compiled, err := Compile(source, Args)
		if err != nil {
			t.Fatalf("%s does not compile: %v", source, err)
		}
		if _, err := compiled.Value(env); err == nil || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got the error %v", source, err)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		`$args.day ==`:                   "unexpected token",
		`$lookup.order`:                  "$lookup cannot be read here, where the variables are $args",
		`$env`:                           "$env cannot be read here",
		`pending`:                        "pending cannot be read here",
		`now()`:                          "read $now",
		`get($args, "a")`:                "not available",
		`follow($args)`:                  "there is no function follow",
		`$args.rows | map({id: .id})`:    "map(({id: .id}))",
		`map($args.é, { "é" : .id})`:     "map(({id: .id}))",
		`$args.day : 1`:                  "unexpected token",
		`len()`:                          "arguments",
		`let $args = 1; $args`:           "let cannot declare",
		strings.Repeat("1+", 1024) + "1": "limit of 2048 characters",
	} {
		if _, err := Compile(source, everything...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want an error with %q", source, err, want)
		}
	}
}

func TestOnlyTrueHolds(t *testing.T) {
	compiled, _ := Compile(`$args.text`, Args)
	if holds, err := compiled.Holds(environment(t)); holds || err == nil {
		t.Errorf("a string as a condition gave %v, %v", holds, err)
	}
}

func TestReads(t *testing.T) {
	compiled, _ := Compile(`$submitted[a-b.pay].id + $args.ids[$memory.n].x`, everything...)
	want := []Read{{Variable: Submitted, Path: []string{"a-b.pay", "id"}}, {Variable: Args, Path: []string{"ids"}}, {Variable: Memory, Path: []string{"n"}}}
	if !reflect.DeepEqual(compiled.Reads(), want) {
		t.Errorf("got %v, want %v", compiled.Reads(), want)
	}
}

func fields(t *testing.T, text string) Fields {
	t.Helper()
	compiled := Fields{}
	for key, value := range data(t, text).(map[string]any) {
		var err error
		if compiled[key], err = CompileTemplate(value, everything...); err != nil {
			t.Fatal(err)
		}
	}
	return compiled
}

func TestFields(t *testing.T) {
	object, err := fields(t, `{"body": "$args.rows[0]", "body.id": "$args.big", "a.b.c": "$$5", "sum": "$(1 + 1)",
		"plain": "a $args", "optional": "$item.note", "nested": {"list": ["$args.text", 1.0], "gone": "$args.gone"}}`).Object(environment(t))
	want := `{"a":{"b":{"c":"$5"}},"body":{"id":9007199254740993,"k":1,"n":10},"nested":{"list":["5",1.0]},"plain":"a $args","sum":2}`
	if got := string(exactjson.Encode(object)); got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}

	_, err = fields(t, `{"id": "$params.id"}`).Object(environment(t))
	if absent, ok := errors.AsType[*AbsentError](err); !ok || absent.Variable != Params {
		t.Errorf("an unset param gave %v", err)
	}
}

func TestWhen(t *testing.T) {
	test, err := CompileWhen(`'gift' in $selection.kinds and not ('soup' in $selection.kinds or 'card' not in $selection.kinds)`)
	if err != nil {
		t.Fatal(err)
	}
	if !test.HoldsFor([]string{"gift", "card"}) || test.HoldsFor([]string{"gift"}) || test.HoldsFor([]string{"gift", "card", "soup"}) {
		t.Error("the test does not hold where it should")
	}
	if got := test.Wanted(); !reflect.DeepEqual(got, []string{"gift", "card"}) {
		t.Errorf("wanted kinds: %v", got)
	}
	for _, source := range []string{`true`, `$memory.vip`, `$selection.kinds == 'gift'`, `'a' in $selection.items`} {
		if _, err := CompileWhen(source); !errors.Is(err, ErrUnreadableWhen) {
			t.Errorf("%s: got %v, want it unreadable", source, err)
		}
	}
}

func TestFixedWritesAPrice(t *testing.T) {
	for source, want := range map[string]string{
		`fixed(12.5, 2)`: `"12.50"`, `fixed(60, 2)`: `"60.00"`, `fixed(2.675, 2)`: `"2.68"`, `fixed(-0.001, 2)`: `"0.00"`, `fixed(0.005, 2)`: `"0.01"`,
		`fixed(-2.5, 0)`: `"-3"`, `fixed(9.999, 2)`: `"10.00"`, `fixed($args.big, 1)`: `"9007199254740993.0"`, `fixed($args.text, 2)`: ``, `fixed(1, -1)`: ``,
	} {
		if got, err := evaluate(t, source); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v, want %s", source, got, err, want)
		}
	}
}
