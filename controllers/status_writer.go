package controllers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// longestNote is the API server's limit on an Event's note, in bytes.
const longestNote = 1024

func note(text string) string { return strings.ToValidUTF8(text[:min(len(text), longestNote)], "") }

// writeStatuses writes each status that has changed, and then the Events that tell of it.
func (r *reconciler) writeStatuses(ctx context.Context, in compiler.Input, s state) error {
	all := newStatuses(s)
	var failures []error
	if station := in.Station; station != nil {
		was := calibration.Mode(station.Status.Guidance.MaxMode)
		written, err := writeStatus(ctx, r, station, &station.Status, &station.Status.Observed, all.ofStation(station))
		if written && s.promotion != nil {
			r.announceMode(station, was, s.promotion.Verdict)
		}
		failures = append(failures, err)
	}
	for i := range in.Playbooks {
		playbook := &in.Playbooks[i]
		_, err := writeStatus(ctx, r, playbook, &playbook.Status, &playbook.Status.Observed, all.ofPlaybook(playbook))
		failures = append(failures, err)
	}
	for i := range in.Skills {
		skill := &in.Skills[i]
		_, err := writeStatus(ctx, r, skill, &skill.Status, &skill.Status.Observed, all.ofSkill(skill))
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// writeStatus stores next in the object's status, of which observed is a part.
func writeStatus[S any](ctx context.Context, r *reconciler, object client.Object, status *S, observed *v1alpha1.Observed, next S) (bool, error) {
	if equality.Semantic.DeepEqual(*status, next) {
		return false, nil
	}
	before := observed.Conditions
	*status = next
	if err := r.client.Status().Update(ctx, object); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	for _, condition := range observed.Conditions {
		was := meta.FindStatusCondition(before, condition.Type)
		if needsAttention(condition) && (was == nil || was.Reason != condition.Reason) {
			r.events.Eventf(object, nil, corev1.EventTypeWarning, condition.Reason, "Reconcile", "%s", note(condition.Message))
		}
	}
	return true, nil
}

// needsAttention picks the false conditions that time alone will not mend.
func needsAttention(condition metav1.Condition) bool {
	switch condition.Type {
	case v1alpha1.ConditionAccepted, v1alpha1.ConditionToolsResolved, v1alpha1.ConditionStorageAvailable, calibration.Stable:
		// A Station is also absent in mid-apply, and while its namespace is emptied.
		return condition.Status == metav1.ConditionFalse && condition.Reason != string(compiler.UnknownStation)
	case v1alpha1.ConditionRuntimeAvailable:
		return condition.Reason == v1alpha1.ReasonNameTaken || condition.Reason == v1alpha1.ReasonApplyFailed
	default:
		return false
	}
}

func (r *reconciler) announceMode(station *v1alpha1.Station, was calibration.Mode, now calibration.Verdict) {
	if was == "" {
		was = calibration.Observe
	}
	if was == now.Mode {
		return
	}
	eventType, reason := corev1.EventTypeNormal, "Promoted"
	if was.AtLeast(now.Mode) {
		reason = "Demoted"
		if now.Mode == calibration.Observe && now.Reason != calibration.ReasonCeiling {
			eventType = corev1.EventTypeWarning
		}
	}
	r.events.Eventf(station, nil, eventType, reason, "SetMode", "%s", note(fmt.Sprintf("from %s to %s: %s", was, now.Mode, now.Message)))
}
