package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
)

var _ = Describe("a gateway's pod", func() {
	database := &v1alpha1.Postgres{SecretKeyRef: v1alpha1.SecretKeyRef{Name: "db", Key: "uri"}}

	DescribeTable("has a grace period that covers the longest timeout, and is told what is left of it at SIGTERM",
		func(timeout time.Duration, postgres *v1alpha1.Postgres, seconds int, told string) {
			station.Spec.Upstreams[0].Timeout.Duration, station.Spec.Storage.Postgres = timeout, postgres
			pod := serving().pod.Spec
			Expect(pod.TerminationGracePeriodSeconds).To(HaveValue(BeEquivalentTo(seconds)))
			Expect(pod.Containers[0].Args).To(ContainElement("--grace-period=" + told))
		},
		Entry("with a short timeout", 30*time.Second, nil, 90, "90s"),
		Entry("with a long one", 5*time.Minute, nil, 330, "330s"),
		Entry("when it lingers first", 5*time.Minute, database, 330, "325s"),
	)

	DescribeTable("requests the memory of a training unless the Station sizes it", func(limits v1alpha1.Amounts, memory string) {
		station.Spec.Runtime.Resources.Limits = limits
		Expect(serving().pod.Spec.Containers[0].Resources.Requests).To(HaveKeyWithValue(corev1.ResourceMemory, resource.MustParse(memory)))
	},
		Entry("by default", v1alpha1.Amounts{}, "512Mi"),
		Entry("beside a limit on CPU", v1alpha1.Amounts{CPU: new(resource.MustParse("1"))}, "512Mi"),
		Entry("not past a limit on memory", v1alpha1.Amounts{Memory: new(resource.MustParse("256Mi"))}, "256Mi"),
	)

	It("has its Station warn of a filling volume, and stay Ready", func() {
		g := serving()
		report := func(available int64) {
			g.with(func() {
				g.report.Volume = &status.Volume{CapacityBytes: 1000, AvailableBytes: available, Full: available == 0}
			})
		}
		report(201)
		Eventually(current(station)).Should(have("StorageAvailable", "True", "EnoughSpace"))
		report(150)
		Eventually(current(station)).Should(have("StorageAvailable", "False", "VolumeFilling", "85%"))
		Eventually(events).Should(ContainElement(HavePrefix("Warning VolumeFilling shop")))
		report(0)
		Eventually(current(station)).Should(And(have("StorageAvailable", "False", "VolumeFull"), beServed()))

		edit(station, func() { station.Spec.Storage.Postgres = database })
		Eventually(current(station)).ShouldNot(HaveField("Status.Conditions", ContainElement(HaveField("Type", "StorageAvailable"))))
	})
})
