package expression

import "slices"

// Variable is a name that an expression may read.
type Variable string

// The variables. Each field of a resource can read only some of them.
const (
	Caller    Variable = "$caller"
	Profiles  Variable = "profiles"
	Memory    Variable = "$memory"
	LastRead  Variable = "$read"
	Args      Variable = "$args"
	Now       Variable = "$now"
	Each      Variable = "$each"
	Lookup    Variable = "$lookup"
	Response  Variable = "$response"
	Headers   Variable = "$headers"
	Error     Variable = "$error"
	Item      Variable = "$item"
	Items     Variable = "$items"
	Params    Variable = "$params"
	Kept      Variable = "$kept"
	Submitted Variable = "$submitted"
	Selection Variable = "$selection"
	Subject   Variable = "$subject"
	Values    Variable = "$values"
	Result    Variable = "$result"
	History   Variable = "$history"
	Said      Variable = "$said"
)

// Env holds the values of the variables. Each value is data, except that Now is a time.Time.
type Env struct {
	outer *Env
	name  Variable
	value any
	// watch is nil except in a replay. passesOn is set by PassingOn.
	watch    *Watch
	passesOn bool
}

// Lazy is a value that is only built when an expression reads its variable. It is called for each such read.
type Lazy func() any

// With returns the environment with one more variable. It does not modify the receiver.
func (e Env) With(name Variable, value any) Env {
	return Env{outer: &e, name: name, value: value, watch: e.watch, passesOn: e.passesOn}
}

// Get returns the value of a variable, or nil if it has none.
func (e Env) Get(name Variable) any {
	value, _ := e.get(name)
	return value
}

func (e *Env) get(name Variable) (any, bool) {
	for ; e != nil; e = e.outer {
		if e.name != name {
			continue
		}
		if build, isLazy := e.value.(Lazy); isLazy {
			return build(), true
		}
		return e.value, true
	}
	return nil, false
}

// reach returns the value of a read's variable, and the part of it that the read's path leads to.
func (e *Env) reach(read Read) (whole, part any) {
	whole, _ = e.get(read.Variable)
	part = whole
	for _, name := range read.Path {
		if object, isObject := part.(map[string]any); isObject && !IsSecret(object) {
			part = object[name]
		}
	}
	return whole, part
}

// Read is one use of a variable. Path holds the field names that follow the variable, up to the first computed
// one. For example, $submitted[a.b].id has the path "a.b", "id".
type Read struct {
	Variable Variable
	Path     []string
	// NullSafe is true if the variable's field, or the field after it, is read with ?., as in $read[step]?.id.
	// Defaulted is true on the left of ??. Neither is encoded, because stored approvals hold a hash of their reads.
	NullSafe, Defaulted bool `json:"-"`
}

// Uses reports whether any of the reads is of one of the variables.
func Uses(reads []Read, variables ...Variable) bool {
	return slices.ContainsFunc(reads, func(r Read) bool { return slices.Contains(variables, r.Variable) })
}

// UsesField reports whether any of the reads may reach that field of the variable.
func UsesField(reads []Read, variable Variable, field string) bool {
	return slices.ContainsFunc(reads, func(r Read) bool {
		return r.Variable == variable && (len(r.Path) == 0 || r.Path[0] == field)
	})
}

// AbsentError is returned for reading a field that does not exist.
type AbsentError struct {
	// Variable is the variable that the read started from, if any.
	Variable Variable
	// Written is the source text of the read.
	Written string
}

func (e *AbsentError) Error() string { return e.Written + " is absent" }
