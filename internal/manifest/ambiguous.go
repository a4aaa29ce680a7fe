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

// ambiguousNumbers are the spellings that only one of YAML 1.1 and 1.2 reads as a number, or that the
// two read as different numbers. An exponent with a sign is not among them: that is how kubectl
// writes large numbers.
var ambiguousNumbers = regexp.MustCompile(`^(?:[-+]?(?:` +
	`0[0-9_]+|0[oO][0-7_]+|0[bB][01_]+` + // 01234, 0o17, 0b11
	`|[0-9]+_[0-9_]*(?:\.[0-9_]*)?|[0-9]+\.[0-9]*_[0-9_]*|0x[0-9a-fA-F]*_[0-9a-fA-F_]*` + // 1_000
	`|[1-9][0-9]*(?::[0-5]?[0-9])+(?:\.[0-9]*)?` + // 12:30
	`|(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][0-9]+` + // 1e3
	`)|[-+]0x[0-9a-fA-F]+)$`)

// ambiguity says what to write for an unquoted scalar that YAML 1.1 and 1.2 read differently. It
// gives "" for any other.
func ambiguity(from *yaml.Node) string {
	if from.Style != 0 {
		return ""
	}
	const advice = "YAML 1.1 and 1.2 read the unquoted %s differently: write '%[1]s' for a text, or %s"
	if meaning, isWord := words[word(from.Value)]; isWord {
		return fmt.Sprintf(advice, from.Value, fmt.Sprintf("%t for a boolean", meaning))
	}
	// The parser takes some of these for texts, such as 12e456, and so do kubectl and its YAML writer.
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

// visit calls found for the node and all that is under it, with the schema of each. Where any value is
// allowed, that is anyValue.
func (n *node) visit(path string, s *schema.Structural, found func(path string, n *node, s *schema.Structural)) {
	if s == nil {
		return
	}
	if s.XPreserveUnknownFields {
		s = anyValue
	}
	found(path, n, s)
	for _, key := range n.keys {
		n.fields[key].visit(path+"."+key, fieldSchema(s, key), found)
	}
	for i, item := range n.items {
		item.visit(path+"["+strconv.Itoa(i)+"]", itemSchema(s), found)
	}
}

// anyValue is the schema of a free value, at any depth.
var anyValue = func() *schema.Structural {
	s := &schema.Structural{}
	s.Items, s.AdditionalProperties = s, &schema.StructuralOrBool{Structural: s}
	return s
}()

// refuseAmbiguities refuses the constants whose meaning no schema settles: kubectl reads YAML 1.1, and
// would send the country NO as false.
func (o *object) refuseAmbiguities(d *definition) {
	spec := o.root.fields["spec"]
	if spec == nil {
		return
	}
	spec.visit("spec", fieldSchema(d.structure, "spec"), func(path string, n *node, s *schema.Structural) {
		if s == anyValue && n.ambiguity != "" {
			o.refuse(path, "%s", n.ambiguity)
		}
		if s.AdditionalProperties == nil {
			return
		}
		for _, key := range n.keys {
			switch at, ambiguous := path+"."+key, n.fields[key].ambiguousKey; {
			case !ambiguous:
			case len(key) == 1: // Many YAML writers leave y and n unquoted, and they are common names.
				o.warnings = append(o.warnings, o.finding(compiler.AmbiguousKey, at,
					fmt.Sprintf("kubectl reads the unquoted key %s as %t: write '%[1]s'", key, words[word(key)])))
			default:
				o.refuse(at, "YAML 1.1 and 1.2 read the unquoted key %s differently: write '%[1]s'", key)
			}
		}
	})
}

// Ambiguities lists the unquoted constants that YAML 1.1 and 1.2 read differently, at or under each of
// these paths. The path "" is the value itself.
func (v Value) Ambiguities(paths ...string) (faults []*SyntaxError) {
	for _, path := range paths {
		steps, rest := v.node.walk(path)
		if rest != "" {
			continue
		}
		start := v.node
		if len(steps) > 0 {
			start = steps[len(steps)-1].node
		}
		start.visit(path, anyValue, func(_ string, n *node, _ *schema.Structural) {
			if n.ambiguity != "" {
				faults = append(faults, &SyntaxError{Line: n.line, Message: n.ambiguity})
			}
		})
	}
	return faults
}

// foreignAlias finds an alias whose anchor is not in its own document. The parser here would follow it,
// but YAML forbids it and kubectl refuses it.
func foreignAlias(from *yaml.Node, anchors map[*yaml.Node]bool) *SyntaxError {
	if from.Anchor != "" {
		anchors[from] = true
	}
	if from.Kind == yaml.AliasNode && !anchors[from.Alias] {
		return &SyntaxError{Line: from.Line, Message: fmt.Sprintf(
			"the anchor &%s is in another document, on line %d, and an alias cannot reach past ---: write the value again here",
			from.Value, from.Alias.Line)}
	}
	for _, inner := range from.Content {
		if fault := foreignAlias(inner, anchors); fault != nil {
			return fault
		}
	}
	return nil
}
