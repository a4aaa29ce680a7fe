package gitops

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/test/testenv/fixture"
)

// tool applies a commit's objects, and deletes those that only the previous commit had.
type tool func(namespace, dir string, commit, previous []byte)

var prune = []string{
	"--prune", "--all", "--prune-allowlist=convoy.dev/v1alpha1/Skill", "--prune-allowlist=convoy.dev/v1alpha1/Playbook",
}

func flux(_, dir string, commit, previous []byte) {
	run("go", "run", "-C", "flux", ".", "-f", write(dir, "commit.yaml", commit), "-previous", write(dir, "previous.yaml", previous))
}

func kubectl(namespace, dir string, commit, _ []byte) {
	run("kubectl", append([]string{"apply", "-n", namespace, "-f", write(dir, "commit.yaml", commit)}, prune...)...)
}

func kustomize(namespace, dir string, commit, _ []byte) {
	write(dir, "commit.yaml", commit)
	write(dir, "kustomization.yaml", []byte("resources: [commit.yaml]\ncommonAnnotations: {convoy.dev/apply-order: any}\n"))
	run("kubectl", append([]string{"apply", "-n", namespace, "-k", dir}, prune...)...)
}

func helm(namespace, dir string, commit, _ []byte) {
	write(dir, "Chart.yaml", []byte("{apiVersion: v2, name: shop, version: 1.0.0}"))
	write(dir, "templates/commit.yaml", commit)
	run("helm", "upgrade", "--install", "shop", dir, "-n", namespace)
}

var _ = DescribeTable("a commit that lists Playbooks first is served completely or not at all", func(ns string, apply tool, annotations map[string]string) {
	var previous []byte
	dir, station := GinkgoT().TempDir(), fixture.Station(ns)
	commit := func(objects ...client.Object) {
		GinkgoHelper()
		var text []byte
		for _, object := range append(objects, station) {
			kind, err := apiutil.GVKForObject(object, cluster.Scheme())
			Expect(err).NotTo(HaveOccurred())
			object.GetObjectKind().SetGroupVersionKind(kind)
			object.SetAnnotations(annotations)
			document, err := yaml.Marshal(object)
			Expect(err).NotTo(HaveOccurred())
			text = fmt.Appendf(text, "---\n%s", document)
		}
		apply(ns, dir, text, previous)
		previous = text
	}
	refund, wrap, gift := fixture.Skill(ns, "refund"), fixture.Skill(ns, "wrap"), fixture.Playbook(ns, "gift", "wrap")

	commit(fixture.Playbook(ns, "return", "refund"), refund)
	gateway := cluster.RunGateway(GinkgoT().Context(), client.ObjectKeyFromObject(station), DeferCleanup)
	served := func() []string { return describe(gateway.Bundle()) }
	Eventually(served).Should(ConsistOf("refund", "return needs refund"))

	By("adding a Skill and its Playbook")
	commit(gift, fixture.Playbook(ns, "return", "refund"), refund, wrap)
	Eventually(served).Should(ConsistOf("refund", "wrap", "return needs refund", "gift needs wrap"))

	By("renaming a Skill, which conflicts with the old Skill until that is pruned")
	repay := refund.DeepCopy()
	repay.Name = "repay"
	commit(gift, fixture.Playbook(ns, "return", "repay"), repay, wrap)
	good := ConsistOf("repay", "wrap", "return needs repay", "gift needs wrap")
	Eventually(served).Should(good)

	By("making a change that does not compile as a whole")
	wrong, bystander := fixture.Playbook(ns, "return", "repay", "pritn"), fixture.Skill(ns, "print")
	commit(gift, wrong, repay, wrap, bystander)
	Eventually(readiness(wrong)).Should(HavePrefix("UnknownSkill: UnknownSkill at spec.tasks[1].skill"))
	Eventually(readiness(bystander)).Should(HavePrefix("HeldBack"))
	Eventually(readiness(station)).Should(HavePrefix("ServingLastGood"))
	Expect(served()).To(good)
},
	Entry("by Flux's library", "flux", flux, nil),
	Entry("by kubectl apply", "kubectl", kubectl, map[string]string{v1alpha1.AnnotationApplyOrder: v1alpha1.ApplyOrderAny}),
	Entry("by Kustomize", "kustomize", kustomize, nil),
	Entry("by Helm", "helm", helm, nil),
)

// describe lists the skills in service, and each playbook's tasks.
func describe(b *bundle.Bundle) (lines []string) {
	if b == nil {
		return nil
	}
	for _, skill := range b.Skills {
		if !skill.Spec.Suspend {
			lines = append(lines, skill.Name)
		}
	}
	for _, playbook := range b.Playbooks {
		for _, task := range playbook.Spec.Tasks {
			lines = append(lines, playbook.Name+" needs "+task.Skill)
		}
	}
	return lines
}

func read(path string) []byte {
	GinkgoHelper()
	content, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return content
}
