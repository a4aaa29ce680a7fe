package expression_test

import (
	"strings"
	"testing"

	. "convoy.dev/convoy/expression"
)

func TestConstantPartsThatFailAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		`date($args.day) <= date('15/05/2026')`:             `date("15/05/2026") always fails: invalid date`,
		`$now - date($args.day) < duration('30d')`:          `duration("30d") always fails`,
		`$now.In(timezone('Europe/Pariss')).Hour() < 9`:     "unknown time zone",
		`date($args.day, '2006-01-02', 'Mars') < $now`:      "unknown time zone",
		`$args.id matches '^(' + 'a'`:                       "missing closing )",
		`$args.id matches '['`:                              "missing closing ]",
		`$args.n < 1 / 0`:                                   "division by zero",
		`true or float('1,5') > 1`:                          `float("1,5") > 1 always fails`,
		`$args.ok ? 1 : [1][3]`:                             "is absent",
		`$args.day ?? date('soon')`:                         "invalid date",
		`all($args.rows, .n < int('ten'))`:                  `int("ten") always fails`,
		`all([], date('soon') < date('2026-01-01'))`:        "invalid date",
		`$args.day in map(['2026-01-01', 'soon'], date(#))`: "invalid date",
		`let end = 'soon'; date($args.day) < date(end)`:     "invalid date",
		`{a: $args.a, b: fromJSON('{')}`:                    "always fails",
		`$args.ok and '10' < '9'`:                           "float()",
	} {
		if _, err := Compile(source, everything...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", source, err, want)
		}
	}
}

func TestConstantPartsThatWorkAreAccepted(t *testing.T) {
	for _, source := range []string{
		`date($args.day) <= date('2026-05-15').AddDate(0, 1, 0) + duration('1.5h')`,
		`date($args.day, '02/01/2006', 'UTC').In(timezone('UTC')) < $now`,
		`{a: 1}.b ?? {a: 1}.c.d ?? $args.n`,
		`{a: 1}?.b[$args.key]`,
		`{eur: 1.10}[$args.currency] * 0.5`,
		`all($args.rows, any([1, 2], # > 1) and .n > 0)`,
		`map($args.rows, let n = #; n.k + #index)`,
		`reduce($args.rows, #acc + 1, 0)`,
		`let day = $args.day; date(day)`,
		`$args.n in 1..500000`,
		`$args.ids[:1]`,
		`len(flatten(reduce(1..64, [#acc, #acc], [1]))) > 0`, // This is not evaluated at compile time, so it cannot exhaust memory.
	} {
		if _, err := Compile(source, everything...); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestConstantConditionMustBeTrueOrFalse(t *testing.T) {
	for source, accepted := range map[string]bool{`false`: true, `1 < 2`: true, `$args.ok`: true, `'$args.n < 2'`: false, `1 + 1`: false} {
		if _, err := CompileCondition(source, Args); (err == nil) != accepted {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
