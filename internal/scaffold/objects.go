package scaffold

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/yamldoc"
)

// Object is a resource that is encoded as YAML with its fields in the usual order.
type Object struct {
	APIVersion string                    `yaml:"apiVersion"`
	Kind       string                    `yaml:"kind"`
	Metadata   map[string]yamldoc.String `yaml:"metadata"`
	Spec       any                       `yaml:"spec"`
}

// NewObject returns a resource of one of Convoy's kinds.
func NewObject(kind, name string, spec any) Object {
	return Object{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Metadata: map[string]yamldoc.String{"name": yamldoc.String(name)}, Spec: spec}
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
	Station   string                    `yaml:"station"`
	ToolName  string                    `yaml:"toolName,omitempty"`
	Cognitive map[string]yamldoc.String `yaml:"cognitive"`
	Input     map[string]string         `yaml:"input,omitempty,flow"`
	Invoke    *call                     `yaml:"invoke,omitempty"`
	Kinds     []map[string]string       `yaml:"kinds,omitempty"`
	Immediate bool                      `yaml:"immediate,omitempty"`
	Submit    []call                    `yaml:"submit,omitempty"`
}

type call struct {
	Name string         `yaml:"name,omitempty"`
	Tool yamldoc.String `yaml:"tool"`
}
