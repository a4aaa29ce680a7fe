package testenv

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/gomega" //nolint:staticcheck // Gomega is designed for dot imports.
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/protocol/status"
)

// Gateway is a fake of a station's pod. Like the real one, it watches the bundle, compiles it and
// reports its revision.
type Gateway struct{ bundle atomic.Pointer[bundle.Bundle] }

// Bundle returns the bundle in service, or nil.
func (g *Gateway) Bundle() *bundle.Bundle { return g.bundle.Load() }

func (g *Gateway) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var report status.Report
	if b := g.Bundle(); b != nil {
		report.Revision = b.Revision()
	}
	_ = json.NewEncoder(w).Encode(report)
}

// RunGateway waits for a station's Deployment, and then acts as one of its pods until ctx is done.
func (c *Cluster) RunGateway(ctx context.Context, station client.ObjectKey, cleanup func(...any)) *Gateway {
	g := &Gateway{}
	server := httptest.NewServer(g)
	cleanup(func() error {
		server.Close()
		return nil
	})
	var deployment appsv1.Deployment
	Eventually(func() (*int32, error) {
		err := c.Get(ctx, client.ObjectKey{Namespace: station.Namespace, Name: station.Name + "-gateway"}, &deployment)
		return deployment.Spec.Replicas, err
	}).Should(HaveValue(BeNumerically(">", 0)))
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Namespace, pod.GenerateName = station.Namespace, deployment.Name
	pod.Spec.Containers[0].Ports[1].ContainerPort = int32(server.Listener.Addr().(*net.TCPAddr).Port)
	Expect(c.Create(ctx, pod)).To(Succeed())

	api := corev1client.NewForConfigOrDie(c.As("system:serviceaccount:" + pod.Namespace + ":" + pod.Spec.ServiceAccountName))
	go bundle.Watch(ctx, api, station.Namespace, station.Name, func(b *bundle.Bundle, err error) {
		if err != nil {
			return
		}
		if _, report := compiler.Compile(b.Input()); len(report.Refusals) == 0 {
			g.bundle.Store(b)
		}
	})
	pod.Status = corev1.PodStatus{PodIP: "127.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	Expect(c.Status().Update(ctx, pod)).To(Succeed())
	return g
}
