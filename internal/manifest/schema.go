package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"convoy.dev/convoy/internal/manifest/editorschema"
	"convoy.dev/convoy/internal/yamldoc"
)

// definition is one kind's schema, in the form that the API server uses.
type definition struct {
	structure *schema.Structural
	// withMetadata is structure plus a schema for metadata.
	withMetadata *schema.Structural
	validator    validation.SchemaValidator
}

// definitions returns the definition of each of Convoy's kinds.
var definitions = sync.OnceValue(func() map[string]*definition {
	byKind := map[string]*definition{}
	for _, kind := range editorschema.Kinds {
		var err error
		if byKind[kind], err = newDefinition(editorschema.Definition(kind)); err != nil {
			panic(fmt.Sprintf("the built-in definition of %s is broken: %v", kind, err))
		}
	}
	return byKind
})

func newDefinition(written *apiextensionsv1.JSONSchemaProps) (d *definition, err error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written, &props, nil); err != nil {
		return nil, err
	}
	d = &definition{}
	if d.structure, err = schema.NewStructural(&props); err != nil {
		return nil, err
	}
	d.withMetadata = &schema.Structural{Properties: maps.Clone(d.structure.Properties)}
	d.withMetadata.Properties["metadata"] = *allStrings
	d.validator, _, err = validation.NewSchemaValidator(&props)
	return d, err
}

var (
	// anyValue is the schema of a field that accepts any value, at any depth.
	anyValue = recursiveSchema("")
	// allStrings is a schema under which a word such as no is a string, at any depth.
	allStrings = recursiveSchema("string")
)

func recursiveSchema(scalarType string) *schema.Structural {
	s := &schema.Structural{Generic: schema.Generic{Type: scalarType}}
	s.Items, s.AdditionalProperties = s, &schema.StructuralOrBool{Structural: s}
	return s
}

func fieldSchema(s *schema.Structural, key string) *schema.Structural {
	if s == nil {
		return nil
	}
	if property, found := s.Properties[key]; found {
		return &property
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

func itemSchema(s *schema.Structural) *schema.Structural {
	if s == nil {
		return nil
	}
	return s.Items
}

// schemaAt returns the schema at the end of the steps, or nil.
func schemaAt(s *schema.Structural, steps []yamldoc.Step) *schema.Structural {
	for _, step := range steps {
		if step.Key == "" {
			s = itemSchema(s)
		} else {
			s = fieldSchema(s, step.Key)
		}
	}
	return s
}

// toUnstructured converts a node to the types that the Kubernetes schema libraries expect. Where there is no
// schema, any value is allowed and numbers keep their exact text.
func toUnstructured(n *yamldoc.Node, s *schema.Structural) any {
	if s != nil && s.XPreserveUnknownFields {
		s = nil
	}
	switch {
	case n.Fields != nil:
		object := make(map[string]any, len(n.Fields))
		for key, value := range n.Fields {
			object[key] = toUnstructured(value, fieldSchema(s, key))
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
			list[i] = toUnstructured(item, itemSchema(s))
		}
		return list
	}
	switch value := n.Scalar.(type) {
	case yamldoc.BoolWord:
		if s != nil && s.Type == "string" {
			return string(value)
		}
		return value.Bool()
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
