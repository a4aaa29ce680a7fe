// Package manifest reads Convoy's resources from files. Like an API server, it applies the defaults of their
// schemas and validates them. Each finding includes its file and line.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/bundle"
)

// Set holds the objects read from one or more files.
type Set struct {
	// Files lists the files that were read, in order. Standard input is not among them.
	Files []string

	objects []*object
	byID    map[objectID]*object
	// counts says how many objects of each kind name each station.
	counts     map[objectID]int
	secrets    map[string]Secrets    // by namespace
	configMaps map[string]ConfigMaps // by namespace
	// refusals are the refusals that do not come from compiling a station.
	refusals []Finding
	// incomplete is true if some document could not be read. Any missing name may be defined in that document.
	incomplete bool
	// unparsed holds the content of each file with a syntax error.
	unparsed [][]byte
}

// Secrets holds the value of each key of each Secret, by the Secret's name.
type Secrets map[string]map[string][]byte

// ConfigMaps holds the value of each key of each ConfigMap, by the ConfigMap's name.
type ConfigMaps map[string]map[string]string

// Station is one station of a set, compiled.
type Station struct {
	Input compiler.Input
	Plan  *plan.Plan
	// Secrets and ConfigMaps are those in the station's namespace.
	Secrets    Secrets
	ConfigMaps ConfigMaps
	Warnings   []Finding

	set *Set
}

// Locate returns the file and the line of a field of one of the station's objects, or of the nearest field above it.
func (s *Station) Locate(kind, name, path string) (file string, line int) {
	if o := s.set.byID[objectID{kind, s.Plan.Namespace, name}]; o != nil {
		return o.file, o.root.LineOf(path)
	}
	return "", 0
}

// Finding is a refusal or a warning, with its file and line.
type Finding struct {
	compiler.Finding
	File string `json:"file"`
	Line int    `json:"line"`
}

// String formats the finding on one line that starts with file:line, like a compiler error.
func (f Finding) String() string {
	if f.Kind == kindFile {
		return fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Code, f.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s/%s %s: %s", f.File, f.Line, f.Code, f.Kind, f.Name, f.Path, f.Message)
}

// Result is the result of compiling a set.
type Result struct {
	// Stations lists the stations with no refusals, in the order in which they were read.
	Stations []*Station
	// Refusals and Warnings are in the order of their files and lines.
	Refusals, Warnings []Finding
}

// ErrNoObjects is returned for a set with nothing to compile.
var ErrNoObjects = errors.New("the input has no Station, Skill or Playbook of " + v1alpha1.GroupVersion.String())

// Compile compiles every station of the set. Its only error is ErrNoObjects.
func (s *Set) Compile() (Result, error) {
	if len(s.objects) == 0 && len(s.refusals) == 0 {
		return Result{}, ErrNoObjects
	}
	result := Result{Refusals: slices.Clone(s.refusals)}
	for _, group := range s.groups() {
		compiled, report := compile(group.input)
		report.Warnings = append(report.Warnings, group.warnings...)
		if s.incomplete {
			report.Refusals = slices.DeleteFunc(report.Refusals, func(f compiler.Finding) bool { return f.Scope != compiler.ScopeObject })
			compiled, report.Warnings = nil, nil
		}
		warnings := s.locate(group.namespace, report.Warnings)
		result.Refusals = append(result.Refusals, s.locate(group.namespace, report.Refusals)...)
		result.Warnings = append(result.Warnings, warnings...)
		if compiled != nil && len(s.refusals) == 0 {
			result.Stations = append(result.Stations,
				&Station{Input: group.input, Plan: compiled, Secrets: s.secrets[group.namespace], ConfigMaps: s.configMaps[group.namespace], Warnings: warnings, set: s})
		}
	}
	slices.SortStableFunc(result.Refusals, byPosition)
	slices.SortStableFunc(result.Warnings, byPosition)
	return result, nil
}

// compile compiles a station. Like a cluster, it also refuses a station that is too large for a ConfigMap.
func compile(in compiler.Input) (*plan.Plan, compiler.Report) {
	compiled, report := compiler.Compile(in)
	if compiled == nil {
		return nil, report
	}
	if report.Refusals = bundle.New(in).SizeRefusals(v1alpha1.KindStation, in.Station.Name); report.Refusals != nil {
		return nil, report
	}
	return compiled, report
}

// Station compiles a set that must hold exactly one station. If anything is refused, the error lists
// every refusal.
func (s *Set) Station() (*Station, error) {
	result, err := s.Compile()
	switch {
	case err != nil:
		return nil, err
	case len(result.Refusals) > 0:
		lines := []string{"the resources are refused:"}
		for _, refusal := range result.Refusals {
			lines = append(lines, refusal.String())
		}
		return nil, errors.New(strings.Join(lines, "\n"))
	case len(result.Stations) > 1:
		names := make([]string, len(result.Stations))
		for i, station := range result.Stations {
			names[i] = station.Plan.Namespace + "/" + station.Plan.Name
		}
		return nil, fmt.Errorf("the input has %d stations (%s): give the files of one", len(names), strings.Join(names, ", "))
	default:
		return result.Stations[0], nil
	}
}

func byPosition(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func (s *Set) locate(namespace string, findings []compiler.Finding) []Finding {
	var located []Finding
	for _, finding := range findings {
		located = append(located, s.byID[objectID{finding.Kind, namespace, finding.Name}].locate(finding))
	}
	slices.SortStableFunc(located, byPosition)
	return located
}

// group holds the objects that name one station, whether or not it exists.
type group struct {
	namespace string
	input     compiler.Input
	// warnings are the warnings from reading the objects.
	warnings []compiler.Finding
}

func (s *Set) groups() []*group {
	var groups []*group
	byStation, anyStation := map[objectID]*group{}, map[string]string{}
	for _, o := range s.objects {
		if o.kind == v1alpha1.KindStation {
			anyStation[o.namespace] = o.name
		}
	}
	for _, o := range s.objects {
		// An object that names no station is already refused. Group it with an existing station, so that references to it
		// are not refused too.
		id := objectID{v1alpha1.KindStation, o.namespace, cmp.Or(o.stationName(), anyStation[o.namespace])}
		g := byStation[id]
		if g == nil {
			g = &group{namespace: o.namespace}
			byStation[id], groups = g, append(groups, g)
		}
		g.input.SchemaErrors = append(g.input.SchemaErrors, o.schemaErrors...)
		g.warnings = append(g.warnings, o.warnings...)
		switch typed := o.typed.(type) {
		case *v1alpha1.Station:
			g.input.Station = typed
		case *v1alpha1.Skill:
			g.input.Skills = append(g.input.Skills, *typed)
		case *v1alpha1.Playbook:
			g.input.Playbooks = append(g.input.Playbooks, *typed)
		}
	}
	return groups
}
