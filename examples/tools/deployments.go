package tools

import (
	"context"
	"encoding/json"
	"net"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
)

// restartedAt is the annotation that kubectl rollout restart sets on a pod template.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

// ServeDeployments serves the tool server of examples/rollout until ctx ends. Unlike the others, it changes real objects.
func ServeDeployments(ctx context.Context, listener net.Listener, api appsv1client.DeploymentInterface, onWrite func(Write)) error {
	d := deployments{ctx, api}
	return serve(ctx, listener, mcpHandler("deployments", func(s *server) {
		read(s, "list_deployments", "The names of the Deployments that have a label.", d.list)
		read(s, "get_deployment", "Whether a Deployment's rollout is complete.", d.get)
		write(s, "restart_deployment", "Replaces a Deployment's pods.", d.restart)
		write(s, "revert_restart", "Returns a Deployment to the pod template that it had before a restart.", d.revert)
	}, onWrite))
}

type deployments struct {
	ctx context.Context
	api appsv1client.DeploymentInterface
}

type labelSelector struct {
	Selector string `json:"selector" jsonschema:"a label selector, such as tier=web"`
}

func (d deployments) list(in labelSelector) (any, error) {
	list, err := d.api.List(d.ctx, metav1.ListOptions{LabelSelector: in.Selector})
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, deployment := range list.Items {
		names = append(names, deployment.Name)
	}
	return map[string]any{"names": names}, nil
}

type deploymentRef struct {
	Name string `json:"name"`
}

func (d deployments) get(in deploymentRef) (any, error) {
	deployment, err := d.api.Get(d.ctx, in.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return map[string]any{"name": in.Name, "healthy": isRolledOut(deployment)}, nil
}

// isRolledOut reports whether every pod has the current template and is available, as kubectl rollout status does.
func isRolledOut(deployment *appsv1.Deployment) bool {
	status, wanted := deployment.Status, *deployment.Spec.Replicas
	return status.ObservedGeneration >= deployment.Generation &&
		status.UpdatedReplicas == wanted && status.Replicas == wanted && status.AvailableReplicas == wanted
}

func (d deployments) restart(in deploymentRef) (any, error) {
	before, err := d.api.Get(d.ctx, in.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return map[string]string{"previous": before.Spec.Template.Annotations[restartedAt]}, d.annotate(in.Name, time.Now().UTC().Format(time.RFC3339Nano))
}

type reversal struct {
	deploymentRef
	Previous string `json:"previous" jsonschema:"what restart_deployment returned"`
}

func (d deployments) revert(in reversal) (any, error) {
	return in.deploymentRef, d.annotate(in.Name, in.Previous)
}

// annotate sets restartedAt, or removes it if the value is empty.
func (d deployments) annotate(name, value string) error {
	type object = map[string]any
	annotations := object{restartedAt: nil}
	if value != "" {
		annotations[restartedAt] = value
	}
	patch, err := json.Marshal(object{"spec": object{"template": object{"metadata": object{"annotations": annotations}}}})
	if err == nil {
		_, err = d.api.Patch(d.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}
