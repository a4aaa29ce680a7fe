package controllers

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/test/testenv/fixture"
)

// While the change is debounced, the skill stays withdrawn although nothing is refused.
func TestAFailedReadIsReportedWhileAResumedWriteIsDebounced(t *testing.T) {
	g, in, errRead := NewWithT(t), fixture.Input(), errors.New("the pods cannot be listed")
	ungoverned := &in.Skills[1]
	ungoverned.Spec.Suspend = true
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: bundle.ConfigMapName(fixture.Shop), UID: "bundle",
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(in.Station, v1alpha1.GroupVersion.WithKind(v1alpha1.KindStation))},
		},
		BinaryData: map[string][]byte{bundle.Key: bundle.New(in).Encode()},
	}
	ungoverned.Spec.Suspend = false

	scheme, err := NewScheme()
	g.Expect(err).NotTo(HaveOccurred())
	ofShop := func(client.Object) []string { return []string{fixture.Shop} }
	cluster := fake.NewClientBuilder().WithScheme(scheme).
		WithObjects(in.Station, &in.Skills[0], ungoverned, &in.Playbooks[0], stored).WithStatusSubresource(convoyKinds()...).
		WithIndex(&v1alpha1.Skill{}, v1alpha1.FieldStation, ofShop).WithIndex(&v1alpha1.Playbook{}, v1alpha1.FieldStation, ofShop).
		WithInterceptorFuncs(interceptor.Funcs{
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
				if _, isPods := list.(*corev1.PodList); isPods {
					return errRead
				}
				return c.List(ctx, list, options...)
			},
		}).Build()
	r := &reconciler{
		client: cluster, apiReader: cluster, events: &events.FakeRecorder{},
		gateways: newPoller(cluster, Operator{}), debounce: &debouncer{pending: map[client.ObjectKey]pendingChange{}},
	}

	_, err = r.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(in.Station)})
	g.Expect(err).To(MatchError(errRead))
	g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(ungoverned), ungoverned)).To(Succeed())
	g.Expect(meta.FindStatusCondition(ungoverned.Status.Conditions, v1alpha1.ConditionReady)).To(And(
		HaveField("Status", metav1.ConditionFalse), HaveField("Reason", v1alpha1.ReasonApplyFailed), HaveField("Message", errRead.Error())))
}
