package controllers

import (
	"cmp"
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
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// maxNoteBytes is the API server's limit on an Event's note.
const maxNoteBytes = 1024

func truncateNote(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxNoteBytes)], "")
}

// writeStatuses writes each status that has changed, and then records Events for the changes.
func (r *reconciler) writeStatuses(ctx context.Context, in compiler.Input, s state) error {
	all := newStatuses(s)
	var failures []error
	if station := in.Station; station != nil {
		was := station.Status.Guidance
		written, err := writeStatus(ctx, r, station, &station.Status, &station.Status.Observed, all.forStation(station))
		if written && s.promotion != nil {
			r.recordModeChanges(station, was, s.promotion)
		}
		failures = append(failures, err)
	}
	for i := range in.Playbooks {
		playbook := &in.Playbooks[i]
		_, err := writeStatus(ctx, r, playbook, &playbook.Status, &playbook.Status.Observed, all.forPlaybook(playbook))
		failures = append(failures, err)
	}
	for i := range in.Skills {
		skill := &in.Skills[i]
		_, err := writeStatus(ctx, r, skill, &skill.Status, &skill.Status.Observed, all.forSkill(skill))
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// writeStatus sets the object's status to next, and reports whether it had to write. status points
// into object, and observed points into status.
func writeStatus[S any](ctx context.Context, r *reconciler, object client.Object, status *S, observed *v1alpha1.Observed, next S) (bool, error) {
	if equality.Semantic.DeepEqual(*status, next) {
		return false, nil
	}
	before := observed.Conditions
	*status = next
	if err := r.client.Status().Update(ctx, object); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	for _, c := range observed.Conditions {
		was := meta.FindStatusCondition(before, c.Type)
		if needsAttention(c) && (was == nil || was.Reason != c.Reason) {
			r.events.Eventf(object, nil, corev1.EventTypeWarning, c.Reason, "Reconcile", "%s", truncateNote(c.Message))
		}
	}
	return true, nil
}

// needsAttention reports whether a condition shows a problem that will not go away by itself.
func needsAttention(c metav1.Condition) bool {
	switch c.Type {
	case v1alpha1.ConditionAccepted, v1alpha1.ConditionToolsResolved, v1alpha1.ConditionStorageAvailable, calibration.Stable:
		// UnknownStation is normal in the middle of an apply, and while a namespace is being deleted.
		return c.Status == metav1.ConditionFalse && c.Reason != string(compiler.UnknownStation)
	case v1alpha1.ConditionRuntimeAvailable:
		return c.Reason == v1alpha1.ReasonNameTaken || c.Reason == v1alpha1.ReasonApplyFailed
	default:
		return false
	}
}

func (r *reconciler) recordModeChanges(station *v1alpha1.Station, was v1alpha1.GuidanceStatus, now *decide.Promotion) {
	r.recordModeChange(station, "", calibration.Mode(was.MaxMode), now.ModeStatus)
	modes := map[string]calibration.Mode{}
	for _, choice := range was.Choices {
		modes[choice.Name] = calibration.Mode(choice.MaxMode)
	}
	for _, choice := range now.Choices {
		mode := calibration.ModeStatus{Mode: calibration.Mode(choice.MaxMode), Reason: choice.Reason, Message: choice.Message}
		r.recordModeChange(station, "the choice "+choice.Name+", ", modes[choice.Name], mode)
	}
}

func (r *reconciler) recordModeChange(station *v1alpha1.Station, prefix string, was calibration.Mode, now calibration.ModeStatus) {
	if was = cmp.Or(was, calibration.Observe); was == now.Mode {
		return
	}
	eventType, reason := corev1.EventTypeNormal, "Promoted"
	if was.AtLeast(now.Mode) {
		reason = "Demoted"
		if now.Mode == calibration.Observe && now.Reason != calibration.ReasonCeiling {
			eventType = corev1.EventTypeWarning
		}
	}
	r.events.Eventf(station, nil, eventType, reason, "SetMode", "%s", truncateNote(fmt.Sprintf("%sfrom %s to %s: %s", prefix, was, now.Mode, now.Message)))
}
