package controllers_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/test/testenv/fixture"
)

// gateway is a fake of a station's pod. It watches the bundle with the pod's own permissions, and
// reports what a spec tells it to.
type gateway struct {
	pod *corev1.Pod

	mu     sync.Mutex
	report status.Report
	// frozen stops it from loading bundles. If answer is set, it handles requests for the report.
	frozen bool
	answer http.HandlerFunc
	// token is the last bearer token that it received.
	token string
}

// startGateway does the work of the Deployment controller and the kubelet.
func startGateway() *gateway {
	GinkgoHelper()
	g := &gateway{report: status.Report{Upstreams: []status.Upstream{{Name: "orders", Listed: true}}}}
	server := httptest.NewServer(g)
	DeferCleanup(server.Close)

	Eventually(deployment).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(max(station.Spec.Runtime.Replicas, 1)))))
	d, err := deployment()
	Expect(err).NotTo(HaveOccurred())
	g.pod = &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec}
	g.pod.Namespace, g.pod.GenerateName = ns, "shop-gateway-"
	g.pod.Spec.Containers[0].Ports[1].ContainerPort = int32(server.Listener.Addr().(*net.TCPAddr).Port)
	given(g.pod) // The namespace admits only restricted pods.

	api := corev1client.NewForConfigOrDie(cluster.As("system:serviceaccount:" + ns + ":" + g.pod.Spec.ServiceAccountName))
	watching, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	go bundle.Watch(watching, api, ns, fixture.Shop, func(b *bundle.Bundle, err error) {
		g.with(func() {
			if err == nil && !g.frozen {
				g.report.Revision, g.report.Mode = b.Revision(), b.Mode
			}
		})
	})

	g.pod.Status = corev1.PodStatus{PodIP: "127.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	Expect(cluster.Status().Update(ctx, g.pod)).To(Succeed())
	DeferCleanup(g.stop)
	return g
}

// serving creates the spec's objects, and returns once a gateway serves them.
func serving() *gateway {
	GinkgoHelper()
	given(skill, playbook, station)
	g := startGateway()
	Eventually(current(skill)).Should(beServed())
	Eventually(current(playbook)).Should(beServed())
	Eventually(current(station)).Should(beServed())
	return g
}

func (g *gateway) stop() {
	g.pod.Status.Conditions = nil
	Expect(cluster.Status().Update(ctx, g.pod)).To(Succeed())
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.with(func() {
		g.token = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if g.answer != nil {
			g.answer(w, r)
			return
		}
		_ = json.NewEncoder(w).Encode(g.report)
	})
}

func (g *gateway) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *gateway) counts(rooms, right, wrong int) {
	g.with(func() {
		g.report.Doors = []calibration.Evidence{{Door: calibration.SeekGuidance, Rooms: rooms, Right: right, Wrong: wrong}}
	})
}

func (g *gateway) mode() (mode calibration.Mode) {
	g.with(func() { mode = g.report.Mode })
	return mode
}
