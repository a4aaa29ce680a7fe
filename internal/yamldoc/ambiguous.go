package yamldoc

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// BoolWord is an unquoted scalar, such as no, that is a boolean in YAML 1.1 and a string in YAML 1.2.
type BoolWord string

// Bool returns the word's value in YAML 1.1.
func (w BoolWord) Bool() bool { return boolWords[w] }

var boolWords = map[BoolWord]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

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

// Ambiguities returns the scalars that YAML 1.1 and 1.2 read differently, at or under the path. The path ""
// means the node itself.
func (n *Node) Ambiguities(path string) (found []*Node) {
	switch steps, rest := n.Walk(path); {
	case rest != "":
		return nil
	case len(steps) > 0:
		n = steps[len(steps)-1].Node
	}
	if n.Ambiguity != "" {
		return []*Node{n}
	}
	for _, key := range n.Keys {
		found = append(found, n.Fields[key].Ambiguities("")...)
	}
	for _, item := range n.Items {
		found = append(found, item.Ambiguities("")...)
	}
	return found
}
