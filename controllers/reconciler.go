package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/internal/stationobjects"
)

// cacheLag is the wait after a write that was decided on a stale read.
const cacheLag = 100 * time.Millisecond

type reconciler struct {
	client   client.Client
	live     client.Reader
	events   events.EventRecorder
	operator Operator
	gateways *observer
	bursts   bursts
}

// Reconcile takes one station, with its Skills and Playbooks, whether or not the Station exists.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	in, err := stationobjects.Gather(ctx, r.client, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if in.Station == nil {
		r.gateways.forget(key)
		r.bursts.forget(key)
		return retryIfStale(r.writeStatuses(ctx, in, state{choice: choose(in, nil)}))
	}

	s, err := r.serve(ctx, in)
	if apierrors.IsConflict(err) {
		return retryIfStale(err)
	}
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return reconcile.Result{}, nil // The Station is about to go too.
	}
	if s.settling > 0 && err == nil {
		return reconcile.Result{RequeueAfter: s.settling}, nil
	}
	if err != nil {
		s.runtime = applyFailure(err)
	}
	if statusErr := r.writeStatuses(ctx, in, s); statusErr != nil {
		return retryIfStale(statusErr)
	}
	if s.runtime.reason == v1alpha1.ReasonNameTaken || s.starting && err == nil {
		// Neither a foreign object nor the admin Secret is watched.
		return reconcile.Result{RequeueAfter: retryAtMost}, nil
	}
	return reconcile.Result{}, err
}

func retryIfStale(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: cacheLag}, nil
	}
	return reconcile.Result{}, err
}

// serve puts the station in service, and says how far it got, even with an error.
func (r *reconciler) serve(ctx context.Context, in compiler.Input) (state, error) {
	station, key := in.Station, client.ObjectKeyFromObject(in.Station)
	k := keeper{client: r.client, live: r.live, station: station}
	var (
		configMap  corev1.ConfigMap
		deployment appsv1.Deployment
		pods       corev1.PodList
	)
	if err := k.find(ctx, bundle.ConfigMapName(key.Name), &configMap); err != nil {
		return state{choice: choose(in, nil).unserved()}, err
	}
	// Neither of these two may keep the bundle from being written.
	readErr := errors.Join(
		k.find(ctx, gatewayName(key.Name), &deployment),
		r.client.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingLabels(podLabels(key.Name))),
	)

	lastGood := readBundle(ctx, &configMap)
	s := state{choice: choose(in, lastGood)}
	if s.settling = r.bursts.hold(key, s.choice, lastGood, time.Now()); s.settling > 0 {
		s.choice = narrowed(in, lastGood, s.findings)
	}
	w := newWorkload(r.operator, station, s.bundle, &deployment)
	f := w.fleet(pods.Items)
	if s.bundle == nil || len(f.serving) == 0 {
		r.gateways.forget(key)
		s.runtime = podFailure(s.bundle != nil, &deployment, pods.Items)
	} else {
		s.hearing = hear(r.gateways.latest(key, f.serving, s.revision), s.revision)
	}
	if s.starting = f.starting > 0; f.outdated > 0 {
		s.rollout = cmp.Or(hindrance(&deployment, pods.Items), "older pods are being replaced")
	}

	if s.bundle != nil {
		promoted := promote(station, s.bundle, lastGood, s.report)
		s.bundle.Mode = promoted.Mode
		// First, so that what takes rights away waits for no other object.
		if err := k.keepBundle(ctx, &configMap, w.configMap(s.bundle)); err != nil {
			return state{choice: s.unserved()}, err
		}
		s.promotion = &promoted
	}
	if readErr != nil || s.settling > 0 {
		return s, readErr
	}
	return s, k.keepWorkload(ctx, w, &deployment, s.starting || deployment.UID == "")
}

// readBundle returns nil if there is no last good bundle.
func readBundle(ctx context.Context, configMap *corev1.ConfigMap) *bundle.Bundle {
	if configMap.UID == "" {
		return nil
	}
	b, err := bundle.Decode(configMap.BinaryData[bundle.Key])
	if err != nil {
		log.FromContext(ctx).Error(err, "Passing over the last good bundle")
	}
	return b
}
