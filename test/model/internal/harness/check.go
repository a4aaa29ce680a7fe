package harness

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

// SetDefaults makes a default run repeatable. Flags and rapid's environment variables take precedence.
func SetDefaults(checks, steps int) {
	for name, value := range map[string]string{"seed": "1", "checks": strconv.Itoa(checks), "steps": strconv.Itoa(steps), "nofailfile": "true"} {
		if os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			if err := flag.Set("rapid."+name, value); err != nil {
				panic(err)
			}
		}
	}
}

// Coverage counts the situations that the conversations have reached.
type Coverage map[string]int

// Count counts a situation if it has been reached.
func (c Coverage) Count(what string, reached bool) {
	if reached {
		c[what]++
	}
}

// Check plays sequences, each in a new World. A run of at least fullRun sequences must reach every required
// situation. A replay of one failure, or a shorter run, is too small for that.
func Check(t *testing.T, fullRun int, required []string, play func(*World)) {
	location, reached := storetest.Location(t), Coverage{}
	storetest.Open(t, location, "first") // An open store stops SQLite from checkpointing its file after each sequence.
	rapid.Check(t, func(t *rapid.T) {
		reached["stations drawn"]++
		open := func(name string) *store.Store {
			opened, err := store.Open(t.Context(), location, fmt.Sprint(name, "-", reached["stations drawn"]))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = opened.Close() })
			return opened
		}
		world := &World{T: t, Reached: reached, store: open("station")}
		play(world)
		world.checkReplays(open)
		reached["sequences"]++
	})
	for _, what := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%7d %s", reached[what], what)
	}
	for _, what := range slices.Concat(required, replayCoverage) {
		if reached[what] == 0 && reached["sequences"] >= fullRun {
			t.Errorf("no conversation reached: %s", what)
		}
	}
}

// Reasons maps a refusal code to true if the engine must refuse, and to false if it only may. Where the rules
// allow two interpretations, the model accepts both.
type Reasons map[string]bool

// Must records codes with which the engine must refuse, if they apply.
func (rs Reasons) Must(applies bool, codes ...string) { rs.Add(applies, true, codes...) }

// May records codes with which the engine may refuse, if they apply.
func (rs Reasons) May(applies bool, codes ...string) { rs.Add(applies, false, codes...) }

// Add is Must if binding is true, and May otherwise.
func (rs Reasons) Add(applies, binding bool, codes ...string) {
	for _, code := range codes {
		if applies {
			rs[code] = rs[code] || binding
		}
	}
}

// Binding lists the codes with which the engine must refuse.
func (rs Reasons) Binding() []string {
	return Filter(slices.Sorted(maps.Keys(rs)), func(code string) bool { return rs[code] })
}

// CheckRefusal checks that the engine's refusal code, or the lack of one, matches the model's reasons.
func (w *World) CheckRefusal(code string, rs Reasons) {
	_, known := rs[code]
	w.Require("NothingAgainstARule", code != "" || len(rs.Binding()) == 0, "it should have been refused: %v", rs.Binding())
	w.Require("NoNeedlessRefusal", code == "" || known, "it was refused with %s, and the reasons are %v", code, rs)
}
