package yamldoc

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"go.yaml.in/yaml/v3"
)

// These limits stop a small file from expanding into a huge value.
const (
	maxDepth        = 100
	maxAliasedNodes = 200_000
	// bytesPerNode is how many bytes of a string count as one node.
	bytesPerNode = 64
)

// Expander expands the aliases and merge keys in the documents of one file. The limit on aliased values
// applies to all those documents together. The zero value is ready to use.
type Expander struct {
	aliased int
	isJSON  bool
}

// Expand converts one of the results of Roots to a Node.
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
