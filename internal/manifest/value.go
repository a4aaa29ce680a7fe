package manifest

import (
	"convoy.dev/convoy/internal/exactjson"
)

// Value is a part of a file that holds no Kubernetes objects, with its aliases unfolded.
type Value struct{ node *Node }

// Values parses YAML 1.2 or JSON, and returns each document that is not empty. Its error is a *SyntaxError.
func Values(content []byte) ([]Value, error) {
	roots, err := Roots(content)
	if err != nil {
		return nil, err
	}
	values, aliases := make([]Value, len(roots)), new(Expander)
	for i, root := range roots {
		expanded, syntaxErr := aliases.Expand(root)
		if syntaxErr != nil {
			return nil, syntaxErr
		}
		values[i] = Value{expanded}
	}
	return values, nil
}

// Line gives the line of the field at a path such as steps[1].expect or, if it is absent, of the
// nearest one above.
func (v Value) Line(path string) int { return v.node.LineOf(path) }

// Field gives a mapping's value for a key.
func (v Value) Field(key string) (field Value, found bool) {
	return Value{v.node.Fields[key]}, v.node.Fields[key] != nil
}

// Keys gives a mapping's keys, in the order that they are written.
func (v Value) Keys() (keys []string, isMapping bool) { return v.node.Keys, v.node.Fields != nil }

// IsNull reports whether the value is null, or was left empty.
func (v Value) IsNull() bool {
	return v.node.Fields == nil && v.node.Items == nil && v.node.Scalar == nil
}

// Scalar gives a string, a bool or a json.Number, and nil for anything else. A plain yes or no is a
// bool, as in a resource.
func (v Value) Scalar() any {
	if plain, isWord := v.node.Scalar.(BoolWord); isWord {
		return boolWords[plain]
	}
	return v.node.Scalar
}

// Text gives a scalar as it is written, so 01234 keeps its zero. It gives "" for anything else.
func (v Value) Text() string {
	switch scalar := v.node.Scalar.(type) {
	case nil:
		return ""
	case string:
		return scalar
	default:
		return v.node.written
	}
}

// Items gives the items of a list.
func (v Value) Items() (items []Value, isList bool) {
	for _, item := range v.node.Items {
		items = append(items, Value{item})
	}
	return items, v.node.Items != nil
}

// JSON writes the value with every digit of its numbers. Timestamps stay text, and so do yes and no.
func (v Value) JSON() []byte { return exactjson.Encode(v.node.plain()) }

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
