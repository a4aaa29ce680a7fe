// Package certificate makes and rotates the webhooks' certificate.
//
// Every replica runs a Keeper, with no leader: they share one Secret, and the API server lets one
// of two racing writes through.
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
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// The names of the install's objects.
const (
	secretName        = "convoy-webhook-tls"
	serviceName       = "convoy-webhook"
	configurationName = "convoy"
)

const (
	syncEvery   = 5 * time.Second
	retryEvery  = time.Second
	syncTimeout = 30 * time.Second
)

// Keeper keeps a certificate in the Secret, in the webhook configuration and in this process.
type Keeper struct {
	// Client must not read from a cache: the operator may not list these kinds.
	Client    client.Client
	Namespace string

	serving atomic.Pointer[tls.Certificate]
}

// Configure makes a TLS server present the kept certificate. Until the API server has been told to
// trust one, handshakes fail, and so does the readiness probe.
func (k *Keeper) Configure(config *tls.Config) {
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if certificate := k.serving.Load(); certificate != nil {
			return certificate, nil
		}
		return nil, errors.New("the webhook certificate is not ready")
	}
}

// Expiry is a gauge of when the certificate being served expires.
func (k *Keeper) Expiry() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "convoy_operator_certificate_expiry_timestamp_seconds", Help: "When the webhook's certificate expires, or 0 with none.",
	}, func() float64 {
		if certificate := k.serving.Load(); certificate != nil {
			return float64(certificate.Leaf.NotAfter.Unix())
		}
		return 0
	})
}

// NeedLeaderElection is false, since every replica serves webhooks.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start keeps the certificate until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	for {
		pause := syncEvery
		if err := k.Sync(ctx, time.Now()); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Keeping the webhook certificate")
			pause = retryEvery
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// Sync renews the certificate if it is due, has it trusted, and only then serves it.
func (k *Keeper) Sync(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	host := fmt.Sprintf("%s.%s.svc", serviceName, k.Namespace)
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, lostRace, func() error {
		// Read before the Secret, so that a replica with an older keyring loses the race to publish.
		var configuration admissionregistrationv1.ValidatingWebhookConfiguration
		if err := k.Client.Get(ctx, client.ObjectKey{Name: configurationName}, &configuration); err != nil {
			return err
		}
		ring, err := k.freshKeyring(ctx, host, now)
		if err != nil {
			return err
		}
		if err := k.publish(ctx, &configuration, ring.trusted(host, now)); err != nil {
			return err
		}
		k.serving.Store(ring.serving(host, now))
		return nil
	})
}

func (k *Keeper) freshKeyring(ctx context.Context, host string, now time.Time) (keyring, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: secretName}}
	err := k.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if !keyring(secret.Data).due(host, now) {
		return secret.Data, nil
	}
	if secret.Data, err = keyring(secret.Data).renewed(host, now); err != nil {
		return nil, err
	}
	if secret.ResourceVersion == "" {
		err = k.Client.Create(ctx, secret)
	} else {
		err = k.Client.Update(ctx, secret)
	}
	return secret.Data, err
}

func (k *Keeper) publish(ctx context.Context, configuration *admissionregistrationv1.ValidatingWebhookConfiguration, trusted []byte) error {
	changed := false
	for i := range configuration.Webhooks {
		target := &configuration.Webhooks[i].ClientConfig
		changed = changed || !bytes.Equal(target.CABundle, trusted)
		target.CABundle = trusted
	}
	if !changed {
		return nil
	}
	return k.Client.Update(ctx, configuration)
}
