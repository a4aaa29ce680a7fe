package station

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const kindArgument = plan.KindArgument

// schemaOf gives a skill's own schema, else that of the tool that gets its arguments unchanged.
func (s *Station) schemaOf(ctx context.Context, skill *plan.Skill) (*inputschema.Schema, error) {
	call := skill.Passthrough()
	switch {
	case skill.Input != nil:
		return skill.Input, nil
	case call == nil:
		return inputschema.Any, nil
	}
	schema, err := s.Upstreams.Schema(ctx, call.Upstream, call.Tool)
	if errors.Is(err, toolcall.ErrNoSuchTool) {
		return inputschema.Any, nil // The tool server has the last word on a tool that it does not list.
	}
	return schema, err
}

// decodeArguments sets c.args to the prepared arguments. If they are refused, it holds them as they came.
func (c *command) decodeArguments(prepare func(map[string]any) (map[string]any, error)) *refusal.Refusal {
	c.args = map[string]any{}
	var value any
	var err error
	if len(c.request.Arguments) > 0 {
		value, err = exactjson.Decode(c.request.Arguments)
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
		return refusal.InvalidArguments.With(c.request.Tool, protocol.Truncate(err.Error(), protocol.MaxReasonBytes))
	}
	c.args = prepared
	return nil
}

func (c *command) checkArguments(ctx context.Context, skill *plan.Skill) *refusal.Refusal {
	schema, err := c.station.schemaOf(ctx, skill)
	if err != nil {
		return refusal.UpstreamUnavailable.With(skill.Tool, err.Error())
	}
	return c.decodeArguments(func(args map[string]any) (map[string]any, error) {
		if !skill.TakesKind() {
			return schema.Prepare(args)
		}
		return prepareWithKind(skill, schema, args)
	})
}

// prepareWithKind prepares the arguments of a write with several kinds, whose schema may not know of the kind argument.
func prepareWithKind(skill *plan.Skill, schema *inputschema.Schema, args map[string]any) (map[string]any, error) {
	var prepared map[string]any
	var err error
	if schema.Declares(kindArgument) {
		prepared, err = schema.Prepare(args)
	} else if prepared, err = schema.Prepare(given(skill, args)); args[kindArgument] != nil {
		prepared[kindArgument] = args[kindArgument] // The map is a copy.
	}
	if kindOf(skill, prepared) == nil {
		return nil, fmt.Errorf("%s must be one of %s", kindArgument, strings.Join(kindNames(skill), ", "))
	}
	return prepared, cmp.Or(err, schema.CheckAdded(prepared, kindArgument))
}

// kindOf gives the kind of line that a call of a write asks for, or nil.
func kindOf(skill *plan.Skill, args map[string]any) *plan.Kind {
	if !skill.TakesKind() {
		return skill.Kinds[0]
	}
	name, _ := args[kindArgument].(string)
	return skill.Kind(name)
}

func kindNames(skill *plan.Skill) []string {
	names := make([]string, len(skill.Kinds))
	for i, kind := range skill.Kinds {
		names[i] = kind.Name
	}
	return names
}

// given is the agent's arguments without the one that Convoy added.
func given(skill *plan.Skill, args map[string]any) map[string]any {
	if !skill.TakesKind() {
		return args
	}
	args = maps.Clone(args)
	delete(args, kindArgument)
	return args
}

// listedSchema is a skill's schema as hosts accept it, with the kind argument if it takes one.
func listedSchema(skill *plan.Skill, schema *inputschema.Schema) map[string]any {
	document := maps.Clone(schema.Document())
	for _, keyword := range inputschema.Combinators {
		delete(document, keyword) // Arguments are still checked against it.
	}
	properties := allProperties(schema.Document())
	document["properties"] = properties
	if skill.TakesKind() {
		properties[kindArgument] = map[string]any{"type": "string", "enum": expression.List(kindNames(skill))}
		if required, _ := document["required"].([]any); !slices.Contains(required, any(kindArgument)) {
			document["required"] = append(slices.Clone(required), kindArgument)
		}
	}
	return document
}
