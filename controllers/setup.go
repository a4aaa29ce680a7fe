// Package controllers reconciles Stations. It compiles each station into a bundle, applies the
// objects that serve it, polls the gateway for its evidence, and writes the status of Stations,
// Skills and Playbooks.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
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
	"convoy.dev/convoy/internal/stationobjects"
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
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete

const (
	workers = 8
	// maxRetryDelay is the longest wait for a change that produces no watch event, such as the
	// deletion of an object that belongs to another owner.
	maxRetryDelay = 10 * time.Second
)

// Operator describes the operator's own pod and settings.
type Operator struct {
	Namespace, ServiceAccount string
	// Image is also the image of the gateways. Tenants cannot choose it.
	Image      string
	PullPolicy corev1.PullPolicy
	// PullSecrets name Secrets that must exist in each station's namespace.
	PullSecrets []corev1.LocalObjectReference
	// TracesEndpoint, if set, is where gateways send their traces.
	TracesEndpoint string
	// Scraper selects the pods that may reach each gateway's admin port to scrape metrics. It is
	// ignored if it has no namespace.
	Scraper Pods
}

// Pods selects pods by namespace and labels.
type Pods struct {
	Namespace string
	Labels    map[string]string
}

// Validate returns an error if the namespace or the labels are not valid in a NetworkPolicy, or if
// there are labels but no namespace.
func (p Pods) Validate() error {
	if p.Namespace == "" && len(p.Labels) == 0 {
		return nil
	}
	if len(validation.IsDNS1123Label(p.Namespace)) > 0 {
		return fmt.Errorf("%q is not a valid namespace name", p.Namespace)
	}
	_, err := labels.ValidatedSelectorFromSet(p.Labels)
	return err
}

// TracesVariable is the environment variable that gives the operator and the gateways the address
// of the trace collector.
const TracesVariable = "OTEL_EXPORTER_OTLP_ENDPOINT"

// NewScheme returns a scheme with Convoy's kinds and the built-in Kubernetes kinds.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

func workloadKinds() []client.Object {
	return []client.Object{
		&corev1.ConfigMap{}, &corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}, &corev1.Service{},
		&networkingv1.NetworkPolicy{}, &corev1.PersistentVolumeClaim{}, &appsv1.Deployment{}, &corev1.Pod{},
		&policyv1.PodDisruptionBudget{},
	}
}

func convoyKinds() []client.Object {
	return []client.Object{&v1alpha1.Station{}, &v1alpha1.Skill{}, &v1alpha1.Playbook{}}
}

// CacheOptions restricts the cache to Convoy's kinds, and to other objects that have the operator's
// label. If no namespace is given, the cache watches all namespaces.
func CacheOptions(namespaces ...string) cache.Options {
	options := cache.Options{ByObject: map[client.Object]cache.ByObject{}, DefaultTransform: trimForCache}
	for _, kind := range workloadKinds() {
		options.ByObject[kind] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{labelManagedBy: fieldManager})}
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range namespaces {
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	return options
}

// trimForCache removes the metadata that other field managers keep on an object, which can double its size.
func trimForCache(cached any) (any, error) {
	object, ok := cached.(client.Object)
	if !ok {
		return cached, nil
	}
	object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != fieldManager || entry.Operation != metav1.ManagedFieldsOperationApply
	}))
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return object, nil
}

// Setup adds the controller to a manager. The manager's cache must use CacheOptions and stationobjects.Index.
func Setup(mgr manager.Manager, operator Operator) error {
	gateways := newPoller(mgr.GetClient(), operator)
	b := builder.ControllerManagedBy(mgr).Named("station").
		WatchesRawSource(source.Func(gateways.start)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, maxRetryDelay),
		})
	for _, kind := range convoyKinds() {
		b = b.Watches(kind, enqueue(stationobjects.StationOf))
	}
	// Map these by label, because neither a pod nor the claim has the Station as its owner.
	for _, kind := range workloadKinds() {
		b = b.Watches(kind, enqueue(func(object metav1.Object) client.ObjectKey {
			return client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[labelStation]}
		}))
	}
	return b.Complete(&reconciler{
		client: mgr.GetClient(), apiReader: mgr.GetAPIReader(), events: mgr.GetEventRecorder(fieldManager),
		operator: operator, gateways: gateways, debounce: &debouncer{pending: map[client.ObjectKey]pendingChange{}},
	})
}

func enqueue(stationOf func(metav1.Object) client.ObjectKey) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: stationOf(object)}}
	})
}
