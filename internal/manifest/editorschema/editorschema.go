// Package editorschema converts the CRDs to JSON Schemas, which editors use for validation and completion.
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

// draft is the newest JSON Schema draft that every YAML editor supports.
const draft = "http://json-schema.org/draft-07/schema#"

type object = map[string]any

// Kinds lists the resource kinds that have a schema.
var Kinds = []string{v1alpha1.KindStation, v1alpha1.KindSkill, v1alpha1.KindPlaybook}

// Definition returns the CRD schema of one of Kinds.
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

// For returns the editor schema of one of Kinds.
func For(kind string) map[string]any {
	schema := translate(kind)
	schema["$schema"] = draft
	return schema
}

// ForAll returns the editor schema for a file with several kinds. It ignores objects of other API groups.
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
	value, _ := exactjson.Decode(exactjson.Encode(Definition(kind))) // Decoding what was just encoded cannot fail.
	schema := value.(object)
	tighten(schema)
	properties := schema["properties"].(object)
	properties["apiVersion"], properties["kind"] = object{"const": v1alpha1.GroupVersion.String()}, object{"const": kind}
	properties["metadata"] = object{"type": "object", "required": []any{"name"}, "properties": object{"name": object{"type": "string"}}}
	schema["title"], schema["required"] = kind, []any{"apiVersion", "kind", "metadata", "spec"}
	return schema
}

// unicodeClasses rewrites Go's short Unicode classes in the form that JavaScript requires.
var unicodeClasses = strings.NewReplacer(`\pL`, `\p{L}`, `\pN`, `\p{N}`)

// tighten makes the schema reject unknown fields, as loading does, and removes Kubernetes-specific keywords.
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
