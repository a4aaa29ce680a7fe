package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/internal/exactjson"
)

// String is a string that is always encoded as YAML without loss.
type String string

// MarshalYAML quotes the strings that the encoder's plain and block styles would not preserve.
func (p String) MarshalYAML() (any, error) {
	text := strings.ToValidUTF8(string(p), "\ufffd")
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if text == "<<" || text == "=" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, unprintable) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}, nil
	}
	return text, nil
}

// FromValue returns a value as YAML in the style that people write. It goes through JSON, which keeps the order of a
// struct's fields, where the YAML encoders would sort them or ignore their tags. The values of flowKeys get one line each.
func FromValue(value any, flowKeys ...string) (*yaml.Node, error) {
	tokens := json.NewDecoder(bytes.NewReader(exactjson.Encode(value)))
	tokens.UseNumber()
	return nextNode(tokens, flowKeys)
}

func nextNode(tokens *json.Decoder, flowKeys []string) (*yaml.Node, error) {
	token, err := tokens.Token()
	node := &yaml.Node{}
	switch token := token.(type) {
	case string:
		return node, node.Encode(String(token))
	case json.Number: // YAML 1.1 reads an exponent only if it has a sign.
		return &yaml.Node{Kind: yaml.ScalarNode, Value: unsignedExponent.ReplaceAllString(string(token), "e+$1")}, nil
	case json.Delim:
		node.Kind = map[json.Delim]yaml.Kind{'{': yaml.MappingNode, '[': yaml.SequenceNode}[token]
	default:
		return node, errors.Join(err, node.Encode(token))
	}
	for tokens.More() {
		child, err := nextNode(tokens, flowKeys)
		if err != nil {
			return nil, err
		}
		isValue := node.Kind == yaml.MappingNode && len(node.Content)%2 == 1
		if isValue && child.Kind != yaml.ScalarNode && slices.Contains(flowKeys, node.Content[len(node.Content)-1].Value) {
			child.Style = yaml.FlowStyle
		}
		node.Content = append(node.Content, child)
	}
	_, err = tokens.Token()
	return node, err
}

var unsignedExponent = regexp.MustCompile(`[eE]([0-9])`)
