package manifest

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// These limits stop a small file from expanding into a huge value.
const (
	maxDepth        = 100
	maxAliasedNodes = 200_000
	// bytesPerNode is how many bytes of a string count as one node.
	bytesPerNode = 64
)

// Node is a YAML value with its aliases and merge keys unfolded.
type Node struct {
	// Line is that of the value's key, if it has one.
	Line   int
	Fields map[string]*Node
	// Keys are those of fields as they are written, with the merged ones in the place of <<.
	Keys  []string
	Items []*Node
	// Scalar is nil, a bool, a string, a json.Number or a word.
	Scalar any
	// written is the scalar's text in the file.
	written string
	// Ambiguity says what to write instead of a scalar that YAML 1.1 and 1.2 read differently, and
	// ambiguousKey is true if they read the value's key differently.
	Ambiguity    string
	AmbiguousKey bool
}

// BoolWord is a plain scalar that YAML 1.1 takes for a boolean and YAML 1.2 for text.
type BoolWord string

var boolWords = map[BoolWord]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// Expander unfolds the documents of one file.
type Expander struct {
	aliased int
	isJSON  bool
}

func (e *Expander) Expand(root *yaml.Node) (*Node, *SyntaxError) {
	e.isJSON = isJSON(root)
	return e.expand(root, 0, false)
}

func (e *Expander) expand(from *yaml.Node, depth int, aliased bool) (*Node, *SyntaxError) {
	if aliased {
		e.aliased += 1 + len(from.Value)/bytesPerNode
	}
	switch {
	case aliased && e.aliased > maxAliasedNodes:
		return nil, &SyntaxError{Line: from.Line, Message: fmt.Sprintf("the file's aliases expand to more than the limit of %d values: use fewer aliases", maxAliasedNodes)}
	case depth > maxDepth:
		return nil, &SyntaxError{Line: from.Line, Message: fmt.Sprintf("values are nested deeper than the limit of %d levels, or an alias contains itself: flatten them", maxDepth)}
	}
	switch from.Kind {
	case yaml.DocumentNode:
		return e.expand(from.Content[0], depth, aliased)
	case yaml.AliasNode:
		return e.expand(from.Alias, depth+1, true)
	case yaml.MappingNode:
		return e.expandMapping(from, depth, aliased)
	case yaml.SequenceNode:
		list := &Node{Line: from.Line, Items: make([]*Node, len(from.Content))}
		for i, item := range from.Content {
			var err *SyntaxError
			if list.Items[i], err = e.expand(item, depth+1, aliased); err != nil {
				return nil, err.under("[" + strconv.Itoa(i) + "]")
			}
			list.Items[i].Line = item.Line
		}
		return list, nil
	default:
		value, err := scalar(from)
		expanded := &Node{Line: from.Line, Scalar: value, written: from.Value}
		if !e.isJSON || !json.Valid([]byte(from.Value)) {
			expanded.Ambiguity = ambiguity(from)
		}
		return expanded, err
	}
}

func (e *SyntaxError) under(step string) *SyntaxError {
	e.Path = step + e.Path
	return e
}

func (e *Expander) expandMapping(from *yaml.Node, depth int, aliased bool) (*Node, *SyntaxError) {
	mapping := &Node{Line: from.Line, Fields: make(map[string]*Node, len(from.Content)/2)}
	var merged []*Node
	var mergedAt int
	for i := 0; i+1 < len(from.Content); i += 2 {
		key, line := from.Content[i], from.Content[i].Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, &SyntaxError{Line: line, Message: "a key must be a string: put quotes around a value that starts with {"}
		}
		if aliased || key != from.Content[i] {
			e.aliased += len(key.Value) / bytesPerNode
		}
		value, err := e.expand(from.Content[i+1], depth+1, aliased)
		switch earlier := mapping.Fields[key.Value]; {
		case err != nil:
			return nil, err.under("." + key.Value)
		case key.ShortTag() == "!!merge" && value.Items != nil:
			merged, mergedAt = append(merged, value.Items...), len(mapping.Keys)
		case key.ShortTag() == "!!merge":
			merged, mergedAt = append(merged, value), len(mapping.Keys)
		case earlier != nil:
			return nil, &SyntaxError{Line: line, Path: "." + key.Value, Message: fmt.Sprintf(
				"the key %q is already defined on line %d, and one value would hide the other: keep one, or put --- between two objects", key.Value, earlier.Line)}
		default:
			value.Line, value.AmbiguousKey, mapping.Fields[key.Value] = line, ambiguity(key) != "", value
			mapping.Keys = append(mapping.Keys, key.Value)
		}
	}
	var inherited []string
	for _, source := range merged {
		if source.Fields == nil {
			return nil, &SyntaxError{Line: from.Line, Message: "<< can only merge a mapping, or a list of mappings"}
		}
		for _, key := range source.Keys {
			if mapping.Fields[key] == nil {
				mapping.Fields[key], inherited = source.Fields[key], append(inherited, key)
			}
		}
	}
	mapping.Keys = slices.Insert(mapping.Keys, mergedAt, inherited...)
	return mapping, nil
}

func scalar(from *yaml.Node) (any, *SyntaxError) {
	switch tag := from.ShortTag(); tag {
	case "!!null":
		return nil, nil
	case "!!int", "!!float":
		return number(from)
	case "!!str", "!!timestamp", "!!merge":
		if _, isWord := boolWords[BoolWord(from.Value)]; isWord && from.Style == 0 {
			return BoolWord(from.Value), nil
		}
		return from.Value, nil
	case "!!bool", "!!binary":
		var value any
		if from.Decode(&value) == nil {
			return value, nil
		}
	}
	return nil, &SyntaxError{Line: from.Line, Message: fmt.Sprintf("a value with the tag %s cannot be read: put quotes around a string that starts with !", from.Tag)}
}

// number converts a YAML number, such as 0x1F, 1_000, +1 or .5, to JSON.
func number(from *yaml.Node) (any, *SyntaxError) {
	text := strings.ReplaceAll(from.Value, "_", "")
	var written json.Number
	if json.Unmarshal([]byte(text), &written) == nil && string(written) == text && text != "" {
		return written, nil
	}
	if whole, ok := new(big.Int).SetString(text, 0); ok {
		return json.Number(whole.String()), nil
	}
	if decimal, _, err := apd.NewFromString(text); err == nil && decimal.Form == apd.Finite {
		return json.Number(decimal.String()), nil
	}
	return nil, &SyntaxError{Line: from.Line, Message: "JSON cannot represent this number: write a finite number, or put quotes around a string"}
}

// toUnstructured converts a node to the types that the Kubernetes schema libraries expect. Where there is no
// schema, any value is allowed and numbers keep their exact text.
func (n *Node) data(s *schema.Structural) any {
	if s != nil && s.XPreserveUnknownFields {
		s = nil
	}
	switch {
	case n.Fields != nil:
		object := make(map[string]any, len(n.Fields))
		for key, value := range n.Fields {
			object[key] = value.data(fieldSchema(s, key))
		}
		return object
	case n.Items != nil:
		items := n.Items
		if s != nil && s.ValueValidation != nil && s.ValueValidation.MaxItems != nil {
			// One extra item is enough to fail validation, and the validator is slow when there are many errors.
			items = items[:min(len(items), int(*s.ValueValidation.MaxItems)+1)]
		}
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = item.data(itemSchema(s))
		}
		return list
	}
	switch value := n.Scalar.(type) {
	case BoolWord:
		if s != nil && s.Type == "string" {
			return string(value)
		}
		return boolWords[value]
	case json.Number:
		if s == nil {
			return value
		}
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		if approximate, err := value.Float64(); err == nil {
			return approximate
		}
	}
	return n.Scalar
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
