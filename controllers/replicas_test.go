package controllers_test

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/test/testenv/fixture"
)

var _ = Describe("a station of two replicas on PostgreSQL", func() {
	var (
		first, second *gateway
		budget        *policyv1.PodDisruptionBudget
	)
	BeforeEach(func() {
		station.Spec.Storage.Postgres = &v1alpha1.Postgres{SecretKeyRef: v1alpha1.SecretKeyRef{Name: "db", Key: "uri"}}
		station.Spec.Runtime.Replicas = 2
		budget = &policyv1.PodDisruptionBudget{ObjectMeta: named("shop-gateway")}
		first, second = serving(), startGateway()
		Eventually(current(station)).Should(have("RuntimeAvailable", "True", "Available", "2"))
	})

	It("uses rolling updates, and has a PodDisruptionBudget and no claim, until it moves to a volume", func() {
		Expect(deployment()).To(HaveField("Spec.Strategy.RollingUpdate.MaxUnavailable.IntVal", BeZero()))
		Expect(first.pod.Spec.Containers[0]).To(And(
			HaveField("Args", ContainElements("--postgres-secret=db", "--postgres-key=uri")),
			HaveField("VolumeMounts", ContainElement(HaveField("MountPath", "/etc/convoy/secrets/db"))),
			HaveField("Lifecycle.PreStop.Sleep.Seconds", BeNumerically(">", 0))))
		Expect(current(budget)()).To(HaveField("Spec.Selector.MatchLabels", first.pod.Labels))
		claim := current(&corev1.PersistentVolumeClaim{ObjectMeta: named("shop-data")})
		Expect(claim()).Error().To(MatchError(apierrors.IsNotFound, "not found"))
		Eventually(func(g Gomega) {
			before := writes.inNamespace()
			edit(station, func() { station.Annotations = map[string]string{"touched": station.ResourceVersion} })
			g.Consistently(writes.inNamespace, "300ms").Should(Equal(before))
		}).Should(Succeed())

		edit(station, func() { station.Spec.Storage.Postgres = nil })
		Eventually(current(station)).Should(have("Accepted", "False", "Invalid", "spec.runtime.replicas"))
		Expect(deployment()).To(HaveField("Generation", int64(1)), "two pods must never share a volume")

		edit(station, func() { station.Spec.Runtime.Replicas = 1 })
		Eventually(deployment).Should(HaveField("Spec.Strategy", appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}))
		Expect(claim()).Error().NotTo(HaveOccurred())
		Expect(current(budget)()).Error().To(MatchError(apierrors.IsNotFound, "not found"))
	})

	It("is Ready only once every serving replica has the change, and reports the problems of each", func() {
		second.with(func() { second.frozen = true })
		edit(playbook, func() { playbook.Spec.Goal = "the order is refunded" })
		first.counts(7, 0, 0)
		Eventually(current(station)).Should(HaveField("Status.Guidance.Doors", HaveLen(1)))
		Eventually(current(playbook)).Should(have("Ready", "False", "Loading"))
		Consistently(current(playbook)).Should(have("Ready", "False", "Loading"))
		second.stop()
		Eventually(current(playbook)).Should(beServed())

		third := startGateway()
		third.with(func() { third.report.MissingTools = []status.MissingTool{{Skill: "refund", Tool: "refund"}} })
		Eventually(current(skill)).Should(have("ToolsResolved", "False", "ToolMissing"))
		third.with(func() { third.answer = http.NotFound })
		Eventually(current(station)).Should(have("RuntimeAvailable", "False", "NoAnswer"))
	})

	It("stays available, and is not Ready, while older pods lack a new Secret", func() {
		edit(station, func() { station.Spec.Auth.Tokens = []v1alpha1.Token{fixture.Token("kiosk")} })
		Eventually(current(station)).Should(And(have("Ready", "False", "Loading", "older pods"), have("RuntimeAvailable", "True", "Available")))
		startGateway()
		for _, old := range []*gateway{first, second} {
			old.pod.Status.Phase = corev1.PodSucceeded
			old.stop()
		}
		Eventually(current(station)).Should(beServed())
	})
})

var _ = DescribeTable("the schema rejects a quantity that would hang the operator", func(spec string) {
	given(station)
	patch := func(quantity string) error {
		return cluster.Patch(ctx, station, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": `+spec+`}`, quantity)), client.DryRunAll)
	}
	for _, usual := range []string{`2`, `"0.5"`, `"250m"`, `"1.5Gi"`, `"129e6"`} {
		Expect(patch(usual)).To(Succeed())
	}
	for _, wrong := range []string{`"1e-999999999"`, `"1E+999999999"`, fmt.Sprintf(`"1%0100d"`, 0), `"1zz"`} {
		Expect(patch(wrong)).To(MatchError(apierrors.IsInvalid, "invalid"), wrong)
	}
},
	Entry("in a volume's size", `{"storage": {"volume": {"size": %s}}}`),
	Entry("in a request", `{"runtime": {"resources": {"requests": {"cpu": %[1]s, "ephemeral-storage": %[1]s}}}}`),
	Entry("in a limit", `{"runtime": {"resources": {"limits": {"memory": %s}}}}`),
)
