package yamldoc

import (
	"fmt"
	"strconv"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
)

// Node is a YAML value with its aliases and merge keys expanded.
type Node struct {
	// Line is the line of the value's key, or of the value itself if it has no key.
	Line int
	// Fields is nil unless the value is a mapping.
	Fields map[string]*Node
	// Keys lists the keys of Fields in the order in which they are written. Merged keys take the position of <<.
	Keys []string
	// Items is nil unless the value is a list.
	Items []*Node
	// Scalar is nil, a bool, a string, a json.Number or a BoolWord.
	Scalar any
	// Ambiguity is set for a scalar that YAML 1.1 and 1.2 read differently, and says what to write instead.
	Ambiguity string
	// AmbiguousKey is true if YAML 1.1 and 1.2 read the value's key differently.
	AmbiguousKey bool

	// written is the scalar's text in the file.
	written string
}

// IsNull reports whether the value is null, or was left empty.
func (n *Node) IsNull() bool { return n.Fields == nil && n.Items == nil && n.Scalar == nil }

// Text returns a scalar as it is written, so 01234 keeps its zero. It returns "" for any other value.
func (n *Node) Text() string {
	switch scalar := n.Scalar.(type) {
	case nil:
		return ""
	case string:
		return scalar
	default:
		return n.written
	}
}

// JSON encodes the value, keeping every digit of its numbers. Timestamps and BoolWords become strings.
func (n *Node) JSON() []byte { return exactjson.Encode(n.plain()) }

func (n *Node) plain() any {
	switch {
	case n.Fields != nil:
		object := make(map[string]any, len(n.Fields))
		for key, value := range n.Fields {
			object[key] = value.plain()
		}
		return object
	case n.Items != nil:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.plain()
		}
		return list
	default:
		return n.Scalar
	}
}

// StringAt returns the scalar under the given keys as a string, or "".
func (n *Node) StringAt(keys ...string) string {
	for _, key := range keys {
		if n = n.Fields[key]; n == nil {
			return ""
		}
	}
	if n.Scalar == nil {
		return ""
	}
	return fmt.Sprint(n.Scalar)
}

// Step is one element of a path: a field's key or, if Key is empty, a list index.
type Step struct {
	Key   string
	Index int
	Node  *Node
}

// Walk follows a path such as spec.tasks[1].after[0] as far as it exists, and returns the rest of the path.
func (n *Node) Walk(path string) (steps []Step, rest string) {
	for path != "" {
		next, length := n.next(path)
		if next.Node == nil {
			break
		}
		steps, n, path = append(steps, next), next.Node, strings.TrimPrefix(path[length:], ".")
	}
	return steps, path
}

func (n *Node) next(path string) (next Step, length int) {
	if digits, _, closed := strings.Cut(path[1:], "]"); closed && path[0] == '[' && n.Items != nil {
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(n.Items) {
			return Step{Index: i, Node: n.Items[i]}, len(digits) + 2
		}
	}
	// A key may contain dots, so use the longest key that matches.
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if field := n.Fields[path[:end]]; field != nil {
			return Step{Key: path[:end], Node: field}, end
		}
	}
	return Step{}, 0
}

// LineOf returns the line of the field at the path. If the field is missing, it returns the line of its nearest
// ancestor.
func (n *Node) LineOf(path string) int {
	if steps, _ := n.Walk(path); len(steps) > 0 {
		return steps[len(steps)-1].Node.Line
	}
	return n.Line
}
