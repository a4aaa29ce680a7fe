// Package v1alpha1 defines the Station, Skill and Playbook resources.
//
// A rule that has a refusal code is checked by the compiler and not by the CRD schema. The API server
// validates the schema first, so a schema error would hide the code.
//
// +kubebuilder:object:generate=true
// +groupName=convoy.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of all three kinds.
var GroupVersion = schema.GroupVersion{Group: "convoy.dev", Version: "v1alpha1"}

// The kinds of this group.
const (
	KindStation  = "Station"
	KindSkill    = "Skill"
	KindPlaybook = "Playbook"
)

// AddToScheme registers the three kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Station{}, &StationList{}, &Skill{}, &SkillList{}, &Playbook{}, &PlaybookList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
