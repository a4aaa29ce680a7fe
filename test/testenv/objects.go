package testenv

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
)

// Shop is the name of the station that the objects below belong to.
const Shop = "shop"

// Station has one upstream, which nothing calls.
func Station(namespace string) *v1alpha1.Station {
	return &v1alpha1.Station{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: Shop},
		Spec: v1alpha1.StationSpec{
			Upstreams: []v1alpha1.Upstream{{Name: "orders", MCP: &v1alpha1.MCPServer{URL: "http://orders.invalid/mcp"}}},
		},
	}
}

// Skill is a write whose kind and tool bear its name.
func Skill(namespace, name string) *v1alpha1.Skill {
	return &v1alpha1.Skill{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: v1alpha1.SkillSpec{
			Station: Shop, Cognitive: v1alpha1.Cognitive{Objective: name + " an order"},
			Kinds:  []v1alpha1.Kind{{Name: name}},
			Submit: []v1alpha1.SubmitCall{{Name: "send", ToolCall: v1alpha1.ToolCall{Tool: name}}},
		},
	}
}

// Playbook has a task for each skill, named after it, and the model may open it.
func Playbook(namespace, name string, skills ...string) *v1alpha1.Playbook {
	playbook := &v1alpha1.Playbook{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       v1alpha1.PlaybookSpec{Station: Shop, Activation: v1alpha1.Activation{Intent: "to " + name}},
	}
	for _, skill := range skills {
		playbook.Spec.Tasks = append(playbook.Spec.Tasks, v1alpha1.Task{Name: skill, Skill: skill})
	}
	return playbook
}

// Token is a static caller whose token is in the Secret of the same name.
func Token(name string) v1alpha1.Token {
	return v1alpha1.Token{Name: name, SecretKeyRef: v1alpha1.SecretKeyRef{Name: name, Key: "token"}}
}
