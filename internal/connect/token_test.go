package connect_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"convoy.dev/convoy/internal/connect"
	"convoy.dev/convoy/test/issuer"
)

func TestATokenFileIsReadForEachCallInCommonEncodings(t *testing.T) {
	g, path := NewWithT(t), write(t, "first")
	token := connect.FromFile(path)
	g.Expect(token.Get(t.Context())).To(Equal("first"))
	for _, text := range []string{"ab\n", "\ufeffab\r\n", "\xff\xfea\x00b\x00\r\x00\n\x00"} {
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		g.Expect(token.Get(t.Context())).To(Equal("ab"))
	}
	for _, text := range []string{"", "hush\nhush"} {
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		g.Expect(token.Get(t.Context())).Error().To(MatchError("getting the token from " + path + ": it must be one line of text"))
	}
}

func TestACommandRunsAgainWhenItsTokenIsOldOrRefused(t *testing.T) {
	g, signer := NewWithT(t), issuer.Start(t)
	old, fresh := signer.Token("ana", "bank", -time.Hour), signer.Token("ana", "bank", time.Hour)
	path := write(t, old)
	token := connect.FromCommand("cat '" + path + "'")
	g.Expect(token.Get(t.Context())).To(Equal(old))
	for _, next := range []string{fresh, "third"} {
		g.Expect(os.WriteFile(path, []byte(next), 0o600)).To(Succeed())
		g.Expect(token.Get(t.Context())).To(Equal(fresh))
	}
	token.Invalidate()
	g.Expect(token.Get(t.Context())).To(Equal("third"))
	g.Expect(connect.FromCommand("echo half; exit 3").Get(t.Context())).Error().To(MatchError(ContainSubstring("exit status 3")))
}

func TestAServiceAccountsTokenIsForOneStation(t *testing.T) {
	g, env := NewWithT(t), &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute}
	config, err := env.Start()
	g.Expect(err).To(Succeed(), "run `make test`, or set KUBEBUILDER_ASSETS")
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	cluster := kubernetes.NewForConfigOrDie(config)
	accounts := cluster.CoreV1().ServiceAccounts("default")
	source := connect.FromServiceAccount(accounts, "agent", "convoy.dev/default/bank")
	g.Expect(source.Get(t.Context())).Error().To(MatchError(ContainSubstring(`"agent" not found`)))

	g.Expect(accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "agent"}}, metav1.CreateOptions{})).Error().To(Succeed())
	token, err := source.Get(t.Context())
	g.Expect(err).To(Succeed())
	for audience, user := range map[string]string{"convoy.dev/default/bank": "system:serviceaccount:default:agent", "convoy.dev/default/other": ""} {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{audience}}}
		g.Expect(cluster.AuthenticationV1().TokenReviews().Create(t.Context(), review, metav1.CreateOptions{})).To(HaveField("Status.User.Username", user))
	}
}
