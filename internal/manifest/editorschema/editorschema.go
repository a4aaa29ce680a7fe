// Package editorschema derives from the CRDs the JSON Schemas that editors check and complete files with.
package editorschema

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/config/crd"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// draft is the newest that every YAML editor reads.
const draft = "http://json-schema.org/draft-07/schema#"

type object = map[string]any

// Kinds are those that have a schema.
var Kinds = []string{v1alpha1.KindStation, v1alpha1.KindSkill, v1alpha1.KindPlaybook}

// Definition gives the schema of one of Kinds, as its CRD has it.
func Definition(kind string) *apiextensionsv1.JSONSchemaProps {
	var resource apiextensionsv1.CustomResourceDefinition
	content, err := crd.Bases.ReadFile(fmt.Sprintf("bases/%s_%ss.yaml", v1alpha1.GroupVersion.Group, strings.ToLower(kind)))
	if err == nil {
		err = yaml.Unmarshal(content, &resource)
	}
	if err != nil {
		panic(fmt.Sprintf("the built-in definition of %s is broken: %v", kind, err))
	}
	return resource.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// For gives the schema of one of Kinds.
func For(kind string) map[string]any {
	schema := translate(kind)
	schema["$schema"] = draft
	return schema
}

// ForAll gives the schema of a file that mixes the kinds. It passes over objects of other API groups.
func ForAll() map[string]any {
	when := func(field string, test object) object {
		return object{"required": []any{field}, "properties": object{field: test}}
	}
	var byKind []any
	for _, kind := range Kinds {
		byKind = append(byKind, object{"if": when("kind", object{"const": kind}), "then": translate(kind)})
	}
	return object{
		"$schema": draft, "title": "Convoy",
		"if":   when("apiVersion", object{"pattern": `^convoy\.dev/`}),
		"then": object{"allOf": append(byKind, when("kind", object{"enum": expression.List(Kinds)}))},
	}
}

func translate(kind string) object {
	value, _ := exactjson.Decode(exactjson.Encode(Definition(kind))) // What was encoded decodes.
	schema := value.(object)
	tighten(schema)
	properties := schema["properties"].(object)
	properties["apiVersion"], properties["kind"] = object{"const": v1alpha1.GroupVersion.String()}, object{"const": kind}
	properties["metadata"] = object{"type": "object", "required": []any{"name"}, "properties": object{"name": object{"type": "string"}}}
	schema["title"], schema["required"] = kind, []any{"apiVersion", "kind", "metadata", "spec"}
	return schema
}

// unicodeClasses spells Go's short classes as JavaScript needs them.
var unicodeClasses = strings.NewReplacer(`\pL`, `\p{L}`, `\pN`, `\p{N}`)

// tighten refuses unknown fields, as loading does, and drops the keywords that only Kubernetes knows.
func tighten(schema object) {
	if schema["type"] == "object" && schema["additionalProperties"] == nil && schema["x-kubernetes-preserve-unknown-fields"] == nil {
		schema["additionalProperties"] = false
	}
	if pattern, found := schema["pattern"].(string); found {
		schema["pattern"] = unicodeClasses.Replace(pattern)
	}
	for keyword, value := range schema {
		inner, isObject := value.(object)
		switch {
		case strings.HasPrefix(keyword, "x-kubernetes-") || keyword == "format":
			delete(schema, keyword)
		case keyword == "properties":
			for _, property := range inner {
				tighten(property.(object))
			}
		case isObject && (keyword == "items" || keyword == "additionalProperties"):
			tighten(inner)
		}
	}
}
