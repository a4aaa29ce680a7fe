package singlefile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/internal/yamldoc"
)

type schema = apiextensionsv1.JSONSchemaProps

// synonyms maps the field names that differ between the two forms by more than case and underscores.
var synonyms = map[string]string{"method": "tool", "submitguard": "submitguards"}

// conversion builds one resource. It is driven by the CRD schema, so a new field needs no code here.
type conversion struct {
	*importer
	into *resource
}

// convert converts a value to the shape of its schema. A value with no schema is user data, and is copied
// unchanged.
func (c conversion) convert(value *yamldoc.Node, shape *schema, path string) *yaml.Node {
	c.into.lines[path] = value.Line
	if shape == nil {
		shape = &schema{}
	} else if shape.XPreserveUnknownFields != nil {
		for _, scalar := range value.Ambiguities("") {
			c.refuse(scalar, "%s", scalar.Ambiguity)
		}
	}
	var item *schema
	if shape.Items != nil {
		item = shape.Items.Schema
	}
	switch isMapping := value.Fields != nil; {
	case isMapping && isNamed(item):
		return c.entries(value, item, path)
	case item != nil && value.Items == nil && !value.IsNull(): // A list of one entry may be written as that entry.
		return c.convert(&yamldoc.Node{Line: value.Line, Items: []*yamldoc.Node{value}}, shape, path)
	case isMapping && len(shape.Properties) > 0:
		object := newMapping()
		c.fields(object, value, shape, path, "")
		return object
	case isMapping:
		var inner *schema
		if shape.AdditionalProperties != nil {
			inner = shape.AdditionalProperties.Schema
		}
		object := newMapping()
		for _, key := range value.Keys {
			set(object, key, c.convert(value.Fields[key], inner, path+"."+key))
		}
		return object
	case value.Items != nil:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for i, entry := range value.Items {
			list.Content = append(list.Content, c.convert(entry, item, fmt.Sprintf("%s[%d]", path, i)))
		}
		if item != nil && item.Type == "string" {
			list.Style = yaml.FlowStyle
		}
		return list
	case value.IsNull():
		return scalarNode(nil)
	case isNamed(shape):
		return mapping("name", textNode(value.Text()))
	case shape.Type == "string":
		return textNode(value.Text())
	default:
		return scalarNode(value.Scalar)
	}
}

func isNamed(shape *schema) bool { return shape != nil && slices.Contains(shape.Required, "name") }

// entries converts a map keyed by name to a list, in the order in which it is written.
func (c conversion) entries(value *yamldoc.Node, item *schema, path string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for i, name := range value.Keys {
		written := value.Fields[name]
		entry, at := mapping("name", textNode(name)), fmt.Sprintf("%s[%d]", path, i)
		c.into.lines[at] = written.Line
		if isBareValue(written, item) {
			set(entry, "value", c.convert(written, new(item.Properties["value"]), at+".value"))
		} else {
			c.fields(entry, written, item, at, "")
		}
		list.Content = append(list.Content, entry)
	}
	return list
}

// isBareValue reports whether an entry that consists of a name and a value is written as name: value, instead of
// name: {value: value}.
func isBareValue(written *yamldoc.Node, item *schema) bool {
	return len(item.Properties) == 2 && slices.Contains(item.Required, "value") && !slices.Equal(written.Keys, []string{"value"})
}

// fields adds a mapping's fields to an object, except for the key skip.
func (c conversion) fields(object *yaml.Node, value *yamldoc.Node, shape *schema, path, skip string) {
	if value.Fields == nil && !value.IsNull() {
		c.refuse(value, "a mapping is needed here, with keys among %s", strings.Join(keysOf(shape), ", "))
	}
	for _, key := range value.Keys {
		field, name := value.Fields[key], fieldFor(key, shape)
		switch property := shape.Properties[name]; {
		case key == skip && skip != "":
		case name == "":
			c.refuse(field, "no field %q can be imported here%s", key, suggestKey(key, keysOf(shape)))
		case get(object, name) != nil:
			c.refuse(field, "%s is given twice: keep one", key)
		case !field.IsNull() || property.Type == "":
			set(object, name, c.convert(field, &property, path+"."+name))
		}
	}
}

func fieldFor(key string, shape *schema) string {
	plain := strings.ToLower(strings.ReplaceAll(key, "_", ""))
	for _, wanted := range []string{plain, synonyms[plain]} {
		for name := range shape.Properties {
			if strings.ToLower(name) == wanted {
				return name
			}
		}
	}
	return ""
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// keysOf lists an object's fields as the single-file form writes them.
func keysOf(shape *schema) []string {
	var keys []string
	for _, name := range slices.Sorted(maps.Keys(shape.Properties)) {
		keys = append(keys, strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")))
	}
	return keys
}

func suggestKey(written string, keys []string) string {
	if closest := spelling.Closest(written, slices.Values(keys)); closest != "" {
		return fmt.Sprintf(": did you mean %q?", closest)
	}
	return ": write one of " + strings.Join(keys, ", ")
}

func textNode(text string) *yaml.Node {
	node := new(yaml.Node)
	_ = node.Encode(yamldoc.String(text)) // Encoding a string cannot fail.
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
