package controllers

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
)

// staleVersion is a resource version that no stored object has. An apply with this version can
// create an object, but cannot change one.
const staleVersion = "1"

type nameTakenError struct{ kind, name string }

func (e nameTakenError) Error() string {
	return fmt.Sprintf("%s %q already exists and does not belong to this station: remove it, or give the Station another name", e.kind, e.name)
}

// applier creates and updates the objects that belong to one station. It never modifies other objects.
type applier struct {
	client    client.Client
	apiReader client.Reader
	station   *v1alpha1.Station
}

// find reads one of the station's objects. It leaves into empty if the object does not exist, and
// returns a nameTakenError if it does not belong to the station.
func (a applier) find(ctx context.Context, name string, into client.Object) error {
	key := client.ObjectKey{Namespace: a.station.Namespace, Name: name}
	err := a.client.Get(ctx, key, into)
	if apierrors.IsNotFound(err) {
		err = a.apiReader.Get(ctx, key, into) // The cache holds only objects with the operator's label.
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if !a.owns(into) {
		return nameTakenError{kindOf(into), name}
	}
	return nil
}

func (a applier) owns(object client.Object) bool {
	if _, isClaim := object.(*corev1.PersistentVolumeClaim); isClaim {
		// The claim outlives the Station, and a later Station of the same name finds it by its labels.
		return object.GetLabels()[labelManagedBy] == fieldManager && object.GetLabels()[labelStation] == a.station.Name
	}
	return metav1.IsControlledBy(object, a.station)
}

// applyWorkload applies the Deployment and the objects that it needs. It stops at the first of
// those that fails, so that a pod never runs with the service account, Role or volume of another owner.
func (a applier) applyWorkload(ctx context.Context, w workload, deployment *appsv1.Deployment, needsToken bool) error {
	for _, step := range []func(context.Context, applier) error{
		ensure(&corev1.Service{}, w.service(), corev1ac.ExtractService),
		ensure(&corev1.ServiceAccount{}, w.serviceAccount(), corev1ac.ExtractServiceAccount),
		ensure(&rbacv1.Role{}, w.role(), rbacv1ac.ExtractRole),
		ensure(&rbacv1.RoleBinding{}, w.roleBinding(), rbacv1ac.ExtractRoleBinding),
		ensure(&networkingv1.NetworkPolicy{}, w.networkPolicy(), networkingv1ac.ExtractNetworkPolicy),
	} {
		if err := step(ctx, a); err != nil {
			return err
		}
	}
	var claim corev1.PersistentVolumeClaim
	if !w.canRoll() {
		if err := a.find(ctx, claimName(a.station.Name), &claim); err != nil {
			return err
		}
	}
	// The operator cannot read Secrets, so it tries to create this one whenever a pod could be waiting for it.
	if needsToken {
		if err := client.IgnoreAlreadyExists(a.client.Create(ctx, w.adminSecret())); err != nil {
			return fmt.Errorf("creating the admin Secret: %w", err)
		}
	}
	failures := a.applyBudget(ctx, w)
	if !w.canRoll() {
		// An existing claim that cannot be expanded is still usable, so it must not block the Deployment.
		err := apply(ctx, a, &claim, w.claim(&claim), corev1ac.ExtractPersistentVolumeClaim)
		if err != nil && claim.UID == "" {
			return err
		}
		failures = errors.Join(failures, err)
	}
	return errors.Join(failures, apply(ctx, a, deployment, w.deployment(), appsv1ac.ExtractDeployment))
}

// applyBudget applies the PodDisruptionBudget. With a single replica it deletes the budget, which
// could only block a node drain.
func (a applier) applyBudget(ctx context.Context, w workload) error {
	var budget policyv1.PodDisruptionBudget
	if w.replicas > 1 {
		return ensure(&budget, w.disruptionBudget(), policyv1ac.ExtractPodDisruptionBudget)(ctx, a)
	}
	err := a.client.Get(ctx, client.ObjectKey{Namespace: a.station.Namespace, Name: gatewayName(a.station.Name)}, &budget)
	if err == nil && a.owns(&budget) {
		err = a.client.Delete(ctx, &budget, client.Preconditions{UID: &budget.UID})
	}
	return client.IgnoreNotFound(err)
}

type configuration[C any] interface {
	runtime.ApplyConfiguration
	GetName() *string
	WithResourceVersion(string) C
}

// ensure returns a step that reads an object into stored, and then applies want.
func ensure[O client.Object, C configuration[C]](stored O, want C, extract func(O, string) (C, error)) func(context.Context, applier) error {
	return func(ctx context.Context, a applier) error {
		if err := a.find(ctx, *want.GetName(), stored); err != nil {
			return err
		}
		return apply(ctx, a, stored, want, extract)
	}
}

// apply writes want, unless the fields that the operator manages already match it. The write fails
// with a conflict if the object has changed or been created since stored was read.
func apply[O client.Object, C configuration[C]](ctx context.Context, a applier, stored O, want C, extract func(O, string) (C, error)) error {
	version := staleVersion
	if stored.GetUID() != "" {
		managed, err := extract(stored, fieldManager)
		if err != nil {
			return fmt.Errorf("reading %s %q: %w", kindOf(stored), stored.GetName(), err)
		}
		if equality.Semantic.DeepEqual(managed, want) {
			return nil
		}
		version = stored.GetResourceVersion()
	}
	if err := a.client.Apply(ctx, want.WithResourceVersion(version), client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s %q: %w", kindOf(stored), *want.GetName(), err)
	}
	return nil
}

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }
