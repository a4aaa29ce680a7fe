package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
)

// fleet sorts a station's pods, less those that are ending.
type fleet struct {
	// serving are those that get agents' calls, oldest first.
	serving []*corev1.Pod
	// starting are not ready, and outdated are of an earlier template.
	starting, outdated int
}

func (w workload) fleet(pods []corev1.Pod) fleet {
	var f fleet
	template := digest(w.podSpec())
	for i, pod := range pods {
		ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		if pod.DeletionTimestamp != nil || ended {
			continue
		}
		current := pod.Annotations[annotationPodSpec] == template
		if !current {
			f.outdated++
		}
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		switch {
		// A pod on the host's network has the node's address, which the operator has no reason to call.
		case !ready || pod.Status.PodIP == "" || pod.Spec.HostNetwork:
			f.starting++
		case current || w.rolls():
			f.serving = append(f.serving, &pods[i])
		}
	}
	slices.SortFunc(f.serving, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return f
}

// hearing is what the serving replicas say, taken together.
type hearing struct {
	runtime finding
	// report is nil unless a replica serves the chosen bundle, and loaded is true if they all do.
	report *status.Report
	loaded bool
}

// hear takes the answers of the serving replicas, oldest first.
func hear(answers []answer, revision string) hearing {
	h := hearing{runtime: yes(v1alpha1.ReasonAvailable, fmt.Sprintf("gateways running: %d", len(answers))), loaded: true}
	for _, a := range answers {
		switch {
		case a.failure != "":
			h.runtime = no(v1alpha1.ReasonNoAnswer, a.failure)
		case a.report == nil && h.runtime.status == metav1.ConditionTrue:
			h.runtime = finding{metav1.ConditionUnknown, v1alpha1.ReasonNotObserved, "a gateway has yet to be asked"}
		}
		if a.report == nil || a.report.Revision != revision {
			h.loaded = false
			continue
		}
		h.report = merge(h.report, a.report)
	}
	return h
}

// merge takes the evidence of one replica, since they all count the same store, and the troubles of each.
func merge(older, newer *status.Report) *status.Report {
	if older == nil {
		return newer
	}
	merged := *older
	if older.Model.Pending && !newer.Model.Pending {
		merged.Model, merged.Doors = newer.Model, newer.Doors
	}
	if len(older.MissingTools) == 0 {
		merged.MissingTools = newer.MissingTools
	}
	// The first entry for an upstream is the one that counts.
	unlisted := slices.DeleteFunc(slices.Clone(newer.Upstreams), func(u status.Upstream) bool { return u.Listed })
	merged.Upstreams = slices.Concat(unlisted, older.Upstreams)
	return &merged
}

func applyFailure(err error) finding {
	if errors.As(err, new(nameTakenError)) {
		return no(v1alpha1.ReasonNameTaken, err.Error())
	}
	return no(v1alpha1.ReasonApplyFailed, err.Error())
}

// podFailure says why no pod is ready, for tenants who may not read pods.
func podFailure(hasBundle bool, deployment *appsv1.Deployment, pods []corev1.Pod) finding {
	if !hasBundle {
		return no(v1alpha1.ReasonNoBundle, "no gateway runs until the station compiles")
	}
	return no(v1alpha1.ReasonPodNotReady, cmp.Or(hindrance(deployment, pods), "the gateway's pod is not ready yet"))
}

// hindrance says what keeps a pod from starting, if anything is known to.
func hindrance(deployment *appsv1.Deployment, pods []corev1.Pod) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return condition.Message
		}
	}
	var reasons []string
	for _, pod := range pods {
		if why := obstacle(&pod); why != "" {
			reasons = append(reasons, fmt.Sprintf("pod %s: %s", pod.Name, why))
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return slices.Min(reasons) // A cache lists in any order, and the status must not change with it.
}

func obstacle(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}
