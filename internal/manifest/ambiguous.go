package manifest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"convoy.dev/convoy/compiler"
)

// ambiguousNumbers matches the forms that only one of YAML 1.1 and 1.2 reads as a number, or that they read as
// different numbers. It does not match a signed exponent, because kubectl writes large numbers that way.
var ambiguousNumbers = regexp.MustCompile(`^(?:[-+]?(?:` +
	`0[0-9_]+|0[oO][0-7_]+|0[bB][01_]+` + // 01234, 0o17, 0b11
	`|[0-9]+_[0-9_]*(?:\.[0-9_]*)?|[0-9]+\.[0-9]*_[0-9_]*|0x[0-9a-fA-F]*_[0-9a-fA-F_]*` + // 1_000
	`|[1-9][0-9]*(?::[0-5]?[0-9])+(?:\.[0-9]*)?` + // 12:30
	`|(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][0-9]+` + // 1e3
	`)|[-+]0x[0-9a-fA-F]+)$`)

// ambiguity returns advice for an unquoted scalar that YAML 1.1 and 1.2 read differently, and "" for any other.
func ambiguity(from *yaml.Node) string {
	if from.Style != 0 {
		return ""
	}
	const advice = "YAML 1.1 and 1.2 read the unquoted %s differently: write '%[1]s' for a string, or %s"
	if meaning, isWord := boolWords[BoolWord(from.Value)]; isWord {
		return fmt.Sprintf(advice, from.Value, fmt.Sprintf("%t for a boolean", meaning))
	}
	// This parser reads some of these, such as 12e456, as strings. So do kubectl and its YAML writer.
	if (from.ShortTag() != "!!str" || strings.Contains(from.Value, ":")) && ambiguousNumbers.MatchString(from.Value) {
		return fmt.Sprintf(advice, from.Value, "a number in plain decimal digits with no leading zero")
	}
	return ""
}

// isJSON reports whether a document is written as JSON, whose numbers are not ambiguous.
func isJSON(root *yaml.Node) bool {
	if root.Style != yaml.FlowStyle || len(root.Content) == 0 {
		return false
	}
	if root.Kind == yaml.SequenceNode {
		return isJSON(root.Content[0])
	}
	return root.Content[0].Style == yaml.DoubleQuotedStyle
}

// visit calls found for the node and all its descendants, each with its schema. Where any value is allowed, the
// schema is anyValue.
func (n *Node) visit(path string, s *schema.Structural, found func(path string, n *Node, s *schema.Structural)) {
	if s == nil {
		return
	}
	if s.XPreserveUnknownFields {
		s = anyValue
	}
	found(path, n, s)
	for _, key := range n.Keys {
		n.Fields[key].visit(path+"."+key, fieldSchema(s, key), found)
	}
	for i, item := range n.Items {
		item.visit(path+"["+strconv.Itoa(i)+"]", itemSchema(s), found)
	}
}

// anyValue is the schema of a field that accepts any value, at any depth.
var anyValue = func() *schema.Structural {
	s := &schema.Structural{}
	s.Items, s.AdditionalProperties = s, &schema.StructuralOrBool{Structural: s}
	return s
}()

// refuseAmbiguities refuses ambiguous constants in fields whose type the schema does not specify. For example,
// kubectl reads YAML 1.1 and would send the country code NO as false.
func (o *object) refuseAmbiguities(d *definition) {
	spec := o.root.Fields["spec"]
	if spec == nil {
		return
	}
	spec.visit("spec", fieldSchema(d.structure, "spec"), func(path string, n *Node, s *schema.Structural) {
		if s == anyValue && n.Ambiguity != "" {
			o.refuse(path, "%s", n.Ambiguity)
		}
		if s.AdditionalProperties == nil {
			return
		}
		for _, key := range n.Keys {
			switch at, ambiguous := path+"."+key, n.Fields[key].AmbiguousKey; {
			case !ambiguous:
			case len(key) == 1: // Many YAML writers leave y and n unquoted, and they are common names.
				o.warnings = append(o.warnings, o.finding(compiler.AmbiguousKey, at,
					fmt.Sprintf("kubectl reads the unquoted key %s as %t: write '%[1]s'", key, boolWords[BoolWord(key)])))
			default:
				o.refuse(at, "YAML 1.1 and 1.2 read the unquoted key %s differently: write '%[1]s'", key)
			}
		}
	})
}

// Ambiguities returns an error for each unquoted constant that YAML 1.1 and 1.2 read differently, at or under the
// given paths. The path "" means the node itself.
func (v Value) Ambiguities(paths ...string) (errs []*SyntaxError) {
	for _, path := range paths {
		steps, rest := v.node.Walk(path)
		if rest != "" {
			continue
		}
		start := v.node
		if len(steps) > 0 {
			start = steps[len(steps)-1].Node
		}
		start.visit(path, anyValue, func(_ string, n *Node, _ *schema.Structural) {
			if n.Ambiguity != "" {
				errs = append(errs, &SyntaxError{Line: n.Line, Message: n.Ambiguity})
			}
		})
	}
	return errs
}

// foreignAlias returns an error for an alias whose anchor is in another document. This parser would accept it, but
// YAML forbids it and kubectl rejects it.
func foreignAlias(from *yaml.Node, anchors map[*yaml.Node]bool) *SyntaxError {
	if from.Anchor != "" {
		anchors[from] = true
	}
	if from.Kind == yaml.AliasNode && !anchors[from.Alias] {
		return &SyntaxError{Line: from.Line, Message: fmt.Sprintf(
			"the anchor &%s is in another document, on line %d, and an alias cannot cross ---: repeat the value here",
			from.Value, from.Alias.Line)}
	}
	for _, inner := range from.Content {
		if syntaxErr := foreignAlias(inner, anchors); syntaxErr != nil {
			return syntaxErr
		}
	}
	return nil
}
