package gitops

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/config"
	"convoy.dev/convoy/test/testenv"
)

var everyValue = map[string]any{
	"replicas": 3, "priorityClassName": "high", "nodeSelector": map[string]any{"pool": "system"}, "tolerations": []any{map[string]any{"operator": "Exists"}},
	"watchNamespaces": []string{"shop", "123"}, "certManager": true, "tracesEndpoint": "http://collector.invalid:4318",
	"imagePullSecrets": []any{map[string]any{"name": "registry"}},
	"metricsScraper":   map[string]any{"namespace": "monitoring", "podLabels": map[string]any{"app": "prometheus", "shard": "0"}},
}

var _ = DescribeTable("Helm renders the same bytes each time, and the objects of install.yaml", func(values map[string]any) {
	dir := GinkgoT().TempDir()
	chart, err := config.NewChart(config.DefaultImage)
	Expect(err).NotTo(HaveOccurred())
	for path, content := range chart {
		write(dir, "chart/"+path, content)
	}
	written, err := json.Marshal(values)
	Expect(err).NotTo(HaveOccurred())
	template := []string{"template", "convoy", dir + "/chart", "-n", testenv.OperatorNamespace, "-f", write(dir, "values.json", written)}
	rendered := run("helm", template...)
	Expect(run("helm", template...)).To(Equal(rendered))
	Expect(testenv.Objects(rendered)).To(ConsistOf(testenv.Install(values)[1:]), "all but the Namespace")
},
	Entry("by default", map[string]any{}),
	Entry("with every value set", everyValue),
)

var _ = It("the API server accepts the operator's Deployment with every value set", func() {
	var deployment *unstructured.Unstructured
	for _, object := range testenv.Install(everyValue) {
		if object.GetKind() == "Deployment" {
			deployment = object
		}
	}
	deployment.SetName("every-value")
	Expect(cluster.Create(ctx, deployment, client.DryRunAll, client.FieldValidation("Strict"))).To(Succeed())
})

var _ = Describe("in namespaced mode", func() {
	It("the operator has no permissions in another namespace", func() {
		operator := testenv.NewClient(cluster.As(testenv.OperatorUser))
		Expect(operator.List(ctx, &corev1.PodList{}, client.InNamespace("default"))).To(MatchError(apierrors.IsForbidden, "forbidden"))
		Expect(operator.Create(ctx, &corev1.Secret{ObjectMeta: in("default", "token")})).To(MatchError(apierrors.IsForbidden, "forbidden"))
	})

	It("a Station in another namespace is denied, with the reason", func() {
		Expect(cluster.Probe(ctx, "default")).To(MatchError(ContainSubstring("watchNamespaces")))
	})
})
