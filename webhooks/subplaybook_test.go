package webhooks_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	. "convoy.dev/convoy/test/testenv/fixture"
)

var _ = Describe("a Playbook that runs another", func() {
	var parent, sub *v1alpha1.Playbook
	BeforeEach(func() {
		parent, sub = Parent(ns, "exchange", "return"), Playbook(ns, "return", "refund")
		given(Station(ns), Skill(ns, "refund"))
	})

	It("is admitted with a warning before that one exists, and with none afterwards", func() {
		Expect(admin.Create(ctx, parent)).To(Succeed())
		Expect(warnings).To(ConsistOf(ContainSubstring("UnknownPlaybook at spec.tasks[0].playbook")))

		warnings = nil
		Expect(admin.Create(ctx, sub)).To(Succeed())
		parent.Spec.Goal = "the order is exchanged"
		Expect(admin.Update(ctx, parent)).To(Succeed())
		Expect(warnings).To(BeEmpty())
	})

	It("is denied if it runs itself, even from a GitOps tool", func() {
		Expect(admin.Create(ctx, Parent(ns, "exchange", "exchange"), client.FieldOwner("helm"))).To(beDenied("Cycle at spec.tasks[0]"))
	})

	DescribeTable("is denied if it closes a loop through another", func(first, second string) {
		given(Parent(ns, first, second))
		Expect(admin.Create(ctx, Parent(ns, second, first))).To(beDenied("Cycle at spec.tasks[0]"))
	},
		Entry("whose name comes earlier", "exchange", "return"),
		Entry("whose name comes later", "return", "exchange"),
	)

	It("is named in a warning when an edit of the other breaks it", func() {
		given(Skill(ns, "wrap"))
		parent.Spec.Tasks = append(parent.Spec.Tasks, v1alpha1.Task{Name: "wrap", Skill: "wrap"})
		given(sub, parent)
		sub.Spec = Playbook(ns, "return", "refund", "wrap").Spec
		Eventually(func(g Gomega) []string {
			warnings = nil
			g.Expect(admin.Update(ctx, sub, client.DryRunAll)).To(Succeed())
			return warnings
		}).Should(ConsistOf(ContainSubstring(`Playbook "exchange" is fixed: SkillReused`)))
	})

	It("does not block the deletion of the other, and can still be edited", func() {
		given(sub, parent)
		Expect(admin.Delete(ctx, sub)).To(Succeed())
		parent.Spec.Goal = "the order is exchanged"
		Eventually(func(g Gomega) []string {
			warnings = nil
			g.Expect(admin.Update(ctx, parent, client.DryRunAll)).To(Succeed())
			return warnings
		}).Should(ConsistOf(ContainSubstring("UnknownPlaybook at spec.tasks[0].playbook")))
	})
})

var _ = DescribeTable("a procedure's reference to something that the station lacks is denied", func(object func() client.Object, want string) {
	given(Station(ns), Skill(ns, "refund"))
	Expect(admin.Create(ctx, object())).To(beDenied(want))
},
	Entry("read", func() client.Object {
		playbook := Playbook(ns, "return", "refund")
		playbook.Spec.Tasks = append(playbook.Spec.Tasks, v1alpha1.Task{Name: "look", Read: "find"})
		return playbook
	}, "UnknownSkill at spec.tasks[1].read"),
	Entry("dependsOn", func() client.Object {
		playbook := Playbook(ns, "return", "refund")
		playbook.Spec.Tasks[0].DependsOn = []string{"find"}
		return playbook
	}, "UnknownSkill at spec.tasks[0].dependsOn[0]"),
	Entry("undo", func() client.Object {
		skill := Skill(ns, "charge")
		skill.Spec.Submit[0].Undo = &v1alpha1.Undo{Upstream: "billing", Tool: "void"}
		return skill
	}, "UnknownUpstream at spec.submit[0].undo.upstream"),
)
