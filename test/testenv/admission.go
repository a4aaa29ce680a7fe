package testenv

import (
	"context"
	"crypto/tls"
	"errors"

	. "github.com/onsi/gomega" //nolint:staticcheck // Gomega is written to be read this way.
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"convoy.dev/convoy/test/loopback"
	"convoy.dev/convoy/webhooks"
	"convoy.dev/convoy/webhooks/certificate"
)

// FreePort returns a port of loopback that nothing listens on.
func FreePort() int {
	address, err := loopback.Reserve()
	Expect(err).NotTo(HaveOccurred())
	return int(address.Port())
}

// RouteAdmission stores the install's own webhook configuration. Only its Service differs: it
// names the port of loopback that is returned.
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

// RunWebhook serves admission on that port until the suite ends, with the operator's own rights and
// certificate, beside what setup adds.
func (c *Cluster) RunWebhook(port int, setup func(manager.Manager) error, namespaces ...string) {
	operator := c.As(OperatorUser)
	keeper := &certificate.Keeper{Client: NewClient(operator), Namespace: OperatorNamespace}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, TLSOpts: []func(*tls.Config){keeper.Configure}})
	c.RunManager(operator, manager.Options{WebhookServer: server}, func(mgr manager.Manager) error {
		webhooks.Setup(mgr, namespaces...)
		return errors.Join(mgr.Add(keeper), setup(mgr))
	}, namespaces...)
}

// Probe tries a valid write, and stores nothing.
func (c *Cluster) Probe(ctx context.Context, namespace string) error {
	return c.Create(ctx, Station(namespace), client.DryRunAll)
}
