package compiler

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"convoy.dev/convoy/internal/spelling"
)

// maxGuesses bounds the searches for a misspelt name, each of which goes through all the names.
const maxGuesses = 100

// findings gathers what the rules find.
type findings struct {
	refusals, warnings []Finding
	// isolated is true with no Station: the other objects are then nothing to judge by.
	isolated bool
	// faults has the path of each schema fault, as true, and the paths above it, as false.
	faults  map[fieldID]bool
	guesses int
}

type fieldID struct{ kind, name, path string }

func newFindings(in Input) *findings {
	f := &findings{refusals: slices.Clone(in.SchemaFaults), isolated: in.Station == nil, faults: map[fieldID]bool{}}
	for _, fault := range in.SchemaFaults {
		for path := range ancestors(fault.Path) {
			id := fieldID{fault.Kind, fault.Name, path}
			f.faults[id] = f.faults[id] || path == fault.Path
		}
	}
	return f
}

// ancestors yields the path, then each path above it.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path != "" && yield(path) {
			path = path[:max(strings.LastIndexAny(path, ".["), 0)]
		}
	}
}

// report lists the findings by object, and those of one object as they were found.
func (f *findings) report() Report {
	byObject := func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name)) }
	slices.SortStableFunc(f.refusals, byObject)
	slices.SortStableFunc(f.warnings, byObject)
	return Report{Refusals: f.refusals, Warnings: f.warnings}
}

// guess returns the known name that an unknown one is a misspelling of, or "".
func guess[T any](f *findings, written string, known map[string]T) string {
	if f.guesses++; f.guesses > maxGuesses {
		return ""
	}
	return spelling.Closest(written, maps.Keys(known))
}

// advise says what to write for an unknown name: the guess, if there is one.
func advise(guess, otherwise string) string {
	if guess == "" {
		return otherwise
	}
	return fmt.Sprintf("write %q, or %s", guess, otherwise)
}

// place is a field of an object, at which a finding can be made.
type place struct {
	out *findings
	fieldID
}

func (f *findings) spec(kind, name string) place { return place{f, fieldID{kind, name, "spec"}} }

func (p place) objectName() place {
	p.path = "metadata.name"
	return p
}

func (p place) field(name string) place {
	p.path += "." + name
	return p
}

func (p place) entry(list string, i int) place {
	p.path += "." + list + "[" + strconv.Itoa(i) + "]"
	return p
}

// unsure reports whether the schema refused this field, one inside it or one around it. What the
// compiler sees there may then not be what was meant.
func (p place) unsure() bool {
	if len(p.out.faults) == 0 {
		return false
	}
	for path := range ancestors(p.path) {
		if refused, found := p.out.faults[fieldID{p.kind, p.name, path}]; refused || found && path == p.path {
			return true
		}
	}
	return false
}

func (p place) unsureOf(fields ...string) bool {
	return len(p.out.faults) > 0 && slices.ContainsFunc(fields, func(name string) bool { return p.field(name).unsure() })
}

func (p place) refuse(code Code, scope Scope, format string, args ...any) {
	if !p.unsure() && (scope == Alone || code == UnknownStation || !p.out.isolated) {
		p.out.refusals = append(p.out.refusals, Finding{code, p.kind, p.name, p.path, fmt.Sprintf(format, args...), scope})
	}
}

func (p place) warn(code Code, format string, args ...any) {
	if !p.unsure() && !p.out.isolated {
		p.out.warnings = append(p.out.warnings, Finding{code, p.kind, p.name, p.path, fmt.Sprintf(format, args...), WithOthers})
	}
}

// refuseDuplicates refuses each entry of a list that has the name of an earlier one.
func refuseDuplicates[T any](at place, list string, entries []T, name func(T) string) {
	first := make(map[string]int, len(entries))
	for i, entry := range entries {
		if earlier, taken := first[name(entry)]; taken {
			at.entry(list, i).field("name").refuse(DuplicateName, Alone,
				"%q is already the name of %s[%d], so nothing could tell them apart: rename or remove one", name(entry), list, earlier)
			continue
		}
		first[name(entry)] = i
	}
}
