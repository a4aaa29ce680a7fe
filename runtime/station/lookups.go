package station

import (
	"context"
	"errors"
	"fmt"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// MaxForEach is the most elements that one lookup is made for.
const MaxForEach = 50

var errTooManyElements = fmt.Errorf("forEach has more than %d elements", MaxForEach)

// noAnswerError is the error of a lookup that the tool server neither answered nor refused.
type noAnswerError struct{ reason string }

func (e noAnswerError) Error() string { return e.reason }

// inquiry makes one call's or line's lookups, each just before it is first read.
type inquiry struct {
	command *command
	skill   *plan.Skill
	line    *journey.Line
	// checking is true while guards run. Only their lookups are locked.
	checking bool
	env      expression.Env
	answers  map[string]any
}

func (c *command) inquire(skill *plan.Skill, line *journey.Line) *inquiry {
	q := &inquiry{command: c, skill: skill, line: line, answers: map[string]any{}}
	q.env = c.GuardEnv(line).With(expression.Lookup, q.answers).With(expression.Params, skill.Defaults)
	return q
}

// check runs guards in order. The first that fails refuses.
func (q *inquiry) check(ctx context.Context, guards []plan.Guard) *refusal.Refusal {
	q.checking = true
	defer func() { q.checking = false }()
	for _, guard := range guards {
		if err := q.gather(ctx, guard.Check.Reads()); err != nil {
			return q.refuse(err, refusal.GuardUnchecked.With(guard.Message)).Because(guard.Rule, err)
		}
		if refused := journey.CheckGuard(guard, q.env); refused != nil {
			q.command.failed = failedGuard{refused, q.env}
			return refused
		}
	}
	return nil
}

// refuse tells a lookup that got no answer, or is past its limit, from one that failed on its merits.
func (q *inquiry) refuse(err error, onItsMerits *refusal.Refusal) *refusal.Refusal {
	if silence, ok := errors.AsType[noAnswerError](err); ok {
		return refusal.UpstreamUnavailable.With(q.skill.Tool, silence.reason)
	}
	switch {
	case errors.Is(err, errTooManyElements):
		return refusal.TooManyElements.With(MaxForEach)
	case errors.Is(err, errLockInDoubt):
		return refusal.LookupUnresolved.With(q.skill.Tool)
	default:
		return onItsMerits
	}
}

// gather makes the lookups that these reads need.
func (q *inquiry) gather(ctx context.Context, reads []expression.Read) error {
	return q.gatherOf(ctx, q.skill.Lookups, reads)
}

func (q *inquiry) gatherOf(ctx context.Context, lookups []*plan.Lookup, reads []expression.Read) error {
	for i, lookup := range lookups {
		if _, made := q.answers[lookup.Name]; made || !expression.UsesField(reads, expression.Lookup, lookup.Name) {
			continue
		}
		if err := q.gatherOf(ctx, lookups[:i], lookup.Reads()); err != nil {
			return err
		}
		answer, err := q.look(ctx, lookup)
		if err != nil {
			return fmt.Errorf("lookup %s: %w", lookup.Name, err)
		}
		q.answers[lookup.Name] = answer
	}
	return nil
}

func (q *inquiry) look(ctx context.Context, lookup *plan.Lookup) (any, error) {
	if lookup.ForEach == nil {
		return q.lookOnce(ctx, lookup, q.env)
	}
	value, err := lookup.ForEach.Value(q.env)
	elements, isList := value.([]any)
	switch {
	case err != nil:
		return nil, err
	case !isList:
		return nil, errors.New("forEach does not give a list")
	case len(elements) > MaxForEach:
		return nil, errTooManyElements
	}
	answers := make([]any, len(elements))
	for i, element := range elements {
		if answers[i], err = q.lookOnce(ctx, lookup, q.env.With(expression.Each, element)); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func (q *inquiry) lookOnce(ctx context.Context, lookup *plan.Lookup, env expression.Env) (any, error) {
	args, err := lookup.Args.Object(env)
	if err != nil {
		return nil, err
	}
	if q.checking && lookup.Lock {
		if err := q.command.lock(ctx, q.line, &lookup.Call, args); err != nil {
			return nil, err
		}
	}
	switch result := q.command.ask(ctx, forLookup, &lookup.Call, args); {
	case result.Outcome == toolcall.Answered:
		return result.Response(), nil
	case saidNo(result):
		return nil, errors.New(result.Reason)
	default:
		return nil, noAnswerError{result.Reason}
	}
}

// invoke makes the skill's invoke. A refusal by the tool server is left in the result.
func (q *inquiry) invoke(ctx context.Context, args map[string]any) (toolcall.Result, *refusal.Refusal) {
	call := q.skill.Invoke
	if call.Args != nil {
		err := q.gather(ctx, call.Args.Reads())
		if err == nil {
			args, err = call.Args.Object(q.env)
		}
		if err != nil {
			return toolcall.Result{}, q.unevaluable("spec.invoke.args", err)
		}
	}
	result := q.command.ask(ctx, forInvoke, call, args)
	if result.Outcome != toolcall.Answered && !saidNo(result) {
		return result, refusal.UpstreamUnavailable.With(q.skill.Tool, result.Reason)
	}
	return result, nil
}

// unevaluable refuses a call whose values cannot be worked out. What a lookup's tool said is kept
// for the log, since the agent may not be meant to read it.
func (q *inquiry) unevaluable(path string, err error) *refusal.Refusal {
	cause := path
	if absent, ok := errors.AsType[*expression.AbsentError](err); ok {
		cause = absent.Error()
	}
	return q.refuse(err, refusal.Unevaluable.With(q.skill.Tool, cause)).Because("Skill/"+q.skill.Name+" "+path, err)
}

// saidNo reports whether the tool server answered a call that is safe to repeat with an error of the tool's, or rejected it.
func saidNo(result toolcall.Result) bool {
	return result.Outcome == toolcall.Refused || result.Outcome != toolcall.Answered && result.Raw != nil
}

// The purposes of a call that is safe to repeat.
const (
	forLookup = "lookup"
	forInvoke = "invoke"
)

func heardKey(purpose string, call *plan.Call, args []byte) string {
	return purpose + " " + call.Upstream + " " + call.Tool + "\x00" + string(args)
}

// ask makes a call that is safe to repeat, unless this command has already made it for that purpose.
func (c *command) ask(ctx context.Context, purpose string, call *plan.Call, args map[string]any) toolcall.Result {
	request := toolcall.Request{Upstream: call.Upstream, Tool: call.Tool, Args: exactjson.Encode(args)}
	key := heardKey(purpose, call, request.Args)
	result, made := c.heard.results[key]
	if !made && c.real != nil && purpose != forLookup {
		c.cutShort = true
		return toolcall.Result{Outcome: toolcall.Unreached}
	}
	if !made {
		result = c.callUpstream(ctx, request)
		c.heard.results[key] = result
	}
	return result
}

// callUpstream makes a call in the session that belongs to the agent's conversation.
func (c *command) callUpstream(ctx context.Context, request toolcall.Request) toolcall.Result {
	request.Owner = c.state.owner
	result := c.station.Upstreams.Call(ctx, request)
	c.state.sessionLost = c.state.sessionLost || result.SessionLost
	return result
}
