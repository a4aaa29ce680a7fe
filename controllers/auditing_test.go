package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
)

var _ = Describe("a playbook in audit mode", func() {
	It("reports its mode and how many calls it would have refused, until it is enforced", func() {
		playbook.Spec.Enforcement = v1alpha1.EnforcementAudit
		g := serving()
		g.with(func() { g.report.WouldRefuse = map[string]int64{"Playbook/" + playbook.Name: 14} })
		Eventually(current(playbook)).Should(HaveField("Status.Auditing", v1alpha1.Auditing{Enforcement: "audit", WouldRefuse: new(int64(14))}))
		Expect(current(skill)()).To(HaveField("Status.Auditing", v1alpha1.Auditing{Enforcement: "enforce"}))

		edit(playbook, func() { playbook.Spec.Enforcement = "" })
		Eventually(current(playbook)).Should(HaveField("Status.Auditing", v1alpha1.Auditing{Enforcement: "enforce"}))
	})
})
