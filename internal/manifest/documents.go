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
)

const (
	kindSecret = "Secret"
	// kindFile is the kind of a finding that belongs to no object. Its name is the file's.
	kindFile = "File"
)

// addFile adds a file's objects. One that was only found in a folder may be something else altogether.
func (s *Set) addFile(file string, content []byte, found bool) {
	roots, err := documents(content)
	if fault, ok := errors.AsType[*SyntaxError](err); ok {
		s.refuseObject(file, "", "", fault)
		s.unparsed = append(s.unparsed, content)
	}
	if found && !slices.ContainsFunc(roots, holdsObject) {
		return
	}
	aliases := new(expander)
	for _, root := range roots {
		if isForeign(peek(root, "apiVersion"), peek(root, "kind")) {
			continue
		}
		if document, fault := aliases.expandDocument(root); fault != nil {
			s.refuseObject(file, peek(root, "kind"), peek(root, "metadata", "name"), fault)
		} else {
			s.addDocument(file, document)
		}
	}
}

// peek reads a text from a document that is not unfolded yet.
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

// holdsObject reports whether a document is, or is likely meant to be, a Kubernetes object or a list of them.
func holdsObject(root *yaml.Node) bool {
	if root.Kind == yaml.SequenceNode {
		return slices.ContainsFunc(root.Content, holdsObject)
	}
	return peek(root, "apiVersion") != "" || isConvoyKind(peek(root, "kind")) || peek(root, "metadata", "name") != ""
}

func isConvoyKind(kind string) bool { return definitions()[kind] != nil }

func isList(kind string) bool {
	item, found := strings.CutSuffix(kind, "List")
	return found && (item == "" || item == kindSecret || isConvoyKind(item))
}

// isForeign reports whether an object is none of Convoy's business.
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

// resemblesOurGroup reports whether an API group is a slip for Convoy's. To skip a Playbook for that
// would free the writes that it governs.
func resemblesOurGroup(group string) bool {
	ours := v1alpha1.GroupVersion.Group
	name, _, _ := strings.Cut(ours, ".")
	return strings.EqualFold(strings.TrimSuffix(group, path.Ext(group)), name) || spelling.Closest(group, slices.Values([]string{ours})) != ""
}

func (s *Set) addDocument(file string, root *node) {
	apiVersion, kind, name := root.text("apiVersion"), root.text("kind"), root.text("metadata", "name")
	refuse := func(path, format string, args ...any) {
		s.refuseObject(file, kind, name, &SyntaxError{Line: root.lineOf(path), path: path, Message: fmt.Sprintf(format, args...)})
	}
	switch items := root.fields["items"]; {
	case isForeign(apiVersion, kind):
	case root.items != nil:
		for _, item := range root.items {
			s.addDocument(file, item)
		}
	case isList(kind) && items != nil && items.fields == nil && items.scalar == nil:
		s.addDocument(file, &node{items: append([]*node{}, items.items...)})
	case kind == "":
		refuse("kind", "this is no Kubernetes object, as it has no kind: give it apiVersion, kind and metadata, or remove a stray ---")
	case kind != kindSecret && !isConvoyKind(kind):
		refuse("kind", "%s has no kind %q: write Station, Skill or Playbook, or the object's own apiVersion", v1alpha1.GroupVersion.Group, kind)
	case apiVersion != apiVersionOf(kind):
		refuse("apiVersion", "no cluster serves a %s as %q: write apiVersion: %s", kind, apiVersion, apiVersionOf(kind))
	case name == "":
		refuse("metadata.name", "the %s has no name, so nothing could refer to it: write metadata.name", kind)
	default:
		namespace := cmp.Or(root.text("metadata", "namespace"), metav1.NamespaceDefault)
		s.addObject(&object{objectID: objectID{kind, namespace, name}, file: file, root: root})
	}
}

func apiVersionOf(kind string) string {
	if kind == kindSecret {
		return "v1"
	}
	return v1alpha1.GroupVersion.String()
}

func (s *Set) addObject(o *object) {
	if first := s.byID[o.objectID]; first != nil {
		s.refusals = append(s.refusals, o.locate(o.finding(compiler.DuplicateName, "metadata.name", fmt.Sprintf(
			"this %s is already written at %s:%d, and one would replace the other: rename or remove one", o.kind, first.file, first.root.line))))
		return
	}
	s.byID[o.objectID] = o
	if o.kind == kindSecret {
		s.addSecret(o)
		return
	}
	// The compiler refuses a station that has too many by their count alone, so the rest need only a name.
	tally, named := objectID{o.kind, o.namespace, o.stationName()}, metav1.ObjectMeta{Namespace: o.namespace, Name: o.name}
	switch s.counts[tally]++; {
	case o.kind == v1alpha1.KindSkill && s.counts[tally] > compiler.MaxSkills:
		o.typed = &v1alpha1.Skill{ObjectMeta: named}
	case o.kind == v1alpha1.KindPlaybook && s.counts[tally] > compiler.MaxPlaybooks:
		o.typed = &v1alpha1.Playbook{ObjectMeta: named}
	default:
		o.decode(definitions()[o.kind])
	}
	s.objects = append(s.objects, o)
}

// refuseObject refuses a document that could not be read as an object.
func (s *Set) refuseObject(file, kind, name string, fault *SyntaxError) {
	if kind == "" || name == "" {
		kind, name = kindFile, file
	}
	s.incomplete = true
	s.refusals = append(s.refusals, Finding{File: file, Line: fault.Line, Finding: compiler.Finding{
		Code: compiler.Invalid, Kind: kind, Name: name, Path: cmp.Or(strings.TrimPrefix(fault.path, "."), "."), Message: fault.Message,
	}})
}
