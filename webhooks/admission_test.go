package webhooks_test

import (
	"crypto/rand"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	. "convoy.dev/convoy/test/testenv/fixture"
)

func looping() *v1alpha1.Playbook {
	playbook := Playbook(ns, "return", "refund")
	playbook.Spec.Tasks[0].After = []string{"refund"}
	return playbook
}

var _ = Describe("an error that does not depend on other objects", func() {
	It("is denied on a Station", func() {
		station := Station(ns)
		station.Spec.Guidance = v1alpha1.Guidance{Enforce: 0.4, Suggest: 0.6}
		Expect(admin.Create(ctx, station)).To(beDenied("Thresholds at spec.guidance"))
	})

	It("is denied on a Skill, with no Station", func() {
		skill := Skill(ns, "refund")
		skill.Spec.Guards = []v1alpha1.Guard{{Check: "1 +", Message: "no"}}
		Expect(admin.Create(ctx, skill)).To(beDenied("ExpressionInvalid at spec.guards[0].check"))
	})

	It("is denied even from a GitOps tool with apply-order any", func() {
		playbook := looping()
		playbook.Annotations = map[string]string{v1alpha1.AnnotationApplyOrder: v1alpha1.ApplyOrderAny}
		Expect(admin.Create(ctx, playbook, client.FieldOwner("kustomize-controller"))).To(beDenied("Cycle at spec.tasks[0]"))
	})

	It("is denied on an update", func() {
		playbook := Playbook(ns, "return", "refund")
		given(playbook)
		playbook.Spec = looping().Spec
		Expect(admin.Update(ctx, playbook)).To(beDenied("Cycle"))
	})
})

var _ = Describe("an error that depends on other objects", func() {
	It("is a warning while there is no Station", func() {
		Expect(admin.Create(ctx, Playbook(ns, "return", "refund"))).To(Succeed())
		Expect(warnings).To(ConsistOf(ContainSubstring("UnknownStation at spec.station")))
	})

	Context("once the Station exists", func() {
		BeforeEach(func() { given(Station(ns), Skill(ns, "refund")) })

		It("is denied, with every other refusal, each with its code and path", func() {
			playbook := looping()
			playbook.Spec.Tasks = append(playbook.Spec.Tasks, v1alpha1.Task{Name: "label", Skill: "print"})
			Expect(admin.Create(ctx, playbook)).To(beDenied("Cycle at spec.tasks[0]", "UnknownSkill at spec.tasks[1].skill"))
		})

		It("is not reported for a Playbook whose Skill has just been created", func() {
			for i := range 10 {
				name := fmt.Sprintf("step%d", i)
				given(Skill(ns, name))
				Expect(admin.Create(ctx, Playbook(ns, name, name))).To(Succeed())
			}
			Expect(warnings).To(BeEmpty())
		})

		It("is not fixed by a Skill of another station or namespace", func() {
			other := Skill(ns, "print")
			other.Spec.Station = "depot"
			given(other, Skill(cluster.NewNamespace(ctx), "print"))
			Expect(admin.Create(ctx, Playbook(ns, "return", "print"))).To(beDenied("UnknownSkill"))
		})

		It("is reported on the newer of two conflicting objects", func() {
			twin := Skill(ns, "a-twin")
			twin.Spec.ToolName = "refund"
			Eventually(func() error { return admin.Create(ctx, twin.DeepCopy(), client.DryRunAll) }).Should(beDenied("DuplicateName"))
		})

		It("is denied when the bundle would exceed its limit", func() {
			var noise strings.Builder
			for noise.Len() < 800<<10 {
				noise.WriteString(rand.Text())
			}
			large := func(name, text string) *v1alpha1.Skill {
				skill := Skill(ns, name)
				skill.Spec.Input = &apiextensionsv1.JSON{Raw: fmt.Appendf(nil, `{"type":"object","description":%q}`, text)}
				return skill
			}
			given(large("first", noise.String()))
			// Retry until the cache has the first Skill. Before that, only the controller would refuse the second.
			Eventually(func() error {
				return admin.Create(ctx, large("second", strings.ToLower(noise.String())), client.DryRunAll)
			}).Should(beDenied("the limit is 900 KiB"))
		})

		DescribeTable("is a warning in the dry run of a GitOps tool", func(manager string) {
			playbook := Playbook(ns, "return", "print")
			playbook.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindPlaybook))
			//nolint:staticcheck // These kinds have no apply configurations.
			Expect(admin.Patch(ctx, playbook, client.Apply, client.FieldOwner(manager), client.DryRunAll)).To(Succeed())
			Expect(warnings).To(ConsistOf(ContainSubstring("UnknownSkill at spec.tasks[0].skill")))
		},
			Entry("Flux", "kustomize-controller"),
			Entry("Flux's Helm releases", "helm-controller"),
			Entry("Argo CD", "argocd-controller"),
			Entry("Helm", "helm"),
		)

		It("is a warning on an object that may be applied in any order", func() {
			playbook := Playbook(ns, "return", "print")
			playbook.Annotations = map[string]string{v1alpha1.AnnotationApplyOrder: v1alpha1.ApplyOrderAny}
			Expect(admin.Create(ctx, playbook)).To(Succeed())
			Expect(warnings).To(ConsistOf(ContainSubstring("UnknownSkill")))
		})

		DescribeTable("is a warning if only a later object can fix it", func(edit func(*v1alpha1.SkillSpec), want string) {
			skill := Skill(ns, "print")
			edit(&skill.Spec)
			Expect(admin.Create(ctx, skill)).To(Succeed())
			Expect(warnings).To(ConsistOf(ContainSubstring(want)))
		},
			Entry("a param", func(s *v1alpha1.SkillSpec) { s.Params = []v1alpha1.Param{{Name: "id"}} }, "ParamUnbound at spec.params[0]"),
			Entry("autoTrigger", func(s *v1alpha1.SkillSpec) { s.AutoTrigger = "return" }, "UnknownPlaybook at spec.autoTrigger"),
			Entry("dependsOn", func(s *v1alpha1.SkillSpec) { s.DependsOn = []string{"find"} }, "UnknownSkill at spec.dependsOn[0]"),
		)

		It("keeps many warnings within what the API server passes on", func() {
			playbook := Playbook(ns, "return")
			for i := range 40 {
				playbook.Spec.Tasks = append(playbook.Spec.Tasks, v1alpha1.Task{Name: fmt.Sprintf("t%d", i), Skill: fmt.Sprintf("absent%d", i)})
			}
			Expect(admin.Create(ctx, playbook, client.FieldOwner("helm"))).To(Succeed())
			Expect(warnings).To(HaveLen(9))
			Expect(warnings[8]).To(HavePrefix("and 32 more"))
		})

		It("passes on the compiler's own warnings", func() {
			playbook := Playbook(ns, "return", "refund")
			playbook.Spec.Activation.Intent = ""
			Expect(admin.Create(ctx, playbook)).To(Succeed())
			Expect(warnings).To(ConsistOf(ContainSubstring("StartOnly")))
		})
	})
})

var _ = Describe("a change that breaks another object", func() {
	var (
		station  *v1alpha1.Station
		skill    *v1alpha1.Skill
		playbook *v1alpha1.Playbook
	)
	BeforeEach(func() {
		station, skill, playbook = Station(ns), Skill(ns, "refund"), Playbook(ns, "return", "refund")
		skill.Spec.Submit[0].Upstream = "orders"
		playbook.Spec.Tasks[0].Kind = "refund"
		given(station, skill, playbook)
	})
	warningsOf := func(object client.Object) func(Gomega) []string {
		return func(g Gomega) []string {
			warnings = nil
			g.Expect(admin.Update(ctx, object, client.DryRunAll)).To(Succeed())
			return warnings
		}
	}

	It("is a warning on a Skill", func() {
		skill.Spec.Kinds[0].Name = "credit"
		Eventually(warningsOf(skill)).Should(ConsistOf(ContainSubstring(`Playbook "return" is fixed: UnknownKind`)))
	})

	It("is a warning on a Station", func() {
		station.Spec.Upstreams[0].Name = "billing"
		Eventually(warningsOf(station)).Should(ConsistOf(ContainSubstring(`Skill "refund" is fixed: UnknownUpstream`)))
	})

	It("lets a Skill that it broke be suspended", func() {
		station.Spec.Upstreams[0].Name = "billing"
		Expect(admin.Update(ctx, station)).To(Succeed())
		skill.Spec.Suspend = true
		Expect(admin.Update(ctx, skill)).To(Succeed())
	})

	It("does not block a delete, or the removal of a finalizer from a refused object", func() {
		playbook.Finalizers = []string{"example.com/backup"}
		Expect(admin.Update(ctx, playbook)).To(Succeed())
		Expect(admin.Delete(ctx, skill)).To(Succeed())
		playbook.Finalizers = nil
		Expect(admin.Update(ctx, playbook)).To(Succeed())
		Expect(admin.Delete(ctx, station)).To(Succeed())
		Expect(admin.Delete(ctx, playbook)).To(Succeed())
	})
})
