// Package gitops tests the whole operator against a real API server, with the tools that deliver
// changes to it, and measures it. The specs that need kubectl or helm are skipped if those are missing.
package gitops

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"convoy.dev/convoy/controllers"
	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/testenv"
)

func TestGitOps(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "GitOps")
}

const image = "registry.example.com/convoy:test"

var (
	cluster    *testenv.Cluster
	kubeconfig string
	ctx        = context.Background()
)

// The operator runs in namespaced mode, with the permissions that the chart gives it in that mode.
var _ = BeforeSuite(func() {
	watched := []string{"flux", "kubectl", "kustomize", "helm", "health", lyon, leeds}
	cluster = testenv.StartWith(map[string]any{"watchNamespaces": watched}, DeferCleanup)
	cluster.RunWebhook(cluster.RouteAdmission(ctx), func(mgr manager.Manager) error {
		return controllers.Setup(mgr, controllers.Operator{
			Namespace: testenv.OperatorNamespace, ServiceAccount: testenv.OperatorAccount, Image: image, PullPolicy: "IfNotPresent",
		})
	}, watched...)
	Eventually(cluster.Probe).WithArguments(ctx, lyon).Should(Succeed())
	kubeconfig = write(GinkgoT().TempDir(), "kubeconfig", cluster.Kubeconfig)
})

func write(dir, name string, content []byte) string {
	GinkgoHelper()
	path := filepath.Join(dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
	return path
}

// run runs a program from KUBEBUILDER_ASSETS or from PATH, and returns its standard output.
func run(program string, args ...string) []byte {
	GinkgoHelper()
	path := need.Program(GinkgoT(), os.Getenv("KUBEBUILDER_ASSETS"), program)
	cmd := exec.Command(path, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Dir(kubeconfig)), GinkgoWriter
	out, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred(), "%s %v", program, args)
	return out
}

// stored reads an object as a GitOps tool does, without Convoy's Go types.
func stored(object client.Object) (*unstructured.Unstructured, error) {
	kind, err := apiutil.GVKForObject(object, cluster.Scheme())
	if err != nil {
		return nil, err
	}
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(kind)
	return found, cluster.Get(ctx, client.ObjectKeyFromObject(object), found)
}

// readiness returns a function for Eventually that reads the reason and the message of an object's
// Ready condition.
func readiness(object client.Object) func() (string, error) {
	return func() (string, error) {
		found, err := stored(object)
		if err != nil {
			return "", err
		}
		conditions, _, err := unstructured.NestedSlice(found.Object, "status", "conditions")
		for _, entry := range conditions {
			if c := entry.(map[string]any); c["type"] == "Ready" && c["observedGeneration"] == found.GetGeneration() {
				return fmt.Sprintf("%s: %s", c["reason"], c["message"]), nil
			}
		}
		return "", err
	}
}
