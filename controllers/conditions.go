package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
)

// longestMessage is in characters. A message may quote a tenant's or a tool server's text.
const longestMessage = 2000

// finding is what one condition should say.
type finding struct {
	status          metav1.ConditionStatus
	reason, message string
}

func yes(reason, message string) finding { return finding{metav1.ConditionTrue, reason, message} }
func no(reason, message string) finding  { return finding{metav1.ConditionFalse, reason, message} }

func notObserved() finding {
	return finding{metav1.ConditionUnknown, v1alpha1.ReasonNotObserved, "the gateway has not reported on this yet"}
}

// set records a finding about the observed generation. The transition time moves only with the status.
func set(observed *v1alpha1.Observed, conditionType string, f finding) {
	meta.SetStatusCondition(&observed.Conditions, metav1.Condition{
		Type: conditionType, Status: f.status, Reason: f.reason, Message: fmt.Sprintf("%.*s", longestMessage, f.message),
		ObservedGeneration: observed.ObservedGeneration,
	})
}

// standing returns what a condition already says about the observed generation, if anything.
func standing(observed *v1alpha1.Observed, conditionType string) (finding, bool) {
	condition := meta.FindStatusCondition(observed.Conditions, conditionType)
	if condition == nil || condition.ObservedGeneration != observed.ObservedGeneration {
		return finding{}, false
	}
	return finding{condition.Status, condition.Reason, condition.Message}, true
}

// keep leaves a condition that is about the observed generation, and makes any other unknown.
func keep(observed *v1alpha1.Observed, conditionType string) {
	if _, stands := standing(observed, conditionType); !stands {
		set(observed, conditionType, notObserved())
	}
}
