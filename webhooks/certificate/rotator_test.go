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

func newRotator(objects ...client.Object) *Rotator {
	return &Rotator{Client: fake.NewClientBuilder().WithObjects(objects...).Build(), Namespace: namespace}
}

func presented(r *Rotator) (*tls.Certificate, error) {
	var config tls.Config
	r.Configure(&config)
	return config.GetCertificate(nil)
}

// trustedLeaf verifies the presented certificate as the API server would, and returns it.
func trustedLeaf(t *testing.T, r *Rotator, now time.Time) *x509.Certificate {
	t.Helper()
	g, stored, roots := NewWithT(t), configuration(), x509.NewCertPool()
	g.Expect(r.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored)).To(Succeed())
	published := stored.Webhooks[0].ClientConfig.CABundle
	g.Expect(string(published)).NotTo(ContainSubstring("PRIVATE"))
	g.Expect(roots.AppendCertsFromPEM(published)).To(BeTrue())
	certificate, err := presented(r)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(certificate.Leaf.Verify(x509.VerifyOptions{
		DNSName: "convoy-webhook.convoy-system.svc", Roots: roots, CurrentTime: now,
	})).Error().NotTo(HaveOccurred())
	return certificate.Leaf
}

func syncAt(t *testing.T, r *Rotator, now time.Time) *x509.Certificate {
	t.Helper()
	NewWithT(t).Expect(r.Sync(t.Context(), now)).To(Succeed())
	return trustedLeaf(t, r, now)
}

func TestNothingIsServedBeforeItIsTrusted(t *testing.T) {
	g, r := NewWithT(t), newRotator()
	g.Expect(r.Sync(t.Context(), start)).To(MatchError(ContainSubstring("not found")))
	g.Expect(presented(r)).Error().To(MatchError(ContainSubstring("not ready")))
}

func TestRotationLeavesNoReplicaUntrusted(t *testing.T) {
	g, r := NewWithT(t), newRotator(configuration())
	lagging := &Rotator{Client: r.Client, Namespace: namespace}
	first, due := syncAt(t, r, start), start.Add(lifetime-renewBefore)
	g.Expect(syncAt(t, lagging, due.Add(-time.Minute))).To(Equal(first))

	g.Expect(syncAt(t, r, due)).To(Equal(first), "a new certificate is trusted before it is served")
	g.Expect(syncAt(t, r, due.Add(propagationDelay)).NotAfter).To(Equal(due.Add(lifetime)))
	g.Expect(trustedLeaf(t, lagging, due.Add(propagationDelay))).To(Equal(first))
}

func TestAnExpiredCertificateIsReplacedAtOnce(t *testing.T) {
	r, later := newRotator(configuration()), start.Add(2*lifetime)
	syncAt(t, r, start)
	NewWithT(t).Expect(syncAt(t, r, later).NotAfter).To(Equal(later.Add(lifetime)))
}

func TestADamagedSecretIsReplaced(t *testing.T) {
	syncAt(t, newRotator(configuration(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secretName}, Data: keyring{currentKey: []byte("damaged")},
	}), start)
}

func TestAReplacedConfigurationGetsTheSameCertificate(t *testing.T) {
	g, r := NewWithT(t), newRotator(configuration())
	first := syncAt(t, r, start)
	g.Expect(r.Client.Delete(t.Context(), configuration())).To(Succeed())
	g.Expect(r.Client.Create(t.Context(), configuration())).To(Succeed())
	g.Expect(syncAt(t, r, start)).To(Equal(first))
}

func TestRacingReplicasAgree(t *testing.T) {
	g, r := NewWithT(t), newRotator(configuration())
	other := &Rotator{Client: r.Client, Namespace: namespace}
	var (
		replicas sync.WaitGroup
		failures [2]error
	)
	for i, replica := range []*Rotator{r, other} {
		replicas.Go(func() { failures[i] = replica.Sync(t.Context(), start) })
	}
	replicas.Wait()
	g.Expect(failures).To(HaveEach(Succeed()))
	g.Expect(trustedLeaf(t, other, start)).To(Equal(trustedLeaf(t, r, start)))
}
