package controllers

import (
	"crypto/rand"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
)

const (
	fieldManager = "convoy-operator"

	labelManagedBy = "app.kubernetes.io/managed-by"
	labelName      = "app.kubernetes.io/name"
	labelStation   = "convoy.dev/station"

	mcpPort, mcpPortName     = 8080, "mcp"
	adminPort, adminPortName = 8081, "admin"
)

func gatewayName(station string) string     { return station + "-gateway" }
func claimName(station string) string       { return station + "-data" }
func adminSecretName(station string) string { return station + "-admin" }

func podLabels(station string) map[string]string {
	return map[string]string{labelManagedBy: fieldManager, labelName: "convoy-gateway", labelStation: station}
}

// workload describes the objects that run one station.
type workload struct {
	operator Operator
	station  *v1alpha1.Station
	// storage and replicas come from the bundle in service, because a refused Station may have an
	// invalid combination of them.
	storage  v1alpha1.Storage
	replicas int32
	// graceSeconds is how long a terminating pod has to finish its submits.
	graceSeconds int64
	// secrets and configMaps hold the sorted names of those that the pod mounts.
	secrets, configMaps []string
}

// newWorkload takes the bundle to serve, which may be nil, and the existing Deployment, which may be empty.
func newWorkload(operator Operator, station *v1alpha1.Station, served *bundle.Bundle, found *appsv1.Deployment) workload {
	w := workload{operator: operator, station: station, storage: station.Spec.Storage, secrets: secretsToMount(station, served, found), configMaps: configMapsToMount(served)}
	w.graceSeconds = minGraceSeconds
	if served != nil {
		w.graceSeconds = graceSeconds(served.Station.Spec.Upstreams)
		w.storage, w.replicas = served.Station.Spec.Storage, max(served.Station.Spec.Runtime.Replicas, 1)
	}
	return w
}

// ownable is the part of an apply configuration that sets labels and owners.
type ownable[C any] interface {
	WithLabels(map[string]string) C
	WithOwnerReferences(...*metav1ac.OwnerReferenceApplyConfiguration) C
}

func owned[C ownable[C]](w workload, construct func(name, namespace string) C, name string) C {
	return construct(name, w.station.Namespace).WithLabels(podLabels(w.station.Name)).
		WithOwnerReferences(metav1ac.OwnerReference().
			WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind(v1alpha1.KindStation).
			WithName(w.station.Name).WithUID(w.station.UID).WithController(true))
}

func (w workload) configMap(b *bundle.Bundle) *corev1ac.ConfigMapApplyConfiguration {
	return owned(w, corev1ac.ConfigMap, bundle.ConfigMapName(w.station.Name)).
		WithBinaryData(map[string][]byte{bundle.Key: b.Encode()})
}

func (w workload) service() *corev1ac.ServiceApplyConfiguration {
	port := func(name string, number int32) *corev1ac.ServicePortApplyConfiguration {
		return corev1ac.ServicePort().WithName(name).WithProtocol(corev1.ProtocolTCP).WithAppProtocol("http").
			WithPort(number).WithTargetPort(intstr.FromString(name))
	}
	return owned(w, corev1ac.Service, w.station.Name).WithSpec(corev1ac.ServiceSpec().
		WithSelector(podLabels(w.station.Name)).WithPorts(port(mcpPortName, mcpPort), port(adminPortName, adminPort)))
}

func (w workload) serviceAccount() *corev1ac.ServiceAccountApplyConfiguration {
	return owned(w, corev1ac.ServiceAccount, gatewayName(w.station.Name))
}

func (w workload) role() *rbacv1ac.RoleApplyConfiguration {
	return owned(w, rbacv1ac.Role, gatewayName(w.station.Name)).WithRules(rbacv1ac.PolicyRule().
		WithAPIGroups("").WithResources("configmaps").WithResourceNames(bundle.ConfigMapName(w.station.Name)).
		WithVerbs("get", "list", "watch"))
}

func (w workload) roleBinding() *rbacv1ac.RoleBindingApplyConfiguration {
	name := gatewayName(w.station.Name)
	return owned(w, rbacv1ac.RoleBinding, name).
		WithRoleRef(rbacv1ac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(name)).
		WithSubjects(rbacv1ac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(w.station.Namespace).WithName(name))
}

// networkPolicy opens the MCP port to everyone, because the gateway authenticates callers. It opens
// the admin port only to the operator and the metrics scraper.
func (w workload) networkPolicy() *networkingv1ac.NetworkPolicyApplyConfiguration {
	to := func(port int32) *networkingv1ac.NetworkPolicyIngressRuleApplyConfiguration {
		return networkingv1ac.NetworkPolicyIngressRule().
			WithPorts(networkingv1ac.NetworkPolicyPort().WithProtocol(corev1.ProtocolTCP).WithPort(intstr.FromInt32(port)))
	}
	peer := func(namespace string, labels map[string]string) *networkingv1ac.NetworkPolicyPeerApplyConfiguration {
		return networkingv1ac.NetworkPolicyPeer().
			WithNamespaceSelector(metav1ac.LabelSelector().WithMatchLabels(map[string]string{corev1.LabelMetadataName: namespace})).
			WithPodSelector(metav1ac.LabelSelector().WithMatchLabels(labels))
	}
	admins := []*networkingv1ac.NetworkPolicyPeerApplyConfiguration{peer(w.operator.Namespace, map[string]string{labelName: "convoy-operator"})}
	if scraper := w.operator.Scraper; scraper.Namespace != "" {
		admins = append(admins, peer(scraper.Namespace, scraper.Labels))
	}
	return owned(w, networkingv1ac.NetworkPolicy, gatewayName(w.station.Name)).WithSpec(networkingv1ac.NetworkPolicySpec().
		WithPodSelector(metav1ac.LabelSelector().WithMatchLabels(podLabels(w.station.Name))).
		WithPolicyTypes(networkingv1.PolicyTypeIngress).
		WithIngress(to(mcpPort), to(adminPort).WithFrom(admins...)))
}

func (w workload) disruptionBudget() *policyv1ac.PodDisruptionBudgetApplyConfiguration {
	return owned(w, policyv1ac.PodDisruptionBudget, gatewayName(w.station.Name)).WithSpec(policyv1ac.PodDisruptionBudgetSpec().
		WithMaxUnavailable(intstr.FromInt32(1)).WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow).
		WithSelector(metav1ac.LabelSelector().WithMatchLabels(podLabels(w.station.Name))))
}

// claim returns the PersistentVolumeClaim. It has no owner, so deleting a Station does not delete
// its audit log and evidence. An existing claim keeps its storage class and never shrinks.
func (w workload) claim(found *corev1.PersistentVolumeClaim) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	size := resource.MustParse("1Gi")
	spec := corev1ac.PersistentVolumeClaimSpec().WithAccessModes(corev1.ReadWriteOnce)
	if volume := w.storage.Volume; volume != nil {
		spec.StorageClassName = volume.StorageClassName
		if volume.Size != nil {
			size = *volume.Size
		}
	}
	if found.UID != "" {
		spec.StorageClassName = found.Spec.StorageClassName
		if has := found.Spec.Resources.Requests.Storage(); has.Cmp(size) > 0 {
			size = *has
		}
	}
	return corev1ac.PersistentVolumeClaim(claimName(w.station.Name), w.station.Namespace).WithLabels(podLabels(w.station.Name)).
		WithSpec(spec.WithResources(corev1ac.VolumeResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceStorage: size})))
}

func (w workload) adminSecret() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.station.Namespace, Name: adminSecretName(w.station.Name), Labels: podLabels(w.station.Name),
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindStation,
				Name: w.station.Name, UID: w.station.UID, Controller: new(true),
			}},
		},
		StringData: map[string]string{adminTokenKey: rand.Text()},
	}
}
