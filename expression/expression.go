// Package expression is a strict version of the expr language: numbers are exact decimals, reading a missing field
// is an error, work is limited, and there is no clock.
//
// In this package, data means the values that exactjson.Decode returns: nil, bool, string, json.Number, []any and
// map[string]any. A number keeps its original text unless an operator is applied to it.
package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// MaxLength is the maximum length of an expression, in characters.
const MaxLength = 2048

// ErrTooLong is returned for an expression longer than MaxLength.
var ErrTooLong = fmt.Errorf("it is longer than the limit of %d characters", MaxLength)

// Expression is a compiled expression. It is safe for concurrent use.
type Expression struct {
	source  string
	program *vm.Program
	reads   []Read
	// names lists the fields that the source names, and its other strings, which may be used as keys.
	names []string
}

// Compile compiles an expression that may read only the given variables. It returns an error if a constant part of
// the expression fails to evaluate.
func Compile(source string, allowed ...Variable) (*Expression, error) {
	compiled, _, err := compile(source, allowed)
	return compiled, err
}

// CompileCondition is like Compile, but also rejects a constant expression that is not a boolean.
func CompileCondition(source string, allowed ...Variable) (*Expression, error) {
	compiled, tree, err := compile(source, allowed)
	if err != nil {
		return nil, err
	}
	constants := newConstantChecker(tree.Source)
	if !constants.isConstant(tree.Node, nil, false) {
		return compiled, nil
	}
	value, known, _ := constants.evaluate(tree.Node) // compile has already reported any error.
	if _, isBoolean := value.(bool); known && !isBoolean {
		return nil, notBoolean(value)
	}
	return compiled, nil
}

func compile(source string, allowed []Variable) (*Expression, *parser.Tree, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, nil, err
	}
	program, reads, err := compileStrict(tree.Source, tree.Node, allowed)
	if err != nil {
		return nil, nil, err
	}
	// The checker finds wrong argument counts. It modifies the tree, so it needs its own copy.
	annotated, _ := parse(source)
	if _, err := checker.Check(annotated, conf.CreateNew()); err != nil {
		return nil, nil, withoutSnippet(err)
	}
	if err := newConstantChecker(tree.Source).check(tree.Node, false); err != nil {
		return nil, nil, err
	}
	return &Expression{source: source, program: program, reads: reads, names: namesIn(tree.Node)}, tree, nil
}

func namesIn(tree ast.Node) (names []string) {
	ast.Find(tree, func(node ast.Node) bool {
		if text, ok := node.(*ast.StringNode); ok {
			names = append(names, text.Value)
		}
		return false
	})
	return names
}

func compileStrict(source file.Source, node ast.Node, allowed []Variable) (*vm.Program, []Read, error) {
	rewriter := &rewriter{source: []rune(source.String()), allowed: allowed}
	strict := &parser.Tree{Source: source, Node: rewriter.rewrite(node)}
	if rewriter.err != nil {
		return nil, nil, rewriter.err
	}
	program, err := compiler.Compile(strict, &conf.Config{Functions: functions, ShortCircuit: true})
	return program, rewriter.reads, withoutSnippet(err)
}

// String returns the expression as it was written.
func (e *Expression) String() string { return e.source }

// Reads lists what the expression reads of each variable. A nil expression reads nothing.
func (e *Expression) Reads() []Read {
	if e == nil {
		return nil
	}
	return e.reads
}

// IsPath reports whether the source is only a variable followed by fields and positions, such as $read[a].list[0].
func IsPath(source string) bool {
	tree, err := parse(source)
	if err != nil {
		return false
	}
	start, _ := splitAccess(tree.Node)
	_, isVariable := start.(*ast.IdentifierNode)
	return isVariable
}

// Value evaluates the expression to data. Whatever it computes from a secret is a secret too.
func (e *Expression) Value(env Env) (any, error) {
	revealed, hasSecrets := replaceSecrets(env, e.reads, Reveal)
	value, err := e.run(revealed)
	switch {
	case !hasSecrets:
		return value, err
	case err != nil:
		return nil, withoutSecrets(err)
	}
	if copied, isCopy := e.copyOfSecrets(env, value); isCopy {
		return copied, nil
	}
	return Secret(value), nil
}

func (e *Expression) run(env Env) (any, error) {
	if env.watch != nil {
		return e.runWatched(env)
	}
	return e.evaluate(env)
}

func (e *Expression) evaluate(env Env) (any, error) {
	run := &evaluation{env: env}
	result, err := vm.Run(e.program, run)
	if err != nil {
		return nil, withoutValue(withoutSnippet(err))
	}
	return run.toData(result)
}

// quotesValue matches the start of those errors of expr and the standard library that go on to quote their input.
var quotesValue = regexp.MustCompile(`^(?:invalid (?:date|pair|order)|time: (?:invalid duration|unknown unit|missing unit)|unknown time zone|` +
	`error parsing regexp|cannot (?:slice|transform)|parsing time)`)

// withoutValue cuts the input out of an error, because errors are logged even where arguments and answers are not.
func withoutValue(err error) error {
	if start := quotesValue.FindString(err.Error()); start != "" {
		return errors.New(start)
	}
	return err
}

// Holds evaluates the expression as a condition. It returns an error if the result is not a boolean, or if the
// result depends on the wrapper around a tool server's response.
func (e *Expression) Holds(env Env) (bool, error) {
	env, hasSecrets := replaceSecrets(env, e.reads, Reveal)
	result, err := e.run(env)
	if err != nil && hasSecrets {
		err = withoutSecrets(err)
	}
	if err != nil {
		return false, err
	}
	holds, ok := result.(bool)
	if !ok {
		return false, notBoolean(result)
	}
	if err := e.checkWrappers(env, holds); err != nil {
		return false, err
	}
	return holds, nil
}

func notBoolean(value any) error {
	return fmt.Errorf("the result is %s, not true or false", describe(value))
}

// bracketedName matches $read[name], $result[name], $submitted[name] and $history[name]. It matches string literals first,
// so that their contents are skipped.
var bracketedName = regexp.MustCompile(
	`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|(\$(?:read|result|submitted|history)(?:\?\.)?)\[([^\]"']*)\]`)

func parse(source string) (*parser.Tree, error) {
	if utf8.RuneCountInString(source) > MaxLength {
		return nil, ErrTooLong
	}
	quoted := bracketedName.ReplaceAllStringFunc(source, func(match string) string {
		parts := bracketedName.FindStringSubmatch(match)
		if parts[1] == "" {
			return match
		}
		return parts[1] + "[" + strconv.Quote(strings.TrimSpace(parts[2])) + "]"
	})
	tree, err := parser.Parse(quoted)
	if err != nil && isBareMap(quoted, err) {
		return nil, errBareMap
	}
	return tree, withoutSnippet(err)
}

var errBareMap = errors.New("a { that starts the argument of map, filter or the like opens a block, not a map: " +
	"put the map in parentheses, as in map(({id: .id}))")

// bareMapKey matches source that ends with the first key of a map literal passed as an argument.
var bareMapKey = regexp.MustCompile(`[(,]\s*\{\s*(?:[\pL\pN_$]+|"[^"]*"|'[^']*')\s*$`)

// isBareMap reports whether the parser stopped at the colon of a map that it parsed as a block.
func isBareMap(source string, err error) bool {
	located, ok := errors.AsType[*file.Error](err)
	runes := []rune(source)
	return ok && located.From < len(runes) && runes[located.From] == ':' && bareMapKey.MatchString(string(runes[:located.From]))
}

// withoutSnippet removes the source snippet that expr adds to its errors.
func withoutSnippet(err error) error {
	located, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err
	case located.Prev != nil:
		return located.Prev
	default:
		return errors.New(located.Message)
	}
}
