package webhooks_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"convoy.dev/convoy/test/testenv"
)

func TestWebhooks(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Admission")
}

var (
	cluster *testenv.Cluster
	ctx     = context.Background()

	// Each spec gets a new namespace, and an admin client whose warnings are recorded.
	ns       string
	admin    client.Client
	warnings warningLog
)

type warningLog []string

func (w *warningLog) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

var _ = BeforeSuite(func() {
	cluster = testenv.Start()
	port := cluster.RouteAdmission(ctx)
	By("failing closed while no operator answers")
	Eventually(cluster.Probe).WithArguments(ctx, "default").Should(MatchError(ContainSubstring("failed calling webhook")))
	cluster.RunWebhook(port, func(manager.Manager) error { return nil })
	Eventually(cluster.Probe).WithArguments(ctx, "default").Should(Succeed())

	config := rest.CopyConfig(cluster.Config)
	config.WarningHandlerWithContext = &warnings
	admin = testenv.NewClient(config)
})

var _ = BeforeEach(func() { ns, warnings = cluster.NewNamespace(ctx), nil })

// given creates objects that must be admitted, and ignores their warnings.
func given(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Create(ctx, object)).To(Succeed())
	}
}

// beDenied matches a 403 whose message contains each of these texts.
func beDenied(texts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{MatchError(apierrors.IsForbidden, "a 403")}
	for _, text := range texts {
		matchers = append(matchers, MatchError(ContainSubstring(text)))
	}
	return And(matchers...)
}
