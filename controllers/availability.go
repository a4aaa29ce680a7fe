package controllers

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/admin/status"
)

// judgeAnswer gives RuntimeAvailable for a ready pod, and its report if that is about this revision.
func judgeAnswer(latest answer, revision string) (finding, *status.Report) {
	switch {
	case latest.failure != "":
		return no(v1alpha1.ReasonNoAnswer, latest.failure), nil
	case latest.report == nil:
		return finding{metav1.ConditionUnknown, v1alpha1.ReasonNotObserved, "the gateway has yet to be asked"}, nil
	}
	available := yes(v1alpha1.ReasonAvailable, "the gateway is running")
	if latest.report.Revision != revision {
		return available, nil
	}
	return available, latest.report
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
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return no(v1alpha1.ReasonPodNotReady, condition.Message)
		}
	}
	for _, pod := range pods {
		if why := obstacle(&pod); why != "" {
			return no(v1alpha1.ReasonPodNotReady, fmt.Sprintf("pod %s: %s", pod.Name, why))
		}
	}
	return no(v1alpha1.ReasonPodNotReady, "the gateway's pod is not ready yet")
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
