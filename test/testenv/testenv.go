// Package testenv gives a Ginkgo suite a real API server, with the install's own CRDs and roles.
package testenv

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega" //nolint:staticcheck // Gomega is written to be read this way.
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"convoy.dev/convoy/bundle"
	"convoy.dev/convoy/controllers"
)

// The install's names.
const (
	OperatorNamespace = "convoy-system"
	OperatorAccount   = "convoy-operator"
	OperatorUser      = "system:serviceaccount:" + OperatorNamespace + ":" + OperatorAccount
)

// patience is long, so that a loaded machine only makes a test slow.
const patience = 2 * time.Minute

// Cluster is an API server with no kubelet and no built-in controller. Its client is an admin's.
type Cluster struct {
	client.Client
	Config *rest.Config
	// configDir is the project's config folder.
	configDir string
}

// Start runs an API server until the suite ends. Call it from BeforeSuite.
func Start(configDir string) *Cluster {
	Expect(os.Getenv("KUBEBUILDER_ASSETS")).NotTo(BeEmpty(),
		"run `make test`, or set KUBEBUILDER_ASSETS to a folder that holds etcd and kube-apiserver")
	log.SetLogger(ginkgo.GinkgoLogr)
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	SetDefaultConsistentlyDuration(500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)

	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
		CRDInstallOptions: envtest.CRDInstallOptions{
			Paths: []string{filepath.Join(configDir, "crd", "bases")}, ErrorIfPathMissing: true, MaxTime: patience,
		},
	}
	env.ControlPlane.GetAPIServer().Configure().Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	ginkgo.DeferCleanup(env.Stop)
	config, err := env.Start()
	Expect(err).NotTo(HaveOccurred())

	c := &Cluster{Config: config, configDir: configDir}
	c.Client = NewClient(config)
	for _, file := range []string{"default/namespace.yaml", "rbac/role.yaml", "rbac/operator.yaml", "rbac/users.yaml"} {
		for _, object := range c.Manifests(file) {
			Expect(c.Create(context.Background(), object)).To(Succeed())
		}
	}
	return c
}

// Manifests reads the objects of a file under config.
func (c *Cluster) Manifests(file string) []*unstructured.Unstructured {
	text, err := os.Open(filepath.Join(c.configDir, file))
	Expect(err).NotTo(HaveOccurred())
	defer text.Close()
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(text); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		objects = append(objects, object)
	}
}

// As returns a configuration that has only this user's rights.
func (c *Cluster) As(user string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = user
	return config
}

// NewClient reads past any cache.
func NewClient(config *rest.Config) client.Client {
	scheme, err := controllers.NewScheme()
	Expect(err).NotTo(HaveOccurred())
	c, err := client.New(config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	return c
}

// NewNamespace makes a namespace that enforces the restricted Pod Security level.
func (c *Cluster) NewNamespace(ctx context.Context) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "tenant-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	Expect(c.Create(ctx, namespace)).To(Succeed())
	return namespace.Name
}

// RunManager runs, until the suite ends, a manager with the operator's cache and what setup adds.
func (c *Cluster) RunManager(config *rest.Config, options manager.Options, setup func(manager.Manager) error) {
	options.Scheme, options.Cache = c.Scheme(), controllers.CacheOptions()
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	mgr, err := manager.New(config, options)
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(logr.NewContext(context.Background(), ginkgo.GinkgoLogr))
	stopped := make(chan error, 1)
	Expect(bundle.Index(ctx, mgr.GetFieldIndexer())).To(Succeed())
	Expect(setup(mgr)).To(Succeed())
	go func() { stopped <- mgr.Start(ctx) }()
	ginkgo.DeferCleanup(func() error {
		stop()
		return <-stopped
	})
}
