package compiler

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

type variables []expression.Variable

func (v variables) and(more ...expression.Variable) variables { return slices.Concat(v, more) }

// The variables that each place always has.
var (
	profileVariables    = variables{expression.Caller}
	activationVariables = profileVariables.and(expression.Profiles, expression.Memory)
	roomVariables       = activationVariables.and(expression.LastRead, expression.Now)

	lookupVariables      = roomVariables.and(expression.Args, expression.Lookup)
	guardVariables       = lookupVariables.and(expression.Selection)
	invokeVariables      = lookupVariables.and(expression.Params)
	itemVariables        = lookupVariables
	rememberVariables    = roomVariables.and(expression.Args, expression.Response)
	offersVariables      = roomVariables.and(expression.Response)
	labelVariables       = roomVariables.and(expression.Item)
	submitVariables      = labelVariables.and(expression.Params, expression.Kept, expression.Submitted, expression.Selection)
	submitGuardVariables = roomVariables.and(expression.Selection)
	failedWhenVariables  = variables{expression.Response, expression.Error}
)

// context is what the expressions of one place may read.
type context struct {
	station   *station
	variables variables
	// skill is set in a Skill, and task in a task's guards.
	skill *skill
	task  *task
	// lookupsBefore and callsBefore count the skill's lookups and submit calls that come earlier.
	lookupsBefore, callsBefore int
}

func (s *station) context(allowed variables) context { return context{station: s, variables: allowed} }

func (k *skill) context(allowed variables) context {
	return context{station: k.station, variables: allowed, skill: k, lookupsBefore: math.MaxInt}
}

func (c context) with(more ...expression.Variable) context {
	c.variables = c.variables.and(more...)
	return c
}

// condition compiles a when or a check. Like all that follow, it returns nil for one that it refuses.
func (c context) condition(at place, source string) *expression.Expression {
	compiled, err := expression.CompileCondition(source, c.variables...)
	if err != nil {
		refuseExpression(at, err)
		return nil
	}
	c.resolveReads(at, compiled.Reads())
	return compiled
}

// failedWhen compiles the failedWhen field of a submit call or an upstream, which may be left out.
func (s *station) failedWhen(at place, source string) *expression.Expression {
	if source == "" {
		return nil
	}
	return s.context(failedWhenVariables).condition(at.field("failedWhen"), source)
}

func refuseExpression(at place, err error) {
	if errors.Is(err, expression.ErrTooLong) {
		at.refuse(Invalid, Alone, "the expression is refused, as %v: shorten it, or split it", err)
		return
	}
	at.refuse(ExpressionInvalid, Alone, "the expression could never be evaluated (%v): correct it", err)
}

func (c context) guards(at place, list string, specs []v1alpha1.Guard) []plan.Guard {
	var guards []plan.Guard
	for i, spec := range specs {
		at := at.entry(list, i)
		// One that is left out is compiled too, so that rooms keep the answers that it reads.
		guard := plan.Guard{Check: c.condition(at.field("check"), spec.Check), Message: spec.Message, Rule: at.kind + "/" + at.name + " " + at.path}
		if !c.station.audits(at, spec.Enforcement) {
			guards = append(guards, guard)
		}
	}
	return guards
}

// data decodes a free value.
func data(at place, value *apiextensionsv1.JSON) any {
	if len(value.Raw) == 0 {
		return nil // That is how a null is held.
	}
	decoded, err := exactjson.Decode(value.Raw)
	if err == nil {
		err = expression.CheckNumbers(decoded)
	}
	if err != nil {
		at.refuse(Invalid, Alone, "the value could never be used (%v): correct it", err)
	}
	return decoded
}

func (c context) compile(at place, value any) *expression.Template {
	template, err := expression.CompileTemplate(value, c.variables...)
	if err != nil {
		refuseExpression(at, err)
		return nil
	}
	c.resolveReads(at, template.Reads())
	return template
}

func (c context) template(at place, value *apiextensionsv1.JSON) *expression.Template {
	if value == nil {
		return nil
	}
	return c.compile(at, data(at, value))
}

// list compiles a free value that must give a list.
func (c context) list(at place, value *apiextensionsv1.JSON) *expression.Template {
	if value == nil {
		return nil
	}
	decoded := data(at, value)
	text, _ := decoded.(string)
	if _, isList := decoded.([]any); !isList && (!strings.HasPrefix(text, "$") || strings.HasPrefix(text, "$$")) {
		at.refuse(Invalid, Alone, "this is a fixed value and no list, so it has no elements: write a list, or an expression that starts with $")
		return nil
	}
	return c.compile(at, decoded)
}

func (c context) fields(at place, values v1alpha1.Values) expression.Fields {
	if values == nil {
		return nil
	}
	fields := make(expression.Fields, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		fields[key] = c.template(at.field(key), &value)
	}
	return fields
}

func (c context) call(at place, spec *v1alpha1.ToolCall) plan.Call {
	return plan.Call{Upstream: c.station.upstream(at, spec.Upstream), Tool: spec.Tool, Args: c.fields(at.field("args"), spec.Args)}
}

// quoted lists names for a sentence, and only the first few of many.
func quoted(names []string) string {
	const most = 16
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, strconv.Quote(name))
	}
	if len(names) > most {
		list = append(list, "...")
	}
	return strings.Join(list, ", ")
}
