package controllers_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/controllers"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/test/testenv"
	"convoy.dev/convoy/test/testenv/fixture"
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reconciling")
}

const (
	image     = "registry.example.com/convoy:test"
	collector = "http://collector.invalid:4318"
)

var scraper = controllers.Pods{Namespace: "monitoring", Labels: map[string]string{"app.kubernetes.io/name": "prometheus"}}

var (
	cluster *testenv.Cluster
	ctx     = context.Background()
	writes  writeLog

	// Each spec gets a new namespace and these objects, which are not created yet.
	ns       string
	station  *v1alpha1.Station
	skill    *v1alpha1.Skill
	playbook *v1alpha1.Playbook
)

// The controller has only the permissions that the chart gives it. There is no webhook, so the specs
// can create any object that admission could have allowed with a warning.
var _ = BeforeSuite(func() {
	cluster = testenv.Start()
	config := cluster.As(testenv.OperatorUser)
	config.Wrap(writes.wrap)
	cluster.RunManager(config, manager.Options{}, func(mgr manager.Manager) error {
		return controllers.Setup(mgr, controllers.Operator{
			Namespace: testenv.OperatorNamespace, ServiceAccount: testenv.OperatorAccount, Image: image, PullPolicy: corev1.PullIfNotPresent,
			TracesEndpoint: collector, Scraper: scraper, PullSecrets: []corev1.LocalObjectReference{{Name: "registry"}},
		})
	})
})

var _ = BeforeEach(func() {
	ns = cluster.NewNamespace(ctx)
	station, skill, playbook = fixture.Station(ns), fixture.Skill(ns, "refund"), fixture.Playbook(ns, "return", "refund")
})

// writeLog records the operator's requests other than GET.
type writeLog struct {
	mu       sync.Mutex
	requests []string
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (l *writeLog) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method != http.MethodGet {
			l.mu.Lock()
			l.requests = append(l.requests, r.Method+" "+r.URL.Path)
			l.mu.Unlock()
		}
		return next.RoundTrip(r)
	})
}

// inNamespace returns the requests for the namespace of the running spec.
func (l *writeLog) inNamespace() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.requests), func(r string) bool { return !strings.Contains(r, "/"+ns+"/") })
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: ns, Name: name} }

func given(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Create(ctx, object)).To(Succeed())
	}
}

// current returns a function for Eventually that reads the object again, in place.
func current[T any, P interface {
	*T
	client.Object
}](object P) func() (P, error) {
	key := client.ObjectKeyFromObject(object)
	return func() (P, error) {
		var fresh T
		if err := cluster.Get(ctx, key, P(&fresh)); err != nil {
			return nil, err
		}
		*object = fresh
		return object, nil
	}
}

func edit(object client.Object, change func()) {
	GinkgoHelper()
	Expect(cluster.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	before := object.DeepCopyObject().(client.Object)
	change()
	Expect(cluster.Patch(ctx, object, client.MergeFrom(before))).To(Succeed())
}

// have matches an object that has this condition for its current generation.
func have(condition string, status metav1.ConditionStatus, reason string, message ...string) types.GomegaMatcher {
	return WithTransform(func(object client.Object) (conditions []metav1.Condition) {
		switch object := object.(type) {
		case *v1alpha1.Station:
			conditions = object.Status.Conditions
		case *v1alpha1.Skill:
			conditions = object.Status.Conditions
		case *v1alpha1.Playbook:
			conditions = object.Status.Conditions
		}
		return slices.DeleteFunc(slices.Clone(conditions), func(c metav1.Condition) bool {
			return c.Type != condition || c.ObservedGeneration != object.GetGeneration()
		})
	}, ConsistOf(And(
		HaveField("Status", status), HaveField("Reason", reason), HaveField("Message", MatchRegexp(strings.Join(message, ".*"))))))
}

func beServed() types.GomegaMatcher { return have("Ready", "True", "Serving") }

func stored() (*bundle.Bundle, error) {
	configMap, err := current(&corev1.ConfigMap{ObjectMeta: named("shop-bundle")})()
	if err != nil {
		return nil, err
	}
	return bundle.Decode(configMap.BinaryData[bundle.Key])
}

func deployment() (*appsv1.Deployment, error) {
	return current(&appsv1.Deployment{ObjectMeta: named("shop-gateway")})()
}

// events returns each of the operator's Events in the namespace as "Type Reason Name: note". The API server records
// Events of its own, for example when its repair loop meets a Service that is being created.
func events(g Gomega) []string {
	var list eventsv1.EventList
	g.Expect(cluster.List(ctx, &list, client.InNamespace(ns), client.MatchingFields{"reportingController": "convoy-operator"})).To(Succeed())
	var lines []string
	for _, e := range list.Items {
		lines = append(lines, e.Type+" "+e.Reason+" "+e.Regarding.Name+": "+e.Note)
	}
	return lines
}
