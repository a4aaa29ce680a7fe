// Package webhooks is admission for Stations, Skills and Playbooks: it gathers the station's
// objects, calls the compiler, and sorts its findings into denials and warnings.
package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/stationobjects"
)

// gitOpsManagers dry-run a whole change first, and apply Playbooks before Skills.
var gitOpsManagers = []string{
	"kustomize-controller", "helm-controller", "helm", "argocd-controller", "argocd-application-controller",
}

// Setup serves admission for the three kinds. The manager's cache must have stationobjects.Index, and watch
// these namespaces, or all if there are none.
func Setup(mgr manager.Manager, namespaces ...string) {
	mgr.GetWebhookServer().Register("/validate", &admission.Webhook{
		Handler: &validator{cached: mgr.GetClient(), live: mgr.GetAPIReader(), namespaces: namespaces},
	})
}

type validator struct {
	cached     client.Client
	live       client.Reader
	namespaces []string
}

// Handle answers with every denial at once, and with 403: on a 422, Flux with force would delete
// the object and create it again.
func (v *validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	started := time.Now()
	response := v.answer(ctx, request)
	observe(request, response, time.Since(started))
	return response
}

func (v *validator) answer(ctx context.Context, request admission.Request) admission.Response {
	// Admitted unchecked, it would be served, with any Secret that it names, once its namespace is watched.
	if len(v.namespaces) > 0 && !slices.Contains(v.namespaces, request.Namespace) {
		return admission.Denied(fmt.Sprintf("Convoy does not run in namespace %q: have it added to the install's watchNamespaces", request.Namespace))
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
	if denials := slices.Concat(result.denials, unreadable); len(denials) > 0 {
		response = admission.Denied(fmt.Sprintf("%s %q is refused:\n  %s", c.kind, c.object.GetName(), strings.Join(denials, "\n  ")))
	}
	return response.WithWarnings(shorten(result.warnings)...)
}

// judge trusts the cache only when it finds no fault: what the object names may be a millisecond old.
func (v *validator) judge(ctx context.Context, c change) (verdict, error) {
	key := stationobjects.StationOf(c.object)
	if stored, err := stationobjects.Gather(ctx, v.cached, key); err == nil {
		if result := judge(c, stored); result.compiles {
			return result, nil
		}
	}
	stored, err := stationobjects.Gather(ctx, v.live, key)
	if err != nil {
		return verdict{}, err
	}
	return judge(c, stored), nil
}

func decode(request admission.Request) (change, error) {
	c := change{kind: request.Kind.Kind}
	switch c.kind {
	case v1alpha1.KindStation:
		c.object, c.old = &v1alpha1.Station{}, &v1alpha1.Station{}
	case v1alpha1.KindSkill:
		c.object, c.old = &v1alpha1.Skill{}, &v1alpha1.Skill{}
	case v1alpha1.KindPlaybook:
		c.object, c.old = &v1alpha1.Playbook{}, &v1alpha1.Playbook{}
	default:
		return c, fmt.Errorf("kind %q is not Convoy's", c.kind)
	}
	var options metav1.UpdateOptions // A create's options name the field manager in the same way.
	for target, raw := range map[any][]byte{c.object: request.Object.Raw, c.old: request.OldObject.Raw, &options: request.Options.Raw} {
		if len(raw) == 0 {
			continue
		}
		if err := json.Unmarshal(raw, target); err != nil {
			return c, fmt.Errorf("reading the %s: %w", c.kind, err)
		}
	}
	c.anyOrder = slices.Contains(gitOpsManagers, options.FieldManager) ||
		c.object.GetAnnotations()[v1alpha1.AnnotationApplyOrder] == v1alpha1.ApplyOrderAny
	return c, nil
}
