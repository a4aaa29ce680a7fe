package manifest

import (
	"regexp"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
)

// Access is what a set says about who may call a station, whether or not the set compiles.
type Access struct {
	// Auth is nil if the Station cannot be found or read.
	Auth *v1alpha1.Auth
	// AuthRefused is true if the schema refused a part of Auth, which is then left out of it.
	AuthRefused bool
	// Secrets are those of the station's namespace.
	Secrets Secrets
	// Incomplete is true if some document could not be read, so a Secret that is missing may be in it.
	Incomplete bool
}

var documentStart = regexp.MustCompile(`(?m)^---`)

// Access reads a station's auth and Secrets, also from the documents that follow a syntax error. If
// the set has only one Station, that is taken to be the one, under a new name.
func (s *Set) Access(namespace, name string) Access {
	sets := []*Set{s}
	for _, content := range s.unparsed {
		for _, document := range documentStart.Split(string(content), -1) {
			sets = append(sets, Parse("", []byte(document)))
		}
	}
	access, stations := Access{Secrets: Secrets{}, Incomplete: s.incomplete}, map[objectID]*object{}
	for _, set := range slices.Backward(sets) {
		for secret, values := range set.secrets[namespace] {
			access.Secrets[secret] = values
		}
		for _, o := range set.objects {
			if o.kind == v1alpha1.KindStation {
				stations[o.objectID] = o
			}
		}
	}
	for id, o := range stations {
		if len(stations) == 1 || id.namespace == namespace && id.name == name {
			access.Auth = &o.typed.(*v1alpha1.Station).Spec.Auth
			access.AuthRefused = slices.ContainsFunc(o.faults, func(f compiler.Finding) bool { return strings.HasPrefix(f.Path, "spec.auth") })
		}
	}
	return access
}
