package manifest

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/yamldoc"
)

// Access holds the settings that decide who may call a station. It is available even if the set does not compile.
type Access struct {
	// Auth is nil if the Station cannot be found or read.
	Auth *v1alpha1.Auth
	// AuthRefused is true if the schema rejected a part of Auth. That part is omitted from Auth.
	AuthRefused bool
	// Secrets are the Secrets in the station's namespace.
	Secrets Secrets
	// Incomplete is true if some document could not be read. A missing Secret may be in that document.
	Incomplete bool
}

var documentStart = regexp.MustCompile(`(?m)^---`)

// Access returns a station's auth settings and Secrets, including those in documents after a syntax error. If the
// set has only one Station, Access uses it even if the name differs, assuming that it was renamed.
func (s *Set) Access(namespace, name string) Access {
	sets := []*Set{s}
	for _, content := range s.unparsed {
		for _, document := range documentStart.Split(string(content), -1) {
			sets = append(sets, Parse("", []byte(document)))
		}
	}
	access, stations := Access{Secrets: Secrets{}, Incomplete: s.incomplete}, map[objectID]*object{}
	for _, set := range slices.Backward(sets) {
		maps.Copy(access.Secrets, set.secrets[namespace])
		for _, o := range set.objects {
			if o.kind == v1alpha1.KindStation {
				stations[o.objectID] = o
			}
		}
	}
	for id, o := range stations {
		if len(stations) == 1 || id.namespace == namespace && id.name == name {
			access.Auth = &o.typed.(*v1alpha1.Station).Spec.Auth
			access.AuthRefused = slices.ContainsFunc(o.schemaErrors, func(f compiler.Finding) bool { return strings.HasPrefix(f.Path, "spec.auth") })
		}
	}
	return access
}

// addSecret reads data and then stringData, which takes precedence. Its refusals never include a value.
func (s *Set) addSecret(o *object) {
	refuse := func(path, message string) {
		s.refusals = append(s.refusals, o.locate(o.finding(compiler.Invalid, path, message)))
	}
	values := map[string][]byte{}
	for _, section := range []string{"data", "stringData"} {
		written := o.root.Fields[section]
		if written == nil {
			continue
		}
		if written.Fields == nil && !written.IsNull() {
			refuse(section, "this is not a mapping, so the Secret would have no keys: write key: value")
		}
		for _, key := range slices.Sorted(maps.Keys(written.Fields)) {
			value := toUnstructured(written.Fields[key], allStrings)
			text, isString := value.(string)
			if !isString && value != nil {
				refuse(section+"."+key, "a Secret can contain only strings: put quotes around the value")
				continue
			}
			values[key] = []byte(text)
			if section == "data" {
				var err error
				if values[key], err = base64.StdEncoding.DecodeString(text); err != nil {
					refuse(section+"."+key, "the value is not base64: encode it, or write it under stringData")
				}
			}
		}
	}
	if s.secrets[o.namespace] == nil {
		s.secrets[o.namespace] = Secrets{}
	}
	s.secrets[o.namespace][o.name] = values
}

// addConfigMap refuses nothing, because the files may hold ConfigMaps that have nothing to do with the station.
func (s *Set) addConfigMap(root *yamldoc.Node) {
	namespace, values := cmp.Or(root.StringAt("metadata", "namespace"), metav1.NamespaceDefault), map[string]string{}
	if data := root.Fields["data"]; data != nil {
		for key := range data.Fields {
			values[key] = data.StringAt(key)
		}
	}
	if s.configMaps[namespace] == nil {
		s.configMaps[namespace] = ConfigMaps{}
	}
	s.configMaps[namespace][root.StringAt("metadata", "name")] = values
}
