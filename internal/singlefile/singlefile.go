// Package singlefile turns the single-file form of a station into resources. That form has the keys
// station, global, skills and playbooks, writes fields in snake_case, and keeps named entries in maps.
package singlefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/manifest/editorschema"
	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/internal/yamldoc"
)

// Result is an imported file.
type Result struct {
	YAML []byte
	// Notes describe what was filled in, renamed or omitted.
	Notes []string
	// Refusals and Warnings come from the compiler. Their lines refer to the imported file.
	Refusals, Warnings []manifest.Finding
}

// resource is an object under construction.
type resource struct {
	kind, name string
	// written is the resource's name in the imported file.
	written string
	spec    *yaml.Node
	// lines maps each path of the resource to its line in the file.
	lines map[string]int
}

type importer struct {
	file              string
	definitions       map[string]*schema
	station           *resource
	skills, playbooks []*resource
	notes             []string
	errs              []error
}

// Import converts a file's content. A non-empty name replaces the station's name. The error lists everything that
// cannot be represented in a resource.
func Import(file string, content []byte, name string) (Result, error) {
	documents, err := yamldoc.Parse(content)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", file, err)
	}
	if len(documents) == 0 {
		return Result{}, fmt.Errorf("%s is empty", file)
	}
	im := &importer{file: file, definitions: map[string]*schema{}, station: newResource(v1alpha1.KindStation, 1)}
	for _, kind := range editorschema.Kinds {
		im.definitions[kind] = new(editorschema.Definition(kind).Properties["spec"])
	}
	for _, document := range documents {
		im.read(document)
	}
	if len(im.errs) > 0 {
		return Result{}, errors.Join(im.errs...)
	}
	im.nameStation(name)
	if im.rename(); len(im.errs) > 0 {
		return Result{}, errors.Join(im.errs...)
	}
	im.complete()
	return im.result()
}

func newResource(kind string, line int) *resource {
	return &resource{kind: kind, spec: newMapping(), lines: map[string]int{"": line}}
}

func (im *importer) refuse(at *yamldoc.Node, format string, args ...any) {
	im.refuseLine(at.Line, format, args...)
}

func (im *importer) refuseLine(line int, format string, args ...any) {
	im.errs = append(im.errs, fmt.Errorf("%s:%d: %s", im.file, line, fmt.Sprintf(format, args...)))
}

func (im *importer) note(format string, args ...any) {
	im.notes = append(im.notes, fmt.Sprintf(format, args...))
}

var sections = []string{"station", "global", "skills", "playbooks", "widget"}

func (im *importer) read(document *yamldoc.Node) {
	if document.Fields == nil || document.Fields["apiVersion"] != nil {
		im.refuse(document, "this is not the single-file form, which is a mapping of station, global, skills and playbooks")
		return
	}
	for _, key := range document.Keys {
		switch value := document.Fields[key]; {
		case strings.HasPrefix(key, "x-") || strings.HasPrefix(key, "."): // These keys exist only to define anchors.
		case !slices.Contains(sections, key):
			im.refuse(value, "the file has no section %q%s", key, suggestKey(key, sections))
		case value.IsNull():
		case key == "skills":
			im.skills = im.readAll(im.skills, v1alpha1.KindSkill, value)
		case key == "playbooks":
			im.playbooks = im.readAll(im.playbooks, v1alpha1.KindPlaybook, value)
		case key == "widget":
			im.note("widget is omitted, because its text comes from Convoy's message catalogue.")
		default:
			im.readInto(im.station, value)
		}
	}
}

// readAll reads a list of named entries, or a map of them by name.
func (im *importer) readAll(into []*resource, kind string, section *yamldoc.Node) []*resource {
	entries, isMapping := section.Items, section.Fields != nil
	if !isMapping && entries == nil {
		im.refuse(section, "a list is needed here")
	}
	for _, name := range section.Keys {
		entries = append(entries, section.Fields[name])
	}
	for i, entry := range entries {
		r := newResource(kind, entry.Line)
		if isMapping {
			r.written = section.Keys[i]
		}
		switch im.readInto(r, entry); {
		case r.written == "":
			im.refuse(entry, "this %s has no name", strings.ToLower(kind))
		case slices.ContainsFunc(into, func(other *resource) bool { return other.written == r.written }):
			im.refuse(entry, "two %ss are named %q: rename one", strings.ToLower(kind), r.written)
		}
		into = append(into, r)
	}
	return into
}

func (im *importer) readInto(r *resource, entry *yamldoc.Node) {
	if name, found := entry.Fields["name"]; found {
		written := name.Text()
		if r.written != "" && r.written != written {
			im.refuse(name, "this is already named %q", r.written)
		}
		r.written = written
	}
	conversion{im, r}.fields(r.spec, entry, im.definitions[r.kind], "spec", "name")
}

func (im *importer) result() (Result, error) {
	all := slices.Concat([]*resource{im.station}, im.skills, im.playbooks)
	var objects []scaffold.Object
	for _, r := range all {
		objects = append(objects, scaffold.NewObject(r.kind, r.name, r.spec))
	}
	text, err := scaffold.Encode(objects)
	if err != nil {
		return Result{}, err
	}
	compiled, err := manifest.Parse(im.file, text).Compile()
	for _, findings := range [][]manifest.Finding{compiled.Refusals, compiled.Warnings} {
		for i, finding := range findings {
			at := slices.IndexFunc(all, func(r *resource) bool { return r.kind == finding.Kind && r.name == finding.Name })
			findings[i].Line = all[max(at, 0)].lineOf(finding.Path)
		}
		slices.SortStableFunc(findings, func(a, b manifest.Finding) int { return cmp.Compare(a.Line, b.Line) })
	}
	return Result{YAML: text, Notes: im.notes, Refusals: compiled.Refusals, Warnings: compiled.Warnings}, err
}

func (r *resource) lineOf(path string) int {
	for r.lines[path] == 0 && path != "" {
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	return r.lines[path]
}
