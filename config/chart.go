// Package config embeds the Helm chart and renders it without Helm, so that dist/install.yaml and
// the tests install from the same source.
package config

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

// DefaultImage is the image in the chart's values.yaml.
const DefaultImage = "localhost/convoy:dev"

//go:embed chart crd/bases rbac/role.yaml
var sources embed.FS

// templates is ordered so that each object comes after the objects that it needs.
var templates = []string{"crds", "rbac", "users", "cert-manager", "webhook", "operator"}

// functions holds the only Helm functions that the templates may use.
var functions = template.FuncMap{
	"replace": func(old, with, text string) string { return strings.ReplaceAll(text, old, with) },
	"toJson": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	},
}

// Chart maps paths to the chart's files, including the generated files that its templates read.
type Chart map[string][]byte

// NewChart returns the chart with the given image as its default.
func NewChart(image string) (Chart, error) {
	chart := Chart{}
	err := fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			chart[strings.TrimPrefix(path, "chart/")], err = sources.ReadFile(path)
		}
		return err
	})
	chart["values.yaml"] = bytes.Replace(chart["values.yaml"], []byte(DefaultImage), []byte(image), 1)
	return chart, err
}

// Get implements Helm's .Files.Get.
func (c Chart) Get(path string) string { return string(c[path]) }

// Render returns the YAML of a Namespace and of the chart's objects in it. Each override replaces a
// whole top-level value.
func (c Chart) Render(namespace string, overrides map[string]any) ([]byte, error) {
	var values map[string]any
	if err := yaml.Unmarshal(c["values.yaml"], &values); err != nil {
		return nil, fmt.Errorf("values.yaml: %w", err)
	}
	maps.Copy(values, overrides)
	data := map[string]any{"Values": values, "Files": c, "Release": map[string]string{"Namespace": namespace}}

	install := fmt.Appendf(nil, `apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels:
    pod-security.kubernetes.io/enforce: restricted
`, namespace)
	for _, name := range templates {
		parsed, err := template.New(name).Option("missingkey=error").Funcs(functions).Parse(c.Get("templates/" + name + ".yaml"))
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		if err := parsed.Execute(&text, data); err != nil {
			return nil, err
		}
		if objects := strings.TrimPrefix(strings.TrimSpace(text.String()), "---\n"); objects != "" {
			install = fmt.Appendf(install, "---\n%s\n", objects)
		}
	}
	return install, nil
}
