package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

const collectTimeout = 5 * time.Second

var (
	objectsMetric = prometheus.NewDesc("convoy_operator_objects",
		"Stations, Skills and Playbooks, by the status and the reason of their Ready condition.", []string{"kind", "ready", "reason"}, nil)
	stationsMetric = prometheus.NewDesc("convoy_operator_stations", "Stations, by their current mode.", []string{"mode"}, nil)
)

// MetricsCollector is a Prometheus collector that counts the cached objects at each scrape. No label
// identifies a tenant, so the number of series does not grow with the number of tenants.
type MetricsCollector struct {
	Reader client.Reader
	// Elected is closed when this replica becomes the leader. Other replicas report nothing, so a
	// sum over all pods is correct.
	Elected <-chan struct{}
}

// Describe implements prometheus.Collector.
func (MetricsCollector) Describe(out chan<- *prometheus.Desc) {
	out <- objectsMetric
	out <- stationsMetric
}

// Collect implements prometheus.Collector.
func (c MetricsCollector) Collect(out chan<- prometheus.Metric) {
	select {
	case <-c.Elected:
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	var (
		stations  v1alpha1.StationList
		skills    v1alpha1.SkillList
		playbooks v1alpha1.PlaybookList
	)
	noCopy := client.UnsafeDisableDeepCopy
	if err := errors.Join(c.Reader.List(ctx, &stations, noCopy), c.Reader.List(ctx, &skills, noCopy), c.Reader.List(ctx, &playbooks, noCopy)); err != nil {
		out <- prometheus.NewInvalidMetric(objectsMetric, err)
		return
	}

	objects, modes := map[[3]string]float64{}, map[string]float64{}
	countObject := func(kind string, generation int64, observed v1alpha1.Observed) {
		ready := meta.FindStatusCondition(observed.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != generation {
			ready = &metav1.Condition{Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonNotObserved}
		}
		objects[[3]string{kind, string(ready.Status), ready.Reason}]++
	}
	for _, station := range stations.Items {
		countObject(v1alpha1.KindStation, station.Generation, station.Status.Observed)
		modes[cmp.Or(station.Status.Guidance.MaxMode, string(calibration.Observe))]++
	}
	for _, skill := range skills.Items {
		countObject(v1alpha1.KindSkill, skill.Generation, skill.Status.Observed)
	}
	for _, playbook := range playbooks.Items {
		countObject(v1alpha1.KindPlaybook, playbook.Generation, playbook.Status.Observed)
	}
	for labels, n := range objects {
		out <- prometheus.MustNewConstMetric(objectsMetric, prometheus.GaugeValue, n, labels[:]...)
	}
	for mode, n := range modes {
		out <- prometheus.MustNewConstMetric(stationsMetric, prometheus.GaugeValue, n, mode)
	}
}
