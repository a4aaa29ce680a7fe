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

// The variables that are always available in each kind of field.
var (
	profileVariables    = variables{expression.Caller}
	activationVariables = profileVariables.and(expression.Profiles, expression.Memory, expression.History, expression.Said)
	roomVariables       = activationVariables.and(expression.LastRead, expression.Now)

	lookupVariables      = roomVariables.and(expression.Args, expression.Lookup, expression.Values)
	guardVariables       = lookupVariables.and(expression.Selection)
	invokeVariables      = lookupVariables.and(expression.Params)
	offersVariables      = roomVariables.and(expression.Response)
	offerLabelVariables  = roomVariables.and(expression.Item, expression.Args)
	lineVariables        = offerLabelVariables.and(expression.Values)
	submitVariables      = lineVariables.and(expression.Params, expression.Kept, expression.Submitted, expression.Selection)
	submitGuardVariables = roomVariables.and(expression.Selection)
	failedWhenVariables  = variables{expression.Response, expression.Error}
	undoVariables        = variables{expression.Item, expression.Items, expression.Args, expression.Values, expression.Params, expression.Kept}

	// journeyVariables are what a playbook's tasks have read and set.
	journeyVariables = variables{expression.LastRead, expression.Result, expression.Subject, expression.Values}
	valueVariables   = journeyVariables.and(activationVariables...).and(expression.Selection, expression.Submitted)
)

// exprContext describes what the expressions in one field may read.
type exprContext struct {
	station   *station
	variables variables
	// skill is set for the fields of a Skill, and playbook for those of a Playbook. task is set for the fields that
	// read the calls of a task, and method too if they read those of only one method.
	skill    *skill
	playbook *playbook
	task     *task
	method   *method
	// isGuard is true for a playbook's guards, in which $read can also name a skill.
	isGuard bool
	// unknownStep and unknownResult are the codes for a name in $read or $result that is no such task.
	unknownStep, unknownResult Code
	// callsBefore counts the submit calls that come earlier, and valuesBefore the playbook's values.
	callsBefore, valuesBefore int
	// defining is the skill's lookup or value that the expression belongs to, or nil.
	defining *definition
	// isUndo is true for an undo, which can also read what its own call has kept.
	isUndo bool
}

func (s *station) exprContext(allowed variables) exprContext {
	return exprContext{station: s, variables: allowed}
}

func (k *skill) exprContext(allowed variables) exprContext {
	return exprContext{station: k.station, variables: allowed, skill: k}
}

func (p *playbook) exprContext(allowed variables) exprContext {
	return exprContext{
		station: p.station, variables: allowed, playbook: p, valuesBefore: math.MaxInt, unknownStep: ExpressionInvalid, unknownResult: ExpressionInvalid,
	}
}

// guardContext is the context of a playbook's guards, which can read its steps, subject and values as well.
func (p *playbook) guardContext(allowed variables) exprContext {
	c := p.exprContext(allowed).with(expression.Result, expression.Subject, expression.Values)
	c.isGuard = true
	return c
}

func (c exprContext) with(more ...expression.Variable) exprContext {
	c.variables = c.variables.and(slices.DeleteFunc(more, func(variable expression.Variable) bool { return slices.Contains(c.variables, variable) })...)
	return c
}

// condition compiles a when or a check. Like the other compile methods, it returns nil if it refuses the source.
func (c exprContext) condition(at location, source string) *expression.Expression {
	compiled, err := expression.CompileCondition(source, c.variables...)
	if err != nil {
		refuseExpression(at, err)
		return nil
	}
	c.resolveReads(at, compiled.Reads())
	return compiled
}

// optionalCondition is like condition, but also returns nil if the field is omitted.
func (c exprContext) optionalCondition(at location, source string) *expression.Expression {
	if source == "" {
		return nil
	}
	return c.condition(at, source)
}

// text compiles a message. It returns nil if the field is omitted.
func (c exprContext) text(at location, source string) *expression.Text {
	if source == "" {
		return nil
	}
	compiled, err := expression.CompileText(source, c.variables...)
	if err != nil {
		refuseExpression(at, err)
	}
	c.resolveReads(at, compiled.Reads())
	return compiled
}

func refuseExpression(at location, err error) {
	if errors.Is(err, expression.ErrTooLong) {
		at.refuse(Invalid, ScopeObject, "the expression cannot be used, because %v: shorten it, or split it", err)
		return
	}
	at.refuse(ExpressionInvalid, ScopeObject, "the expression is invalid (%v): correct it", err)
}

func (c exprContext) guards(at location, list string, specs []v1alpha1.Guard) []plan.Guard {
	var guards []plan.Guard
	for i, spec := range specs {
		at := at.entry(list, i)
		// An excluded guard is still compiled, so that rooms store the responses that it reads.
		guard := plan.Guard{Check: c.condition(at.field("check"), spec.Check), Message: spec.Message, Text: c.text(at.field("message"), spec.Message), Rule: at.rule()}
		if guard.Reads = guard.Check.Reads(); c.skill != nil {
			guard.Reads, guard.Shared = c.skill.Definitions.Through(guard.Reads), at.sharedRule()
			c.skill.noteSelectionGuard(at.field("check"), guard.Reads)
		}
		guard.InPlaybook = c.playbook != nil && expression.Uses(guard.AllReads(), journeyVariables.and(expression.Selection)...)
		if !c.station.recordAuditRule(at, spec.Enforcement) {
			guards = append(guards, guard)
		}
	}
	return guards
}

// decodeValue decodes a field that accepts any JSON value.
func decodeValue(at location, value *apiextensionsv1.JSON) any {
	if len(value.Raw) == 0 {
		return nil // A JSON null is stored as an empty Raw.
	}
	decoded, err := exactjson.Decode(value.Raw)
	if err == nil {
		err = expression.CheckNumbers(decoded)
	}
	if err != nil {
		at.refuse(Invalid, ScopeObject, "the value is invalid (%v): correct it", err)
	}
	return decoded
}

func (c exprContext) compile(at location, value any) *expression.Template {
	template, err := expression.CompileTemplate(value, c.variables...)
	if err != nil {
		refuseExpression(at, err)
		return nil
	}
	c.resolveReads(at, template.Reads())
	return template
}

func (c exprContext) template(at location, value *apiextensionsv1.JSON) *expression.Template {
	if value == nil {
		return nil
	}
	return c.compile(at, decodeValue(at, value))
}

// list compiles a value that must evaluate to a list.
func (c exprContext) list(at location, value *apiextensionsv1.JSON) *expression.Template {
	if value == nil {
		return nil
	}
	decoded := decodeValue(at, value)
	text, _ := decoded.(string)
	if _, isList := decoded.([]any); !isList && (!strings.HasPrefix(text, "$") || strings.HasPrefix(text, "$$")) {
		at.refuse(Invalid, ScopeObject, "this fixed value is not a list: write a list, or an expression that starts with $")
		return nil
	}
	return c.compile(at, decoded)
}

func (c exprContext) fields(at location, values v1alpha1.Values) expression.Fields {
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

func (c exprContext) call(at location, spec *v1alpha1.ToolCall) plan.Call {
	return plan.Call{Upstream: c.station.upstream(at, spec.Upstream), Tool: spec.Tool, Args: c.fields(at.field("args"), spec.Args)}
}

// quoted formats names for a message. It truncates a long list.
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
