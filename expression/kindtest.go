package expression

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// KindTest is the when of a task or a method: tests for kinds in the selection, combined with and, or and not. The
// syntax is restricted so that the compiler can tell what it depends on, and so that it cannot fail.
type KindTest struct {
	source string
	holds  func(kinds []string) bool
	kinds  []string
	wanted []string
}

// ErrNotKindTest is returned for a when that parses, but contains something other than tests for kinds.
var ErrNotKindTest = errors.New("not a test of the form 'kind' in $selection.kinds")

// CompileKindTest compiles a task's or a method's when.
func CompileKindTest(source string) (*KindTest, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	test := &KindTest{source: source}
	if test.holds, err = test.compile(tree.Node, false); err != nil {
		return nil, err
	}
	return test, nil
}

// String returns the test as it was written.
func (t *KindTest) String() string { return t.source }

// Holds reports whether the test is true for a selection with these kinds. A nil test is always true.
func (t *KindTest) Holds(kinds []string) bool { return t == nil || t.holds(kinds) }

// Kinds lists every kind that the test looks for.
func (t *KindTest) Kinds() []string {
	if t == nil {
		return nil
	}
	return t.kinds
}

// Wanted returns the kinds that the test looks for without negation.
func (t *KindTest) Wanted() []string {
	if t == nil {
		return nil
	}
	return t.wanted
}

func (t *KindTest) compile(node ast.Node, negated bool) (func([]string) bool, error) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			inner, err := t.compile(n.Node, !negated)
			return func(kinds []string) bool { return !inner(kinds) }, err
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "and", "&&", "or", "||":
			return t.compileJunction(n, negated)
		case "in":
			if kind, ok := n.Left.(*ast.StringNode); ok && n.Right.String() == "$selection.kinds" {
				t.kinds = appendOnce(t.kinds, kind.Value)
				if !negated {
					t.wanted = appendOnce(t.wanted, kind.Value)
				}
				return func(kinds []string) bool { return slices.Contains(kinds, kind.Value) }, nil
			}
		}
	}
	return nil, fmt.Errorf("%s is %w", node, ErrNotKindTest)
}

func (t *KindTest) compileJunction(n *ast.BinaryNode, negated bool) (func([]string) bool, error) {
	left, err := t.compile(n.Left, negated)
	if err != nil {
		return nil, err
	}
	right, err := t.compile(n.Right, negated)
	if n.Operator == "and" || n.Operator == "&&" {
		return func(kinds []string) bool { return left(kinds) && right(kinds) }, err
	}
	return func(kinds []string) bool { return left(kinds) || right(kinds) }, err
}

func appendOnce(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
