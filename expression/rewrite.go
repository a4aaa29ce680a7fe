package expression

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// rewriter copies a syntax tree, and inserts calls to this package's functions wherever expr is not strict enough.
type rewriter struct {
	source  []rune
	allowed []Variable
	locals  []string
	reads   []Read
	err     error
}

func (r *rewriter) refuse(format string, args ...any) ast.Node {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return &ast.NilNode{}
}

func (r *rewriter) rewrite(node ast.Node) ast.Node {
	switch n := node.(type) {
	case nil:
		return nil
	case *ast.NilNode, *ast.BoolNode, *ast.StringNode, *ast.IntegerNode, *ast.PointerNode:
		return n
	case *ast.FloatNode:
		return r.decimalLiteral(n)
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode:
		return r.access(n, anywhere)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return call("sign"+n.Operator, r.rewrite(n.Node))
		}
		return &ast.UnaryNode{Operator: n.Operator, Node: r.rewrite(n.Node)}
	case *ast.BinaryNode:
		return r.binary(n)
	case *ast.BuiltinNode:
		return r.builtin(n)
	case *ast.CallNode:
		return r.method(n)
	case *ast.SliceNode:
		return &ast.SliceNode{Node: call("native", r.rewrite(n.Node)), From: r.native(n.From), To: r.native(n.To)}
	case *ast.PredicateNode:
		return &ast.PredicateNode{Node: r.rewrite(n.Node)}
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: r.rewrite(n.Cond), Exp1: r.rewrite(n.Exp1), Exp2: r.rewrite(n.Exp2)}
	case *ast.VariableDeclaratorNode:
		return r.declaration(n)
	case *ast.ArrayNode:
		return &ast.ArrayNode{Nodes: r.each(n.Nodes, r.rewrite)}
	case *ast.MapNode:
		return &ast.MapNode{Pairs: r.each(n.Pairs, r.rewrite)}
	case *ast.PairNode:
		return &ast.PairNode{Key: call("key", r.rewrite(n.Key)), Value: r.rewrite(n.Value)}
	default:
		return r.refuse("%s is not supported", node)
	}
}

func (r *rewriter) each(nodes []ast.Node, rewrite func(ast.Node) ast.Node) []ast.Node {
	rewritten := make([]ast.Node, len(nodes))
	for i, node := range nodes {
		rewritten[i] = rewrite(node)
	}
	return rewritten
}

// call builds a call to one of this package's functions, which all take the evaluation as their first argument.
func call(function string, args ...ast.Node) ast.Node {
	return &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: function},
		Arguments: append([]ast.Node{&ast.IdentifierNode{Value: "$env"}}, args...),
	}
}

// native rewrites an operand that is passed to expr's own code.
func (r *rewriter) native(node ast.Node) ast.Node {
	if node == nil {
		return nil
	}
	return call("native", r.rewrite(node))
}

// decimalLiteral rereads a literal from the source, because the parser has rounded it to a float.
func (r *rewriter) decimalLiteral(n *ast.FloatNode) ast.Node {
	text := strings.ReplaceAll(string(r.source[n.Location().From:n.Location().To]), "_", "")
	value, err := decimal(json.Number(text))
	if err != nil {
		return r.refuse("%w", err)
	}
	return &ast.ConstantNode{Value: number(value)}
}

func (r *rewriter) declaration(n *ast.VariableDeclaratorNode) ast.Node {
	if strings.HasPrefix(n.Name, "$") || Variable(n.Name) == Profiles {
		return r.refuse("let cannot declare %s: choose a name with no $", n.Name)
	}
	value := r.rewrite(n.Value)
	r.locals = append(r.locals, n.Name)
	body := r.rewrite(n.Expr)
	r.locals = r.locals[:len(r.locals)-1]
	return &ast.VariableDeclaratorNode{Name: n.Name, Value: value, Expr: body}
}

func (r *rewriter) binary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "??":
		return &ast.BinaryNode{Operator: n.Operator, Left: r.defaulted(n.Left), Right: r.rewrite(n.Right)}
	case "and", "&&", "or", "||":
		return &ast.BinaryNode{Operator: n.Operator, Left: r.rewrite(n.Left), Right: r.rewrite(n.Right)}
	case "in":
		return call(n.Operator, r.rewrite(n.Left), r.access(n.Right, afterIn))
	case "..":
		return call("normalize", &ast.BinaryNode{Operator: n.Operator, Left: r.native(n.Left), Right: r.native(n.Right)})
	case "matches", "contains", "startsWith", "endsWith":
		return &ast.BinaryNode{Operator: n.Operator, Left: r.native(n.Left), Right: r.native(n.Right)}
	default:
		return call(n.Operator, r.rewrite(n.Left), r.rewrite(n.Right))
	}
}

// defaulted rewrites the left operand of ??, in which a missing field evaluates to nil.
func (r *rewriter) defaulted(node ast.Node) ast.Node {
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "??" {
		return &ast.BinaryNode{Operator: n.Operator, Left: r.defaulted(n.Left), Right: r.defaulted(n.Right)}
	}
	return r.access(node, beforeDefault)
}

// splitAccess splits a chain of field reads, such as a.b?.c[0].
func splitAccess(node ast.Node) (start ast.Node, members []*ast.MemberNode) {
	for {
		switch n := node.(type) {
		case *ast.ChainNode:
			node = n.Node
		case *ast.MemberNode:
			members, node = append(members, n), n.Node
		default:
			slices.Reverse(members)
			return node, members
		}
	}
}

// accessPosition says where a chain of field reads appears in an expression.
type accessPosition int

const (
	anywhere accessPosition = iota
	beforeDefault
	afterIn
)

// access rewrites a chain of field reads as a single call to follow.
func (r *rewriter) access(node ast.Node, position accessPosition) ast.Node {
	start, members := splitAccess(node)
	path := &fieldPath{written: node.String(), searched: position == afterIn}
	var base ast.Node = &ast.NilNode{}
	switch name, isName := start.(*ast.IdentifierNode); {
	case !isName:
		base = r.rewrite(start)
	case slices.Contains(r.locals, name.Value):
		base = &ast.IdentifierNode{Value: name.Value}
	case slices.Contains(r.allowed, Variable(name.Value)):
		path.variable = Variable(name.Value)
		nullSafe := slices.ContainsFunc(members[:min(len(members), 2)], func(member *ast.MemberNode) bool { return member.Optional })
		r.reads = append(r.reads, Read{path.variable, writtenFields(members), nullSafe, position == beforeDefault})
	default:
		return r.refuse("%s cannot be read here%s", name.Value, r.alternatives())
	}
	args := []ast.Node{&ast.ConstantNode{Value: path}, base}
	for _, member := range members {
		path.optional = append(path.optional, position == beforeDefault || member.Optional)
		args = append(args, r.rewrite(member.Property))
	}
	return call("follow", args...)
}

func writtenFields(members []*ast.MemberNode) []string {
	var fields []string
	for _, member := range members {
		field, ok := member.Property.(*ast.StringNode)
		if !ok {
			break
		}
		fields = append(fields, field.Value)
	}
	return fields
}

func (r *rewriter) alternatives() string {
	if len(r.allowed) == 0 {
		return ""
	}
	names := make([]string, len(r.allowed))
	for i, variable := range r.allowed {
		names[i] = string(variable)
	}
	return ", where the variables are " + strings.Join(names, ", ")
}

// method allows the methods of times and durations, such as $now.Hour(), and fixed, which is no builtin of expr.
func (r *rewriter) method(n *ast.CallNode) ast.Node {
	if name, isName := n.Callee.(*ast.IdentifierNode); isName && name.Value == "fixed" {
		if len(n.Arguments) != 2 {
			return r.refuse("fixed takes a number and how many decimals to show, as in fixed($values.fee, 2)")
		}
		return call(name.Value, r.each(n.Arguments, r.rewrite)...)
	}
	member, ok := n.Callee.(*ast.MemberNode)
	if !ok {
		return r.refuse("there is no function %s", n.Callee)
	}
	callee := &ast.MemberNode{Node: call("requireTime", r.rewrite(member.Node)), Property: r.rewrite(member.Property), Method: true}
	return call("normalize", &ast.CallNode{Callee: callee, Arguments: r.each(n.Arguments, r.native)})
}

func (r *rewriter) builtin(n *ast.BuiltinNode) ast.Node {
	if advice, removed := removedBuiltins[n.Name]; removed {
		return r.refuse("%s() is not available: %s", n.Name, advice)
	}
	if n.Name == "sum" || n.Name == "count" || slices.ContainsFunc(n.Arguments, isPredicate) {
		return r.loop(n.Name, r.each(n.Arguments, r.rewrite))
	}
	if _, replaced := functions[n.Name]; replaced {
		return call(n.Name, r.each(n.Arguments, r.rewrite)...)
	}
	return call("normalize", &ast.BuiltinNode{Name: n.Name, Arguments: r.each(n.Arguments, r.native)})
}

var removedBuiltins = map[string]string{
	"now":    "read $now",
	"get":    "write x?.[key]",
	"bitshl": "it overflows; multiply by a power of 2",
}

func isPredicate(node ast.Node) bool {
	_, ok := node.(*ast.PredicateNode)
	return ok
}

// loop rewrites a builtin that iterates. expr still does the iteration, but this package compares or adds the
// results.
func (r *rewriter) loop(name string, args []ast.Node) ast.Node {
	args[0] = call("list", args[0])
	mapped := func(body ast.Node) ast.Node {
		return &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{args[0], &ast.PredicateNode{Node: body}}}
	}
	switch {
	case name == "sum" && len(args) == 2:
		return call("sum", mapped(args[1]))
	case name == "sum":
		return call("sum", args[0])
	case name == "groupBy" || name == "sortBy":
		keyed := mapped(&ast.ArrayNode{Nodes: []ast.Node{args[1], &ast.PointerNode{}}})
		return call(name, append([]ast.Node{keyed}, args[2:]...)...)
	default:
		return &ast.BuiltinNode{Name: name, Arguments: args}
	}
}
