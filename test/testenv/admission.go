package testenv

import (
	"context"
	"crypto/tls"
	"errors"

	. "github.com/onsi/gomega" //nolint:staticcheck // Gomega is designed for dot imports.
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"convoy.dev/convoy/test/loopback"
	"convoy.dev/convoy/test/testenv/fixture"
	"convoy.dev/convoy/webhooks"
	"convoy.dev/convoy/webhooks/certificate"
)

// FreePort returns a loopback port that nothing listens on.
func FreePort() int {
	address, err := loopback.Reserve()
	Expect(err).NotTo(HaveOccurred())
	return int(address.Port())
}

// RouteAdmission creates the chart's webhook configuration, with a Service that points to a free
// loopback port. It returns that port.
func (c *Cluster) RouteAdmission(ctx context.Context) int {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(c.webhook.Object, &configuration)).To(Succeed())
	port, service := FreePort(), configuration.Webhooks[0].ClientConfig.Service
	service.Port = new(int32(port))
	Expect(c.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
	})).To(Succeed())
	Expect(c.Create(ctx, &configuration)).To(Succeed())
	return port
}

// RunWebhook serves admission on the port until the suite ends, with the operator's real
// permissions and certificate. setup can add more to the manager.
func (c *Cluster) RunWebhook(port int, setup func(manager.Manager) error, namespaces ...string) {
	operator := c.As(OperatorUser)
	rotator := &certificate.Rotator{Client: NewClient(operator), Namespace: OperatorNamespace}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, TLSOpts: []func(*tls.Config){rotator.Configure}})
	c.RunManager(operator, manager.Options{WebhookServer: server}, func(mgr manager.Manager) error {
		webhooks.Setup(mgr, namespaces...)
		return errors.Join(mgr.Add(rotator), setup(mgr))
	}, namespaces...)
}

// Probe sends a valid create as a dry run.
func (c *Cluster) Probe(ctx context.Context, namespace string) error {
	return c.Create(ctx, fixture.Station(namespace), client.DryRunAll)
}
