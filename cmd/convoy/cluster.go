package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// kubeFlags are the flags that select a cluster and a namespace, as in kubectl.
type kubeFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (k *kubeFlags) addKubeFlags(flags *pflag.FlagSet, namespaceUsage string) {
	flags.StringVarP(&k.overrides.Context.Namespace, "namespace", "n", "", namespaceUsage)
	flags.StringVar(&k.overrides.CurrentContext, "context", "", "the kubeconfig's context")
	flags.StringVar(&k.kubeconfig, "kubeconfig", "", "the kubeconfig file")
}

func (k *kubeFlags) hasKubeFlags() bool {
	return k.overrides.Context.Namespace+k.overrides.CurrentContext+k.kubeconfig != ""
}

// kubeClient is a client of the cluster that kubeFlags select.
type kubeClient struct {
	api       *corev1client.CoreV1Client
	config    *rest.Config
	namespace string
}

func (k *kubeFlags) newKubeClient() (cluster kubeClient, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &k.overrides)
	if cluster.config, err = kubeconfig.ClientConfig(); err != nil {
		return cluster, err
	}
	if cluster.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return cluster, err
	}
	cluster.api, err = corev1client.NewForConfig(cluster.config)
	return cluster, err
}

// tunnel forwards a local port to a station's pod until ctx ends, and reads the admin token if none is set. It
// cannot use the API server's proxy, which would drop the token and which the NetworkPolicy would block.
func (c *adminClient) tunnel(ctx context.Context) error {
	cluster, err := c.newKubeClient()
	if err != nil {
		return err
	}
	api, namespace := cluster.api, cluster.namespace
	pod, err := readyPod(ctx, api, namespace, c.station)
	if err != nil {
		return err
	}
	if c.token == "" {
		secret, err := api.Secrets(namespace).Get(ctx, c.station+"-admin", metav1.GetOptions{})
		if err != nil {
			return err
		}
		c.token = strings.TrimSpace(string(secret.Data["token"]))
	}
	port, err := forward(ctx, cluster.config, api.RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward"))
	c.url = fmt.Sprintf("http://127.0.0.1:%d", port)
	return err
}

func readyPod(ctx context.Context, api corev1client.CoreV1Interface, namespace, station string) (string, error) {
	service, err := api.Services(namespace).Get(ctx, station, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	if service.Spec.Selector["convoy.dev/station"] != station {
		return "", errors.New("the Service with that name does not belong to a station")
	}
	pods, err := api.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	if err != nil {
		return "", err
	}
	isReady := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, isReady) {
			return pod.Name, nil
		}
	}
	return "", errors.New("it has no ready pod")
}

// forward starts port forwarding and returns the local port. Like kubectl, it uses WebSocket if it can, and
// otherwise SPDY.
func forward(ctx context.Context, cluster *rest.Config, pod *rest.Request) (uint16, error) {
	transport, upgrader, err := spdy.RoundTripperFor(cluster)
	if err != nil {
		return 0, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(pod.URL(), cluster)
	if err != nil {
		return 0, err
	}
	dialer := portforward.NewFallbackDialerForStreaming(websocket,
		spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, pod.URL()),
		func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) })
	ready, failed := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(ctx, dialer, []string{"127.0.0.1"}, []string{"0:8081"}, ready, io.Discard, io.Discard)
	if err != nil {
		return 0, err
	}
	go func() { failed <- forwarder.ForwardPorts() }()
	select {
	case err := <-failed:
		return 0, errors.Join(err, ctx.Err())
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return 0, err
	}
	return ports[0].Local, nil
}
