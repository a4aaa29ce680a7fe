package controllers

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
)

const (
	dataDir    = "/var/lib/convoy"
	adminDir   = "/etc/convoy/admin"
	secretsDir = "/etc/convoy/secrets" //nolint:gosec // A path, not a credential.

	adminTokenKey = "token"
	// annotationPodSpec tells the pod of the current template from one that is about to be replaced.
	annotationPodSpec = "convoy.dev/pod-spec"
	nonRootUser       = 65532
	// minGraceSeconds is the shortest grace period of a pod, and graceMarginSeconds what it has beyond
	// the longest upstream timeout: to linger, to store the call's outcome and to answer.
	minGraceSeconds, graceMarginSeconds = 90, 30
	// lingerSeconds is how long a pod goes on answering, while the Service drops it.
	lingerSeconds = 5
	// defaultMemory covers the largest training, beside the model in service and a busy gateway.
	defaultMemory = "512Mi"
)

// secretsToMount lists the Secrets that the served bundle names. Only admission has checked who
// named them, and a ConfigMap can be edited, so each must be in the Station or be mounted already.
func secretsToMount(station *v1alpha1.Station, served *bundle.Bundle, found *appsv1.Deployment) []string {
	if served == nil {
		return nil
	}
	vouched := secretNames(&station.Spec)
	for _, volume := range found.Spec.Template.Spec.Volumes {
		if volume.Secret != nil && volume.Name == secretVolume(volume.Secret.SecretName) {
			vouched.Insert(volume.Secret.SecretName)
		}
	}
	return sets.List(secretNames(&served.Station.Spec).Intersection(vouched))
}

func secretNames(spec *v1alpha1.StationSpec) sets.Set[string] {
	names := sets.New[string]()
	for _, use := range spec.SecretUses() {
		names.Insert(use.Ref.Name)
	}
	return names
}

// secretVolume is hashed, since a Secret's name may be too long for a volume's, or hold dots.
func secretVolume(secret string) string { return "secret-" + digest(secret) }

func digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) //nolint:errchkjson // Strings and apply configurations always encode.
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// deployment has no pod while there is nothing to serve: one that held on to an older bundle could
// no longer be told of a withdrawal.
func (w workload) deployment() *appsv1ac.DeploymentApplyConfiguration {
	strategy := appsv1ac.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType)
	if w.rolls() {
		strategy.WithType(appsv1.RollingUpdateDeploymentStrategyType).WithRollingUpdate(
			appsv1ac.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(0)).WithMaxSurge(intstr.FromInt32(1)))
	}
	pod := w.podSpec()
	return owned(w, appsv1ac.Deployment, gatewayName(w.station.Name)).WithSpec(appsv1ac.DeploymentSpec().
		WithReplicas(w.replicas).WithStrategy(strategy).WithRevisionHistoryLimit(1).
		WithSelector(metav1ac.LabelSelector().WithMatchLabels(podLabels(w.station.Name))).
		WithTemplate(corev1ac.PodTemplateSpec().WithLabels(podLabels(w.station.Name)).
			WithAnnotations(map[string]string{annotationPodSpec: digest(pod)}).WithSpec(pod)))
}

// graceSeconds is a grace period in which a call that has just started can time out. It changes only
// with timeouts of over a minute, since a change replaces the pods.
func graceSeconds(upstreams []v1alpha1.Upstream) int64 {
	seconds := int64(minGraceSeconds)
	for _, upstream := range upstreams {
		seconds = max(seconds, int64(math.Ceil(upstream.Timeout.Seconds()))+graceMarginSeconds)
	}
	return seconds
}

// rolls reports whether old and new pods can share the store, and so run side by side.
func (w workload) rolls() bool { return w.storage.Postgres != nil }

func (w workload) podSpec() *corev1ac.PodSpecApplyConfiguration {
	container := w.container()
	pod := corev1ac.PodSpec().
		WithServiceAccountName(gatewayName(w.station.Name)).
		WithEnableServiceLinks(false).
		WithTerminationGracePeriodSeconds(w.graceSeconds).
		WithNodeSelector(w.station.Spec.Runtime.NodeSelector).
		WithSecurityContext(corev1ac.PodSecurityContext().
			WithRunAsNonRoot(true).WithRunAsUser(nonRootUser).WithRunAsGroup(nonRootUser).WithFSGroup(nonRootUser).
			WithSeccompProfile(corev1ac.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault)))
	mount := func(name, at string, volume *corev1ac.VolumeApplyConfiguration) {
		pod.WithVolumes(volume.WithName(name))
		container.WithVolumeMounts(corev1ac.VolumeMount().WithName(name).WithMountPath(at))
	}
	afterSignal := w.graceSeconds
	if database := w.storage.Postgres; database != nil {
		afterSignal -= lingerSeconds // The grace period starts before the hook.
		container.WithArgs("--postgres-secret="+database.SecretKeyRef.Name, "--postgres-key="+database.SecretKeyRef.Key).
			WithLifecycle(corev1ac.Lifecycle().WithPreStop(corev1ac.LifecycleHandler().WithSleep(corev1ac.SleepAction().WithSeconds(lingerSeconds))))
	} else {
		container.WithArgs("--store=" + path.Join(dataDir, "convoy.db"))
		mount("data", dataDir, corev1ac.Volume().WithPersistentVolumeClaim(
			corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(claimName(w.station.Name))))
	}
	container.WithArgs(fmt.Sprintf("--grace-period=%ds", afterSignal))
	if endpoint := w.operator.TracesEndpoint; endpoint != "" {
		container.WithEnv(corev1ac.EnvVar().WithName(TracesVariable).WithValue(endpoint))
	}
	mount("tmp", "/tmp", corev1ac.Volume().WithEmptyDir(corev1ac.EmptyDirVolumeSource().WithSizeLimit(resource.MustParse("1Gi"))))
	mount("admin", adminDir, corev1ac.Volume().WithSecret(corev1ac.SecretVolumeSource().
		WithSecretName(adminSecretName(w.station.Name)).WithItems(corev1ac.KeyToPath().WithKey(adminTokenKey).WithPath(adminTokenKey))))
	// Optional, or the kubelet would keep the files of a deleted Secret, and its tokens would still work.
	for _, secret := range w.secrets {
		mount(secretVolume(secret), path.Join(secretsDir, secret),
			corev1ac.Volume().WithSecret(corev1ac.SecretVolumeSource().WithSecretName(secret).WithOptional(true)))
	}
	for _, secret := range w.operator.PullSecrets {
		pod.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(secret.Name))
	}
	for _, t := range w.station.Spec.Runtime.Tolerations {
		pod.WithTolerations(&corev1ac.TolerationApplyConfiguration{
			Key: unlessZero(t.Key), Operator: unlessZero(t.Operator), Value: unlessZero(t.Value),
			Effect: unlessZero(t.Effect), TolerationSeconds: t.TolerationSeconds,
		})
	}
	return pod.WithContainers(container)
}

func (w workload) container() *corev1ac.ContainerApplyConfiguration {
	port := func(name string, number int32) *corev1ac.ContainerPortApplyConfiguration {
		return corev1ac.ContainerPort().WithName(name).WithContainerPort(number).WithProtocol(corev1.ProtocolTCP)
	}
	probe := func(path string, period, failures int32) *corev1ac.ProbeApplyConfiguration {
		return corev1ac.Probe().WithPeriodSeconds(period).WithTimeoutSeconds(5).WithFailureThreshold(failures).
			WithHTTPGet(corev1ac.HTTPGetAction().WithPath(path).WithPort(intstr.FromString(adminPortName)))
	}
	return corev1ac.Container().WithName("gateway").WithImage(w.operator.Image).WithImagePullPolicy(w.operator.PullPolicy).
		WithArgs("gateway",
			"--namespace="+w.station.Namespace,
			"--station="+w.station.Name,
			fmt.Sprintf("--operator=system:serviceaccount:%s:%s", w.operator.Namespace, w.operator.ServiceAccount),
			fmt.Sprintf("--listen=:%d", mcpPort),
			fmt.Sprintf("--admin-listen=:%d", adminPort),
			"--admin-token-file="+path.Join(adminDir, adminTokenKey),
			"--secrets="+secretsDir).
		WithPorts(port(mcpPortName, mcpPort), port(adminPortName, adminPort)).
		WithReadinessProbe(probe("/readyz", 2, 5)).WithLivenessProbe(probe("/healthz", 10, 12)).
		WithResources(w.resources()).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(corev1ac.SecurityContext().WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true).
			WithCapabilities(corev1ac.Capabilities().WithDrop("ALL")))
}

func (w workload) resources() *corev1ac.ResourceRequirementsApplyConfiguration {
	asked := w.station.Spec.Runtime.Resources
	if asked == (v1alpha1.Resources{}) {
		asked.Requests.CPU = new(resource.MustParse("50m"))
	}
	if asked.Requests.Memory == nil && asked.Limits.Memory == nil { // Kubernetes requests a limit that has no request.
		asked.Requests.Memory = new(resource.MustParse(defaultMemory))
	}
	return &corev1ac.ResourceRequirementsApplyConfiguration{Requests: resourceList(asked.Requests), Limits: resourceList(asked.Limits)}
}

func resourceList(amounts v1alpha1.Amounts) *corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range map[corev1.ResourceName]*resource.Quantity{
		corev1.ResourceCPU: amounts.CPU, corev1.ResourceMemory: amounts.Memory, corev1.ResourceEphemeralStorage: amounts.EphemeralStorage,
	} {
		if amount != nil {
			list[name] = *amount
		}
	}
	if len(list) == 0 {
		return nil
	}
	return &list
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
