// Package webhooks is the validating admission webhook for Stations, Skills and Playbooks. It reads
// the station's objects, asks package verdict for a decision, and checks the user's access to Secrets.
package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/stationobjects"
	"convoy.dev/convoy/webhooks/verdict"
)

// Setup registers the webhook for the three kinds. The manager's cache must use
// stationobjects.Index, and must watch the given namespaces, or all namespaces if none is given.
func Setup(mgr manager.Manager, namespaces ...string) {
	mgr.GetWebhookServer().Register("/validate", &admission.Webhook{
		Handler: &validator{cached: mgr.GetClient(), apiReader: mgr.GetAPIReader(), namespaces: namespaces},
	})
}

type validator struct {
	cached     client.Client
	apiReader  client.Reader
	namespaces []string
}

// Handle reports all denials in one response with status 403. It avoids 422, because Flux with
// force enabled would then delete the object and create it again.
func (v *validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	started := time.Now()
	response := v.admit(ctx, request)
	recordAdmission(request, response, time.Since(started))
	return response
}

func (v *validator) admit(ctx context.Context, request admission.Request) admission.Response {
	// If this object were allowed without checks, it would be served as soon as its namespace is watched,
	// with any Secret that it refers to.
	if len(v.namespaces) > 0 && !slices.Contains(v.namespaces, request.Namespace) {
		return admission.Denied(fmt.Sprintf("Convoy does not run in namespace %q: ask the cluster's administrator to add it to the chart's watchNamespaces", request.Namespace))
	}
	c, err := decode(request)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	result, err := v.judge(ctx, c)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	unreadable, err := v.unreadableSecrets(ctx, request.UserInfo, c)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	response := admission.Allowed("")
	if denials := slices.Concat(result.Denials, unreadable); len(denials) > 0 {
		response = admission.Denied(fmt.Sprintf("%s %q is refused:\n  %s", c.Kind, c.Object.GetName(), strings.Join(denials, "\n  ")))
	}
	return response.WithWarnings(result.Warnings...)
}

// judge trusts the cache only if the station compiles. Otherwise it reads from the API server,
// because an object that the change refers to may have been created a millisecond ago.
func (v *validator) judge(ctx context.Context, c verdict.Change) (verdict.Verdict, error) {
	key := stationobjects.StationOf(c.Object)
	if stored, err := stationobjects.Gather(ctx, v.cached, key); err == nil {
		if result := verdict.Judge(c, stored); result.Compiles {
			return result, nil
		}
	}
	stored, err := stationobjects.Gather(ctx, v.apiReader, key)
	if err != nil {
		return verdict.Verdict{}, err
	}
	return verdict.Judge(c, stored), nil
}

func decode(request admission.Request) (verdict.Change, error) {
	c := verdict.Change{Kind: request.Kind.Kind}
	switch c.Kind {
	case v1alpha1.KindStation:
		c.Object, c.Old = &v1alpha1.Station{}, &v1alpha1.Station{}
	case v1alpha1.KindSkill:
		c.Object, c.Old = &v1alpha1.Skill{}, &v1alpha1.Skill{}
	case v1alpha1.KindPlaybook:
		c.Object, c.Old = &v1alpha1.Playbook{}, &v1alpha1.Playbook{}
	default:
		return c, fmt.Errorf("kind %q is not a Convoy kind", c.Kind)
	}
	var options metav1.UpdateOptions // CreateOptions has the same fieldManager field.
	for target, raw := range map[any][]byte{c.Object: request.Object.Raw, c.Old: request.OldObject.Raw, &options: request.Options.Raw} {
		if len(raw) == 0 {
			continue
		}
		if err := json.Unmarshal(raw, target); err != nil {
			return c, fmt.Errorf("reading the %s: %w", c.Kind, err)
		}
	}
	c.FieldManager = options.FieldManager
	return c, nil
}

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
