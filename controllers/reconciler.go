package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/internal/stationobjects"
)

// cacheLag is how long to wait for the cache to catch up after a write conflict.
const cacheLag = 100 * time.Millisecond

type reconciler struct {
	client    client.Client
	apiReader client.Reader
	events    events.EventRecorder
	operator  Operator
	gateways  *poller
	debounce  *debouncer
}

// Reconcile reconciles one station together with its Skills and Playbooks, even if the Station
// object does not exist.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	in, err := stationobjects.Gather(ctx, r.client, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if in.Station == nil {
		r.gateways.forget(key)
		r.debounce.forget(key)
		return retryIfStale(r.writeStatuses(ctx, in, state{Choice: decide.Choose(in, nil)}))
	}

	s, err := r.serve(ctx, in)
	switch {
	case apierrors.IsConflict(err):
		return retryIfStale(err)
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return reconcile.Result{}, nil // The Station is about to be deleted with its namespace.
	case s.debounceDelay > 0 && err == nil:
		return reconcile.Result{RequeueAfter: s.debounceDelay}, nil
	case errors.As(err, new(nameTakenError)):
		s.runtime = isFalse(v1alpha1.ReasonNameTaken, err.Error())
	case err != nil:
		s.runtime = isFalse(v1alpha1.ReasonApplyFailed, err.Error())
	}
	if statusErr := r.writeStatuses(ctx, in, s); statusErr != nil {
		return retryIfStale(statusErr)
	}
	if s.runtime.reason == v1alpha1.ReasonNameTaken || s.starting && err == nil {
		// Poll, because the controller watches neither objects of other owners nor the admin Secret.
		return reconcile.Result{RequeueAfter: maxRetryDelay}, nil
	}
	return reconcile.Result{}, err
}

func retryIfStale(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: cacheLag}, nil
	}
	return reconcile.Result{}, err
}

// serve writes the station's bundle and workload. The state that it returns is valid even with an
// error, and records how far it got.
func (r *reconciler) serve(ctx context.Context, in compiler.Input) (state, error) {
	station, key := in.Station, client.ObjectKeyFromObject(in.Station)
	a := applier{client: r.client, apiReader: r.apiReader, station: station}
	var (
		configMap  corev1.ConfigMap
		deployment appsv1.Deployment
		pods       corev1.PodList
	)
	if err := a.find(ctx, bundle.ConfigMapName(key.Name), &configMap); err != nil {
		return state{Choice: decide.Choice{Findings: decide.Choose(in, nil).Findings}}, err
	}
	// A failure of these reads must not prevent the bundle from being written.
	readErr := errors.Join(
		a.find(ctx, gatewayName(key.Name), &deployment),
		r.client.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingLabels(podLabels(key.Name))),
	)

	lastGood := readBundle(ctx, &configMap)
	s := state{Choice: decide.Choose(in, lastGood)}
	if s.debounceDelay = r.debounce.delay(key, s.Choice, lastGood, time.Now()); s.debounceDelay > 0 {
		s.Choice = decide.Fallback(in, lastGood, s.Findings)
	}
	w := newWorkload(r.operator, station, s.Bundle, &deployment)
	podStates := w.summarizePods(pods.Items)
	if s.Bundle == nil || len(podStates.serving) == 0 {
		r.gateways.forget(key)
		s.runtime = podFailure(s.Bundle != nil, &deployment, pods.Items)
	} else {
		s.replicaStatus = summarize(r.gateways.latest(key, podStates.serving, s.Revision), s.Revision)
	}
	if s.starting = podStates.starting > 0; podStates.outdated > 0 {
		s.rollout = cmp.Or(startFailure(&deployment, pods.Items), "older pods are being replaced")
	}

	if s.Bundle != nil {
		promoted := decide.Promote(station, s.Bundle, lastGood, s.report)
		s.Bundle.Mode, s.Bundle.ChoiceModes = promoted.Mode, promoted.ChoiceModes()
		// Write the bundle first, so that taking a permission away never waits for another object.
		if err := apply(ctx, a, &configMap, w.configMap(s.Bundle), corev1ac.ExtractConfigMap); err != nil {
			return state{Choice: decide.Choice{Findings: s.Findings}}, err
		}
		s.promotion = &promoted
	}
	if readErr != nil || s.debounceDelay > 0 {
		return s, readErr
	}
	return s, a.applyWorkload(ctx, w, &deployment, s.starting || deployment.UID == "")
}

// readBundle returns the last good bundle, or nil if there is none or it cannot be decoded.
func readBundle(ctx context.Context, configMap *corev1.ConfigMap) *bundle.Bundle {
	if configMap.UID == "" {
		return nil
	}
	b, err := bundle.Decode(configMap.BinaryData[bundle.Key])
	if err != nil {
		log.FromContext(ctx).Error(err, "Ignoring the last good bundle because it cannot be decoded")
	}
	return b
}
