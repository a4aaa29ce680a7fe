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

const censusTimeout = 5 * time.Second

var (
	objectsMetric = prometheus.NewDesc("convoy_operator_objects",
		"Stations, Skills and Playbooks, by the status and the reason of their Ready condition.", []string{"kind", "ready", "reason"}, nil)
	stationsMetric = prometheus.NewDesc("convoy_operator_stations", "Stations, by the mode in force.", []string{"mode"}, nil)
)

// Census counts the cached objects at each scrape. No label names a tenant, so a thousand tenants
// make no more series than one.
type Census struct {
	Reader client.Reader
	// Elected closes on the leader. The others count nothing, so a sum over pods is right.
	Elected <-chan struct{}
}

// Describe is part of prometheus.Collector.
func (Census) Describe(out chan<- *prometheus.Desc) {
	out <- objectsMetric
	out <- stationsMetric
}

// Collect is part of prometheus.Collector.
func (c Census) Collect(out chan<- prometheus.Metric) {
	select {
	case <-c.Elected:
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), censusTimeout)
	defer cancel()
	var (
		stations  v1alpha1.StationList
		skills    v1alpha1.SkillList
		playbooks v1alpha1.PlaybookList
	)
	shared := client.UnsafeDisableDeepCopy
	if err := errors.Join(c.Reader.List(ctx, &stations, shared), c.Reader.List(ctx, &skills, shared), c.Reader.List(ctx, &playbooks, shared)); err != nil {
		out <- prometheus.NewInvalidMetric(objectsMetric, err)
		return
	}

	objects, modes := map[[3]string]float64{}, map[string]float64{}
	tally := func(kind string, generation int64, observed v1alpha1.Observed) {
		ready := meta.FindStatusCondition(observed.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != generation {
			ready = &metav1.Condition{Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonNotObserved}
		}
		objects[[3]string{kind, string(ready.Status), ready.Reason}]++
	}
	for _, station := range stations.Items {
		tally(v1alpha1.KindStation, station.Generation, station.Status.Observed)
		modes[cmp.Or(station.Status.Guidance.MaxMode, string(calibration.Observe))]++
	}
	for _, skill := range skills.Items {
		tally(v1alpha1.KindSkill, skill.Generation, skill.Status.Observed)
	}
	for _, playbook := range playbooks.Items {
		tally(v1alpha1.KindPlaybook, playbook.Generation, playbook.Status.Observed)
	}
	for labels, n := range objects {
		out <- prometheus.MustNewConstMetric(objectsMetric, prometheus.GaugeValue, n, labels[:]...)
	}
	for mode, n := range modes {
		out <- prometheus.MustNewConstMetric(stationsMetric, prometheus.GaugeValue, n, mode)
	}
}
