package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"convoy.dev/convoy/bundle"
	"convoy.dev/convoy/controllers"
	"convoy.dev/convoy/webhooks"
	"convoy.dev/convoy/webhooks/certificate"
)

func init() { commands = append(commands, newOperatorCommand) }

func newOperatorCommand() *cobra.Command {
	var pod client.ObjectKey
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run the controller and the webhooks, as the install's Deployment does",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return runOperator(cmd.Context(), pod) },
	}
	cmd.Flags().StringVar(&pod.Namespace, "namespace", "", "the namespace of the operator's own pod")
	cmd.Flags().StringVar(&pod.Name, "pod", "", "the operator's own pod, whose image the gateways run")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("namespace"), cmd.MarkFlagRequired("pod")))
	return cmd
}

func runOperator(ctx context.Context, pod client.ObjectKey) error {
	newPodLogger()
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	scheme, err := controllers.NewScheme()
	if err != nil {
		return err
	}
	uncached, err := client.New(cluster, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	operator, err := describeOperator(ctx, uncached, pod)
	if err != nil {
		return err
	}

	certificates := &certificate.Keeper{Client: uncached, Namespace: pod.Namespace}
	mgr, err := manager.New(cluster, manager.Options{
		Scheme:                        scheme,
		Cache:                         controllers.CacheOptions(),
		WebhookServer:                 webhook.NewServer(webhook.Options{TLSOpts: []func(*tls.Config){certificates.Configure}}),
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		HealthProbeBindAddress:        ":8081",
		LeaderElection:                true,
		LeaderElectionID:              "convoy-operator",
		LeaderElectionNamespace:       pod.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	webhooks.Setup(mgr)
	if err := errors.Join(
		bundle.Index(ctx, mgr.GetFieldIndexer()),
		controllers.Setup(mgr, operator),
		mgr.Add(certificates),
		mgr.AddHealthzCheck("process", healthz.Ping),
		mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// describeOperator reads the image from the pod, so that whatever rewrites it moves the gateways too.
func describeOperator(ctx context.Context, reader client.Reader, key client.ObjectKey) (controllers.Operator, error) {
	var pod corev1.Pod
	if err := reader.Get(ctx, key, &pod); err != nil {
		return controllers.Operator{}, fmt.Errorf("reading the operator's own pod: %w", err)
	}
	for _, container := range pod.Spec.Containers {
		if container.Name == "operator" {
			return controllers.Operator{
				Namespace: pod.Namespace, ServiceAccount: pod.Spec.ServiceAccountName,
				Image: container.Image, PullPolicy: container.ImagePullPolicy,
			}, nil
		}
	}
	return controllers.Operator{}, fmt.Errorf("pod %s has no container named operator", key)
}

// newPodLogger logs JSON for the cluster's collector, and has the Kubernetes libraries do the same.
func newPodLogger() *slog.Logger {
	handler := slog.NewJSONHandler(os.Stderr, nil)
	log.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLogger(logr.FromSlogHandler(handler))
	return slog.New(handler)
}
