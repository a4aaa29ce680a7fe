package manifest

import (
	"fmt"
	"io/fs"
	"maps"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/config/crd"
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
	files, _ := fs.Glob(crd.Bases, "bases/*.yaml") // It fails only on a bad pattern.
	for _, file := range files {
		kind, d, err := readDefinition(file)
		if err != nil {
			panic(fmt.Sprintf("the built-in %s is broken: %v", file, err))
		}
		byKind[kind] = d
	}
	return byKind
})

func readDefinition(file string) (kind string, d *definition, err error) {
	content, err := crd.Bases.ReadFile(file)
	if err != nil {
		return "", nil, err
	}
	var resource apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &resource); err != nil {
		return "", nil, err
	}
	var props apiextensions.JSONSchemaProps
	written := resource.Spec.Versions[0].Schema.OpenAPIV3Schema
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written, &props, nil); err != nil {
		return "", nil, err
	}
	d = &definition{}
	if d.structure, err = schema.NewStructural(&props); err != nil {
		return "", nil, err
	}
	d.withMetadata = &schema.Structural{Properties: maps.Clone(d.structure.Properties)}
	d.withMetadata.Properties["metadata"] = *allStrings
	d.validator, _, err = validation.NewSchemaValidator(&props)
	return resource.Spec.Names.Kind, d, err
}

// allStrings is a schema under which a word such as no is a string, at any depth.
var allStrings = func() *schema.Structural {
	s := &schema.Structural{Generic: schema.Generic{Type: "string"}}
	s.Items, s.AdditionalProperties = s, &schema.StructuralOrBool{Structural: s}
	return s
}()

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
func schemaAt(s *schema.Structural, steps []Step) *schema.Structural {
	for _, step := range steps {
		if step.Key == "" {
			s = itemSchema(s)
		} else {
			s = fieldSchema(s, step.Key)
		}
	}
	return s
}
