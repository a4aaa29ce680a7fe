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

// These stop a small file from unfolding into a huge one.
const (
	maxDepth        = 100
	maxAliasedNodes = 200_000
	// bytesPerNode makes a long text count as many nodes.
	bytesPerNode = 64
)

// node is a YAML value with its aliases and merge keys unfolded.
type node struct {
	// line is that of the value's key, if it has one.
	line   int
	fields map[string]*node
	// keys are those of fields as they are written, with the merged ones in the place of <<.
	keys  []string
	items []*node
	// scalar is nil, a bool, a string, a json.Number or a word.
	scalar any
	// written is the scalar's text in the file.
	written string
	// ambiguity says what to write instead of a scalar that YAML 1.1 and 1.2 read differently, and
	// ambiguousKey is true if they read the value's key differently.
	ambiguity    string
	ambiguousKey bool
}

// word is a plain scalar that YAML 1.1 takes for a boolean and YAML 1.2 for text.
type word string

var words = map[word]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// expander unfolds the documents of one file.
type expander struct {
	aliased int
	isJSON  bool
}

func (e *expander) expandDocument(root *yaml.Node) (*node, *SyntaxError) {
	e.isJSON = isJSON(root)
	return e.expand(root, 0, false)
}

func (e *expander) expand(from *yaml.Node, depth int, aliased bool) (*node, *SyntaxError) {
	if aliased {
		e.aliased += 1 + len(from.Value)/bytesPerNode
	}
	switch {
	case aliased && e.aliased > maxAliasedNodes:
		return nil, &SyntaxError{Line: from.Line, Message: fmt.Sprintf("the file's aliases unfold past the limit of %d values: use fewer", maxAliasedNodes)}
	case depth > maxDepth:
		return nil, &SyntaxError{Line: from.Line, Message: fmt.Sprintf("values nest past the limit of %d levels, or an alias holds itself: flatten them", maxDepth)}
	}
	switch from.Kind {
	case yaml.DocumentNode:
		return e.expand(from.Content[0], depth, aliased)
	case yaml.AliasNode:
		return e.expand(from.Alias, depth+1, true)
	case yaml.MappingNode:
		return e.expandMapping(from, depth, aliased)
	case yaml.SequenceNode:
		list := &node{line: from.Line, items: make([]*node, len(from.Content))}
		for i, item := range from.Content {
			var err *SyntaxError
			if list.items[i], err = e.expand(item, depth+1, aliased); err != nil {
				return nil, err.under("[" + strconv.Itoa(i) + "]")
			}
			list.items[i].line = item.Line
		}
		return list, nil
	default:
		value, err := scalar(from)
		expanded := &node{line: from.Line, scalar: value, written: from.Value}
		if !e.isJSON || !json.Valid([]byte(from.Value)) {
			expanded.ambiguity = ambiguity(from)
		}
		return expanded, err
	}
}

func (e *SyntaxError) under(step string) *SyntaxError {
	e.path = step + e.path
	return e
}

func (e *expander) expandMapping(from *yaml.Node, depth int, aliased bool) (*node, *SyntaxError) {
	mapping := &node{line: from.Line, fields: make(map[string]*node, len(from.Content)/2)}
	var merged []*node
	var mergedAt int
	for i := 0; i+1 < len(from.Content); i += 2 {
		key, line := from.Content[i], from.Content[i].Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, &SyntaxError{Line: line, Message: "a key must be text: put quotes around a value that starts with {"}
		}
		if aliased || key != from.Content[i] {
			e.aliased += len(key.Value) / bytesPerNode
		}
		value, err := e.expand(from.Content[i+1], depth+1, aliased)
		switch earlier := mapping.fields[key.Value]; {
		case err != nil:
			return nil, err.under("." + key.Value)
		case key.ShortTag() == "!!merge" && value.items != nil:
			merged, mergedAt = append(merged, value.items...), len(mapping.keys)
		case key.ShortTag() == "!!merge":
			merged, mergedAt = append(merged, value), len(mapping.keys)
		case earlier != nil:
			return nil, &SyntaxError{Line: line, path: "." + key.Value, Message: fmt.Sprintf(
				"the key %q is already written on line %d, and one value would hide the other: keep one, or put --- between two objects", key.Value, earlier.line)}
		default:
			value.line, value.ambiguousKey, mapping.fields[key.Value] = line, ambiguity(key) != "", value
			mapping.keys = append(mapping.keys, key.Value)
		}
	}
	var inherited []string
	for _, source := range merged {
		if source.fields == nil {
			return nil, &SyntaxError{Line: from.Line, Message: "<< can only merge a mapping, or a list of mappings"}
		}
		for _, key := range source.keys {
			if mapping.fields[key] == nil {
				mapping.fields[key], inherited = source.fields[key], append(inherited, key)
			}
		}
	}
	mapping.keys = slices.Insert(mapping.keys, mergedAt, inherited...)
	return mapping, nil
}

func scalar(from *yaml.Node) (any, *SyntaxError) {
	switch tag := from.ShortTag(); tag {
	case "!!null":
		return nil, nil
	case "!!int", "!!float":
		return number(from)
	case "!!str", "!!timestamp", "!!merge":
		if _, isWord := words[word(from.Value)]; isWord && from.Style == 0 {
			return word(from.Value), nil
		}
		return from.Value, nil
	case "!!bool", "!!binary":
		var value any
		if from.Decode(&value) == nil {
			return value, nil
		}
	}
	return nil, &SyntaxError{Line: from.Line, Message: fmt.Sprintf("a value with the tag %s cannot be read: put quotes around a text that starts with !", from.Tag)}
}

// number respells as JSON what YAML also writes as 0x1F, 1_000, +1 or .5.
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
	return nil, &SyntaxError{Line: from.Line, Message: "JSON has no such number: write a finite one, or put quotes around a text"}
}

// data returns the value as the schema's libraries take it. With no schema it is a free value,
// whose numbers keep their text.
func (n *node) data(s *schema.Structural) any {
	if s != nil && s.XPreserveUnknownFields {
		s = nil
	}
	switch {
	case n.fields != nil:
		object := make(map[string]any, len(n.fields))
		for key, value := range n.fields {
			object[key] = value.data(fieldSchema(s, key))
		}
		return object
	case n.items != nil:
		items := n.items
		if s != nil && s.ValueValidation != nil && s.ValueValidation.MaxItems != nil {
			// One too many is enough to be refused, and the validator is slow with many faults.
			items = items[:min(len(items), int(*s.ValueValidation.MaxItems)+1)]
		}
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = item.data(itemSchema(s))
		}
		return list
	}
	switch value := n.scalar.(type) {
	case word:
		if s != nil && s.Type == "string" {
			return string(value)
		}
		return words[value]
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
	return n.scalar
}

// text returns the scalar under these keys as it is written, or "".
func (n *node) text(keys ...string) string {
	for _, key := range keys {
		if n = n.fields[key]; n == nil {
			return ""
		}
	}
	if n.scalar == nil {
		return ""
	}
	return fmt.Sprint(n.scalar)
}

// step is one move down a path: to a field by its key, or else to an item by its index.
type step struct {
	key   string
	index int
	node  *node
}

// walk follows a path such as spec.tasks[1].after[0] as far as it exists, and returns what is left.
func (n *node) walk(path string) (steps []step, rest string) {
	for path != "" {
		next, length := n.next(path)
		if next.node == nil {
			break
		}
		steps, n, path = append(steps, next), next.node, strings.TrimPrefix(path[length:], ".")
	}
	return steps, path
}

func (n *node) next(path string) (next step, length int) {
	if digits, _, closed := strings.Cut(path[1:], "]"); closed && path[0] == '[' && n.items != nil {
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(n.items) {
			return step{index: i, node: n.items[i]}, len(digits) + 2
		}
	}
	// A key may hold dots, so the longest that fits is taken.
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if field := n.fields[path[:end]]; field != nil {
			return step{key: path[:end], node: field}, end
		}
	}
	return step{}, 0
}

// lineOf returns the line of the field at the path or, if it is absent, of the nearest one above.
func (n *node) lineOf(path string) int {
	if steps, _ := n.walk(path); len(steps) > 0 {
		return steps[len(steps)-1].node.line
	}
	return n.line
}
