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
	dataDir       = "/var/lib/convoy"
	adminDir      = "/etc/convoy/admin"
	secretsDir    = "/etc/convoy/secrets" //nolint:gosec // A path, not a credential.
	configMapsDir = "/etc/convoy/configmaps"

	adminTokenKey = "token"
	// annotationPodSpec holds a hash of the pod spec, which tells current pods from outdated ones.
	annotationPodSpec = "convoy.dev/pod-spec"
	nonRootUser       = 65532
	// minGraceSeconds is the shortest termination grace period. graceMarginSeconds is added to the longest
	// upstream timeout, to leave time to run the preStop hook, store the call's outcome and respond.
	minGraceSeconds, graceMarginSeconds = 90, 30
	// preStopSeconds is how long a terminating pod keeps serving while it is removed from the Service.
	preStopSeconds = 5
	// defaultMemory is enough for the largest training run, plus the model in service and a busy gateway.
	defaultMemory = "512Mi"
	// goMemoryShare is the fraction of the container's memory limit that becomes GOMEMLIMIT: 320 MiB of
	// 512 MiB. The rest is for SQLite and the binary, which the Go runtime does not count, and for
	// peaks, because GOMEMLIMIT is a soft limit.
	goMemoryShare = 5.0 / 8
)

// secretsToMount returns the Secrets that the served bundle refers to. Only admission checks that a
// user may read a Secret, and the bundle's ConfigMap can be edited without admission. So a Secret
// is mounted only if the Station also refers to it, or if it is already mounted.
func secretsToMount(station *v1alpha1.Station, served *bundle.Bundle, found *appsv1.Deployment) []string {
	if served == nil {
		return nil
	}
	allowed := secretNames(&station.Spec)
	for _, volume := range found.Spec.Template.Spec.Volumes {
		if volume.Secret != nil && volume.Name == secretVolume(volume.Secret.SecretName) {
			allowed.Insert(volume.Secret.SecretName)
		}
	}
	return sets.List(secretNames(&served.Station.Spec).Intersection(allowed))
}

func secretNames(spec *v1alpha1.StationSpec) sets.Set[string] {
	names := sets.New[string]()
	for _, use := range spec.SecretUses() {
		names.Insert(use.Ref.Name)
	}
	return names
}

// configMapsToMount returns the ConfigMaps that hold the served bundle's certificate authorities.
func configMapsToMount(served *bundle.Bundle) []string {
	if served == nil {
		return nil
	}
	names := sets.New[string]()
	for _, ref := range served.Station.Spec.CARefs() {
		names.Insert(ref.ConfigMap)
	}
	return sets.List(names)
}

// secretVolume returns the name of a Secret's volume. It uses a hash because a Secret's name may
// contain dots or be too long for a volume name.
func secretVolume(secret string) string { return "secret-" + shortHash(secret) }

func shortHash(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) //nolint:errchkjson // Encoding a string or an apply configuration cannot fail.
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// deployment returns the gateway's Deployment. It has zero replicas while there is nothing to
// serve, because a pod that kept an older bundle would not learn that a permission was taken away.
func (w workload) deployment() *appsv1ac.DeploymentApplyConfiguration {
	strategy := appsv1ac.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType)
	if w.canRoll() {
		strategy.WithType(appsv1.RollingUpdateDeploymentStrategyType).WithRollingUpdate(
			appsv1ac.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(0)).WithMaxSurge(intstr.FromInt32(1)))
	}
	pod := w.podSpec()
	return owned(w, appsv1ac.Deployment, gatewayName(w.station.Name)).WithSpec(appsv1ac.DeploymentSpec().
		WithReplicas(w.replicas).WithStrategy(strategy).WithRevisionHistoryLimit(1).
		WithSelector(metav1ac.LabelSelector().WithMatchLabels(podLabels(w.station.Name))).
		WithTemplate(corev1ac.PodTemplateSpec().WithLabels(podLabels(w.station.Name)).
			WithAnnotations(map[string]string{annotationPodSpec: shortHash(pod)}).WithSpec(pod)))
}

// graceSeconds returns a termination grace period that is long enough for a call that has just
// started to time out. Changing it replaces the pods, so only timeouts of over a minute affect it.
func graceSeconds(upstreams []v1alpha1.Upstream) int64 {
	seconds := int64(minGraceSeconds)
	for _, upstream := range upstreams {
		seconds = max(seconds, int64(math.Ceil(upstream.Timeout.Seconds()))+graceMarginSeconds)
	}
	return seconds
}

// canRoll reports whether old and new pods can share the store, which a rolling update requires.
func (w workload) canRoll() bool { return w.storage.Postgres != nil }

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
		afterSignal -= preStopSeconds // The preStop hook uses up part of the grace period.
		container.WithArgs("--postgres-secret="+database.SecretKeyRef.Name, "--postgres-key="+database.SecretKeyRef.Key).
			WithLifecycle(corev1ac.Lifecycle().WithPreStop(corev1ac.LifecycleHandler().WithSleep(corev1ac.SleepAction().WithSeconds(preStopSeconds))))
	} else {
		container.WithArgs("--store=" + path.Join(dataDir, "convoy.db"))
		mount("data", dataDir, corev1ac.Volume().WithPersistentVolumeClaim(
			corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(claimName(w.station.Name))))
	}
	container.WithArgs(fmt.Sprintf("--grace-period=%ds", afterSignal))
	if endpoint := w.operator.TracesEndpoint; endpoint != "" {
		container.WithEnv(corev1ac.EnvVar().WithName(TracesVariable).WithValue(endpoint))
	}
	if mebibytes := goMemoryLimit(w.station.Spec.Runtime.Resources.Limits.Memory); mebibytes > 0 {
		container.WithEnv(corev1ac.EnvVar().WithName("GOMEMLIMIT").WithValue(fmt.Sprintf("%dMiB", mebibytes)))
	}
	mount("tmp", "/tmp", corev1ac.Volume().WithEmptyDir(corev1ac.EmptyDirVolumeSource().WithSizeLimit(resource.MustParse("1Gi"))))
	mount("admin", adminDir, corev1ac.Volume().WithSecret(corev1ac.SecretVolumeSource().
		WithSecretName(adminSecretName(w.station.Name)).WithItems(corev1ac.KeyToPath().WithKey(adminTokenKey).WithPath(adminTokenKey))))
	// The volumes are optional because the kubelet would otherwise keep the files of a deleted Secret,
	// and its tokens would still work.
	for _, secret := range w.secrets {
		mount(secretVolume(secret), path.Join(secretsDir, secret),
			corev1ac.Volume().WithSecret(corev1ac.SecretVolumeSource().WithSecretName(secret).WithOptional(true)))
	}
	if len(w.configMaps) > 0 {
		container.WithArgs("--config-maps=" + configMapsDir)
	}
	for _, name := range w.configMaps {
		mount("configmap-"+shortHash(name), path.Join(configMapsDir, name),
			corev1ac.Volume().WithConfigMap(corev1ac.ConfigMapVolumeSource().WithName(name).WithOptional(true)))
	}
	for _, secret := range w.operator.PullSecrets {
		pod.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(secret.Name))
	}
	for _, t := range w.station.Spec.Runtime.Tolerations {
		pod.WithTolerations(&corev1ac.TolerationApplyConfiguration{
			Key: nilIfZero(t.Key), Operator: nilIfZero(t.Operator), Value: nilIfZero(t.Value),
			Effect: nilIfZero(t.Effect), TolerationSeconds: t.TolerationSeconds,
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
	wanted := w.station.Spec.Runtime.Resources
	if wanted == (v1alpha1.Resources{}) {
		wanted.Requests.CPU = new(resource.MustParse("50m"))
	}
	if wanted.Requests.Memory == nil && wanted.Limits.Memory == nil { // Kubernetes defaults a missing request to the limit.
		wanted.Requests.Memory = new(resource.MustParse(defaultMemory))
	}
	return &corev1ac.ResourceRequirementsApplyConfiguration{Requests: resourceList(wanted.Requests), Limits: resourceList(wanted.Limits)}
}

// goMemoryLimit returns the GOMEMLIMIT for a container's memory limit, in whole MiB. It returns 0 if
// there is no limit, and the gateway then uses its own default.
func goMemoryLimit(limit *resource.Quantity) int64 {
	if limit == nil {
		return 0
	}
	// A quantity can exceed the range of an int64, and Go does not start with such a GOMEMLIMIT.
	return int64(min(limit.AsApproximateFloat64()*goMemoryShare/(1<<20), math.MaxInt32))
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

func nilIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
