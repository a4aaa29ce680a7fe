package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/controllers/decide"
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
