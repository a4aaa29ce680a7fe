package singlefile

import (
	"regexp"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/internal/yamldoc"
)

func textNode(text string) *yaml.Node {
	node := new(yaml.Node)
	_ = node.Encode(scaffold.YAMLString(text)) // Encoding a string cannot fail.
	return node
}

// unsignedExponent finds JSON's 1e3, which loading accepts in YAML only as 1e+3.
var unsignedExponent = regexp.MustCompile(`(\d[eE])(\d)`)

func scalarNode(value any) *yaml.Node {
	switch scalar := value.(type) {
	case string:
		return textNode(scalar)
	case yamldoc.BoolWord:
		value = scalar.Bool() // An unquoted yes or no is a boolean, as in a resource.
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: unsignedExponent.ReplaceAllString(exactjson.Text(value), "${1}+$2")}
}

func newMapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode(key), value}}
}

// get returns a mapping's value for a key, or nil.
func get(object *yaml.Node, key string) *yaml.Node {
	for i := 0; object != nil && object.Kind == yaml.MappingNode && i < len(object.Content); i += 2 {
		if object.Content[i].Value == key {
			return object.Content[i+1]
		}
	}
	return nil
}

func set(object *yaml.Node, key string, value *yaml.Node) {
	object.Content = append(object.Content, textNode(key), value)
}

// setDefault inserts a field at the start of a mapping, unless the mapping already has it.
func setDefault(object *yaml.Node, key string, value *yaml.Node) {
	if object.Kind == yaml.MappingNode && get(object, key) == nil {
		object.Content = append([]*yaml.Node{textNode(key), value}, object.Content...)
	}
}

// valuesAt returns the values under a path of keys, descending into any lists on the way.
func valuesAt(node *yaml.Node, keys ...string) (values []*yaml.Node) {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			values = append(values, valuesAt(item, keys...)...)
		}
		return values
	case len(keys) == 0:
		return []*yaml.Node{node}
	default:
		return valuesAt(get(node, keys[0]), keys[1:]...)
	}
}
