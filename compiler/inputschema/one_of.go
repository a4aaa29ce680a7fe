package inputschema

import (
	"errors"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// looseOneOf replaces a oneOf whose branches are in doubt. Some branch must possibly match, and no two may surely match.
type looseOneOf struct{ loose, tight []*jsonschema.Schema }

// oneOf returns the branches of a schema's oneOf, even if that has been replaced.
func oneOf(schema *jsonschema.Schema) []*jsonschema.Schema {
	if len(schema.Extensions) > 0 {
		return schema.Extensions[0].(*looseOneOf).loose
	}
	return schema.OneOf
}

func (o *looseOneOf) Validate(ctx *jsonschema.ValidatorContext, value any) {
	var matched []int
	var failures []*jsonschema.ValidationError
	for i, branch := range o.loose {
		if failure, failed := errors.AsType[*jsonschema.ValidationError](ctx.Validate(branch, value, nil)); failed {
			failures = append(failures, failure)
		} else {
			matched = append(matched, i)
		}
	}
	switch len(matched) {
	case 0:
		ctx.AddErrors(failures, &kind.OneOf{})
	case 1:
	default:
		if matched = slices.DeleteFunc(matched, func(i int) bool { return ctx.Validate(o.tight[i], value, nil) != nil }); len(matched) > 1 {
			ctx.AddError(&kind.OneOf{Subschemas: matched[:2]})
		}
	}
}
