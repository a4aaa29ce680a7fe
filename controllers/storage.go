package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/status"
)

const (
	// fillingPercent is how much of a volume is in use when its Station warns of it.
	fillingPercent = 80
	moreSpace      = "raise spec.storage.volume.size, or shorten spec.audit.retention"
)

// coarsened gives a volume in whole percent. Its bytes change with each call, which would cause a reconcile each time.
func coarsened(volume status.Volume) *status.Volume {
	free := min(max(float64(volume.AvailableBytes)/float64(volume.CapacityBytes), 0), 1)
	return &status.Volume{CapacityBytes: 100, AvailableBytes: 100 - int64(100-100*free), Full: volume.Full}
}

// storage sets StorageAvailable. What was last heard stands while no gateway reports, as when one cannot start.
func (s statuses) storage(observed *v1alpha1.Observed) {
	switch {
	case s.bundle != nil && s.bundle.Station.Spec.Storage.Postgres != nil:
		meta.RemoveStatusCondition(&observed.Conditions, v1alpha1.ConditionStorageAvailable)
	case s.report != nil && s.report.Volume != nil:
		set(observed, v1alpha1.ConditionStorageAvailable, spaceOn(s.report.Volume))
	}
}

// spaceOn takes a volume that has been coarsened.
func spaceOn(volume *status.Volume) finding {
	switch used := volume.CapacityBytes - volume.AvailableBytes; {
	case volume.Full:
		return no(v1alpha1.ReasonVolumeFull, "the volume is full, so new writes are refused: "+moreSpace)
	case used >= fillingPercent:
		return no(v1alpha1.ReasonVolumeFilling, fmt.Sprintf("%d%% of the volume is in use: %s", used, moreSpace))
	default:
		return yes(v1alpha1.ReasonEnoughSpace, fmt.Sprintf("less than %d%% of the volume is in use", fillingPercent))
	}
}
