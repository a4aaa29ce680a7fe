package engine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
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
	return c.decodeArguments(func(args map[string]any) (map[string]any, error) {
		if !read.Skill.TakesKind() {
			return read.Schema.Prepare(args)
		}
		return prepareWithKind(read.Skill, read.Schema, args)
	})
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
	var prepared map[string]any
	if err == nil {
		prepared, err = prepare(c.args)
	}
	if err != nil {
		return refusal.InvalidArguments.With(request.Tool, protocol.Truncate(err.Error(), protocol.MaxReasonBytes))
	}
	c.args = prepared
	return nil
}

// prepareWithKind prepares the arguments of a write with several kinds, whose schema may not declare the kind argument.
func prepareWithKind(skill *plan.Skill, schema *inputschema.Schema, args map[string]any) (map[string]any, error) {
	var prepared map[string]any
	var err error
	if schema.Declares(plan.KindArgument) {
		prepared, err = schema.Prepare(args)
	} else if prepared, err = schema.Prepare(withoutKind(skill, args)); args[plan.KindArgument] != nil {
		prepared[plan.KindArgument] = args[plan.KindArgument] // The map is a copy.
	}
	if kindOf(skill, prepared) == nil {
		return nil, fmt.Errorf("%s must be one of %s", plan.KindArgument, strings.Join(skill.KindNames(), ", "))
	}
	return prepared, cmp.Or(err, schema.CheckAdded(prepared, plan.KindArgument))
}

// kindOf returns the kind of line that a call of a write asks for, or nil.
func kindOf(skill *plan.Skill, args map[string]any) *plan.Kind {
	if !skill.TakesKind() {
		return skill.Kinds[0]
	}
	name, _ := args[plan.KindArgument].(string)
	return skill.Kind(name)
}

// withoutKind returns the agent's arguments without the one that Convoy added to the schema.
func withoutKind(skill *plan.Skill, args map[string]any) map[string]any {
	if !skill.TakesKind() {
		return args
	}
	args = maps.Clone(args)
	delete(args, plan.KindArgument)
	return args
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
