package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/test/testenv/fixture"
)

var _ = Describe("a Playbook that runs another", func() {
	It("is not accepted until that one arrives, and is then served with no edit", func() {
		serving()
		parent := fixture.Parent(ns, "exchange", "replace")
		given(parent)
		Eventually(current(parent)).Should(have("Accepted", "False", "UnknownPlaybook", `spec.tasks\[0\].playbook`))
		Expect(stored()).To(HaveField("Playbooks", HaveLen(1)))

		given(fixture.Playbook(ns, "replace", "refund"))
		Eventually(current(parent)).Should(beServed())
		Expect(parent.Status).To(And(HaveField("Tasks", int32(1)), HaveField("ObservedGeneration", int64(1))))
		Expect(stored()).To(HaveField("Playbooks", HaveLen(3)))
	})

	It("keeps the other in service after its deletion, until nothing runs it", func() {
		serving()
		parent := fixture.Parent(ns, "exchange", playbook.Name)
		given(parent)
		Eventually(current(parent)).Should(beServed())

		Expect(cluster.Delete(ctx, playbook)).To(Succeed())
		Eventually(current(parent)).Should(have("Ready", "False", "UnknownPlaybook"))
		Eventually(current(station)).Should(have("Ready", "True", "ServingLastGood"))
		Eventually(events).Should(ContainElement(HavePrefix("Warning UnknownPlaybook exchange")))
		Expect(stored()).To(HaveField("Playbooks", ConsistOf(HaveField("Name", "exchange"), HaveField("Name", "return"))))

		edit(parent, func() { parent.Spec = fixture.Playbook(ns, "exchange", "refund").Spec })
		Eventually(current(parent)).Should(beServed())
		Expect(stored()).To(HaveField("Playbooks", ConsistOf(HaveField("Name", "exchange"))))
	})
})

var _ = It("a Skill's tools are not resolved until the upstream of its undo has listed its own", func() {
	billing := station.Spec.Upstreams[0]
	billing.Name = "billing"
	station.Spec.Upstreams = append(station.Spec.Upstreams, billing)
	skill.Spec.Submit[0].Upstream, skill.Spec.Submit[0].Undo = "orders", &v1alpha1.Undo{Upstream: "billing", Tool: "charge"}
	g := serving()
	g.with(func() {
		g.report.Upstreams = []status.Upstream{{Name: "orders", Listed: true}, {Name: "billing", Message: "connection refused"}}
	})
	Eventually(current(skill)).Should(have("ToolsResolved", "Unknown", "UpstreamUnavailable", `"billing"`))
})
