package inputschema

import (
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/util/sets"
)

// relaxer makes a compiled schema accept every value that its tool server may accept.
//
// It is not enough to skip a keyword whose verdict only the server knows, because under not, if or oneOf that makes a
// schema stricter. So a subschema in doubt has two forms: the loose one accepts what the server may accept, and the
// tight one accepts only what the server surely accepts.
type relaxer struct {
	document map[string]any
	// damaged holds the pointers of the subschemas that have lost a keyword.
	damaged sets.Set[string]
	// inDoubt holds the subschemas that have a keyword in doubt, at any depth.
	inDoubt sets.Set[*jsonschema.Schema]
	tights  map[*jsonschema.Schema]*jsonschema.Schema
}

// relax changes each subschema in doubt to its loose form.
func relax(root *jsonschema.Schema, document map[string]any, damaged sets.Set[string]) {
	r := &relaxer{document: document, damaged: damaged.Clone(), inDoubt: sets.New[*jsonschema.Schema](), tights: map[*jsonschema.Schema]*jsonschema.Schema{}}
	r.findDoubts(root)
	loose := map[*jsonschema.Schema]*jsonschema.Schema{}
	for schema := range r.inDoubt {
		loose[schema] = r.loose(schema)
	}
	for schema, form := range loose { // This comes last, because both forms are made from the originals.
		*schema = *form
	}
}

func (r *relaxer) findDoubts(root *jsonschema.Schema) {
	all := reachable(root, children)
	parents, cycles := map[*jsonschema.Schema][]*jsonschema.Schema{}, map[*jsonschema.Schema]bool{}
	for _, schema := range all {
		r.cutCycles(schema, cycles)
		for _, child := range children(schema) {
			parents[child] = append(parents[child], schema)
		}
	}
	queue := slices.DeleteFunc(all, func(schema *jsonschema.Schema) bool {
		return schema.Pattern == nil && len(schema.PatternProperties) == 0 && !r.isLeftToServer(schema) && r.written(schema)["nullable"] != true
	})
	for ; len(queue) > 0; queue = queue[1:] {
		if !r.inDoubt.Has(queue[0]) {
			r.inDoubt.Insert(queue[0])
			queue = append(queue, parents[queue[0]]...)
		}
	}
}

// cutCycles drops each $ref that applies a schema to the same value again, because the validator would refuse every
// value. Many documents have a parent whose alternatives each inherit from it. open is false for a finished schema.
func (r *relaxer) cutCycles(schema *jsonschema.Schema, open map[*jsonschema.Schema]bool) {
	if _, seen := open[schema]; seen || schema == nil {
		return
	}
	if open[schema] = true; open[schema.Ref] {
		schema.Ref = nil
		r.damaged.Insert(pointerOf(schema))
	}
	for _, next := range applicable(schema) {
		r.cutCycles(next, open)
	}
	open[schema] = false
}

func pointerOf(schema *jsonschema.Schema) string {
	return unescapeFragment(strings.TrimPrefix(schema.Location, location+"#"))
}

// written returns a subschema as data, which has the keywords that the validator ignores.
func (r *relaxer) written(schema *jsonschema.Schema) map[string]any {
	written, _ := valueAt(r.document, pointerOf(schema)).(map[string]any)
	return written
}

func (r *relaxer) isDamaged(schema *jsonschema.Schema) bool { return r.damaged.Has(pointerOf(schema)) }

// isLeftToServer reports whether a subschema has a keyword that is not checked at all.
func (r *relaxer) isLeftToServer(schema *jsonschema.Schema) bool {
	written := r.written(schema)
	return schema.Format != nil || r.isDamaged(schema) || written["format"] != nil || written["contentEncoding"] != nil || written["contentMediaType"] != nil
}

func (r *relaxer) loose(schema *jsonschema.Schema) *jsonschema.Schema {
	loose := new(*schema)
	loose.Format, loose.Not = nil, r.tight(schema.Not)
	if len(schema.PatternProperties) > 0 {
		loose.PatternProperties = map[jsonschema.Regexp]*jsonschema.Schema{}
		for pattern, inner := range schema.PatternProperties {
			// A name that may match is no additional property, though its value is checked only if it surely matches.
			loose.PatternProperties[sure(pattern)], loose.PatternProperties[pattern] = inner, partOf(schema)
		}
	}
	if r.inDoubt.Has(schema.If) {
		either := partOf(schema)
		either.AnyOf = outcomes(schema)
		r.splitCondition(loose, schema.If, either)
	}
	if slices.ContainsFunc(schema.OneOf, r.inDoubt.Has) {
		loose.OneOf, loose.Extensions = nil, []jsonschema.SchemaExt{&looseOneOf{schema.OneOf, mapped(schema.OneOf, r.tight)}}
	}
	if r.inDoubt.Has(schema.Contains) {
		loose.MaxContains = nil
	}
	if hasUnevaluated(schema) && slices.ContainsFunc(reachable(schema, applicable), r.isDamaged) {
		loose.UnevaluatedProperties, loose.UnevaluatedItems = nil, nil
	}
	if r.written(schema)["nullable"] != true {
		return loose
	}
	nullable, null := partOf(schema), partOf(schema)
	null.Types = new(jsonschema.Types)
	null.Types.Add("null")
	nullable.AnyOf, nullable.Default = []*jsonschema.Schema{loose, null}, schema.Default
	return nullable
}

func (r *relaxer) tight(schema *jsonschema.Schema) *jsonschema.Schema {
	if !r.inDoubt.Has(schema) {
		return schema
	}
	if known := r.tights[schema]; known != nil {
		return known
	}
	tight := partOf(schema)
	r.tights[schema] = tight
	if r.isLeftToServer(schema) || len(schema.PatternProperties) > 0 || hasUnevaluated(schema) || schema.DynamicRef != nil ||
		slices.ContainsFunc(schema.OneOf, r.inDoubt.Has) || schema.MaxContains != nil {
		tight.Bool = new(false) // It is always safe to be sure of nothing.
		return tight
	}
	*tight = *withChildren(schema, r.tight)
	if tight.Not = schema.Not; schema.Pattern != nil {
		tight.Pattern = sure(schema.Pattern)
	}
	if r.inDoubt.Has(schema.If) {
		both := partOf(schema)
		both.AllOf = outcomes(tight)
		r.splitCondition(tight, schema.If, both)
	}
	return tight
}

// splitCondition gives a schema a third outcome, for the values that may or may not meet its condition.
func (r *relaxer) splitCondition(schema, condition, whenUnsure *jsonschema.Schema) {
	rest := partOf(schema)
	rest.If, rest.Then, rest.Else = condition, whenUnsure, schema.Else
	schema.If, schema.Else = r.tight(condition), rest
}

// outcomes returns a schema's then and else. One that is missing accepts any value.
func outcomes(schema *jsonschema.Schema) []*jsonschema.Schema {
	both := []*jsonschema.Schema{schema.Then, schema.Else}
	for i := range both {
		if both[i] == nil {
			both[i] = partOf(schema)
		}
	}
	return both
}

func hasUnevaluated(schema *jsonschema.Schema) bool {
	return schema.UnevaluatedProperties != nil || schema.UnevaluatedItems != nil
}

// blank has no keywords. It is compiled, because the validator needs a field that only the compiler can set.
var blank = sync.OnceValue(func() *jsonschema.Schema {
	compiled, _ := compileDocument(map[string]any{"title": ""}, nil) // It is a constant.
	return compiled
})

// partOf returns a new subschema with no keywords, whose errors are reported as those of the given schema.
func partOf(schema *jsonschema.Schema) *jsonschema.Schema {
	part := new(*blank())
	part.Location = schema.Location
	return part
}
