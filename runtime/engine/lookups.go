package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// MaxForEach is the largest number of elements that one lookup is made for.
const MaxForEach = 50

var errTooManyElements = fmt.Errorf("forEach has more than %d elements", MaxForEach)

// noAnswerError is the error of a lookup that the tool server neither answered nor rejected.
type noAnswerError struct{ reason string }

func (e noAnswerError) Error() string { return e.reason }

// lookups collects the answers to one subject's lookups, and its values.
type lookups struct {
	command *Command
	subject *subject
	// env holds the variables of the subject's expressions. Its $lookup is answers, and its $values is values.
	env             expression.Env
	answers, values map[string]any
	// elements is the forEach list of the lookup that is in progress, and received has its answers so far.
	elements, received []any
}

func (c *Command) newLookups(s *subject) *lookups {
	l := &lookups{command: c, subject: s, env: c.state.WithLinesAhead(c.state.GuardEnv(s.line), s.line, s.ahead).With(expression.Params, s.skill.Defaults)}
	if len(s.skill.Definitions) > 0 {
		l.answers, l.values = map[string]any{}, map[string]any{}
	}
	if s.line.Computed != nil && !c.state.Computes(s.line) { // Its guards must judge what it would send.
		maps.Copy(l.values, c.state.SentValues(s.line))
	}
	l.env = l.env.With(expression.Lookup, l.answers).With(expression.Values, l.values)
	return l
}

// resolve returns the next call that is needed before an expression with these reads can be evaluated, or nil.
func (l *lookups) resolve(reads []expression.Read, lock LockMode) (*ReadTool, error) {
	for {
		switch missing := l.firstMissing(l.subject.skill.Definitions, reads); {
		case missing == nil:
			return nil, nil
		case missing.Value != nil:
			l.values[missing.Name] = journey.EvaluateValue(missing, l.env)
		default:
			if need, err := l.advance(missing.Lookup, lock); err != nil {
				l.answers[missing.Name] = expression.Failed(err)
				return nil, fmt.Errorf("lookup %s: %w", missing.Name, err)
			} else if need != nil {
				return need, nil
			}
		}
	}
}

// resolveWhatItCan is like resolve, for an expression that changes no verdict. A lookup that fails is an error only
// for whatever reads it.
func (l *lookups) resolveWhatItCan(reads []expression.Read) *ReadTool {
	for {
		if need, err := l.resolve(reads, NoLock); err == nil {
			return need
		}
	}
}

// resolveValues evaluates the values that the reads need, with only the lookups that have been made.
func (l *lookups) resolveValues(reads []expression.Read) {
	reads = l.subject.skill.Definitions.Through(reads)
	for _, definition := range l.subject.skill.Definitions {
		if definition.Value != nil && definition.IsReadBy(reads) {
			l.values[definition.Name] = journey.EvaluateValue(definition, l.env)
		}
	}
}

// forgetValues has the values evaluated again, and the lookups that failed made again, when they are next read.
func (l *lookups) forgetValues() {
	clear(l.values)
	maps.DeleteFunc(l.answers, func(_ string, answer any) bool { return expression.FailureOf(answer) != nil })
}

// firstMissing finds the first lookup or value that the reads need, directly or through a later one.
func (l *lookups) firstMissing(definitions plan.Definitions, reads []expression.Read) *plan.Definition {
	for i, definition := range definitions {
		known := l.answers
		if definition.Value != nil {
			known = l.values
		}
		if _, isKnown := known[definition.Name]; !isKnown && definition.IsReadBy(reads) {
			return cmp.Or(l.firstMissing(definitions[:i], definition.Reads()), definition)
		}
	}
	return nil
}

// unanswered returns the error of a lookup that got no answer, or nil.
func (l *lookups) unanswered() error {
	for _, lookup := range l.subject.skill.Lookups {
		if noAnswer, found := errors.AsType[noAnswerError](expression.FailureOf(l.answers[lookup.Name])); found {
			return noAnswer
		}
	}
	return nil
}

// envFor returns the variables of a call's args, without the arguments of extraInput that it does not name.
func (l *lookups) envFor(call *plan.Call) expression.Env {
	if len(call.Withheld) == 0 {
		return l.env
	}
	return l.env.With(expression.Args, call.Without(l.subject.line.Args))
}

// advance takes in the last reply, and returns the lookup's next call. It returns nil once the lookup is complete.
func (l *lookups) advance(lookup *plan.Lookup, lock LockMode) (*ReadTool, error) {
	var err error
	if read := reply[ReadTool](l.command); read != nil {
		err = l.receive(read)
	} else {
		l.received = []any{}
		l.elements, err = elementsOf(lookup, l.env)
	}
	switch {
	case err != nil:
		return nil, err
	case len(l.received) < len(l.elements):
		return l.nextRead(lookup, l.envFor(&lookup.Call).With(expression.Each, l.elements[len(l.received)]), lock)
	case lookup.ForEach == nil:
		l.answers[lookup.Name] = l.received[0]
	default:
		l.answers[lookup.Name] = l.received
	}
	return nil, nil
}

// elementsOf returns one element for each call of a lookup.
func elementsOf(lookup *plan.Lookup, env expression.Env) ([]any, error) {
	if lookup.ForEach == nil {
		return []any{nil}, nil
	}
	value, err := lookup.ForEach.Value(env)
	elements, isList := expression.Open(value).([]any)
	switch {
	case err != nil:
		return nil, err
	case !isList:
		return nil, errors.New("forEach does not give a list")
	case len(elements) > MaxForEach:
		return nil, errTooManyElements
	default:
		return elements, nil
	}
}

func (l *lookups) nextRead(lookup *plan.Lookup, env expression.Env, lock LockMode) (*ReadTool, error) {
	args, err := lookup.Args.Object(env)
	if err != nil {
		return nil, err
	}
	read := newRead(l.subject.skill, &lookup.Call, args)
	if read.Purpose = ForRule; lookup.Lock && lock != NoLock {
		// A number and its text get the same lock, because the tool server may well treat them as equal.
		asText := expression.MapNumbers(expression.Reveal(args), func(number any) any { return exactjson.Text(expression.Shortest(number)) })
		read.Lock, read.LockName = lock, hash(exactjson.Encode([]any{lookup.Upstream, lookup.Tool, asText}))[:32]
	}
	return read, nil
}

func (l *lookups) receive(read *ReadTool) error {
	if read.LockErr != nil {
		return read.LockErr
	}
	if read.Lock != NoLock {
		l.command.submit.addLock(l.subject.line, read.LockName)
	}
	switch result := redact.Lookup(read.rules, read.args, read.Result); {
	case result.Outcome == toolcall.Answered:
		l.received = append(l.received, result.Response())
		return nil
	case isToolError(result):
		return errors.New(result.Reason)
	default:
		return noAnswerError{result.Reason}
	}
}

func newRead(skill *plan.Skill, call *plan.Call, args map[string]any) *ReadTool {
	return &ReadTool{Request: toolcall.Request{Upstream: call.Upstream, Tool: call.Tool, Args: exactjson.Encode(expression.Reveal(args))}, secrets: secrets{skill.Redact, args}}
}

// isToolError reports whether the tool server rejected a read, or answered it with an error from the tool.
func isToolError(result toolcall.Result) bool {
	return result.Outcome == toolcall.Refused || result.Outcome != toolcall.Answered && result.Raw != nil
}

// lookupRefusal returns the specific refusal for a lookup that got no answer, exceeded its limit or
// could not be locked. For any other error it returns otherwise.
func lookupRefusal(skill *plan.Skill, err error, otherwise *refusal.Refusal) *refusal.Refusal {
	if noAnswer, ok := errors.AsType[noAnswerError](err); ok {
		return refusal.UpstreamUnavailable.With(skill.Tool, noAnswer.reason)
	}
	switch {
	case errors.Is(err, errTooManyElements):
		return refusal.TooManyElements.With(MaxForEach)
	case errors.Is(err, journey.ErrLockUnresolved):
		return refusal.LookupUnresolved.With(skill.Tool)
	default:
		return otherwise
	}
}
