package expression_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	. "convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// FuzzExpression checks that any expression returns JSON data, is deterministic, does not modify its variables,
// and needs only the variables that Reads lists.
func FuzzExpression(f *testing.F) {
	for _, source := range []string{
		`$args.price + $args.fee == 0.3 && $args.big % 7 > -1 ** 2`,
		`$args.rows | filter(.k == 1) | sortBy(.n, "desc") | map(({n: .n / 3})) | reverse()`,
		`$read[3d-print].ok ? $submitted[le-geste.pay].id : $memory?.user ?? "none"`,
		`let n = sum($args.rows, .n); n in 1..30 or string(n) matches "^1" or $args.ids[1:] != []`,
		`[$now - duration("2h"), date("2026-01-01").Year(), toJSON(groupBy($args.rows, .k)), keys($args), toPairs($args)]`,
		`reduce(concat(sort($args.ids), split("a,b", ",")), #acc + repeat(#, 2), "") + string(round(mean(1, 2.5)))`,
		`[min($args.one, 2), fromJSON("[1.50]"), uniq($args.ids), flatten([[1]]), int("5"), take(values($args), 1)]`,
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		compiled, err := Compile(source, everything...)
		if err != nil {
			return
		}
		var read []Variable
		for _, use := range compiled.Reads() {
			read = append(read, use.Variable)
		}
		if _, err := Compile(source, read...); err != nil {
			t.Fatalf("it reads more than %v: %v", read, err)
		}
		env := environment(t)
		before := snapshot(t, env)
		first, err := compiled.Value(env)
		second, again := compiled.Value(env)
		if (err == nil) != (again == nil) || !bytes.Equal(exactjson.Encode(first), exactjson.Encode(second)) {
			t.Fatalf("it gave %s, %v, then %s, %v", exactjson.Encode(first), err, exactjson.Encode(second), again)
		}
		if after := snapshot(t, env); after != before {
			t.Fatalf("it changed its variables to %s", after)
		}
		if err == nil && !json.Valid(exactjson.Encode(first)) {
			t.Fatalf("it gave %#v, which is not JSON data", first)
		}
	})
}

func snapshot(t *testing.T, env Env) string {
	all, err := Compile(`[$args, $memory, $read, $submitted]`, everything...)
	if err != nil {
		t.Fatal(err)
	}
	value, err := all.Value(env)
	if err != nil {
		t.Fatal(err)
	}
	return string(exactjson.Encode(value))
}

// FuzzTemplate checks that any value passes through a template unchanged, whether it is read from a variable or
// written with its dollar signs doubled.
func FuzzTemplate(f *testing.F) {
	f.Add(`{"a.b": ["$args.x", "$(1 + 1)", "$$5", "<é>"], "$n": [9007199254740993, 0.10, 1e3, null, {}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := exactjson.Decode([]byte(text))
		if err != nil || CheckNumbers(value) != nil {
			return
		}
		for _, written := range []any{"$item.value", escaped(value)} {
			template, err := CompileTemplate(written, Item)
			if err != nil {
				t.Fatal(err)
			}
			got, err := template.Value(Env{}.With(Item, map[string]any{"value": value}))
			if err != nil || !bytes.Equal(exactjson.Encode(got), exactjson.Encode(value)) {
				t.Fatalf("%s gave %s, %v", exactjson.Encode(written), exactjson.Encode(got), err)
			}
		}
	})
}

func escaped(value any) any {
	switch v := value.(type) {
	case string:
		if strings.HasPrefix(v, "$") {
			return "$" + v
		}
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = escaped(v[i])
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key := range v {
			object[key] = escaped(v[key])
		}
		return object
	}
	return value
}

// FuzzWhen checks that a task's when, which has its own evaluator, agrees with the same source compiled as an
// expression.
func FuzzWhen(f *testing.F) {
	f.Add(`'a' in $selection.kinds and not ("b" in $selection.kinds || 'c' not in $selection.kinds)`, uint8(5))
	f.Fuzz(func(t *testing.T, source string, present uint8) {
		test, err := CompileWhen(source)
		if err != nil || test.Expression() != nil {
			return
		}
		var kinds []string
		for i, kind := range test.Kinds() {
			if present>>i&1 == 1 {
				kinds = append(kinds, kind)
			}
		}
		general, err := Compile(source, Selection)
		if err != nil {
			t.Fatal(err)
		}
		want, err := general.Holds(Env{}.With(Selection, map[string]any{"kinds": List(kinds)}))
		if err != nil || test.HoldsFor(kinds) != want {
			t.Fatalf("with %v the expression gives %v, %v, and the test %v", kinds, want, err, test.HoldsFor(kinds))
		}
	})
}
