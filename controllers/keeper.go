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

// staleVersion belongs to no stored object. An apply that carries it can create, but never change.
const staleVersion = "1"

type nameTakenError struct{ kind, name string }

func (e nameTakenError) Error() string {
	return fmt.Sprintf("%s %q exists and is not this station's: remove it, or give the Station another name", e.kind, e.name)
}

// keeper writes a station's objects, and no others.
type keeper struct {
	client  client.Client
	live    client.Reader
	station *v1alpha1.Station
}

// find reads one of the station's objects, and leaves into empty if it does not exist.
func (k keeper) find(ctx context.Context, name string, into client.Object) error {
	key := client.ObjectKey{Namespace: k.station.Namespace, Name: name}
	err := k.client.Get(ctx, key, into)
	if apierrors.IsNotFound(err) {
		err = k.live.Get(ctx, key, into) // The cache does not see what others own.
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if !k.owns(into) {
		return nameTakenError{kindOf(into), name}
	}
	return nil
}

func (k keeper) owns(object client.Object) bool {
	if _, isClaim := object.(*corev1.PersistentVolumeClaim); isClaim {
		// The claim outlives the Station, and the next one of that name finds it by its labels.
		return object.GetLabels()[labelManagedBy] == fieldManager && object.GetLabels()[labelStation] == k.station.Name
	}
	return metav1.IsControlledBy(object, k.station)
}

func (k keeper) keepBundle(ctx context.Context, stored *corev1.ConfigMap, want *corev1ac.ConfigMapApplyConfiguration) error {
	return apply(ctx, k, stored, want, corev1ac.ExtractConfigMap)
}

// keepWorkload stops at the first failure, so that no pod runs under another's service account,
// with another's Role or on another's volume.
func (k keeper) keepWorkload(ctx context.Context, w workload, deployment *appsv1.Deployment, needsToken bool) error {
	var claim corev1.PersistentVolumeClaim
	for _, step := range []func() error{
		func() error { return ensure(ctx, k, &corev1.Service{}, w.service(), corev1ac.ExtractService) },
		func() error {
			return ensure(ctx, k, &corev1.ServiceAccount{}, w.serviceAccount(), corev1ac.ExtractServiceAccount)
		},
		func() error { return ensure(ctx, k, &rbacv1.Role{}, w.role(), rbacv1ac.ExtractRole) },
		func() error {
			return ensure(ctx, k, &rbacv1.RoleBinding{}, w.roleBinding(), rbacv1ac.ExtractRoleBinding)
		},
		func() error {
			return ensure(ctx, k, &networkingv1.NetworkPolicy{}, w.networkPolicy(), networkingv1ac.ExtractNetworkPolicy)
		},
		func() error {
			if w.rolls() {
				return nil
			}
			return k.find(ctx, claimName(k.station.Name), &claim)
		},
	} {
		if err := step(); err != nil {
			return err
		}
	}
	// The operator may not read Secrets, so it offers one whenever a pod could be waiting for it.
	if needsToken {
		if err := client.IgnoreAlreadyExists(k.client.Create(ctx, w.adminSecret())); err != nil {
			return fmt.Errorf("creating the admin Secret: %w", err)
		}
	}
	budgetErr := k.keepBudget(ctx, w)
	if w.rolls() {
		return errors.Join(budgetErr, apply(ctx, k, deployment, w.deployment(), appsv1ac.ExtractDeployment))
	}
	// A claim that cannot grow still serves, and must not hold the pod back.
	claimErr := apply(ctx, k, &claim, w.claim(&claim), corev1ac.ExtractPersistentVolumeClaim)
	if claimErr != nil && claim.UID == "" {
		return claimErr
	}
	return errors.Join(budgetErr, claimErr, apply(ctx, k, deployment, w.deployment(), appsv1ac.ExtractDeployment))
}

// keepBudget leaves a single replica with no budget, which could only hold up a node's drain.
func (k keeper) keepBudget(ctx context.Context, w workload) error {
	var budget policyv1.PodDisruptionBudget
	if w.replicas > 1 {
		return ensure(ctx, k, &budget, w.disruptionBudget(), policyv1ac.ExtractPodDisruptionBudget)
	}
	err := k.client.Get(ctx, client.ObjectKey{Namespace: k.station.Namespace, Name: gatewayName(k.station.Name)}, &budget)
	if err == nil && k.owns(&budget) {
		err = k.client.Delete(ctx, &budget, client.Preconditions{UID: &budget.UID})
	}
	return client.IgnoreNotFound(err)
}

type configuration[C any] interface {
	runtime.ApplyConfiguration
	GetName() *string
	WithResourceVersion(string) C
}

func ensure[O client.Object, C configuration[C]](ctx context.Context, k keeper, stored O, want C, extract func(O, string) (C, error)) error {
	if err := k.find(ctx, *want.GetName(), stored); err != nil {
		return err
	}
	return apply(ctx, k, stored, want, extract)
}

// apply writes want unless the fields that the operator manages already say the same. The write
// fails with a conflict if the object is no longer as it was found, absent included.
func apply[O client.Object, C configuration[C]](ctx context.Context, k keeper, stored O, want C, extract func(O, string) (C, error)) error {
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
	if err := k.client.Apply(ctx, want.WithResourceVersion(version), client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s %q: %w", kindOf(stored), *want.GetName(), err)
	}
	return nil
}

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }
