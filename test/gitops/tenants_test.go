package gitops

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/test/testenv"
	"convoy.dev/convoy/test/testenv/fixture"
)

const lyon, leeds = "canteen-lyon", "canteen-leeds"

func in(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

var _ = Describe("a tenant of the worked example", Ordered, ContinueOnFailure, func() {
	var tenant client.Client
	forbidden := MatchError(apierrors.IsForbidden, "forbidden")
	canteen := func(namespace string) *v1alpha1.Station {
		return &v1alpha1.Station{ObjectMeta: in(namespace, "canteen")}
	}
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }

	BeforeAll(func() {
		for _, overlay := range []string{"lyon", "leeds"} {
			objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "../../examples/tenants/"+overlay)
			Expect(err).NotTo(HaveOccurred())
			text, err := objects.AsYaml()
			Expect(err).NotTo(HaveOccurred())
			for _, object := range testenv.Objects(text) {
				Expect(cluster.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("platform"))).To(Succeed())
			}
		}
		config := cluster.As("tenant")
		config.Impersonate.Groups = []string{lyon}
		tenant = testenv.NewClient(config)
		Eventually(func() error { return tenant.Patch(ctx, canteen(lyon), merge(`{"spec": {"audit": {"reads": true}}}`)) }).Should(Succeed())
	})

	It("has its own station, whose pods meet the restricted Pod Security level", func() {
		for namespace, language := range map[string]string{lyon: "fr", leeds: "en"} {
			gateway := cluster.RunGateway(GinkgoT().Context(), client.ObjectKeyFromObject(canteen(namespace)), DeferCleanup)
			Eventually(gateway.Bundle).Should(And(Not(BeNil()), HaveField("Station.Spec.Language", language), HaveField("Playbooks", HaveLen(2))))
			Expect(cluster.Create(ctx, &corev1.Pod{
				ObjectMeta: in(namespace, "plain"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "plain", Image: image}}},
			})).To(MatchError(ContainSubstring("restricted")))
		}
	})

	It("cannot write a status, or the bundle that holds the mode", func() {
		for _, object := range []client.Object{
			canteen(lyon), &v1alpha1.Skill{ObjectMeta: in(lyon, "read-menu")}, &v1alpha1.Playbook{ObjectMeta: in(lyon, "meal-order")},
		} {
			Expect(tenant.Status().Patch(ctx, object, merge(`{"status": {"observedGeneration": 9}}`))).To(forbidden)
		}
		Expect(tenant.Patch(ctx, &corev1.ConfigMap{ObjectMeta: in(lyon, "canteen-bundle")}, merge(`{}`))).To(forbidden)
	})

	It("cannot reach another tenant's station", func() {
		Expect(tenant.Get(ctx, client.ObjectKeyFromObject(canteen(leeds)), canteen(leeds))).To(forbidden)
		Expect(tenant.Create(ctx, fixture.Skill(leeds, "refund"))).To(forbidden)
		Expect(tenant.List(ctx, &v1alpha1.PlaybookList{})).To(forbidden)

		Expect(cluster.Create(ctx, fixture.Station(leeds))).To(Succeed())
		sameName := fixture.Skill(lyon, "refund")
		Expect(tenant.Create(ctx, sameName)).To(Succeed())
		Eventually(readiness(sameName)).Should(HavePrefix("UnknownStation"))

		pod := testenv.NewClient(cluster.As("system:serviceaccount:" + lyon + ":canteen-gateway"))
		Expect(pod.Get(ctx, client.ObjectKey{Namespace: leeds, Name: "canteen-bundle"}, &corev1.ConfigMap{})).To(forbidden)
	})

	It("cannot use a Secret that it may not read", func() {
		Expect(tenant.Patch(ctx, canteen(lyon), merge(`{"spec": {"storage": {"postgres": {"secretKeyRef": {"name": "db", "key": "uri"}}}}}`))).
			To(MatchError(ContainSubstring("SecretForbidden at spec.storage.postgres.secretKeyRef")))
		Expect(tenant.Get(ctx, client.ObjectKey{Namespace: lyon, Name: "canteen-admin"}, &corev1.Secret{})).To(forbidden)
	})

	It("cannot choose the image, or open the admin port", func() {
		Expect(tenant.Patch(ctx, canteen(lyon), merge(`{"spec": {"runtime": {"image": "mine"}}}`), client.FieldValidation("Strict"))).
			To(MatchError(ContainSubstring(`unknown field "spec.runtime.image"`)))
		Expect(tenant.Patch(ctx, &appsv1.Deployment{ObjectMeta: in(lyon, "canteen-gateway")}, merge(`{}`))).To(forbidden)
		Expect(tenant.Delete(ctx, &networkingv1.NetworkPolicy{ObjectMeta: in(lyon, "canteen-gateway")})).To(forbidden)
	})

	It("cannot make the operator take over an object", func() {
		before, err := stored(&corev1.Service{ObjectMeta: in(lyon, "canteen-tools")})
		Expect(err).NotTo(HaveOccurred())
		sameName := fixture.Station(lyon)
		sameName.Name = "canteen-tools"
		Expect(tenant.Create(ctx, sameName)).To(Succeed())
		Eventually(readiness(sameName)).Should(HavePrefix("NameTaken"))
		Expect(stored(before)).To(Equal(before))
	})

	It("can be given an Ingress", func() {
		ingress := testenv.Objects(read("../../examples/tenants/expose/ingress.yaml"))[0]
		ingress.SetNamespace(lyon)
		Expect(cluster.Create(ctx, ingress, client.FieldValidation("Strict"))).To(Succeed())
	})
})
