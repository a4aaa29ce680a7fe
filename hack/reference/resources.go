package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/manifest/editorschema"
)

type schema = apiextensionsv1.JSONSchemaProps

// standardFields have a structure that Kubernetes documents, so they get no table of their own.
var standardFields = []string{"conditions", "resources", "tolerations", "secretKeyRef"}

// cellEscaper turns a description into one line of literal text for a Markdown table.
var cellEscaper = strings.NewReplacer("\n", " ", "|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`, "[", `\[`)

func resourcesPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, notice+"# Resources\n\n[Station](#station), [Skill](#skill) and [Playbook](#playbook) are namespaced, in `%s`. "+
		"`kubectl explain` shows the same text.\nA `secretKeyRef` is `{name, key}`, and selects a key of a Secret in the same namespace. "+
		"[Loading](loading.md) lists the rules that involve several fields.\n", "the comments in api/v1alpha1", v1alpha1.GroupVersion)
	for _, kind := range editorschema.Kinds {
		root := editorschema.Definition(kind)
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", kind, cellEscaper.Replace(root.Description))
		for _, part := range []string{"spec", "status"} {
			writeSection(&page, kind, part, root.Properties[part])
		}
	}
	return page.String()
}

// writeSection writes the table of an object, followed by the tables of its nested objects.
func writeSection(page *strings.Builder, kind, path string, object schema) {
	fmt.Fprintf(page, "\n### %s `%s`\n\n| field | type | default | description |\n|---|---|---|---|\n", kind, path)
	var nested []string
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, label := object.Properties[name], "`"+name+"`"
		if len(element(field).Properties) > 0 && !slices.Contains(standardFields, name) {
			nested = append(nested, name)
			label = fmt.Sprintf("[%s](#%s)", label, strings.ToLower(kind+"-"+strings.ReplaceAll(path, ".", "")+name))
		}
		fmt.Fprintf(page, "| %s | %s | %s | %s |\n",
			label, typeOf(field), defaultOf(field, slices.Contains(object.Required, name)), cellEscaper.Replace(field.Description))
	}
	for _, name := range nested {
		writeSection(page, kind, path+"."+name, element(object.Properties[name]))
	}
}

func element(field schema) schema {
	if field.Items != nil {
		return *field.Items.Schema
	}
	return field
}

func typeOf(field schema) string {
	switch {
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	case len(field.Enum) > 0:
		var values []string
		for _, value := range field.Enum {
			values = append(values, literal(value))
		}
		return strings.Join(values, ", ")
	case field.XIntOrString:
		return "quantity"
	case field.Type == "":
		return "any"
	default:
		return field.Type
	}
}

func defaultOf(field schema, required bool) string {
	switch {
	case field.Default != nil && len(field.Properties) == 0:
		return literal(*field.Default)
	case required:
		return "required"
	default:
		return ""
	}
}

func literal(value apiextensionsv1.JSON) string {
	return "`" + strings.Trim(string(value.Raw), `"`) + "`"
}
