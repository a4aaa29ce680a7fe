package expression_test

import (
	"errors"
	"strings"
	"testing"

	. "convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

func withSecrets(t *testing.T) Env {
	return Env{}.With(Args, data(t, `{"guess": "4711"}`)).With(Memory, map[string]any{
		"card":  map[string]any{"id": "c-1", "pin": Secret("4711"), "limit": Secret(data(t, `500`))},
		"vault": Secret(data(t, `{"keys": ["a", "b"]}`)),
		"rows":  []any{map[string]any{"id": "x", "on": Secret(true)}, map[string]any{"id": "y", "on": Secret(false)}},
	})
}

func TestWhatIsComputedFromASecretIsASecret(t *testing.T) {
	const hidden = `"[redacted]"`
	for source, want := range map[string][2]string{
		`$memory.card.id`:                              {`"c-1"`, `"c-1"`},
		`$memory.card`:                                 {`{"id":"c-1","limit":500,"pin":"4711"}`, `{"id":"c-1","limit":"[redacted]","pin":"[redacted]"}`},
		`map($memory.rows, .id)`:                       {`["x","y"]`, `["x","y"]`},
		`[$memory.card.pin ?? 0, 1]`:                   {`["4711",1]`, `["[redacted]",1]`},
		`$memory.card.pin[0:2]`:                        {`"47"`, hidden},
		`$memory.card.limit + 1`:                       {`501`, hidden},
		`$memory.card.pin == $args.guess`:              {`true`, hidden},
		`'0000' == $memory.card.pin`:                   {`false`, hidden},
		`'0000' in [$memory.card.pin]`:                 {`false`, hidden},
		`len($memory.card.pin)`:                        {`4`, hidden},
		`len($memory.vault)`:                           {`1`, hidden},
		`$memory.vault?.missing`:                       {`null`, `null`},
		`$memory.vault.keys[0]`:                        {`"a"`, hidden},
		`toJSON($memory.card) contains '4711'`:         {`true`, hidden},
		`toJSON($memory.card)`:                         {`"{\"id\":\"c-1\",\"limit\":500,\"pin\":\"4711\"}"`, hidden},
		`join(values($memory.vault)[0], '')`:           {`"ab"`, hidden},
		`map(filter($memory.rows, .on), .id)`:          {`["x"]`, hidden},
		`$memory.card.limit > 100 ? 'high' : 'modest'`: {`"high"`, hidden},
	} {
		compiled, err := Compile(source, Args, Memory)
		if err != nil {
			t.Fatal(err)
		}
		value, err := compiled.Value(withSecrets(t))
		if got := [2]string{string(exactjson.Encode(Reveal(value))), string(exactjson.Encode(Mask(value)))}; got != want || err != nil {
			t.Errorf("%s: got %s, %v, want %s", source, got, err, want)
		}
	}
}

func TestAnErrorQuotesNoSecret(t *testing.T) {
	for _, source := range []string{`date($memory.card.pin) > date('2026-01-01')`, `[1][int($memory.card.pin)] == 1`, `1..$memory.card.pin == []`} {
		compiled, err := Compile(source, Memory)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := compiled.Holds(withSecrets(t)); err == nil || strings.Contains(err.Error(), "4711") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestASecretCannotBeForged(t *testing.T) {
	if got, err := evaluate(t, `fromJSON('{"a": {"convoy.dev/redacted": ' + $args.text + '}}')`); !errors.Is(err, ErrForgedSecret) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTexts(t *testing.T) {
	for source, want := range map[string]string{
		`no values, for $5 (or so)`:                        `no values, for $5 (or so)`,
		`$($args.guess)$($args.guess)`:                     `47114711`,
		`run $$(whoami), $$$($args.guess)`:                 `run $(whoami), $$($args.guess)`,
		`$(len(')' + "(" + 'a\')') * (1 + 1)) characters`:  `10 characters`,
		`$([1, 0.10 + 0.2]) and $($args?.none)`:            `[1,0.3] and null`,
		`for $($args.missing), or $($memory.card.pin + 1)`: `for ?, or ?`,
		`pin $($memory.card.pin)`:                          `pin [redacted]`,
		`$($memory.card.id + ': ' + $memory.card.pin)`:     `c-1: [redacted]`,
		`$($memory.card.pin == $args.guess)`:               `[redacted]`,
		`$(repeat('é', 600 + len($args.guess)))`:           strings.Repeat("é", 512) + "…",
	} {
		text, err := CompileText(source, Args, Memory)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got := text.Show(withSecrets(t)); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
	for _, source := range []string{`$(`, `$()`, `$(')`, `$($args.a +)`, `$($now)`} {
		if _, err := CompileText(source, Args); err == nil {
			t.Errorf("%s compiles", source)
		}
	}
}
