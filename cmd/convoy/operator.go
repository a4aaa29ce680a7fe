package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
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
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"convoy.dev/convoy/controllers"
	"convoy.dev/convoy/internal/stationobjects"
	"convoy.dev/convoy/webhooks"
	"convoy.dev/convoy/webhooks/certificate"
)

// operatorPod holds the flags that the install manifest passes to the operator.
type operatorPod struct {
	client.ObjectKey
	watched                  []string
	scraper                  controllers.Pods
	certDir                  string
	webhook, metrics, health string
}

func newOperatorCommand() *cobra.Command {
	var pod operatorPod
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run the controller and the webhooks, as the install's Deployment does",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return pod.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&pod.Namespace, "namespace", "", "the namespace of the operator's own pod")
	flags.StringVar(&pod.Name, "pod", "", "the operator's own pod, whose image the gateways run")
	flags.StringSliceVar(&pod.watched, "watch-namespace", nil, "a namespace to watch for stations (default: all)")
	flags.StringVar(&pod.scraper.Namespace, "scraper-namespace", "", "the namespace of the pods that scrape the gateways' metrics")
	flags.StringToStringVar(&pod.scraper.Labels, "scraper-label", nil, "a label of those pods")
	flags.StringVar(&pod.certDir, "cert-dir", "", "a folder with the webhook's tls.crt and tls.key (default: the operator generates its own)")
	flags.StringVar(&pod.webhook, "webhook-listen", ":9443", "the address of the webhook")
	flags.StringVar(&pod.metrics, "metrics-listen", ":8080", "the address of the metrics")
	flags.StringVar(&pod.health, "health-listen", ":8081", "the address of the probes")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("namespace"), cmd.MarkFlagRequired("pod")))
	return cmd
}

func (p operatorPod) run(ctx context.Context) error {
	if err := p.scraper.Validate(); err != nil {
		return usagef("--scraper-namespace and --scraper-label: %w", err)
	}
	address, err := net.ResolveTCPAddr("tcp", p.webhook)
	if err != nil {
		return usagef("--webhook-listen: %w", err)
	}
	serving := webhook.Options{Port: address.Port, CertDir: p.certDir}
	if address.IP != nil {
		serving.Host = address.IP.String()
	}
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
	operator, err := describeOperator(ctx, uncached, p.ObjectKey)
	if err != nil {
		return err
	}
	operator.Scraper, operator.TracesEndpoint = p.scraper, os.Getenv(controllers.TracesVariable)

	certificates := &certificate.Rotator{Client: uncached, Namespace: p.Namespace}
	if p.certDir == "" {
		serving.TLSOpts = []func(*tls.Config){certificates.Configure}
	}
	mgr, err := manager.New(cluster, manager.Options{
		Scheme:                        scheme,
		Cache:                         controllers.CacheOptions(p.watched...),
		WebhookServer:                 webhook.NewServer(serving),
		Metrics:                       metricsserver.Options{BindAddress: p.metrics},
		HealthProbeBindAddress:        p.health,
		LeaderElection:                true,
		LeaderElectionID:              "convoy-operator",
		LeaderElectionNamespace:       p.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if p.certDir == "" {
		if err := errors.Join(mgr.Add(certificates), metrics.Registry.Register(certificates.Expiry())); err != nil {
			return err
		}
	}
	webhooks.Setup(mgr, p.watched...)
	if err := errors.Join(
		stationobjects.Index(ctx, mgr.GetFieldIndexer()),
		controllers.Setup(mgr, operator),
		metrics.Registry.Register(controllers.MetricsCollector{Reader: mgr.GetCache(), Elected: mgr.Elected()}),
		mgr.AddHealthzCheck("process", healthz.Ping),
		mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// describeOperator reads the image from the operator's own pod, so that anything that rewrites that image also
// applies to the gateways.
func describeOperator(ctx context.Context, reader client.Reader, key client.ObjectKey) (controllers.Operator, error) {
	var pod corev1.Pod
	if err := reader.Get(ctx, key, &pod); err != nil {
		return controllers.Operator{}, fmt.Errorf("reading the operator's own pod: %w", err)
	}
	for _, container := range pod.Spec.Containers {
		if container.Name == "operator" {
			return controllers.Operator{
				Namespace: pod.Namespace, ServiceAccount: pod.Spec.ServiceAccountName,
				Image: container.Image, PullPolicy: container.ImagePullPolicy, PullSecrets: pod.Spec.ImagePullSecrets,
			}, nil
		}
	}
	return controllers.Operator{}, fmt.Errorf("pod %s has no container named operator", key)
}

// newPodLogger returns a JSON logger for the cluster's log collector, and makes the Kubernetes libraries use
// it.
func newPodLogger() *slog.Logger {
	handler := slog.NewJSONHandler(os.Stderr, nil)
	log.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLogger(logr.FromSlogHandler(handler))
	return slog.New(handler)
}
