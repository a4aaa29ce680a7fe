package engine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func argumentsAreValid(c *Command, s *subject) outcome {
	schema := reply[ReadSchema](c)
	if schema == nil {
		return ask(&ReadSchema{Skill: s.skill})
	}
	if refused := c.decodeSkillArguments(schema); refused != nil {
		return refuse(refused)
	}
	if s.line.Args = c.args; s.is == writeCall {
		s.line.Kind = kindOf(s.skill, c.args).Name
	}
	if s.skill.ReadWhen == nil {
		return proceed
	}
	if isRead, _ := s.skill.ReadWhen.Holds(c.state.EmptyEnv().With(expression.Args, c.args)); isRead {
		s.is, s.skill, s.lock = readCall, s.skill.AsRead, NoLock
	}
	return proceed
}

// noPlaceholderIsWritten stops an agent that has read a redacted object and writes it back, which would overwrite the real value.
func noPlaceholderIsWritten(c *Command, s *subject) outcome {
	if c.state.Plan.Redacts && expression.Contains(s.line.Args, func(text string, _ bool) bool { return strings.Contains(text, expression.Redacted) }) {
		return refuse(refusal.PlaceholderWritten.With(s.skill.Tool))
	}
	return proceed
}

func schemaRefusal(read *ReadSchema) *refusal.Refusal {
	switch {
	case errors.Is(read.Err, toolcall.ErrAppOnly):
		return refusal.NotAllowed.With().Because("", read.Err)
	case read.Err != nil:
		return refusal.UpstreamUnavailable.With(read.Skill.Tool, read.Err.Error())
	default:
		return nil
	}
}

func (c *Command) decodeSkillArguments(read *ReadSchema) *refusal.Refusal {
	if refused := schemaRefusal(read); refused != nil {
		return refused
	}
	refused := c.decodeArguments(func(args map[string]any) (map[string]any, error) { return prepareForSkill(read, args) })
	if refused != nil && redact.HidesArguments(read.Skill.Redact) { // The paths may not fit arguments of the wrong shape.
		c.args = nil
	}
	return refused
}

// decodeArguments sets c.args to the prepared arguments. If they are refused, c.args holds them as they came.
func (c *Command) decodeArguments(prepare func(map[string]any) (map[string]any, error)) *refusal.Refusal {
	request := c.call.Request
	c.args = map[string]any{}
	var value any
	var err error
	if len(request.Arguments) > 0 {
		value, err = exactjson.Decode(request.Arguments)
	}
	if object, ok := value.(map[string]any); ok {
		c.args = object
	} else if value != nil {
		err = errors.New("they are not a JSON object")
	}
	if forged := expression.CheckNotForged(value); forged != nil {
		c.args, err = nil, forged
	}
	var prepared map[string]any
	if err == nil {
		prepared, err = prepare(c.args)
	}
	if err != nil {
		return refusal.InvalidArguments.With(request.Tool, protocol.Truncate(err.Error(), protocol.MaxReasonBytes))
	}
	c.args, c.argsArePrepared = prepared, true
	return nil
}

// prepareForSkill prepares the arguments of a skill, and marks those that it redacts. The skill's schema need not declare
// the arguments that Convoy adds to it.
func prepareForSkill(read *ReadSchema, args map[string]any) (map[string]any, error) {
	skill, added := read.Skill, read.Skill.AddedArguments()
	undeclared := slices.DeleteFunc(slices.Clone(added), read.Schema.Declares)
	prepared, err := read.Schema.Prepare(plan.Omit(args, undeclared))
	for _, name := range undeclared {
		if value, found := args[name]; found {
			prepared[name] = value // The map is a copy.
		}
	}
	for _, name := range added {
		err = cmp.Or(err, read.Schema.CheckAdded(prepared, name))
	}
	if skill.TakesKind() && kindOf(skill, prepared) == nil {
		return nil, fmt.Errorf("%s must be one of %s", plan.KindArgument, strings.Join(skill.KindNames(), ", "))
	}
	if err == nil && skill.Extra != nil {
		prepared, err = skill.Extra.Prepare(prepared)
	}
	if err != nil && redact.HidesArguments(skill.Redact) {
		err = inputschema.WithoutValues(err)
	}
	return redact.Arguments(skill.Redact, prepared), err
}

// kindOf returns the kind of line that a call of a write asks for, or nil.
func kindOf(skill *plan.Skill, args map[string]any) *plan.Kind {
	if !skill.TakesKind() {
		return skill.Kinds[0]
	}
	name, _ := expression.Reveal(args[plan.KindArgument]).(string)
	return skill.Kind(name)
}

// Fingerprint returns a value that is the same for calls of one tool with equal arguments. It returns a refusal
// if the arguments cannot be read. schema is a performed ReadSchema, or nil for one of Convoy's own tools.
func Fingerprint(request *protocol.Request, schema *ReadSchema) (string, *refusal.Refusal) {
	c := &Command{call: Call{Request: request}}
	var refused *refusal.Refusal
	if own := ownTools[request.Tool]; own != nil {
		refused = c.decodeArguments(own.input.Prepare)
	} else {
		refused = c.decodeSkillArguments(schema)
	}
	return c.fingerprint(), refused
}

func (c *Command) fingerprint() string {
	return hash(journey.Canonical([]any{c.call.Request.Tool, c.args}))
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
