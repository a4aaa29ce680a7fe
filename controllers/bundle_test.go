package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/test/testenv/fixture"
)

var _ = Describe("a station that compiles", func() {
	It("is Ready in observe, and has the status fields that kubectl get shows", func() {
		serving()
		b, err := stored()
		Expect(err).NotTo(HaveOccurred())
		Expect(station).To(And(have("Accepted", "True", "Compiled"), have("RuntimeAvailable", "True", "Available"), have("Calibrated", "False", "TooFewRooms")))
		Expect(station.Status).To(And(
			HaveField("Guidance.MaxMode", "observe"), HaveField("Revision", b.Revision()), HaveField("URL", "http://shop."+ns+".svc:8080/mcp"),
			HaveField("Skills", int32(1)), HaveField("Playbooks", int32(1)), HaveField("ObservedGeneration", int64(1))))
		Expect(skill).To(And(have("ToolsResolved", "True", "Resolved"), HaveField("Status.Tool", "refund"), HaveField("Status.Effect", "write")))
		Expect(playbook.Status).To(And(HaveField("Tasks", int32(1)), HaveField("OpensBy", "start,model")))
		Expect([]any{station, skill, playbook}).To(HaveEach(HaveField("Finalizers", BeEmpty())))
	})

	It("serves a change without a restart", func() {
		serving()
		edit(playbook, func() { playbook.Spec.Goal = "the order is refunded" })
		Eventually(current(playbook)).Should(beServed())
		Expect(stored()).To(HaveField("Playbooks", ConsistOf(HaveField("Spec.Goal", "the order is refunded"))))
		Expect(deployment()).To(HaveField("Generation", int64(1)))
	})

	It("is not Ready in a generation that the gateway has not loaded yet", func() {
		g := serving()
		g.with(func() { g.frozen = true })
		edit(playbook, func() { playbook.Spec.Goal = "the order is refunded" })
		Eventually(current(playbook)).Should(have("Ready", "False", "Loading"))
		Consistently(current(skill)).Should(beServed())
	})

	It("reports a missing tool, and reports Unknown for a server that does not answer", func() {
		g := serving()
		g.with(func() { g.report.Upstreams = []status.Upstream{{Name: "orders", Message: "connection refused"}} })
		Eventually(current(skill)).Should(have("ToolsResolved", "Unknown", "UpstreamUnavailable", "connection refused"))
		g.with(func() {
			g.report.MissingTools = []status.MissingTool{{Skill: "refund", Upstream: "orders", Tool: "refund"}}
		})
		Eventually(current(skill)).Should(have("ToolsResolved", "False", "ToolMissing", `tool "refund" of upstream "orders"`))
		Eventually(events).Should(ContainElement(HavePrefix("Warning ToolMissing refund")))
		g.with(func() {
			g.report.MissingTools = []status.MissingTool{{Skill: "refund", Upstream: "orders", Tool: "refund", Reason: status.InputNeeded, Message: "the skill needs an input"}}
		})
		Eventually(current(skill)).Should(have("ToolsResolved", "False", "InputNeeded", "needs an input"))
	})
})

var _ = Describe("a station that has never compiled", func() {
	It("waits for its Station", func() {
		given(skill)
		Eventually(current(skill)).Should(have("Accepted", "False", "UnknownStation"))
		Expect(skill.Status.Conditions).NotTo(ContainElement(HaveField("Type", "Stalled")))
		given(station)
		Eventually(current(skill)).Should(have("Accepted", "True", "Compiled"))
		Consistently(events).Should(BeEmpty())
	})

	It("serves nothing, and runs no pod", func() {
		given(playbook)
		Eventually(current(playbook)).Should(have("Accepted", "False", "UnknownStation"))
		given(station)
		Eventually(current(playbook)).Should(have("Ready", "False", "UnknownSkill"))
		Eventually(current(station)).Should(have("RuntimeAvailable", "False", "NoBundle"))
		Expect(deployment()).To(HaveField("Spec.Replicas", HaveValue(BeZero())))
		Expect(stored()).Error().To(MatchError(ContainSubstring("not found")))
	})
})

var _ = Describe("a station that no longer compiles", func() {
	withSkills := func(matchers ...any) types.GomegaMatcher { return HaveField("Skills", ConsistOf(matchers...)) }
	withdrawn := HaveField("Spec.Suspend", true)

	BeforeEach(func() {
		serving()
		edit(playbook, func() { playbook.Spec = fixture.Playbook(ns, "return", "refund", "print").Spec })
		Eventually(current(playbook)).Should(have("Accepted", "False", "UnknownSkill", `spec.tasks\[1\].skill`))
	})

	It("keeps the last good bundle whole, until it is fixed", func() {
		bystander := fixture.Skill(ns, "wrap")
		given(bystander)
		Eventually(current(bystander)).Should(have("Ready", "False", "HeldBack", `Playbook "return" is refused with UnknownSkill`))
		Eventually(current(station)).Should(have("Ready", "True", "ServingLastGood"))
		Expect(stored()).To(And(withSkills(Not(withdrawn)), HaveField("Playbooks", ConsistOf(HaveField("Spec.Tasks", HaveLen(1))))))
		Eventually(events).Should(ContainElement(HavePrefix("Warning UnknownSkill return")))

		given(fixture.Skill(ns, "print"))
		Eventually(current(playbook)).Should(beServed())
		Eventually(current(bystander)).Should(beServed())
		Expect(stored()).To(HaveField("Skills", HaveLen(3)))
	})

	It("withdraws a suspended Skill immediately, and does not restore it", func() {
		edit(skill, func() { skill.Spec.Suspend = true })
		Eventually(stored).Should(withSkills(withdrawn))
		edit(skill, func() { skill.Spec.Suspend = false })
		Eventually(current(skill)).Should(have("Ready", "False", "HeldBack"))
		Expect(stored()).To(withSkills(withdrawn))
	})

	It("withdraws a deleted Skill immediately", func() {
		Expect(cluster.Delete(ctx, skill)).To(Succeed())
		Eventually(stored).Should(withSkills(withdrawn))
	})

	It("requires both the old and the new auth, applies a lower maxMode immediately, and applies no other change", func() {
		edit(station, func() {
			station.Spec.Auth.Tokens = []v1alpha1.Token{fixture.Token("kiosk")}
			station.Spec.Guidance.MaxMode, station.Spec.Language = "suggest", "fr"
		})
		Eventually(stored).Should(And(HaveField("PendingAuth", &station.Spec.Auth), HaveField("Station.Spec", And(
			HaveField("Auth", BeZero()), HaveField("Guidance.MaxMode", "suggest"), HaveField("Language", "en")))))

		edit(station, func() { station.Spec.Guidance.MaxMode = "enforce" })
		Eventually(current(station)).Should(have("Ready", "False", "HeldBack"))
		Expect(stored()).To(HaveField("Station.Spec.Guidance.MaxMode", "suggest"))
	})

	It("drops the pending auth when it is undone, and serves only the new auth once the station compiles", func() {
		kiosk := []v1alpha1.Token{fixture.Token("kiosk")}
		edit(station, func() { station.Spec.Auth.Tokens = kiosk })
		Eventually(stored).Should(HaveField("PendingAuth", Not(BeNil())))
		edit(station, func() { station.Spec.Auth.Tokens = nil })
		Eventually(stored).Should(HaveField("PendingAuth", BeNil()))

		edit(station, func() { station.Spec.Auth.Tokens = kiosk })
		given(fixture.Skill(ns, "print"))
		Eventually(stored).Should(And(HaveField("PendingAuth", BeNil()), HaveField("Station.Spec.Auth.Tokens", kiosk)))
	})

	It("serves no skill if the new auth is refused", func() {
		edit(station, func() { station.Spec.Auth.Tokens = []v1alpha1.Token{fixture.Token("kiosk"), fixture.Token("kiosk")} })
		Eventually(stored).Should(And(withSkills(withdrawn), HaveField("PendingAuth.Tokens", HaveLen(2))))
	})

	It("stops its pod if the last good bundle is lost", func() {
		Expect(cluster.Delete(ctx, &corev1.ConfigMap{ObjectMeta: named("shop-bundle")})).To(Succeed())
		Eventually(deployment).Should(HaveField("Spec.Replicas", HaveValue(BeZero())))
	})
})

var _ = It("a new write with no Playbook waits for one, and is then served", func() {
	serving()
	applied := time.Now()
	given(fixture.Skill(ns, "wrap"))
	Eventually(stored).Should(HaveField("Skills", HaveLen(2)))
	Expect(time.Since(applied)).To(BeNumerically(">=", time.Second))
})
