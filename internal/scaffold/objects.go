package scaffold

import (
	"bytes"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/api/v1alpha1"
)

// Object is a resource that is encoded as YAML with its fields in the usual order.
type Object struct {
	APIVersion string                `yaml:"apiVersion"`
	Kind       string                `yaml:"kind"`
	Metadata   map[string]YAMLString `yaml:"metadata"`
	Spec       any                   `yaml:"spec"`
}

// NewObject returns a resource of one of Convoy's kinds.
func NewObject(kind, name string, spec any) Object {
	return Object{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Metadata: map[string]YAMLString{"name": YAMLString(name)}, Spec: spec}
}

// Encode returns the objects as YAML, with one document for each.
func Encode(objects []Object) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, o := range objects {
		if err := encoder.Encode(o); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

// These types mirror a few fields of the API types, which would be printed in alphabetical order.

type skillSpec struct {
	Station   string                `yaml:"station"`
	ToolName  string                `yaml:"toolName,omitempty"`
	Cognitive map[string]YAMLString `yaml:"cognitive"`
	Input     map[string]string     `yaml:"input,omitempty,flow"`
	Invoke    *call                 `yaml:"invoke,omitempty"`
	Kinds     []map[string]string   `yaml:"kinds,omitempty"`
	Immediate bool                  `yaml:"immediate,omitempty"`
	Submit    []call                `yaml:"submit,omitempty"`
}

type call struct {
	Name string     `yaml:"name,omitempty"`
	Tool YAMLString `yaml:"tool"`
}

// YAMLString is a string that is always encoded as YAML without loss.
type YAMLString string

// MarshalYAML quotes the strings that the encoder's plain and block styles would not preserve.
func (p YAMLString) MarshalYAML() (any, error) {
	text := strings.ToValidUTF8(string(p), "\ufffd")
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if text == "<<" || text == "=" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, unprintable) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}, nil
	}
	return text, nil
}
