package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// constantWork limits the steps spent on one expression's constants at compile time. A station can have thousands
// of expressions, and admission must respond within seconds.
const constantWork = 10_000

// constantChecker evaluates the parts of an expression that read no variable. A constant that fails would fail
// every call that reaches it, so it is reported at load time.
type constantChecker struct {
	source file.Source
	run    *evaluation
	// lets are the declarations in scope whose values are constant, outermost first.
	lets []*ast.VariableDeclaratorNode
}

func newConstantChecker(source file.Source) *constantChecker {
	return &constantChecker{source: source, run: &evaluation{work: MaxWork - constantWork}}
}

// check evaluates the largest constant subtrees of a node. If covered is true, the node was already evaluated with
// its parent, so only the branches that short-circuiting may have skipped remain.
func (c *constantChecker) check(node ast.Node, covered bool) error {
	if !covered && !isLiteral(node) && c.isConstant(node, nil, false) {
		if _, _, err := c.evaluate(node); err != nil {
			return fmt.Errorf("%s always fails: %w", node, err)
		}
		covered = true
	}
	if probe := c.operandProbe(node); probe != nil {
		if _, _, err := c.evaluate(probe); err != nil {
			return fmt.Errorf("%s always fails: %w", node, err)
		}
	}
	for i, child := range operands(node) {
		outer := c.lets
		if let, ok := node.(*ast.VariableDeclaratorNode); ok && i == 1 {
			c.declare(let)
		}
		err := c.check(child, covered && (i == 0 || !isLazy(node)) && !isPredicate(node))
		if c.lets = outer; err != nil {
			return err
		}
	}
	return nil
}

// declare brings a let into scope. A let whose value is not constant shadows an outer let with the same name.
func (c *constantChecker) declare(let *ast.VariableDeclaratorNode) {
	if c.isConstant(let.Value, nil, false) {
		c.lets = append(slices.Clip(c.lets), let)
	} else if c.declares(let.Name) {
		c.lets = nil
	}
}

func (c *constantChecker) declares(name string) bool {
	return slices.ContainsFunc(c.lets, func(let *ast.VariableDeclaratorNode) bool { return let.Name == name })
}

// isConstant reports whether a node reads only the names and the elements that are bound inside it.
func (c *constantChecker) isConstant(node ast.Node, locals []string, inLoop bool) bool {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return slices.Contains(locals, n.Value) || c.declares(n.Value)
	case *ast.PointerNode:
		return inLoop
	case *ast.VariableDeclaratorNode:
		return c.isConstant(n.Value, locals, inLoop) && c.isConstant(n.Expr, append(slices.Clip(locals), n.Name), inLoop)
	case *ast.BinaryNode:
		if n.Operator == "matches" {
			return false // Matching is not counted in steps. operandProbe checks the pattern.
		}
	case *ast.BuiltinNode:
		return isBounded(n) && !slices.ContainsFunc(n.Arguments, func(argument ast.Node) bool {
			return !c.isConstant(argument, locals, inLoop || isPredicate(argument))
		})
	}
	return !slices.ContainsFunc(operands(node), func(child ast.Node) bool { return !c.isConstant(child, locals, inLoop) })
}

// boundedBuiltins are the expr builtins whose result is not much larger than their arguments.
var boundedBuiltins = []string{
	"count", "date", "duration", "timezone", "trim", "trimPrefix", "trimSuffix", "upper", "lower", "split", "fromBase64", "first", "last", "take",
}

// isBounded reports whether the step limit also limits a function's memory use. Other functions, such as replace
// and flatten, are not run at load time, because they could exhaust the memory of an operator that many stations
// share.
func isBounded(n *ast.BuiltinNode) bool {
	return functions[n.Name] != nil || slices.Contains(boundedBuiltins, n.Name) || slices.ContainsFunc(n.Arguments, isPredicate)
}

// operandProbe returns an expression that fails if the node's constant pattern or time zone is malformed, or nil.
func (c *constantChecker) operandProbe(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.BinaryNode:
		if n.Operator == "matches" && c.isConstant(n.Right, nil, false) {
			return &ast.BinaryNode{Operator: n.Operator, Left: &ast.StringNode{}, Right: n.Right}
		}
	case *ast.BuiltinNode:
		if n.Name == "date" && len(n.Arguments) == 3 && isLiteral(n.Arguments[1]) && c.isConstant(n.Arguments[2], nil, false) {
			return &ast.BuiltinNode{Name: "timezone", Arguments: n.Arguments[2:]}
		}
	}
	return nil
}

// evaluate returns a constant's value. known is false if evaluating it would take too much work.
func (c *constantChecker) evaluate(node ast.Node) (value any, known bool, err error) {
	if c.run.work > MaxWork {
		return nil, false, nil
	}
	for _, let := range slices.Backward(c.lets) {
		node = &ast.VariableDeclaratorNode{Name: let.Name, Value: let.Value, Expr: node}
	}
	program, _, err := compileStrict(c.source, node, nil)
	if err != nil {
		return nil, false, err
	}
	value, err = (&vm.VM{MemoryBudget: constantWork}).Run(program, c.run)
	if err = withoutSnippet(err); errors.Is(err, ErrTooMuchWork) || err != nil && strings.Contains(err.Error(), "memory budget exceeded") {
		return nil, false, nil
	}
	return value, err == nil, err
}

// isLiteral reports whether a node is a literal, or a node that has no value of its own.
func isLiteral(node ast.Node) bool {
	switch node.(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.PairNode, *ast.PredicateNode:
		return true
	default:
		return false
	}
}

// isLazy reports whether a node may skip the operands after its first.
func isLazy(node ast.Node) bool {
	if binary, ok := node.(*ast.BinaryNode); ok {
		return slices.Contains([]string{"and", "&&", "or", "||", "??"}, binary.Operator)
	}
	_, isConditional := node.(*ast.ConditionalNode)
	return isConditional
}

// operands returns the children of a node that can be evaluated separately. A prefix of a chain of field reads
// cannot, and neither can a chain before ??, because ?. and ?? allow fields of the chain to be missing.
func operands(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.ChainNode, *ast.MemberNode:
		return accessOperands(n)
	case *ast.UnaryNode:
		return []ast.Node{n.Node}
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return append(defaultedOperands(n.Left), n.Right)
		}
		return []ast.Node{n.Left, n.Right}
	case *ast.BuiltinNode:
		return n.Arguments
	case *ast.CallNode:
		return append(accessOperands(n.Callee), n.Arguments...)
	case *ast.SliceNode:
		return slices.DeleteFunc([]ast.Node{n.Node, n.From, n.To}, func(part ast.Node) bool { return part == nil })
	case *ast.PredicateNode:
		return []ast.Node{n.Node}
	case *ast.ConditionalNode:
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.VariableDeclaratorNode:
		return []ast.Node{n.Value, n.Expr}
	case *ast.ArrayNode:
		return n.Nodes
	case *ast.MapNode:
		return n.Pairs
	case *ast.PairNode:
		return []ast.Node{n.Key, n.Value}
	default:
		return nil
	}
}

func accessOperands(node ast.Node) []ast.Node {
	start, members := splitAccess(node)
	parts := []ast.Node{start}
	for _, member := range members {
		parts = append(parts, member.Property)
	}
	return parts
}

func defaultedOperands(node ast.Node) []ast.Node {
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "??" {
		return append(defaultedOperands(n.Left), defaultedOperands(n.Right)...)
	}
	return accessOperands(node)
}
