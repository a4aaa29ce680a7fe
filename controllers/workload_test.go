package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/test/testenv"
	"convoy.dev/convoy/test/testenv/fixture"
)

var _ = Describe("a station's objects", func() {
	var (
		service *corev1.Service
		secret  *corev1.Secret
		claim   *corev1.PersistentVolumeClaim
	)
	BeforeEach(func() {
		service, secret = &corev1.Service{ObjectMeta: named("shop")}, &corev1.Secret{ObjectMeta: named("shop-admin")}
		claim = &corev1.PersistentVolumeClaim{ObjectMeta: named("shop-data")}
	})

	It("all exist, and all except the claim are owned by the Station", func() {
		g := serving()
		role, policy := &rbacv1.Role{ObjectMeta: named("shop-gateway")}, &networkingv1.NetworkPolicy{ObjectMeta: named("shop-gateway")}
		for _, object := range []client.Object{
			service, secret, role, policy, &corev1.ConfigMap{ObjectMeta: named("shop-bundle")}, &appsv1.Deployment{ObjectMeta: named("shop-gateway")},
			&corev1.ServiceAccount{ObjectMeta: named("shop-gateway")}, &rbacv1.RoleBinding{ObjectMeta: named("shop-gateway")},
		} {
			Expect(cluster.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
			Expect(metav1.IsControlledBy(object, station)).To(BeTrue(), "%T", object)
		}
		Expect(current(claim)()).To(HaveField("OwnerReferences", BeEmpty()))
		Expect(service.Spec.Ports).To(HaveExactElements(HaveField("Port", int32(8080)), HaveField("Port", int32(8081))))
		Expect(service.Spec.Selector).To(Equal(g.pod.Labels))
		Expect(role.Rules).To(ConsistOf(HaveField("ResourceNames", ConsistOf("shop-bundle"))))
		Expect(policy.Spec.Ingress).To(HaveExactElements(HaveField("From", BeEmpty()), HaveField("From", HaveExactElements(
			HaveField("PodSelector.MatchLabels", HaveKeyWithValue("app.kubernetes.io/name", "convoy-operator")),
			And(HaveField("PodSelector.MatchLabels", scraper.Labels), HaveField("NamespaceSelector.MatchLabels", ConsistOf(scraper.Namespace))),
		))))
		Expect(secret.Data).To(HaveKeyWithValue("token", HaveLen(26)))
		Expect(g.pod.Spec.Containers).To(ConsistOf(HaveField("Image", image)))
		Expect(g.pod.Spec.ImagePullSecrets).To(ConsistOf(HaveField("Name", "registry")))
	})

	It("are not written while nothing changes", func() {
		station.Spec.Auth.Tokens = []v1alpha1.Token{fixture.Token("kiosk")}
		station.Spec.Storage.Volume = &v1alpha1.Volume{Size: new(resource.MustParse("2048Mi")), StorageClassName: new("fast")}
		station.Spec.Runtime = v1alpha1.Runtime{
			NodeSelector: map[string]string{"pool": "agents"},
			Tolerations:  []corev1.Toleration{{Key: "agents", Operator: corev1.TolerationOpExists}},
			Resources:    v1alpha1.Resources{Limits: v1alpha1.Amounts{CPU: new(resource.MustParse("0.5"))}},
		}
		g := serving()
		Expect(g.pod.Spec.NodeSelector).To(HaveKey("pool"))
		Expect(g.pod.Spec.Tolerations).To(ContainElement(HaveField("Key", "agents")))

		// New counts trigger a reconcile whose only write is the Station's status.
		reconcile := func(rooms int) {
			g.counts(rooms, 0, 0)
			Eventually(current(station)).Should(HaveField("Status.Guidance.Doors", ConsistOf(HaveField("Rooms", int64(rooms)))))
		}
		reconcile(1)
		before := len(writes.inNamespace())
		reconcile(2)
		Expect(writes.inNamespace()[before:]).To(HaveEach(HaveSuffix("/stations/shop/status")))
		Eventually(func(g Gomega) {
			before := writes.inNamespace()
			edit(station, func() { station.Annotations = map[string]string{"touched": station.ResourceVersion} })
			g.Consistently(writes.inNamespace, "300ms").Should(Equal(before))
		}).Should(Succeed())
	})

	It("are restored when edited or deleted", func() {
		serving()
		d := &appsv1.Deployment{ObjectMeta: named("shop-gateway")}
		edit(d, func() { d.Spec.Template.Spec.Containers[0].Image = "other" })
		Expect(cluster.Delete(ctx, service)).To(Succeed())
		Eventually(deployment).Should(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))))
		Eventually(current(service)).Should(HaveField("Spec.Ports", HaveLen(2)))
	})

	DescribeTable("never replace an object of another owner", func(foreign client.Object) {
		foreign.SetNamespace(ns)
		given(foreign, station)
		version := foreign.GetResourceVersion()
		Eventually(current(station)).Should(have("Ready", "False", "NameTaken", foreign.GetName()))
		Expect(cluster.Get(ctx, client.ObjectKeyFromObject(foreign), foreign)).To(Succeed())
		Expect(foreign.GetResourceVersion()).To(Equal(version))
		Expect(deployment()).Error().To(MatchError(apierrors.IsNotFound, "not found"))
		Eventually(events).Should(ContainElement(HavePrefix("Warning NameTaken shop")))
	},
		Entry("ConfigMap", &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "shop-bundle"}}),
		Entry("service account", &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "shop-gateway"}}),
		Entry("Service", &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "shop"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}),
		Entry("claim", &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "shop-data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}}),
	)

	It("include the claim of an earlier Station of that name, which never shrinks", func() {
		station.Spec.Storage.Volume = &v1alpha1.Volume{Size: new(resource.MustParse("5Gi"))}
		given(station)
		Eventually(current(station)).Should(have("RuntimeAvailable", "False", "PodNotReady"))
		Expect(current(claim)()).Error().NotTo(HaveOccurred())
		first := claim.DeepCopy()

		// The new Station must wait for the old one's objects, and this cluster has no garbage collector to delete them.
		Expect(cluster.Delete(ctx, station)).To(Succeed())
		station = fixture.Station(ns)
		given(station)
		Eventually(current(station)).Should(have("RuntimeAvailable", "False", "NameTaken"))
		for _, kind := range []client.Object{
			&appsv1.Deployment{}, &corev1.Service{}, &corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{},
			&networkingv1.NetworkPolicy{}, &corev1.ConfigMap{},
		} {
			Expect(cluster.DeleteAllOf(ctx, kind, client.InNamespace(ns))).To(Succeed())
		}
		Eventually(current(station)).Should(have("RuntimeAvailable", "False", "PodNotReady"))
		Expect(current(claim)()).To(Equal(first))
	})

	It("mount a newly referenced Secret, which replaces the pod", func() {
		serving()
		edit(station, func() { station.Spec.Auth.Tokens = []v1alpha1.Token{fixture.Token("kiosk")} })
		Eventually(deployment).Should(HaveField("Spec", And(
			HaveField("Strategy.Type", appsv1.RecreateDeploymentStrategyType),
			HaveField("Template.Spec.Volumes", ContainElement(HaveField("VolumeSource.Secret", And(Not(BeNil()), HaveField("SecretName", "kiosk"))))),
			HaveField("Template.Spec.Containers", ConsistOf(HaveField("Env", ConsistOf(corev1.EnvVar{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: collector})))))))
		Eventually(current(station)).Should(have("Ready", "False", "PodNotReady"))
	})

	It("keep an existing admin Secret, and get a new one only while no pod is ready", func() {
		secret.StringData = map[string]string{"token": "chosen"}
		given(secret)
		g := serving()
		Expect(current(secret)()).To(HaveField("Data", HaveKeyWithValue("token", BeEquivalentTo("chosen"))))

		Expect(cluster.Delete(ctx, secret)).To(Succeed())
		edit(playbook, func() { playbook.Spec.Goal = "the order is refunded" })
		Eventually(current(playbook)).Should(beServed())
		Expect(current(secret)()).Error().To(MatchError(apierrors.IsNotFound, "not found"))
		g.stop()
		Eventually(current(secret)).Should(HaveField("Data", HaveKeyWithValue("token", HaveLen(26))))

		operator := testenv.NewClient(cluster.As(testenv.OperatorUser))
		Expect(operator.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(MatchError(apierrors.IsForbidden, "forbidden"))
	})

	It("fit the longest name that a Station may have", func() {
		station.Name = strings.Repeat("s", 63)
		given(station)
		Eventually(current(station)).Should(have("RuntimeAvailable", "False", "PodNotReady"))
	})

	It("tell a tenant why the pod does not start", func() {
		g := serving()
		g.pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "gateway", State: corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "no such image"},
		}}}
		g.stop()
		Eventually(current(station)).Should(have("Ready", "False", "PodNotReady", "ErrImagePull: no such image"))
		Eventually(current(playbook)).Should(have("Ready", "False", "PodNotReady"))
	})
})
