package expression

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// When is the condition of a task or a method. It may read $selection only to test for a kind, so that the compiler
// can tell which lines it depends on.
type When struct {
	source string
	// byKinds is set if the condition only combines tests for kinds with and, or and not. It then cannot fail.
	byKinds func(kinds []string) bool
	// expression is set for any other condition.
	expression *Expression
	kinds      []string
	wanted     []string
	kindTests  int
}

// ErrUnreadableWhen is returned for a when that parses, but reads something that a when cannot read.
var ErrUnreadableWhen = errors.New("a when cannot read it")

// whenVariables are the variables that a when can read in any way.
var whenVariables = []Variable{LastRead, Result, Subject, Values}

// CompileWhen compiles a task's or a method's when.
func CompileWhen(source string) (*When, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	when := &When{source: source}
	if when.byKinds = when.compileKindTests(tree.Node, false); when.byKinds != nil {
		return when, nil
	}
	if other := ast.Find(tree.Node, isOtherVariable); other != nil {
		return nil, fmt.Errorf("%s is not available here, so %w", other, ErrUnreadableWhen)
	}
	if ast.Find(tree.Node, func(node ast.Node) bool { return slices.Contains(whenVariables, variableOf(node)) }) == nil {
		return nil, fmt.Errorf("%s is not a test of the form 'kind' in $selection.kinds, so %w", source, ErrUnreadableWhen)
	}
	if when.expression, err = CompileCondition(source, append([]Variable{Selection}, whenVariables...)...); err != nil {
		return nil, err
	}
	if selection := slices.DeleteFunc(slices.Clone(when.Reads()), func(read Read) bool { return read.Variable != Selection }); len(selection) > when.kindTests {
		return nil, fmt.Errorf("$selection is not in a test of the form 'kind' in $selection.kinds, so %w", ErrUnreadableWhen)
	}
	return when, nil
}

func variableOf(node ast.Node) Variable {
	if name, ok := node.(*ast.IdentifierNode); ok && (name.Value[0] == '$' || Variable(name.Value) == Profiles) {
		return Variable(name.Value)
	}
	return ""
}

func isOtherVariable(node ast.Node) bool {
	variable := variableOf(node)
	return variable != "" && variable != Selection && !slices.Contains(whenVariables, variable)
}

// String returns the condition as it was written.
func (w *When) String() string { return w.source }

// Expression returns the condition if it reads more than kinds, and nil otherwise.
func (w *When) Expression() *Expression {
	if w == nil {
		return nil
	}
	return w.expression
}

// Reads lists what Expression reads.
func (w *When) Reads() []Read { return w.Expression().Reads() }

// HoldsFor evaluates a condition that reads only kinds. It returns true for any other, and for a nil condition.
func (w *When) HoldsFor(kinds []string) bool { return w == nil || w.byKinds == nil || w.byKinds(kinds) }

// Kinds lists every kind that the condition looks for.
func (w *When) Kinds() []string {
	if w == nil {
		return nil
	}
	return w.kinds
}

// Wanted returns the kinds that the condition looks for without negation.
func (w *When) Wanted() []string {
	if w == nil {
		return nil
	}
	return w.wanted
}

// compileKindTests records the tests for kinds under and, or and not. It returns nil if it finds anything else too.
func (w *When) compileKindTests(node ast.Node, negated bool) func([]string) bool {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator != "not" && n.Operator != "!" {
			return nil
		}
		if inner := w.compileKindTests(n.Node, !negated); inner != nil {
			return func(kinds []string) bool { return !inner(kinds) }
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "and", "&&", "or", "||":
			return w.compileJunction(n, negated)
		case "in":
			if kind, ok := n.Left.(*ast.StringNode); ok && n.Right.String() == "$selection.kinds" {
				w.kinds, w.kindTests = appendOnce(w.kinds, kind.Value), w.kindTests+1
				if !negated {
					w.wanted = appendOnce(w.wanted, kind.Value)
				}
				return func(kinds []string) bool { return slices.Contains(kinds, kind.Value) }
			}
		}
	}
	return nil
}

func (w *When) compileJunction(n *ast.BinaryNode, negated bool) func([]string) bool {
	switch left, right := w.compileKindTests(n.Left, negated), w.compileKindTests(n.Right, negated); {
	case left == nil || right == nil:
		return nil
	case n.Operator == "and" || n.Operator == "&&":
		return func(kinds []string) bool { return left(kinds) && right(kinds) }
	default:
		return func(kinds []string) bool { return left(kinds) || right(kinds) }
	}
}

func appendOnce(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
