// Package certificate creates and rotates the webhook's TLS certificate.
//
// Every replica does this, without leader election. The replicas share one Secret, and the API server
// accepts only one of two concurrent writes to it.
package certificate

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// These names must match the Helm chart.
const (
	secretName        = "convoy-webhook-tls"
	serviceName       = "convoy-webhook"
	configurationName = "convoy"
)

const (
	syncInterval  = 5 * time.Second
	retryInterval = time.Second
	syncTimeout   = 30 * time.Second
)

// Rotator rotates the certificate, and keeps it in sync in the Secret, in the webhook configuration
// and in this process.
type Rotator struct {
	// Client must not read from a cache, because the operator is not allowed to list these kinds.
	Client    client.Client
	Namespace string

	serving atomic.Pointer[tls.Certificate]
}

// Configure makes a TLS server present the current certificate. Until a certificate is in the
// webhook configuration's CA bundle, handshakes fail, and so does the readiness probe.
func (r *Rotator) Configure(config *tls.Config) {
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if certificate := r.serving.Load(); certificate != nil {
			return certificate, nil
		}
		return nil, errors.New("the webhook certificate is not ready")
	}
}

// Expiry returns a gauge of the time at which the served certificate expires.
func (r *Rotator) Expiry() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "convoy_operator_certificate_expiry_timestamp_seconds", Help: "When the webhook's certificate expires, or 0 if there is none.",
	}, func() float64 {
		if certificate := r.serving.Load(); certificate != nil {
			return float64(certificate.Leaf.NotAfter.Unix())
		}
		return 0
	})
}

// NeedLeaderElection returns false, because every replica serves the webhook.
func (*Rotator) NeedLeaderElection() bool { return false }

// Start calls Sync periodically until ctx is done.
func (r *Rotator) Start(ctx context.Context) error {
	for {
		wait := syncInterval
		if err := r.Sync(ctx, time.Now()); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Failed to sync the webhook certificate")
			wait = retryInterval
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
	}
}

// Sync renews the certificate if necessary, adds it to the CA bundle, and only then serves it.
func (r *Rotator) Sync(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	host := fmt.Sprintf("%s.%s.svc", serviceName, r.Namespace)
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, lostRace, func() error {
		// Read this before the Secret, so that a replica with an older keyring gets a conflict when it
		// updates the CA bundle.
		var configuration admissionregistrationv1.ValidatingWebhookConfiguration
		if err := r.Client.Get(ctx, client.ObjectKey{Name: configurationName}, &configuration); err != nil {
			return err
		}
		ring, err := r.ensureKeyring(ctx, host, now)
		if err != nil {
			return err
		}
		if err := r.updateCABundle(ctx, &configuration, ring.trusted(host, now)); err != nil {
			return err
		}
		r.serving.Store(ring.serving(host, now))
		return nil
	})
}

func (r *Rotator) ensureKeyring(ctx context.Context, host string, now time.Time) (keyring, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: secretName}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() (err error) {
		if ring := keyring(secret.Data); ring.needsRenewal(host, now) {
			secret.Data, err = ring.renewed(host, now)
		}
		return err
	})
	return secret.Data, err
}

func (r *Rotator) updateCABundle(ctx context.Context, configuration *admissionregistrationv1.ValidatingWebhookConfiguration, trusted []byte) error {
	changed := false
	for i := range configuration.Webhooks {
		target := &configuration.Webhooks[i].ClientConfig
		changed = changed || !bytes.Equal(target.CABundle, trusted)
		target.CABundle = trusted
	}
	if !changed {
		return nil
	}
	return r.Client.Update(ctx, configuration)
}
