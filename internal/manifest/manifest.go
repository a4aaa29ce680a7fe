// Package manifest reads Convoy's resources from files, as an API server would take them: with the
// defaults of their schemas applied and those schemas checked. Each finding gets its file and line.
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

// Set holds the objects of some files.
type Set struct {
	// Files lists the files that were read, in order. Standard input is not among them.
	Files []string

	objects []*object
	byID    map[objectID]*object
	// counts says how many objects of each kind name each station.
	counts  map[objectID]int
	secrets map[string]Secrets // by namespace
	// refusals are those that no station's compilation gives.
	refusals []Finding
	// incomplete is true if some document could not be read, so any name may be in it.
	incomplete bool
	// unparsed holds the content of each file with a syntax error.
	unparsed [][]byte
}

// Secrets holds the value of each key of each Secret, by the Secret's name.
type Secrets map[string]map[string][]byte

// Station is one station of a set, compiled.
type Station struct {
	Input compiler.Input
	Plan  *plan.Plan
	// Secrets are those of the station's namespace.
	Secrets  Secrets
	Warnings []Finding
}

// Finding is a refusal or a warning, and where it is written.
type Finding struct {
	compiler.Finding
	File string `json:"file"`
	Line int    `json:"line"`
}

// String words the finding on one line, which starts as a compiler's would.
func (f Finding) String() string {
	if f.Kind == kindFile {
		return fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Code, f.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s/%s %s: %s", f.File, f.Line, f.Code, f.Kind, f.Name, f.Path, f.Message)
}

// Result is what compiling a set gives.
type Result struct {
	// Stations are those that nothing refuses, in the order that they were read.
	Stations []*Station
	// Refusals and Warnings are in the order of their files and lines.
	Refusals, Warnings []Finding
}

// RefusedError is the error of a set that does not compile. It prints every refusal.
type RefusedError struct{ Refusals []Finding }

func (e *RefusedError) Error() string {
	lines := []string{"the resources are refused:"}
	for _, refusal := range e.Refusals {
		lines = append(lines, refusal.String())
	}
	return strings.Join(lines, "\n")
}

// ErrNoObjects is the error of a set with nothing to compile.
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
			report.Refusals = slices.DeleteFunc(report.Refusals, func(f compiler.Finding) bool { return f.Scope != compiler.Alone })
			compiled, report.Warnings = nil, nil
		}
		warnings := s.locate(group.namespace, report.Warnings)
		result.Refusals = append(result.Refusals, s.locate(group.namespace, report.Refusals)...)
		result.Warnings = append(result.Warnings, warnings...)
		if compiled != nil && len(s.refusals) == 0 {
			result.Stations = append(result.Stations,
				&Station{Input: group.input, Plan: compiled, Secrets: s.secrets[group.namespace], Warnings: warnings})
		}
	}
	slices.SortStableFunc(result.Refusals, byPosition)
	slices.SortStableFunc(result.Warnings, byPosition)
	return result, nil
}

// compile also refuses a station that no ConfigMap could carry, as a cluster would.
func compile(in compiler.Input) (*plan.Plan, compiler.Report) {
	compiled, report := compiler.Compile(in)
	if compiled == nil {
		return nil, report
	}
	if err := bundle.New(in).Fits(); err != nil {
		compiled, report.Refusals = nil, []compiler.Finding{{
			Code: compiler.Invalid, Kind: v1alpha1.KindStation, Name: in.Station.Name, Path: "spec",
			Message: err.Error(), Scope: compiler.WithOthers,
		}}
	}
	return compiled, report
}

// Station compiles a set that must hold exactly one station. If anything is refused, the error is
// a *RefusedError.
func (s *Set) Station() (*Station, error) {
	result, err := s.Compile()
	switch {
	case err != nil:
		return nil, err
	case len(result.Refusals) > 0:
		return nil, &RefusedError{result.Refusals}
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
	// warnings are those that reading the objects gave.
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
		// An object that fails to name its station is refused for that, and not missed there too.
		id := objectID{v1alpha1.KindStation, o.namespace, cmp.Or(o.stationName(), anyStation[o.namespace])}
		g := byStation[id]
		if g == nil {
			g = &group{namespace: o.namespace}
			byStation[id], groups = g, append(groups, g)
		}
		g.input.SchemaFaults = append(g.input.SchemaFaults, o.faults...)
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
