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

// maxSpellingSearches limits the searches for a misspelled name, because each search reads every name.
const maxSpellingSearches = 100

// findings collects the refusals and warnings of one compilation.
type findings struct {
	refusals, warnings []Finding
	// noStation is true if the Station does not exist. Findings that depend on other objects are then dropped.
	noStation bool
	// schemaErrors maps the path of each schema error to true, and its ancestor paths to false.
	schemaErrors     map[fieldID]bool
	spellingSearches int
}

type fieldID struct{ kind, name, path string }

func newFindings(in Input) *findings {
	f := &findings{refusals: slices.Clone(in.SchemaErrors), noStation: in.Station == nil, schemaErrors: map[fieldID]bool{}}
	for _, schemaError := range in.SchemaErrors {
		for path := range ancestors(schemaError.Path) {
			id := fieldID{schemaError.Kind, schemaError.Name, path}
			f.schemaErrors[id] = f.schemaErrors[id] || path == schemaError.Path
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

// report sorts the findings by object. The findings of one object stay in the order in which they were found.
func (f *findings) report() Report {
	byObject := func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name)) }
	slices.SortStableFunc(f.refusals, byObject)
	slices.SortStableFunc(f.warnings, byObject)
	return Report{Refusals: f.refusals, Warnings: f.warnings}
}

// closestName returns the known name of which written is probably a misspelling, or "".
func closestName[T any](f *findings, written string, known map[string]T) string {
	if f.spellingSearches++; f.spellingSearches > maxSpellingSearches {
		return ""
	}
	return spelling.Closest(written, maps.Keys(known))
}

// withSuggestion returns the advice for an unknown name, starting with the suggested name if there is one.
func withSuggestion(suggestion, otherwise string) string {
	if suggestion == "" {
		return otherwise
	}
	return fmt.Sprintf("write %q, or %s", suggestion, otherwise)
}

// location identifies the field of an object that a finding is reported at.
type location struct {
	findings *findings
	fieldID
	// shared is set for a field of a rule set while it is compiled as part of a skill. The finding is then reported at
	// the skill's entry for that rule set.
	shared *sharedField
}

type sharedField struct {
	ruleSet *ruleSet
	path    string
}

func (f *findings) spec(kind, name string) location {
	return location{findings: f, fieldID: fieldID{kind, name, "spec"}}
}

func (p location) objectName() location {
	p.path = "metadata.name"
	return p
}

func (p location) field(name string) location {
	if p.shared != nil {
		p.shared = &sharedField{p.shared.ruleSet, p.shared.path + "." + name}
	} else {
		p.path += "." + name
	}
	return p
}

func (p location) entry(list string, i int) location {
	return p.field(list + "[" + strconv.Itoa(i) + "]")
}

// rule says where a guard is written, for the log.
func (p location) rule() string {
	if p.shared != nil {
		return p.kind + "/" + p.name + " spec.ruleSets[" + p.shared.ruleSet.spec.Name + "]" + p.shared.path
	}
	return p.kind + "/" + p.name + " " + p.path
}

// sharedRule returns the rule of a rule set's guard in the Station, or "" for any other.
func (p location) sharedRule() string {
	if p.shared == nil {
		return ""
	}
	return p.shared.ruleSet.at.rule() + p.shared.path
}

func (p location) finding(code Code, scope Scope, message string) Finding {
	if p.shared != nil {
		message = fmt.Sprintf("at %s of the rule set %q, %s", p.shared.path[1:], p.shared.ruleSet.spec.Name, message)
	}
	return Finding{code, p.kind, p.name, p.path, message, scope}
}

// hasSchemaError reports whether the schema rejected this field, a descendant or an ancestor. If so, the value
// that the compiler sees may not be the one that the author intended.
func (p location) hasSchemaError() bool {
	if len(p.findings.schemaErrors) == 0 {
		return false
	}
	for path := range ancestors(p.path) {
		if refused, found := p.findings.schemaErrors[fieldID{p.kind, p.name, path}]; refused || found && path == p.path {
			return true
		}
	}
	return false
}

func (p location) hasSchemaErrorIn(fields ...string) bool {
	return len(p.findings.schemaErrors) > 0 && slices.ContainsFunc(fields, func(name string) bool { return p.field(name).hasSchemaError() })
}

func (p location) refuse(code Code, scope Scope, format string, args ...any) {
	if p.shared != nil {
		scope = max(scope, ScopeStation)
	}
	if !p.hasSchemaError() && (scope == ScopeObject || code == UnknownStation || !p.findings.noStation) {
		p.findings.refusals = append(p.findings.refusals, p.finding(code, scope, fmt.Sprintf(format, args...)))
	}
}

func (p location) warn(code Code, format string, args ...any) {
	if !p.hasSchemaError() && !p.findings.noStation {
		p.findings.warnings = append(p.findings.warnings, p.finding(code, ScopeStation, fmt.Sprintf(format, args...)))
	}
}

// refuseDuplicates refuses each entry of a list that has the name of an earlier one.
func refuseDuplicates[T any](at location, list string, entries []T, name func(T) string) {
	first := make(map[string]int, len(entries))
	for i, entry := range entries {
		if earlier, taken := first[name(entry)]; taken {
			at.entry(list, i).field("name").refuse(DuplicateName, ScopeObject,
				"%q is already the name of %s[%d], and names must be unique: rename or remove one", name(entry), list, earlier)
			continue
		}
		first[name(entry)] = i
	}
}
