package stationobjects

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
)

func TestObjectsComeOldestFirstWithoutThoseBeingDeleted(t *testing.T) {
	skill := func(name string, second int64) v1alpha1.Skill {
		return v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(second, 0)}}
	}
	deleted := skill("leaving", 1)
	deleted.DeletionTimestamp = new(metav1.Unix(3, 0))
	NewWithT(t).Expect(oldestFirst([]v1alpha1.Skill{skill("b", 2), deleted, skill("a", 2), skill("z", 1)})).
		To(Equal([]v1alpha1.Skill{skill("z", 1), skill("a", 2), skill("b", 2)}))
}
