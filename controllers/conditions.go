package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/runtime/protocol/status"
)

// maxMessageLength is in characters. A limit is needed because a message may quote text from a
// tenant or a tool server.
const maxMessageLength = 2000

// condition is the status, reason and message to record for a condition type.
type condition struct {
	status          metav1.ConditionStatus
	reason, message string
}

func isTrue(reason, message string) condition {
	return condition{metav1.ConditionTrue, reason, message}
}

func isFalse(reason, message string) condition {
	return condition{metav1.ConditionFalse, reason, message}
}

var notObserved = condition{metav1.ConditionUnknown, v1alpha1.ReasonNotObserved, decide.NotObservedMessage}

// setCondition records a condition for the observed generation. The transition time changes only
// when the status does.
func setCondition(observed *v1alpha1.Observed, conditionType string, value condition) {
	meta.SetStatusCondition(&observed.Conditions, metav1.Condition{
		Type: conditionType, Status: value.status, Reason: value.reason, Message: fmt.Sprintf("%.*s", maxMessageLength, value.message),
		ObservedGeneration: observed.ObservedGeneration,
	})
}

// currentCondition returns the recorded condition, if there is one for the observed generation.
func currentCondition(observed *v1alpha1.Observed, conditionType string) (condition, bool) {
	c := meta.FindStatusCondition(observed.Conditions, conditionType)
	if c == nil || c.ObservedGeneration != observed.ObservedGeneration {
		return condition{}, false
	}
	return condition{c.Status, c.Reason, c.Message}, true
}

// keepCondition leaves a condition unchanged if it describes the observed generation, and otherwise
// sets it to Unknown.
func keepCondition(observed *v1alpha1.Observed, conditionType string) {
	if _, found := currentCondition(observed, conditionType); !found {
		setCondition(observed, conditionType, notObserved)
	}
}

const (
	// fillingPercent is the volume usage at which the Station reports VolumeFilling.
	fillingPercent  = 80
	freeSpaceAdvice = "raise spec.storage.volume.size, or shorten spec.audit.retention"
)

// inPercent scales a volume's figures to whole percentages. The byte counts change with every call,
// and each change would trigger a reconcile.
func inPercent(volume status.Volume) *status.Volume {
	free := min(max(float64(volume.AvailableBytes)/float64(volume.CapacityBytes), 0), 1)
	return &status.Volume{CapacityBytes: 100, AvailableBytes: 100 - int64(100-100*free), Full: volume.Full}
}

// setStorage sets the StorageAvailable condition. The last value is kept while no gateway reports,
// for example when a pod cannot start.
func (s statuses) setStorage(observed *v1alpha1.Observed) {
	switch {
	case s.Bundle != nil && s.Bundle.Station.Spec.Storage.Postgres != nil:
		meta.RemoveStatusCondition(&observed.Conditions, v1alpha1.ConditionStorageAvailable)
	case s.report != nil && s.report.Volume != nil:
		setCondition(observed, v1alpha1.ConditionStorageAvailable, storageCondition(s.report.Volume))
	}
}

// storageCondition expects a volume that inPercent has scaled.
func storageCondition(volume *status.Volume) condition {
	switch used := volume.CapacityBytes - volume.AvailableBytes; {
	case volume.Full:
		return isFalse(v1alpha1.ReasonVolumeFull, "the volume is full, so new writes are refused: "+freeSpaceAdvice)
	case used >= fillingPercent:
		return isFalse(v1alpha1.ReasonVolumeFilling, fmt.Sprintf("%d%% of the volume is in use: %s", used, freeSpaceAdvice))
	default:
		return isTrue(v1alpha1.ReasonEnoughSpace, fmt.Sprintf("less than %d%% of the volume is in use", fillingPercent))
	}
}
