package controllers

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
)

// podSummary classifies a station's pods. It ignores pods that are terminating or finished.
type podSummary struct {
	// serving holds the pods that receive agents' calls, oldest first.
	serving []*corev1.Pod
	// starting counts the pods that are not ready, and outdated those made from an older template.
	starting, outdated int
}

func (w workload) summarizePods(pods []corev1.Pod) podSummary {
	var summary podSummary
	template := shortHash(w.podSpec())
	for i, pod := range pods {
		ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		if pod.DeletionTimestamp != nil || ended {
			continue
		}
		current := pod.Annotations[annotationPodSpec] == template
		if !current {
			summary.outdated++
		}
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		switch {
		// A pod on the host network has the node's address, which the operator must not call.
		case !ready || pod.Status.PodIP == "" || pod.Spec.HostNetwork:
			summary.starting++
		case current || w.canRoll():
			summary.serving = append(summary.serving, &pods[i])
		}
	}
	slices.SortFunc(summary.serving, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return summary
}

// replicaStatus combines the reports of the serving replicas.
type replicaStatus struct {
	runtime condition
	// report is nil unless at least one replica serves the chosen bundle. loaded is true if they all do.
	report *status.Report
	loaded bool
}

// summarize combines the poll results of the serving replicas, which must be ordered oldest first.
func summarize(results []pollResult, revision string) replicaStatus {
	s := replicaStatus{runtime: isTrue(v1alpha1.ReasonAvailable, fmt.Sprintf("gateways running: %d", len(results))), loaded: true}
	for _, result := range results {
		switch {
		case result.failure != "":
			s.runtime = isFalse(v1alpha1.ReasonNoAnswer, result.failure)
		case result.report == nil && s.runtime.status == metav1.ConditionTrue:
			s.runtime = condition{metav1.ConditionUnknown, v1alpha1.ReasonNotObserved, "the operator has not polled every gateway yet"}
		}
		if result.report == nil || result.report.Revision != revision {
			s.loaded = false
			continue
		}
		s.report = mergeReports(s.report, result.report)
	}
	return s
}

// mergeReports keeps the problems that either replica reports. It keeps the evidence of only one,
// because all replicas count from the same store.
func mergeReports(older, newer *status.Report) *status.Report {
	if older == nil {
		return newer
	}
	merged := *older
	if older.Model.Pending && !newer.Model.Pending {
		merged.Model, merged.Doors = newer.Model, newer.Doors
	}
	isPending := func(choice status.Choice) bool { return choice.Model.Pending }
	if slices.ContainsFunc(older.Choices, isPending) && !slices.ContainsFunc(newer.Choices, isPending) {
		merged.Choices = newer.Choices
	}
	if len(older.MissingTools) == 0 {
		merged.MissingTools = newer.MissingTools
	}
	// Readers use the first entry for an upstream, so the failures go first.
	unlisted := slices.DeleteFunc(slices.Clone(newer.Upstreams), func(u status.Upstream) bool { return u.Listed })
	merged.Upstreams = slices.Concat(unlisted, older.Upstreams)
	return &merged
}

// podFailure explains why no pod is ready, because a tenant may not be allowed to read pods.
func podFailure(hasBundle bool, deployment *appsv1.Deployment, pods []corev1.Pod) condition {
	if !hasBundle {
		return isFalse(v1alpha1.ReasonNoBundle, "no gateway runs until the station compiles")
	}
	return isFalse(v1alpha1.ReasonPodNotReady, cmp.Or(startFailure(deployment, pods), "the gateway's pod is not ready yet"))
}

// startFailure returns what prevents a pod from starting, or "" if no cause is known.
func startFailure(deployment *appsv1.Deployment, pods []corev1.Pod) string {
	for _, c := range deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return c.Message
		}
	}
	var reasons []string
	for _, pod := range pods {
		if why := podStartFailure(&pod); why != "" {
			reasons = append(reasons, fmt.Sprintf("pod %s: %s", pod.Name, why))
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return slices.Min(reasons) // The cache lists pods in random order, and the status must be stable.
}

func podStartFailure(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}
