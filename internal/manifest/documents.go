package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/internal/yamldoc"
)

const (
	kindSecret = "Secret"
	// kindFile is the kind of a finding that belongs to no object. The finding's name is the file name.
	kindFile = "File"
)

// addFile adds a file's objects. discovered is true for a file that was found in a folder and not named by the
// user. Such a file is skipped if it contains no objects.
func (s *Set) addFile(file string, content []byte, discovered bool) {
	roots, err := yamldoc.Roots(content)
	if syntaxErr, ok := errors.AsType[*yamldoc.SyntaxError](err); ok {
		s.refuseObject(file, "", "", syntaxErr)
		s.unparsed = append(s.unparsed, content)
	}
	if discovered && !slices.ContainsFunc(roots, containsObject) {
		return
	}
	aliases := new(yamldoc.Expander)
	for _, root := range roots {
		if apiVersion, kind := peek(root, "apiVersion"), peek(root, "kind"); isForeign(apiVersion, kind) {
			if isConfigMap(apiVersion, kind) { // One that cannot be read may have nothing to do with the station.
				if document, syntaxErr := new(yamldoc.Expander).Expand(root); syntaxErr == nil {
					s.addConfigMap(document)
				}
			}
			continue
		}
		if document, syntaxErr := aliases.Expand(root); syntaxErr != nil {
			s.refuseObject(file, peek(root, "kind"), peek(root, "metadata", "name"), syntaxErr)
		} else {
			s.addDocument(file, document)
		}
	}
}

// peek reads a string from a document whose aliases are not expanded yet.
func peek(from *yaml.Node, keys ...string) string {
	if len(keys) == 0 {
		return cmp.Or(from.Alias, from).Value
	}
	for i := 0; from.Kind == yaml.MappingNode && i+1 < len(from.Content); i += 2 {
		if from.Content[i].Value == keys[0] {
			return peek(from.Content[i+1], keys[1:]...)
		}
	}
	return ""
}

// containsObject reports whether a document is, or is likely meant to be, a Kubernetes object or a list of them.
func containsObject(root *yaml.Node) bool {
	if root.Kind == yaml.SequenceNode {
		return slices.ContainsFunc(root.Content, containsObject)
	}
	return peek(root, "apiVersion") != "" || isConvoyKind(peek(root, "kind")) || peek(root, "metadata", "name") != ""
}

func isConvoyKind(kind string) bool { return definitions()[kind] != nil }

func isConfigMap(apiVersion, kind string) bool { return apiVersion == "v1" && kind == "ConfigMap" }

func isList(kind string) bool {
	item, found := strings.CutSuffix(kind, "List")
	return found && (item == "" || item == kindSecret || isConvoyKind(item))
}

// isForeign reports whether an object is unrelated to Convoy, and should be skipped.
func isForeign(apiVersion, kind string) bool {
	group, _, grouped := strings.Cut(apiVersion, "/")
	switch {
	case apiVersion == "" || apiVersion == "v1" && kind == "" || strings.EqualFold(group, v1alpha1.GroupVersion.Group):
		return false
	case grouped:
		return !isConvoyKind(kind) || !resemblesOurGroup(group)
	default:
		return kind != kindSecret && !isList(kind) && !isConvoyKind(kind)
	}
}

// resemblesOurGroup reports whether an API group is a misspelling of Convoy's. Skipping a Playbook because of such
// a typo would silently remove its restrictions on writes.
func resemblesOurGroup(group string) bool {
	ours := v1alpha1.GroupVersion.Group
	name, _, _ := strings.Cut(ours, ".")
	return strings.EqualFold(strings.TrimSuffix(group, path.Ext(group)), name) || spelling.Closest(group, slices.Values([]string{ours})) != ""
}

func (s *Set) addDocument(file string, root *yamldoc.Node) {
	apiVersion, kind, name := root.StringAt("apiVersion"), root.StringAt("kind"), root.StringAt("metadata", "name")
	refuse := func(path, format string, args ...any) {
		s.refuseObject(file, kind, name, &yamldoc.SyntaxError{Line: root.LineOf(path), Path: path, Message: fmt.Sprintf(format, args...)})
	}
	switch items := root.Fields["items"]; {
	case isConfigMap(apiVersion, kind):
		s.addConfigMap(root)
	case isForeign(apiVersion, kind):
	case root.Items != nil:
		for _, item := range root.Items {
			s.addDocument(file, item)
		}
	case isList(kind) && items != nil && items.Fields == nil && items.Scalar == nil:
		s.addDocument(file, &yamldoc.Node{Items: append([]*yamldoc.Node{}, items.Items...)})
	case kind == "":
		refuse("kind", "this is not a Kubernetes object, because it has no kind: add apiVersion, kind and metadata, or remove a stray ---")
	case kind != kindSecret && !isConvoyKind(kind):
		refuse("kind", "%s has no kind %q: write Station, Skill or Playbook, or the object's own apiVersion", v1alpha1.GroupVersion.Group, kind)
	case apiVersion != apiVersionOf(kind):
		refuse("apiVersion", "a %s cannot have the apiVersion %q: write apiVersion: %s", kind, apiVersion, apiVersionOf(kind))
	case name == "":
		refuse("metadata.name", "the %s has no name: set metadata.name", kind)
	default:
		namespace := cmp.Or(root.StringAt("metadata", "namespace"), metav1.NamespaceDefault)
		s.addObject(&object{objectID: objectID{kind, namespace, name}, file: file, root: root})
	}
}

func apiVersionOf(kind string) string {
	if kind == kindSecret {
		return "v1"
	}
	return v1alpha1.GroupVersion.String()
}

var maxObjects = map[string]int{v1alpha1.KindSkill: compiler.MaxSkills, v1alpha1.KindPlaybook: compiler.MaxPlaybooks}

func (s *Set) addObject(o *object) {
	if first := s.byID[o.objectID]; first != nil {
		s.refusals = append(s.refusals, o.locate(o.finding(compiler.DuplicateName, "metadata.name", fmt.Sprintf(
			"this %s is already defined at %s:%d, and one would replace the other: rename or remove one", o.kind, first.file, first.root.Line))))
		return
	}
	s.byID[o.objectID] = o
	if o.kind == kindSecret {
		s.addSecret(o)
		return
	}
	// The compiler refuses a station with too many objects by count alone, so the extra objects need only a name.
	key := objectID{o.kind, o.namespace, o.stationName()}
	s.counts[key]++
	o.typed = newTyped(o.kind)
	if limit, limited := maxObjects[o.kind]; !limited || s.counts[key] <= limit {
		o.decode(definitions()[o.kind])
	}
	o.typed.SetName(o.name)
	o.typed.SetNamespace(o.namespace)
	s.objects = append(s.objects, o)
}

// refuseObject refuses a document that could not be read as an object.
func (s *Set) refuseObject(file, kind, name string, syntaxErr *yamldoc.SyntaxError) {
	if kind == "" || name == "" {
		kind, name = kindFile, file
	}
	s.incomplete = true
	s.refusals = append(s.refusals, Finding{File: file, Line: syntaxErr.Line, Finding: compiler.Finding{
		Code: compiler.Invalid, Kind: kind, Name: name, Path: cmp.Or(strings.TrimPrefix(syntaxErr.Path, "."), "."), Message: syntaxErr.Message,
	}})
}
