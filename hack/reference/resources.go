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

// kubernetesOwn are the fields of a form that Kubernetes documents.
var kubernetesOwn = []string{"conditions", "resources", "tolerations", "secretKeyRef"}

// inCell keeps a description as text in a table, on one line.
var inCell = strings.NewReplacer("\n", " ", "|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`, "[", `\[`)

func resourcesPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, notice+"# Resources\n\n[Station](#station), [Skill](#skill) and [Playbook](#playbook) are namespaced, in `%s`. "+
		"`kubectl explain` gives the same text.\nA `secretKeyRef` is `{name, key}`, of a Secret in the same namespace. "+
		"[Loading](loading.md) has the rules that span fields.\n", "the comments in api/v1alpha1", v1alpha1.GroupVersion)
	for _, kind := range editorschema.Kinds {
		root := editorschema.Definition(kind)
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", kind, inCell.Replace(root.Description))
		for _, part := range []string{"spec", "status"} {
			writeSection(&page, kind, part, root.Properties[part])
		}
	}
	return page.String()
}

// writeSection writes an object's table, and then that of each object in it.
func writeSection(page *strings.Builder, kind, path string, object schema) {
	fmt.Fprintf(page, "\n### %s `%s`\n\n| field | type | default | |\n|---|---|---|---|\n", kind, path)
	var nested []string
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, label := object.Properties[name], "`"+name+"`"
		if len(element(field).Properties) > 0 && !slices.Contains(kubernetesOwn, name) {
			nested = append(nested, name)
			label = fmt.Sprintf("[%s](#%s)", label, strings.ToLower(kind+"-"+strings.ReplaceAll(path, ".", "")+name))
		}
		fmt.Fprintf(page, "| %s | %s | %s | %s |\n",
			label, typeOf(field), defaultOf(field, slices.Contains(object.Required, name)), inCell.Replace(field.Description))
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
