package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
)

func TestOnlyAChangeThatFreesAWriteIsHeld(t *testing.T) {
	g, start := NewWithT(t), time.Now()
	write := v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: "refund"}, Spec: v1alpha1.SkillSpec{Kinds: []v1alpha1.Kind{{Name: "refund"}}}}
	empty, free := &bundle.Bundle{}, &bundle.Bundle{Skills: []v1alpha1.Skill{write}}
	read := &bundle.Bundle{Skills: []v1alpha1.Skill{{ObjectMeta: write.ObjectMeta}}}
	governed := &bundle.Bundle{Skills: free.Skills, Playbooks: []v1alpha1.Playbook{{Spec: v1alpha1.PlaybookSpec{Tasks: []v1alpha1.Task{{Skill: "refund"}}}}}}

	var b bursts
	for _, step := range []struct {
		what, revision string
		from, to       *bundle.Bundle
		at, held       time.Duration
	}{
		{"a new read", "a", empty, read, 0, 0},
		{"a new write", "b", empty, free, 0, quietSpell},
		{"the same again", "b", empty, free, quietSpell / 4, quietSpell * 3 / 4},
		{"more of the burst", "c", empty, free, quietSpell / 2, quietSpell},
		{"its playbook", "d", empty, governed, quietSpell, 0},
		{"the playbook's deletion", "e", governed, free, time.Hour, quietSpell},
		{"a quiet spell", "e", governed, free, time.Hour + quietSpell, 0},
		{"a burst with no end", "f", governed, free, time.Hour + longestBurst, 0},
		{"an edit of a write that was free", "g", free, free, 2 * time.Hour, 0},
	} {
		g.Expect(b.hold(client.ObjectKey{}, choice{bundle: step.to, revision: step.revision}, step.from, start.Add(step.at))).To(Equal(step.held), step.what)
	}
}
