// Package testenv runs a real API server for a Ginkgo suite, with the CRDs and roles from the Helm chart.
package testenv

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega" //nolint:staticcheck // Gomega is designed for dot imports.
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"convoy.dev/convoy/config"
	"convoy.dev/convoy/controllers"
	"convoy.dev/convoy/internal/stationobjects"
)

// These names must match the Helm chart.
const (
	OperatorNamespace = "convoy-system"
	OperatorAccount   = "convoy-operator"
	OperatorUser      = "system:serviceaccount:" + OperatorNamespace + ":" + OperatorAccount
)

// timeout is long, so that a busy machine makes a test slow and does not make it fail.
const timeout = 2 * time.Minute

// Cluster is an API server with no kubelet and no built-in controllers. Its client has admin permissions.
type Cluster struct {
	client.Client
	Config *rest.Config
	// Kubeconfig has admin permissions.
	Kubeconfig []byte
	// webhook is the chart's webhook configuration, which RouteAdmission creates.
	webhook *unstructured.Unstructured
}

// Start runs an API server with the chart's CRDs and roles until the suite ends. Call it from BeforeSuite.
func Start() *Cluster { return StartWith(nil, ginkgo.DeferCleanup) }

// StartWith is like Start, but takes the chart's values and a function that registers cleanups.
func StartWith(values map[string]any, cleanup func(...any)) *Cluster {
	Expect(os.Getenv("KUBEBUILDER_ASSETS")).NotTo(BeEmpty(),
		"run `make test`, or set KUBEBUILDER_ASSETS to a folder that holds etcd and kube-apiserver")
	log.SetLogger(ginkgo.GinkgoLogr)
	SetDefaultEventuallyTimeout(timeout)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	SetDefaultConsistentlyDuration(500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)

	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: timeout, ControlPlaneStopTimeout: timeout,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: timeout},
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").Set("service-cluster-ip-range", "10.0.0.0/16")
	c := &Cluster{}
	var objects []client.Object
	watched, _ := values["watchNamespaces"].([]string)
	for _, name := range watched {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for _, object := range Install(values) {
		switch object.GetKind() {
		case "CustomResourceDefinition":
			var definition apiextensionsv1.CustomResourceDefinition
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition)).To(Succeed())
			env.CRDs = append(env.CRDs, &definition)
		case "ValidatingWebhookConfiguration":
			c.webhook = object
		case "Service": // RouteAdmission creates its own Service.
		default:
			objects = append(objects, object)
		}
	}

	cleanup(env.Stop)
	var err error
	c.Config, err = env.Start()
	Expect(err).NotTo(HaveOccurred())
	c.Client, c.Kubeconfig = NewClient(c.Config), env.KubeConfig
	for _, object := range objects {
		Expect(c.Create(context.Background(), object)).To(Succeed())
	}
	return c
}

// Install renders the chart with these values.
func Install(values map[string]any) []*unstructured.Unstructured {
	chart, err := config.NewChart(config.DefaultImage)
	Expect(err).NotTo(HaveOccurred())
	text, err := chart.Render(OperatorNamespace, values)
	Expect(err).NotTo(HaveOccurred())
	return Objects(text)
}

// Objects reads a stream of YAML documents.
func Objects(text []byte) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// As returns a configuration that impersonates the user.
func (c *Cluster) As(user string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = user
	return config
}

// NewClient returns a client that has no cache.
func NewClient(config *rest.Config) client.Client {
	scheme, err := controllers.NewScheme()
	Expect(err).NotTo(HaveOccurred())
	c, err := client.New(config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	return c
}

// NewNamespace creates a namespace that enforces the restricted Pod Security level.
func (c *Cluster) NewNamespace(ctx context.Context) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "tenant-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	Expect(c.Create(ctx, namespace)).To(Succeed())
	return namespace.Name
}

// RunManager runs a manager with the operator's cache options until the suite ends. setup adds its components.
func (c *Cluster) RunManager(config *rest.Config, options manager.Options, setup func(manager.Manager) error, namespaces ...string) {
	options.Scheme, options.Cache = c.Scheme(), controllers.CacheOptions(namespaces...)
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	mgr, err := manager.New(config, options)
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(logr.NewContext(context.Background(), ginkgo.GinkgoLogr))
	stopped := make(chan error, 1)
	Expect(stationobjects.Index(ctx, mgr.GetFieldIndexer())).To(Succeed())
	Expect(setup(mgr)).To(Succeed())
	go func() { stopped <- mgr.Start(ctx) }()
	ginkgo.DeferCleanup(func() error {
		stop()
		return <-stopped
	})
}
