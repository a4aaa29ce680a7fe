package certificate

import (
	"crypto/tls"
	"crypto/x509"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const namespace = "convoy-system"

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func configuration() *admissionregistrationv1.ValidatingWebhookConfiguration {
	return &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: configurationName},
		Webhooks:   []admissionregistrationv1.ValidatingWebhook{{Name: "validate.convoy.dev"}},
	}
}

func newKeeper(objects ...client.Object) *Keeper {
	return &Keeper{Client: fake.NewClientBuilder().WithObjects(objects...).Build(), Namespace: namespace}
}

func presented(k *Keeper) (*tls.Certificate, error) {
	var config tls.Config
	k.Configure(&config)
	return config.GetCertificate(nil)
}

// trustedLeaf returns what the keeper presents, having checked it as the API server would.
func trustedLeaf(t *testing.T, k *Keeper, now time.Time) *x509.Certificate {
	t.Helper()
	g, stored, roots := NewWithT(t), configuration(), x509.NewCertPool()
	g.Expect(k.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored)).To(Succeed())
	published := stored.Webhooks[0].ClientConfig.CABundle
	g.Expect(string(published)).NotTo(ContainSubstring("PRIVATE"))
	g.Expect(roots.AppendCertsFromPEM(published)).To(BeTrue())
	certificate, err := presented(k)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(certificate.Leaf.Verify(x509.VerifyOptions{
		DNSName: "convoy-webhook.convoy-system.svc", Roots: roots, CurrentTime: now,
	})).Error().NotTo(HaveOccurred())
	return certificate.Leaf
}

func syncAt(t *testing.T, k *Keeper, now time.Time) *x509.Certificate {
	t.Helper()
	NewWithT(t).Expect(k.Sync(t.Context(), now)).To(Succeed())
	return trustedLeaf(t, k, now)
}

func TestNothingIsServedBeforeItIsTrusted(t *testing.T) {
	g, k := NewWithT(t), newKeeper()
	g.Expect(k.Sync(t.Context(), start)).To(MatchError(ContainSubstring("not found")))
	g.Expect(presented(k)).Error().To(MatchError(ContainSubstring("not ready")))
}

func TestRotationLeavesNoReplicaUntrusted(t *testing.T) {
	g, k := NewWithT(t), newKeeper(configuration())
	lagging := &Keeper{Client: k.Client, Namespace: namespace}
	first, due := syncAt(t, k, start), start.Add(lifetime-renewBefore)
	g.Expect(syncAt(t, lagging, due.Add(-time.Minute))).To(Equal(first))

	g.Expect(syncAt(t, k, due)).To(Equal(first), "a new certificate is trusted before it is served")
	g.Expect(syncAt(t, k, due.Add(introduction)).NotAfter).To(Equal(due.Add(lifetime)))
	g.Expect(trustedLeaf(t, lagging, due.Add(introduction))).To(Equal(first))
}

func TestAnExpiredCertificateIsReplacedAtOnce(t *testing.T) {
	k, later := newKeeper(configuration()), start.Add(2*lifetime)
	syncAt(t, k, start)
	NewWithT(t).Expect(syncAt(t, k, later).NotAfter).To(Equal(later.Add(lifetime)))
}

func TestADamagedSecretIsReplaced(t *testing.T) {
	syncAt(t, newKeeper(configuration(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secretName}, Data: keyring{currentKey: []byte("damaged")},
	}), start)
}

func TestAReplacedConfigurationGetsTheSameCertificate(t *testing.T) {
	g, k := NewWithT(t), newKeeper(configuration())
	first := syncAt(t, k, start)
	g.Expect(k.Client.Delete(t.Context(), configuration())).To(Succeed())
	g.Expect(k.Client.Create(t.Context(), configuration())).To(Succeed())
	g.Expect(syncAt(t, k, start)).To(Equal(first))
}

func TestRacingReplicasAgree(t *testing.T) {
	g, k := NewWithT(t), newKeeper(configuration())
	other := &Keeper{Client: k.Client, Namespace: namespace}
	var (
		replicas sync.WaitGroup
		failures [2]error
	)
	for i, replica := range []*Keeper{k, other} {
		replicas.Go(func() { failures[i] = replica.Sync(t.Context(), start) })
	}
	replicas.Wait()
	g.Expect(failures).To(HaveEach(Succeed()))
	g.Expect(trustedLeaf(t, other, start)).To(Equal(trustedLeaf(t, k, start)))
}
