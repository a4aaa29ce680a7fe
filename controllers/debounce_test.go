package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/internal/bundle"
)

func TestOnlyAChangeThatLeavesAWriteUngovernedIsDelayed(t *testing.T) {
	g, start := NewWithT(t), time.Now()
	write := v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: "refund"}, Spec: v1alpha1.SkillSpec{Kinds: []v1alpha1.Kind{{Name: "refund"}}}}
	empty, ungoverned := &bundle.Bundle{}, &bundle.Bundle{Skills: []v1alpha1.Skill{write}}
	read := &bundle.Bundle{Skills: []v1alpha1.Skill{{ObjectMeta: write.ObjectMeta}}}
	governed := &bundle.Bundle{Skills: ungoverned.Skills, Playbooks: []v1alpha1.Playbook{{Spec: v1alpha1.PlaybookSpec{Tasks: []v1alpha1.Task{{Skill: "refund"}}}}}}

	d := debouncer{pending: map[client.ObjectKey]pendingChange{}}
	for _, step := range []struct {
		what, revision string
		from, to       *bundle.Bundle
		at, delay      time.Duration
	}{
		{"a new read", "a", empty, read, 0, 0},
		{"a new write", "b", empty, ungoverned, 0, quietPeriod},
		{"the same revision again", "b", empty, ungoverned, quietPeriod / 4, quietPeriod * 3 / 4},
		{"another change in the quiet period", "c", empty, ungoverned, quietPeriod / 2, quietPeriod},
		{"its playbook", "d", empty, governed, quietPeriod, 0},
		{"the playbook's deletion", "e", governed, ungoverned, time.Hour, quietPeriod},
		{"the end of the quiet period", "e", governed, ungoverned, time.Hour + quietPeriod, 0},
		{"changes that never stop", "f", governed, ungoverned, time.Hour + maxDebounce, 0},
		{"an edit of a write that was already ungoverned", "g", ungoverned, ungoverned, 2 * time.Hour, 0},
	} {
		g.Expect(d.delay(client.ObjectKey{}, decide.Choice{Bundle: step.to, Revision: step.revision}, step.from, start.Add(step.at))).To(Equal(step.delay), step.what)
	}
}
