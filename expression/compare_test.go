package expression_test

import (
	"strings"
	"testing"

	. "convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// outcome evaluates a source in which A and B are arguments, and returns its value or its error.
func outcome(t *testing.T, source, a, b string) string {
	t.Helper()
	compiled, err := Compile("let A = $args.a; let B = $args.b; "+source, Args)
	if err != nil {
		t.Fatalf("%s does not compile: %v", source, err)
	}
	value, err := compiled.Value(Env{}.With(Args, data(t, `{"a": `+a+`, "b": `+b+`}`)))
	if err != nil {
		return "error: " + err.Error()
	}
	return string(exactjson.Encode(value))
}

func TestComparisonsThatAreErrors(t *testing.T) {
	for _, c := range []struct{ source, a, b, advice string }{
		{`A <= B`, `"1000.00"`, `"34.90"`, "float()"},
		{`A > B`, `"v1.9"`, `"v1.10"`, "float()"},
		{`A < B`, `"1000"`, `"unlimited"`, "float()"},
		{`A >= B`, `"٩"`, `"١٠"`, "float()"},
		{`A < B`, `"02/11/2026"`, `"2026-05-15"`, "float()"},
		{`A < B`, `"2026-13-01"`, `"2026-05-15"`, "float()"},
		{`A < B`, `"17:00"`, `"2026-05-15"`, "float()"},
		{`A < B`, `""`, `"2026-05-15"`, "float()"},
		{`A < B`, `"9:30"`, `"17:00"`, "float()"},
		{`'a' < A < B`, `"b10"`, `"b9"`, "float()"},
		{`A < B`, `"5"`, `10`, "float()"},
		{`min(A, B)`, `"10"`, `"9"`, "float()"},
		{`max(A)`, `["a", "b", "c1"]`, `0`, "float()"},
		{`sort(A)`, `["10", " 9", "-1.5"]`, `0`, "float()"},
		{`sortBy(A, .n, "desc")`, `[{"n": "10"}, {"n": "9"}]`, `0`, "float()"},
		{`sort(A)`, `["10", 9]`, `0`, "float()"},
		{`A != B`, `"7"`, `7`, "string()"},
		{`A == B`, `7`, `"seven"`, "float()"},
		{`A != B`, `"true"`, `true`, "string()"},
		{`A not in B`, `"7"`, `[6, 7]`, "float()"},
		{`A in B`, `false`, `["false"]`, "string()"},
		{`A != B`, `[1, {"id": "7"}]`, `[1, {"id": 7}]`, "float()"},
		{`A not in B`, `{"id": "7"}`, `[{"id": 7}]`, "float()"},
		{`none(B, # == A)`, `"7"`, `[7]`, "float()"},
		{`date(A) not in B`, `"2026-12-25"`, `["2026-12-25"]`, "date()"},
		{`duration(A) not in B`, `"1h"`, `["1h"]`, "duration()"},
	} {
		if got := outcome(t, c.source, c.a, c.b); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.advice) {
			t.Errorf("%s with %s and %s gave %s, want an error with %s", c.source, c.a, c.b, got, c.advice)
		}
	}
}

func TestComparisonsThatHaveAnAnswer(t *testing.T) {
	for _, c := range []struct{ source, a, b, want string }{
		{`A < B`, `"apple"`, `"pear"`, `true`},
		{`float(A) <= float(B)`, `"1000.00"`, `"34.90"`, `false`},
		{`A < B`, `"2025-12-31T23:00:00Z"`, `"2026-05-15"`, `true`},
		{`A <= B`, `"2026-05-15T00:00:00Z"`, `"2026-05-15"`, `false`},
		{`A < B`, `"2026-05"`, `"2026-11"`, `true`},
		{`A < B`, `"09:30:00"`, `"24:00"`, `true`},
		{`A < B`, `"2026-05-15T10:00:00+02:00"`, `"2026-05-15T09:00:00Z"`, `true`},
		{`A < B`, `"2026-05-15T08:00:00-0130"`, `"2026-05-15T09:00:00Z"`, `false`},
		{`A < B`, `"2026-05-15T10:00:00Z"`, `"2026-05-15T10:00:00.5Z"`, `true`},
		{`A < B`, `"2026-05-15T01:00"`, `"2026-05-15 23:00"`, `true`},
		{`max(A)`, `["2026-01-02", "2026-11-01", "2025-12-31"]`, `0`, `"2026-11-01"`},
		{`sort(A)`, `["b2", "10", "a1"]`, `0`, `["10","a1","b2"]`},
		{`sort(A)`, `["09:00Z", "10:00+02:00"]`, `0`, `["10:00+02:00","09:00Z"]`},
		{`sortBy(A, float(#))`, `["10", "9"]`, `0`, `["9","10"]`},
		{`A == B`, `"01234"`, `"1234"`, `false`},
		{`[A != nil, B != nil, nil in [A, B]]`, `"7"`, `7`, `[true,true,false]`},
		{`A == B`, `"7"`, `["7"]`, `false`},
		{`[A in B, 7 in B]`, `"7"`, `[7, "7"]`, `[true,true]`},
		{`A == B`, `{"id": "7", "n": 1}`, `{"id": 7, "n": 2}`, `false`},
		{`A in B`, `7`, `{"7": 1}`, `true`},
		{`uniq(A)`, `[1, "a", 1, true, "a"]`, `0`, `[1,"a",true]`},
	} {
		if got := outcome(t, c.source, c.a, c.b); got != c.want {
			t.Errorf("%s with %s and %s gave %s, want %s", c.source, c.a, c.b, got, c.want)
		}
	}
}

func TestEqualIsFalseForDifferentTypes(t *testing.T) {
	for _, pair := range []string{`["7", 7]`, `[true, "true"]`, `[{"a": ["7"]}, {"a": [7]}]`, `[[], {}]`} {
		if values := data(t, pair).([]any); Equal(values[0], values[1]) {
			t.Errorf("%s are equal", pair)
		}
	}
}

func TestPartialListAnswersOnlyWhatIsKnown(t *testing.T) {
	env := Env{}.With(Profiles, ListExcept([]string{"staff"}, []string{"contractor"}, "the reason"))
	for source, want := range map[string]bool{
		`'staff' in profiles and 'guest' not in profiles`: true,
		`'contractor' in profiles`:                        false,
		`'contractor' not in profiles`:                    false,
		`none(profiles, # == 'contractor')`:               false,
		`profiles != ['contractor']`:                      false,
	} {
		compiled, _ := Compile(source, Profiles)
		if holds, err := compiled.Holds(env); holds != want || !want && (err == nil || !strings.Contains(err.Error(), "the reason")) {
			t.Errorf("%s gave %v, %v", source, holds, err)
		}
	}
}
