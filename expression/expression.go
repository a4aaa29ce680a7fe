// Package expression is the expr language made strict: numbers are exact decimals, reading an
// absent field is an error, work is bounded, and there is no clock.
//
// Data is what Decode gives: nil, bool, string, json.Number, []any and map[string]any. A number
// that no operator touches keeps its text.
package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// MaxLength is the most characters that an expression may have.
const MaxLength = 2048

// ErrTooLong is the error of an expression past MaxLength.
var ErrTooLong = fmt.Errorf("it is longer than the limit of %d characters", MaxLength)

// Expression is a compiled expression. It is safe for concurrent use.
type Expression struct {
	source  string
	program *vm.Program
	reads   []Read
}

// Compile compiles an expression that may read the given variables and no others.
func Compile(source string, allowed ...Variable) (*Expression, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	rewriter := &rewriter{source: []rune(tree.Source.String()), allowed: allowed}
	strict := &parser.Tree{Source: tree.Source, Node: rewriter.rewrite(tree.Node)}
	if rewriter.err != nil {
		return nil, rewriter.err
	}
	program, err := compiler.Compile(strict, &conf.Config{Functions: functions, ShortCircuit: true})
	if err != nil {
		return nil, brief(err)
	}
	// The checker annotates the tree as written, so it goes last. It finds wrong argument counts.
	if _, err := checker.Check(tree, conf.CreateNew()); err != nil {
		return nil, brief(err)
	}
	return &Expression{source: source, program: program, reads: rewriter.reads}, nil
}

// String returns the expression as it was written.
func (e *Expression) String() string { return e.source }

// Reads lists what the expression reads of each variable.
func (e *Expression) Reads() []Read { return e.reads }

// Value evaluates the expression to data.
func (e *Expression) Value(env Env) (any, error) {
	run := &evaluation{env: env}
	result, err := vm.Run(e.program, run)
	if err != nil {
		return nil, brief(err)
	}
	return run.data(result)
}

// Holds evaluates the expression as a condition. Anything but true or false is an error.
func (e *Expression) Holds(env Env) (bool, error) {
	result, err := e.Value(env)
	if err != nil {
		return false, err
	}
	holds, ok := result.(bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false", describe(result))
	}
	return holds, nil
}

// bracketedName finds $read[name] and $submitted[name]. It matches string literals first, so that
// their text is passed over.
var bracketedName = regexp.MustCompile(
	`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|(\$(?:read|submitted)(?:\?\.)?)\[([^\]"']*)\]`)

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
	return tree, brief(err)
}

var errBareMap = errors.New("a { that starts the argument of map, filter or the like opens a block, not a map: " +
	"put the map in parentheses, as in map(({id: .id}))")

// bareMapKey matches a text that ends with the first key of a map that is an argument.
var bareMapKey = regexp.MustCompile(`[(,]\s*\{\s*(?:[\pL\pN_$]+|"[^"]*"|'[^']*')\s*$`)

// isBareMap reports whether the parser stopped at the colon of a map that it took for a block.
func isBareMap(source string, err error) bool {
	located, ok := errors.AsType[*file.Error](err)
	runes := []rune(source)
	return ok && located.From < len(runes) && runes[located.From] == ':' && bareMapKey.MatchString(string(runes[:located.From]))
}

// brief drops the drawing of the source that expr adds to its errors.
func brief(err error) error {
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
