package scaffold

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/api/v1alpha1"
)

// These types mirror a few fields of the API types, which would be printed in alphabetical order.

type object struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   map[string]string `yaml:"metadata"`
	Spec       any               `yaml:"spec"`
}

func newObject(kind, name string, spec any) object {
	return object{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Metadata: map[string]string{"name": name}, Spec: spec}
}

type stationSpec struct {
	Upstreams []upstreamSpec `yaml:"upstreams"`
	Rooms     rooms          `yaml:"rooms"`
}

type rooms struct {
	Fallback string `yaml:"fallback"`
}

type upstreamSpec struct {
	Name    string       `yaml:"name"`
	MCP     *endpoint    `yaml:"mcp,omitempty"`
	OpenAPI *endpoint    `yaml:"openAPI,omitempty"`
	Headers []headerSpec `yaml:"headers,omitempty"`
}

type endpoint struct {
	URL      string `yaml:"url"`
	Document string `yaml:"document,omitempty"`
}

type headerSpec struct {
	Name         string       `yaml:"name"`
	SecretKeyRef secretKeyRef `yaml:"secretKeyRef,flow"`
}

type secretKeyRef struct {
	Name string `yaml:"name"`
	Key  string `yaml:"key"`
}

type skillSpec struct {
	Station   string            `yaml:"station"`
	ToolName  string            `yaml:"toolName,omitempty"`
	Cognitive cognitive         `yaml:"cognitive"`
	Input     map[string]string `yaml:"input,omitempty,flow"`
	Invoke    *call             `yaml:"invoke,omitempty"`
	Kinds     []kind            `yaml:"kinds,omitempty"`
	Immediate bool              `yaml:"immediate,omitempty"`
	Submit    []call            `yaml:"submit,omitempty"`
}

type cognitive struct {
	Objective YAMLString `yaml:"objective"`
}

type kind struct {
	Name string `yaml:"name"`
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
