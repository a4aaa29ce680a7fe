package bundle

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

func shop() compiler.Input {
	return compiler.Input{
		Station: &v1alpha1.Station{ObjectMeta: metav1.ObjectMeta{Name: "shop", Generation: 1}},
		Skills: []v1alpha1.Skill{
			{ObjectMeta: metav1.ObjectMeta{Name: "refund"}, Spec: v1alpha1.SkillSpec{
				Invoke: &v1alpha1.ToolCall{Tool: "draft", Args: v1alpha1.Values{}},
				Params: []v1alpha1.Param{{Name: "id", Default: &apiextensionsv1.JSON{Raw: []byte("9007199254740993")}}},
			}},
			{ObjectMeta: metav1.ObjectMeta{Name: "find"}},
		},
		Playbooks: []v1alpha1.Playbook{{ObjectMeta: metav1.ObjectMeta{Name: "return"}, Spec: v1alpha1.PlaybookSpec{
			Tasks: []v1alpha1.Task{{Name: "refund", Required: new(false)}},
		}}},
	}
}

func TestDecodeKeepsEveryDigitAndEveryEmptyValue(t *testing.T) {
	b := New(shop())
	b.Mode = calibration.Enforce
	NewWithT(t).Expect(Decode(b.Encode())).To(Equal(b))
}

func TestPendingAuthIsOnlyWrittenWhenItIsSet(t *testing.T) {
	g, b := NewWithT(t), New(shop())
	g.Expect(string(b.marshal())).NotTo(ContainSubstring("pendingAuth"), "older bundles must keep their revision")
	b.PendingAuth = &v1alpha1.Auth{} // An empty auth means the default auth, which is different from no pending auth.
	g.Expect(Decode(b.Encode())).To(Equal(b))
}

func TestRevisionDependsOnlyOnTheSpecs(t *testing.T) {
	g, first, in := NewWithT(t), New(shop()), shop()
	slices.Reverse(in.Skills)
	in.Station.ResourceVersion, in.Station.Status.URL = "7", "http://shop"
	same := New(in)
	g.Expect(same.Encode()).To(Equal(first.Encode()))
	same.Mode = calibration.Enforce
	g.Expect(same.Revision()).To(Equal(first.Revision()))

	in.Skills[0].Spec.Suspend = true
	g.Expect(New(in).Revision()).NotTo(Equal(first.Revision()))
}

func TestDecodeRejectsDamagedAndNewerBundles(t *testing.T) {
	whole := New(shop()).Encode()
	for want, compressed := range map[string][]byte{
		"EOF":                    nil,
		"invalid header":         []byte(`{"version": 1}`),
		"unexpected EOF":         whole[:len(whole)/2],
		"has version 2":          compress([]byte(`{"version": 2}`)),
		`unknown field "quorum"`: compress([]byte(`{"version": 1, "skills": [{"spec": {"quorum": {}}}]}`)),
	} {
		NewWithT(t).Expect(Decode(compressed)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestFitsChecksTheCompressedSize(t *testing.T) {
	g := NewWithT(t)
	withGoal := func(goal string) *Bundle {
		in := shop()
		in.Playbooks[0].Spec.Goal = goal
		return New(in)
	}
	var noise strings.Builder
	for noise.Len() < 2*maxCompressed {
		noise.WriteString(rand.Text())
	}
	g.Expect(withGoal(strings.Repeat("a", 2*maxCompressed)).Fits()).To(Succeed())
	g.Expect(withGoal(noise.String()).Fits()).To(MatchError(ContainSubstring("the limit is 900 KiB")))
	g.Expect(withGoal(strings.Repeat("a", maxUncompressed/2)).Fits()).To(MatchError(ContainSubstring("the limit is 32 MiB")))
}
