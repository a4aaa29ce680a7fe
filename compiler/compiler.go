// Package compiler turns a station's resources into a plan, or into every refusal that they earn.
// It does no I/O: the webhooks, the controller, the command line and the gateway all call it, so
// they cannot disagree.
package compiler

import "convoy.dev/convoy/api/v1alpha1"

// Input is one station's resources, with the defaults of their schemas applied.
type Input struct {
	// Station is nil if it does not exist. Each other object then gets UnknownStation, and the
	// findings that it shows by itself.
	Station   *v1alpha1.Station
	Skills    []v1alpha1.Skill
	Playbooks []v1alpha1.Playbook
}

// Code names a kind of finding.
type Code string

// Scope says what a refusal depends on, which tells admission whether another object could mend it.
type Scope int

// The scopes.
const (
	// Alone is a fault that the object shows by itself.
	Alone Scope = iota
	// WithOthers is a fault that depends on the station's other objects.
	WithOthers
	// UntilLater is a fault that only an object applied later can mend: ParamUnbound, or an
	// autoTrigger, a dependsOn or a part's kind that names nothing yet.
	UntilLater
)

// Finding is one refusal or warning.
type Finding struct {
	Code Code `json:"code"`
	// Kind and Name are those of the object at fault.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Path is the field to change, such as spec.tasks[1].after[0].
	Path    string `json:"path"`
	Message string `json:"message"`
	Scope   Scope  `json:"-"`
}

// Report holds every finding, in a stable order. Warnings do not refuse.
type Report struct {
	Refusals, Warnings []Finding
}
