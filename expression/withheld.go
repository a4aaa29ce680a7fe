package expression

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// Withheld stands for a value that a recording does not have, such as one that was redacted.
const Withheld = "[convoy.dev/withheld]"

// ErrWithheld is the error of an expression whose result depends on a value that is not known.
var ErrWithheld = errors.New("it reads a value that was not recorded")

// Watch notices the expressions that depend on a value which is not known, so that a replay does not trust what
// follows from them. Without a Watch, Withheld is an ordinary string.
type Watch struct {
	// Unknown lists the variables that are not known at all.
	Unknown []Variable
	// Met is the first variable in which such an expression has needed an unknown value, or "".
	Met Variable
	// KnownSince is when the real times begin. The earlier ones only keep things in order.
	KnownSince time.Time
}

// Time returns a time as a rule may read it, which is Withheld if it is not a real one. The watch may be nil.
func (w *Watch) Time(at time.Time) any {
	if w != nil && at.Before(w.KnownSince) {
		return Withheld
	}
	return at
}

// Watched returns the environment under a watch, which may be nil.
func (e Env) Watched(watch *Watch) Env {
	e.watch = watch
	return e
}

// Empty returns an environment that has no variables, and the same watch.
func (e Env) Empty() Env { return Env{watch: e.watch} }

// PassingOn returns the environment for an expression that decides nothing, and only builds data or text. Whatever it
// computes from an unknown value is Withheld, which the watch notices once a rule reads it.
func (e Env) PassingOn() Env {
	e.passesOn = true
	return e
}

// Withhold returns data with Withheld in the place of each secret. Data with no secret is not copied.
func Withhold(data any) any {
	withheld, _ := mapSecrets(data, func(any) any { return Withheld })
	return withheld
}

// HasWithheld reports whether data is Withheld, or contains it.
func HasWithheld(data any) bool {
	return Contains(data, func(text string, _ bool) bool { return strings.Contains(text, Withheld) })
}

// runWatched evaluates the expression with each withheld value closed up as a secret, because an evaluation fails as
// soon as it looks inside one. An expression can therefore still use the other fields of the same answer.
func (e *Expression) runWatched(env Env) (any, error) {
	var unknownIn Variable
	for _, read := range e.reads {
		if slices.Contains(env.watch.Unknown, read.Variable) {
			return env.unknown(read.Variable)
		}
		if whole, part := env.reach(read); HasWithheld(part) {
			env, unknownIn = env.With(read.Variable, closeWithheld(whole)), read.Variable
		}
	}
	value, err := e.evaluate(env)
	if _, isAbsent := errors.AsType[*AbsentError](err); unknownIn == "" || isAbsent {
		return value, err
	}
	if err != nil || !env.passesOn && HasWithheld(value) {
		return env.unknown(unknownIn)
	}
	return Reveal(value), nil
}

func (e Env) unknown(variable Variable) (any, error) {
	if e.passesOn {
		return Withheld, nil
	}
	if e.watch.Met == "" {
		e.watch.Met = variable
	}
	return nil, ErrWithheld
}

func closeWithheld(data any) any {
	switch value := data.(type) {
	case string:
		if strings.Contains(value, Withheld) {
			return Secret(value)
		}
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = closeWithheld(element)
		}
		return list
	case map[string]any:
		if IsSecret(value) {
			return value
		}
		object := make(map[string]any, len(value))
		for key, field := range value {
			object[key] = closeWithheld(field)
		}
		return object
	}
	return data
}
