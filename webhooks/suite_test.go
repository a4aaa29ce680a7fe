package webhooks_test

import (
	"context"
	"crypto/tls"
	"net"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"convoy.dev/convoy/test/testenv"
	"convoy.dev/convoy/webhooks"
	"convoy.dev/convoy/webhooks/certificate"
)

func TestWebhooks(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Admission")
}

var (
	cluster *testenv.Cluster
	ctx     = context.Background()

	// Each spec has a namespace of its own, and an admin whose warnings are kept.
	ns       string
	admin    client.Client
	warnings warningLog
)

type warningLog []string

func (w *warningLog) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// The API server reaches the webhook through the install's own configuration and certificate. Only
// the Service differs: it names this process.
var _ = BeforeSuite(func() {
	cluster = testenv.Start("../config")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	port := listener.Addr().(*net.TCPAddr).Port
	Expect(listener.Close()).To(Succeed())

	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	shipped := cluster.Manifests("webhook/webhook.yaml")
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(shipped[1].Object, &configuration)).To(Succeed())
	configuration.Webhooks[0].ClientConfig.Service.Port = new(int32(port))
	Expect(cluster.Create(ctx, &configuration)).To(Succeed())
	Expect(cluster.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: shipped[0].GetNamespace(), Name: shipped[0].GetName()},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
	})).To(Succeed())

	probe := func() error { return cluster.Create(ctx, testenv.Station("default"), client.DryRunAll) }
	By("failing closed while no operator answers")
	Eventually(probe).Should(MatchError(ContainSubstring("failed calling webhook")))

	operator := cluster.As(testenv.OperatorUser)
	keeper := &certificate.Keeper{Client: testenv.NewClient(operator), Namespace: testenv.OperatorNamespace}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, TLSOpts: []func(*tls.Config){keeper.Configure}})
	cluster.RunManager(operator, manager.Options{WebhookServer: server}, func(mgr manager.Manager) error {
		webhooks.Setup(mgr)
		return mgr.Add(keeper)
	})
	Eventually(probe).Should(Succeed())

	config := rest.CopyConfig(cluster.Config)
	config.WarningHandlerWithContext = &warnings
	admin = testenv.NewClient(config)
})

var _ = BeforeEach(func() { ns, warnings = cluster.NewNamespace(ctx), nil })

// given creates objects that must be admitted, and forgets their warnings.
func given(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Create(ctx, object)).To(Succeed())
	}
}

// beDenied matches a 403 whose message has each of these texts.
func beDenied(texts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{MatchError(apierrors.IsForbidden, "a 403")}
	for _, text := range texts {
		matchers = append(matchers, MatchError(ContainSubstring(text)))
	}
	return And(matchers...)
}
