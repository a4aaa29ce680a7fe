package engine

import (
	"cmp"
	"errors"
	"fmt"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// MaxForEach is the largest number of elements that one lookup is made for.
const MaxForEach = 50

var errTooManyElements = fmt.Errorf("forEach has more than %d elements", MaxForEach)

// noAnswerError is the error of a lookup that the tool server neither answered nor rejected.
type noAnswerError struct{ reason string }

func (e noAnswerError) Error() string { return e.reason }

// lookups collects the answers to one subject's lookups.
type lookups struct {
	command *Command
	subject *subject
	// env holds the variables of the subject's expressions. Its $lookup is answers.
	env     expression.Env
	answers map[string]any
	// elements is the forEach list of the lookup that is in progress, and received has its answers so far.
	elements, received []any
}

func (c *Command) newLookups(s *subject) *lookups {
	answers := map[string]any{}
	env := c.state.GuardEnv(s.line).With(expression.Lookup, answers).With(expression.Params, s.skill.Defaults)
	return &lookups{command: c, subject: s, env: env, answers: answers}
}

// resolve returns the next call that is needed before an expression with these reads can be evaluated, or nil.
func (l *lookups) resolve(reads []expression.Read, lock LockMode) (*ReadTool, error) {
	for {
		lookup := l.firstMissing(l.subject.skill.Lookups, reads)
		if lookup == nil {
			return nil, nil
		}
		need, err := l.advance(lookup, lock)
		if err != nil {
			return nil, fmt.Errorf("lookup %s: %w", lookup.Name, err)
		}
		if need != nil {
			return need, nil
		}
	}
}

// firstMissing finds the first lookup that the reads need, directly or through the arguments of a later one.
func (l *lookups) firstMissing(lookups []*plan.Lookup, reads []expression.Read) *plan.Lookup {
	for i, lookup := range lookups {
		if _, made := l.answers[lookup.Name]; !made && expression.UsesField(reads, expression.Lookup, lookup.Name) {
			return cmp.Or(l.firstMissing(lookups[:i], lookup.Reads()), lookup)
		}
	}
	return nil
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
		return nextRead(lookup, l.env.With(expression.Each, l.elements[len(l.received)]), lock)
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
	elements, isList := value.([]any)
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

func nextRead(lookup *plan.Lookup, env expression.Env, lock LockMode) (*ReadTool, error) {
	args, err := lookup.Args.Object(env)
	if err != nil {
		return nil, err
	}
	read := &ReadTool{Request: requestFor(&lookup.Call, args), IsLookup: true}
	if lookup.Lock && lock != NoLock {
		// A number and its text get the same lock, because the tool server may well treat them as equal.
		asText := expression.MapNumbers(args, func(number any) any { return exactjson.Text(expression.Shortest(number)) })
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
	switch {
	case read.Result.Outcome == toolcall.Answered:
		l.received = append(l.received, read.Result.Response())
		return nil
	case isToolError(read.Result):
		return errors.New(read.Result.Reason)
	default:
		return noAnswerError{read.Result.Reason}
	}
}

func requestFor(call *plan.Call, args map[string]any) toolcall.Request {
	return toolcall.Request{Upstream: call.Upstream, Tool: call.Tool, Args: exactjson.Encode(args)}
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
