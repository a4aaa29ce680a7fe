package verdict_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/test/testenv/fixture"
	"convoy.dev/convoy/webhooks/verdict"
)

func TestVerdict(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Admission verdicts")
}

// The stored objects are those of fixture.Input: the skills refund and wrap, and the playbook return.
func stored(edits ...func(*compiler.Input)) compiler.Input {
	in := fixture.Input()
	for _, edit := range edits {
		edit(&in)
	}
	return in
}

func noStation(in *compiler.Input)  { in.Station = nil }
func brokenWrap(in *compiler.Input) { in.Skills[1].Spec.Submit[0].Upstream = "billing" }

func station(edit func(*v1alpha1.StationSpec)) verdict.Change {
	object := fixture.Input().Station
	edit(&object.Spec)
	return verdict.Change{Kind: v1alpha1.KindStation, Object: object, Old: fixture.Input().Station}
}

// skill returns an update if a Skill of that name is stored, and a create otherwise.
func skill(name string, edits ...func(*v1alpha1.SkillSpec)) verdict.Change {
	object, old := fixture.Skill("", name), &v1alpha1.Skill{}
	if name == "refund" || name == "wrap" {
		old = fixture.Skill("", name)
	}
	for _, edit := range edits {
		edit(&object.Spec)
	}
	return verdict.Change{Kind: v1alpha1.KindSkill, Object: object, Old: old}
}

func suspend(s *v1alpha1.SkillSpec)         { s.Suspend = true }
func unknownUpstream(s *v1alpha1.SkillSpec) { s.Submit[0].Upstream = "billing" }
func invalidGuard(s *v1alpha1.SkillSpec) {
	s.Guards = []v1alpha1.Guard{{Check: "1 +", Message: "no"}}
}

func playbook(name string, skills ...string) verdict.Change {
	return verdict.Change{Kind: v1alpha1.KindPlaybook, Object: fixture.Playbook("", name, skills...), Old: &v1alpha1.Playbook{}}
}

func withSpec(c verdict.Change, edit func(*v1alpha1.PlaybookSpec)) verdict.Change {
	edit(&c.Object.(*v1alpha1.Playbook).Spec)
	return c
}

func noIntent(p *v1alpha1.PlaybookSpec) { p.Activation.Intent = "" }

func by(manager string, c verdict.Change) verdict.Change {
	c.FieldManager = manager
	return c
}

func applyOrder(value string, c verdict.Change) verdict.Change {
	c.Object.SetAnnotations(map[string]string{v1alpha1.AnnotationApplyOrder: value})
	return c
}

func alreadySuspended(c verdict.Change) verdict.Change {
	c.Old.(*v1alpha1.Skill).Spec.Suspend = true
	return c
}

// findings returns a matcher for each "Code at path", which may have a prefix.
func findings(prefixes []string) (matchers []any) {
	for _, prefix := range prefixes {
		matchers = append(matchers, HavePrefix(prefix+": "))
	}
	return matchers
}

const (
	notServed       = "not served until this is fixed: "
	missingSkill    = "UnknownSkill at spec.tasks[0].skill"
	missingUpstream = "UnknownUpstream at spec.submit[0].upstream"
	badGuard        = "ExpressionInvalid at spec.guards[0].check"
)

var _ = Describe("Judge", func() {
	DescribeTable("allows a change after which the station compiles", func(c verdict.Change, in compiler.Input, warnings ...string) {
		v := verdict.Judge(c, in)
		Expect(v.Denials).To(BeEmpty())
		Expect(v.Warnings).To(HaveExactElements(findings(warnings)...))
		Expect(v.Compiles).To(BeTrue())
	},
		Entry("a new Station", station(func(*v1alpha1.StationSpec) {}), stored(noStation)),
		Entry("a new Skill", skill("print"), stored()),
		Entry("a new Playbook", playbook("gift", "wrap"), stored()),
		Entry("an update that replaces a Playbook", playbook("return", "wrap"), stored()),
		Entry("an update that fixes a Skill", skill("wrap"), stored(brokenWrap)),
		Entry("with the compiler's warnings about the object", withSpec(playbook("gift", "wrap"), noIntent), stored(), "StartOnly at spec.activation"),
		Entry("without warnings about another object, even one of the same name", skill("return"),
			stored(func(in *compiler.Input) { noIntent(&in.Playbooks[0].Spec) })),
	)

	DescribeTable("denies a change", func(c verdict.Change, in compiler.Input, denials ...string) {
		v := verdict.Judge(c, in)
		Expect(v.Denials).To(ConsistOf(findings(denials)...))
		Expect(v.Compiles).To(BeFalse())
	},
		Entry("to a Station that is invalid by itself", station(func(s *v1alpha1.StationSpec) { s.Guidance.Suggest = 0.99 }), stored(), "Thresholds at spec.guidance.suggest"),
		Entry("that is invalid by itself, even without a Station", skill("print", invalidGuard), stored(noStation), badGuard),
		Entry("that is invalid by itself, even from a GitOps tool", by("helm", skill("print", invalidGuard)), stored(), badGuard),
		Entry("that is invalid by itself, even with apply-order any", applyOrder("any", skill("print", invalidGuard)), stored(), badGuard),
		Entry("that is invalid by itself, even if it suspends a Skill", skill("wrap", invalidGuard, suspend), stored(), badGuard),
		Entry("that refers to a missing object", playbook("gift", "missing"), stored(), missingSkill),
		Entry("from another field manager", by("kubectl", playbook("gift", "missing")), stored(), missingSkill),
		Entry("with another value of apply-order", applyOrder("true", playbook("gift", "missing")), stored(), missingSkill),
		Entry("with every refusal at once", skill("print", invalidGuard, unknownUpstream), stored(), badGuard, missingUpstream),
		Entry("that conflicts with a newer object", skill("refund", func(s *v1alpha1.SkillSpec) { s.ToolName = "wrap" }), stored(), "DuplicateName at spec.toolName"),
		Entry("that makes the bundle too large", skill("print", func(s *v1alpha1.SkillSpec) { s.Input = fixture.HugeSchema() }), stored(), "Invalid at spec"),
		Entry("that breaks an existing Skill", skill("wrap", unknownUpstream), stored(), missingUpstream),
		Entry("that creates a broken Skill as suspended", skill("print", unknownUpstream, suspend), stored(), missingUpstream),
		Entry("that breaks a Skill that is already suspended", alreadySuspended(skill("wrap", unknownUpstream, suspend)), stored(), missingUpstream),
	)

	DescribeTable("allows a change that is not served yet", func(c verdict.Change, in compiler.Input, warnings ...string) {
		v := verdict.Judge(c, in)
		Expect(v.Denials).To(BeEmpty())
		Expect(v.Warnings).To(HaveExactElements(findings(warnings)...))
		Expect(v.Compiles).To(BeFalse())
	},
		Entry("before the Station exists", playbook("gift", "missing"), stored(noStation), notServed+"UnknownStation at spec.station"),
		Entry("from Flux", by("kustomize-controller", playbook("gift", "missing")), stored(), notServed+missingSkill),
		Entry("from Flux's Helm controller", by("helm-controller", playbook("gift", "missing")), stored(), notServed+missingSkill),
		Entry("from Helm", by("helm", playbook("gift", "missing")), stored(), notServed+missingSkill),
		Entry("from Argo CD", by("argocd-controller", playbook("gift", "missing")), stored(), notServed+missingSkill),
		Entry("from Argo CD's application controller", by("argocd-application-controller", playbook("gift", "missing")), stored(), notServed+missingSkill),
		Entry("with apply-order any", applyOrder("any", playbook("gift", "missing")), stored(), notServed+missingSkill),
		Entry("from a GitOps tool, when the bundle is too large",
			by("helm", skill("print", func(s *v1alpha1.SkillSpec) { s.Input = fixture.HugeSchema() })), stored(), notServed+"Invalid at spec"),
		Entry("if only a later object can fix it", skill("print", func(s *v1alpha1.SkillSpec) { s.AutoTrigger = "gift" }), stored(), notServed+"UnknownPlaybook at spec.autoTrigger"),
		Entry("if it suspends a broken Skill", skill("wrap", unknownUpstream, suspend), stored(brokenWrap), notServed+missingUpstream),
		Entry("if it breaks another object", station(func(s *v1alpha1.StationSpec) { s.Upstreams[0].Name = "billing" }),
			stored(func(in *compiler.Input) { in.Skills[0].Spec.Submit[0].Upstream = "orders" }), `not served until Skill "refund" is fixed: `+missingUpstream),
		Entry("with no warning about an object that was already broken", skill("print"), stored(brokenWrap)),
		Entry("with no warning if only the message of an existing refusal changes", skill("print"),
			stored(func(in *compiler.Input) { in.Playbooks[0].Spec.Tasks[0].Skill = "prints" })),
	)

	DescribeTable("limits the warnings to what the API server passes on", func(count int, last OmegaMatcher) {
		var skills []string
		for i := range count {
			skills = append(skills, fmt.Sprint("missing", i))
		}
		c := withSpec(by("helm", playbook("gift", skills...)), func(p *v1alpha1.PlaybookSpec) { p.Tasks[0].Skill = strings.Repeat("é", 1000) })
		warnings := verdict.Judge(c, stored()).Warnings
		Expect(warnings).To(HaveLen(min(count, 9)))
		Expect([]rune(warnings[0])).To(HaveLen(480))
		Expect(warnings[len(warnings)-1]).To(last)
	},
		Entry("eight are all kept", 8, HavePrefix(notServed+"UnknownSkill at spec.tasks[7].skill")),
		Entry("the rest are counted", 40, HavePrefix("and 32 more")),
	)

	It("does not modify the stored objects", func() {
		in := stored()
		verdict.Judge(skill("refund", suspend), in)
		verdict.Judge(playbook("return", "wrap"), in)
		Expect(in).To(Equal(stored()))
	})
})
