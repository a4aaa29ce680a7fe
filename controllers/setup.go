// Package controllers runs each Station: it compiles the station into a bundle, keeps the objects
// that serve it, reads the gateway's evidence, and writes the status of all three kinds.
package controllers

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/bundle"
)

// +kubebuilder:rbac:groups=convoy.dev,resources=stations;skills;playbooks,verbs=get;list;watch
// +kubebuilder:rbac:groups=convoy.dev,resources=stations/status;skills/status;playbooks/status,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps;services;serviceaccounts;persistentvolumeclaims,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups="",namespace=convoy-system,resources=serviceaccounts/token,resourceNames=convoy-operator,verbs=create
// +kubebuilder:rbac:groups="",namespace=convoy-system,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=convoy-system,resources=leases,verbs=get;create;update

const (
	workers = 8
	// retryAtMost bounds the wait for what sends no event, such as the deletion of a foreign object.
	retryAtMost = 10 * time.Second
)

// Operator is what the operator knows of its own pod.
type Operator struct {
	Namespace, ServiceAccount string
	// Image is also the gateways'. Tenants cannot choose it.
	Image      string
	PullPolicy corev1.PullPolicy
}

// NewScheme knows the three kinds and the built-in ones.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

func workloadKinds() []client.Object {
	return []client.Object{
		&corev1.ConfigMap{}, &corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}, &corev1.Service{},
		&networkingv1.NetworkPolicy{}, &corev1.PersistentVolumeClaim{}, &appsv1.Deployment{}, &corev1.Pod{},
	}
}

func convoyKinds() []client.Object {
	return []client.Object{&v1alpha1.Station{}, &v1alpha1.Skill{}, &v1alpha1.Playbook{}}
}

// CacheOptions keeps the cache to Convoy's kinds, and to the other objects that bear its label.
func CacheOptions() cache.Options {
	byObject := map[client.Object]cache.ByObject{}
	for _, kind := range workloadKinds() {
		byObject[kind] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{labelManagedBy: fieldManager})}
	}
	for _, kind := range convoyKinds() {
		byObject[kind] = cache.ByObject{Transform: cache.TransformStripManagedFields()}
	}
	return cache.Options{ByObject: byObject}
}

// Setup adds the controller to a manager whose cache has CacheOptions and bundle.Index.
func Setup(mgr manager.Manager, operator Operator) error {
	gateways := newObserver(mgr.GetClient(), operator)
	b := builder.ControllerManagedBy(mgr).Named("station").
		WatchesRawSource(source.Func(gateways.start)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, retryAtMost),
		})
	for _, kind := range convoyKinds() {
		b = b.Watches(kind, enqueue(bundle.StationOf))
	}
	// By label, since neither a pod nor the claim has the Station as its owner.
	for _, kind := range workloadKinds() {
		b = b.Watches(kind, enqueue(func(object client.Object) client.ObjectKey {
			return client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[labelStation]}
		}))
	}
	return b.Complete(&reconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorder(fieldManager),
		operator: operator, gateways: gateways,
	})
}

func enqueue(stationOf func(client.Object) client.ObjectKey) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: stationOf(object)}}
	})
}
