package webhooks

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"convoy.dev/convoy/api/v1alpha1"
)

var admissions = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
	Name:    "convoy_operator_admission_seconds",
	Help:    "How long the webhook took to answer a request, by result: allowed, warned, denied or error.",
	Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, 1, 5},
}, []string{"kind", "result"})

func recordAdmission(request admission.Request, response admission.Response, took time.Duration) {
	kind := request.Kind.Kind
	if kind != v1alpha1.KindStation && kind != v1alpha1.KindSkill && kind != v1alpha1.KindPlaybook {
		kind = "other" // Any pod can call the webhook, and must not be able to create new series.
	}
	result := "error"
	switch {
	case response.Allowed && len(response.Warnings) > 0:
		result = "warned"
	case response.Allowed:
		result = "allowed"
	case response.Result.Code == http.StatusForbidden:
		result = "denied"
	}
	admissions.WithLabelValues(kind, result).Observe(took.Seconds())
}
