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

func memory(quantity string) v1alpha1.Amounts {
	return v1alpha1.Amounts{Memory: new(resource.MustParse(quantity))}
}

var _ = Describe("a gateway's pod", func() {
	database := &v1alpha1.Postgres{SecretKeyRef: v1alpha1.SecretKeyRef{Name: "db", Key: "uri"}}

	DescribeTable("has a grace period that covers the longest timeout, and is told how much of it remains at SIGTERM",
		func(timeout time.Duration, postgres *v1alpha1.Postgres, seconds int, told string) {
			station.Spec.Upstreams[0].Timeout.Duration, station.Spec.Storage.Postgres = timeout, postgres
			pod := serving().pod.Spec
			Expect(pod.TerminationGracePeriodSeconds).To(HaveValue(BeEquivalentTo(seconds)))
			Expect(pod.Containers[0].Args).To(ContainElement("--grace-period=" + told))
		},
		Entry("with a short timeout", 30*time.Second, nil, 90, "90s"),
		Entry("with a long timeout", 5*time.Minute, nil, 330, "330s"),
		Entry("with a preStop hook", 5*time.Minute, database, 330, "325s"),
	)

	DescribeTable("requests enough memory for training, unless the Station sets its memory", func(limits v1alpha1.Amounts, want string) {
		station.Spec.Runtime.Resources.Limits = limits
		Expect(serving().pod.Spec.Containers[0].Resources.Requests).To(HaveKeyWithValue(corev1.ResourceMemory, resource.MustParse(want)))
	},
		Entry("by default", v1alpha1.Amounts{}, "512Mi"),
		Entry("with a CPU limit", v1alpha1.Amounts{CPU: new(resource.MustParse("1"))}, "512Mi"),
		Entry("with a memory limit", memory("256Mi"), "256Mi"),
	)

	DescribeTable("gets GOMEMLIMIT from its memory limit", func(resources v1alpha1.Resources, want ...string) {
		station.Spec.Runtime.Resources = resources
		var values []string
		for _, variable := range serving().pod.Spec.Containers[0].Env {
			if variable.Name == "GOMEMLIMIT" {
				values = append(values, variable.Value)
			}
		}
		Expect(values).To(ConsistOf(want))
	},
		Entry("as five eighths of the limit", v1alpha1.Resources{Limits: memory("512Mi")}, "320MiB"),
		Entry("whatever the request is", v1alpha1.Resources{Requests: memory("128Mi"), Limits: memory("1.5Gi")}, "960MiB"),
		Entry("rounded down to whole MiB", v1alpha1.Resources{Limits: memory("1G")}, "596MiB"),
		Entry("within the range that Go accepts", v1alpha1.Resources{Limits: memory("1e30")}, "2147483647MiB"),
		Entry("but not by default", v1alpha1.Resources{}),
		Entry("but not from a request", v1alpha1.Resources{Requests: memory("1Gi")}),
		Entry("but not from a limit of zero, which means no limit", v1alpha1.Resources{Limits: memory("0")}),
	)

	It("mounts the Secrets and the ConfigMap of an upstream's credentials", func() {
		upstream := &station.Spec.Upstreams[0]
		upstream.Auth = &v1alpha1.UpstreamAuth{PerCaller: &v1alpha1.PerCallerCredential{SecretName: "users"}}
		upstream.TLS = &v1alpha1.UpstreamTLS{CARef: &v1alpha1.CARef{ConfigMap: "corp.ca"}, ClientCertSecretName: "certificate"}
		container := serving().pod.Spec.Containers[0]
		Expect(container.Args).To(ContainElement("--config-maps=/etc/convoy/configmaps"))
		for _, path := range []string{"secrets/users", "secrets/certificate", "configmaps/corp.ca"} {
			Expect(container.VolumeMounts).To(ContainElement(HaveField("MountPath", "/etc/convoy/"+path)))
		}
	})

	It("reports a filling volume on its Station, which stays Ready", func() {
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
