package gitops

import (
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"convoy.dev/convoy/controllers"
	"convoy.dev/convoy/test/testenv/fixture"
)

var _ = It("kstatus and Argo CD report the correct health of each kind throughout a station's life", func() {
	const ns, working, healthy, degraded = "health", "InProgress Progressing", "Current Healthy", "InProgress Degraded"
	station, skill, playbook := fixture.Station(ns), fixture.Skill(ns, "refund"), fixture.Playbook(ns, "return", "refund")
	expect := func(object client.Object, reason, want string) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			g.Expect(readiness(object)()).To(HavePrefix(reason + ":"))
			g.Expect(stored(object)).To(WithTransform(health, Equal(want)))
		}).Should(Succeed())
	}
	// patch returns the object as it is stored, before the operator has seen it.
	patch := func(object client.Object, spec string, options ...client.PatchOption) *unstructured.Unstructured {
		GinkgoHelper()
		found, err := stored(object)
		Expect(err).NotTo(HaveOccurred())
		Expect(cluster.Patch(ctx, found, client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)), options...)).To(Succeed())
		return found
	}

	Expect(cluster.Create(ctx, playbook)).To(Succeed())
	expect(playbook, "UnknownStation", working)
	taken := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: station.Name}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	for _, object := range []client.Object{taken, skill, station} {
		Expect(cluster.Create(ctx, object)).To(Succeed())
	}
	expect(station, "NameTaken", degraded)
	Expect(cluster.Delete(ctx, taken)).To(Succeed())
	patch(station, `{"language": "fr"}`)
	expect(skill, "PodNotReady", working)

	cluster.RunGateway(GinkgoT().Context(), client.ObjectKeyFromObject(station), DeferCleanup)
	for object, change := range map[client.Object]string{station: `{"language": "en"}`, skill: `{"cognitive": {"objective": "repay"}}`, playbook: `{"goal": "repaid"}`} {
		expect(object, "Serving", healthy)
		Expect(health(patch(object, change, client.DryRunAll))).To(Equal(working), "an edit that is not yet served")
		unseen, err := stored(object)
		Expect(err).NotTo(HaveOccurred())
		unseen.SetName("new")
		unseen.SetResourceVersion("")
		Expect(cluster.Create(ctx, unseen, client.DryRunAll, client.FieldOwner("helm"))).To(Succeed())
		Expect(health(unseen)).To(Equal(working), "an object that is not yet served")
	}

	patch(skill, `{"suspend": true}`)
	expect(skill, "Suspended", healthy)
	patch(playbook, `{"tasks": [{"name": "refund", "skill": "refund", "kind": "nonesuch"}]}`, client.FieldOwner("helm"))
	expect(playbook, "UnknownKind", degraded)
	expect(station, "ServingLastGood", healthy)

	By("counting the same objects for Prometheus, only on the leader")
	elected, registry := make(chan struct{}), prometheus.NewPedanticRegistry()
	registry.MustRegister(controllers.MetricsCollector{Reader: client.NewNamespacedClient(cluster.Client, ns), Elected: elected})
	Expect(registry.Gather()).To(BeEmpty())
	close(elected)
	Expect(scrape(registry)).To(And(
		ContainSubstring(`convoy_operator_objects{kind="Playbook",ready="False",reason="UnknownKind"} 1`),
		ContainSubstring(`convoy_operator_stations{mode="observe"} 1`)))
	Expect(scrape(metrics.Registry)).To(ContainSubstring(`convoy_operator_admission_seconds_count{kind="Playbook",result="warned"}`))
})

func scrape(registry prometheus.Gatherer) string {
	response := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return response.Body.String()
}

// health returns the status from kstatus, followed by the status from Argo CD.
func health(object *unstructured.Unstructured) string {
	GinkgoHelper()
	result, err := kstatus.Compute(object)
	Expect(err).NotTo(HaveOccurred())

	// By default, Argo CD does not load the string library for a script.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	Expect(state.DoString(string(read("../../config/argocd/health.lua")))).To(Succeed())
	return result.Status.String() + " " + state.GetField(state.Get(-1), "status").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}
