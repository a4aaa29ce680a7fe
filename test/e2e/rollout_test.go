//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("the rollout example, on real Deployments", Ordered, func() {
	names := []string{"web-1", "web-2", "web-3"}
	snapshot := func() (all []workload) {
		for _, name := range names {
			all = append(all, settledWorkload(name))
		}
		return all
	}

	BeforeAll(installInNewNamespace)

	It("becomes Ready", func() {
		manifests := strings.ReplaceAll(kubectl("kustomize", "examples/rollout"), "localhost/convoy:dev", installedImage())
		run(strings.NewReader(manifests), "kubectl", "apply", "-n", namespace, "-f", "-")
		awaitServed()
	})

	It("restarts three Deployments, each healthy before the next", func() {
		before, a := snapshot(), rolloutAgent("healthy")
		Expect(a.call("restart_deployment", args{"name": "web-2"})).To(HaveField("Refusal.Code", "SubjectMismatch"))
		Expect(a.roll()).NotTo(ContainElement(update{"undone"}))

		after := snapshot()
		for i, w := range after {
			Expect(w.Generation).To(Equal(before[i].Generation+1), w.Name)
			Expect(w.pod.UID).NotTo(Equal(before[i].pod.UID), w.Name)
			if i > 0 {
				Expect(w.pod.CreationTimestamp.Time).To(BeTemporally(">=", after[i-1].ready().LastTransitionTime.Time), w.Name)
			}
		}
	})

	It("puts back a Deployment that does not become healthy, and leaves the next one alone", func() {
		// This is longer than a call waits, so the gateway ends the wait and sends the undo by itself.
		kubectl("patch", "playbook/roll-one", "--type=json", "-p", `[{"op": "replace", "path": "/spec/tasks/1/onOpen/timeout", "value": "25s"}]`)
		kubectl("wait", "--for=condition=Ready", "playbook/roll-one", timeout)
		kubectl("delete", "configmap/web-2")
		before, a := snapshot(), rolloutAgent("broken")
		updates := a.roll()
		Eventually(func() []update { // The journey ends just before its undo is sent.
			updates = append(updates, a.call("get_selection", args{}).Updates...)
			return updates
		}).Should(ContainElements(update{"timedOut"}, update{"undone"}, update{"undo"}))

		after := snapshot()
		Expect(after[0].Generation).To(Equal(before[0].Generation + 1))
		Expect(after[0].pod.UID).NotTo(Equal(before[0].pod.UID), "a finished run is not undone")

		Expect(after[1].Generation).To(Equal(before[1].Generation+2), "web-2 is changed once by the restart, and once by the undo")
		Expect(after[1].Spec).To(Equal(before[1].Spec))
		Expect(after[1].pod.UID).To(Equal(before[1].pod.UID))

		Expect(after[2].Generation).To(Equal(before[2].Generation))
		Expect(after[2].pod.UID).To(Equal(before[2].pod.UID))
	})
})

// workload is a Deployment with its one pod, as the cluster has them.
type workload struct {
	appsv1.Deployment
	pod corev1.Pod
}

// settledWorkload waits until the Deployment has rolled out, and ignores pods that are being deleted.
func settledWorkload(name string) (w workload) {
	GinkgoHelper()
	kubectl("rollout", "status", "deployment/"+name, timeout)
	Expect(json.Unmarshal([]byte(kubectl("get", "deployment/"+name, "-o", "json")), &w.Deployment)).To(Succeed())
	var pods corev1.PodList
	Expect(json.Unmarshal([]byte(kubectl("get", "pods", "-l", "app.kubernetes.io/name="+name, "-o", "json")), &pods)).To(Succeed())
	live := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	Expect(live).To(HaveLen(1))
	w.pod = live[0]
	return w
}

func (w workload) ready() (condition corev1.PodCondition) {
	GinkgoHelper()
	Expect(w.pod.Status.Conditions).To(ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue)), &condition))
	return condition
}

// rolloutAgent returns an agent that has opened roll-all for the example's Deployments.
func rolloutAgent(room string) agent {
	GinkgoHelper()
	session, err := connect(listen("port-forward", "service/rollout", ":8080"), kubectl("create", "token", "rollout-agent", "--audience", "convoy.dev/"+namespace+"/rollout"))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(session.Close)
	a := agent{session, room}
	Expect(a.call("start_playbook", args{"playbook": "roll-all"})).To(HaveField("Journey.Playbook", "roll-all"))
	a.call("list_deployments", args{"selector": "tier=web"})
	return a
}

// roll makes each write as soon as its step is open, until the journey ends, and never checks a Deployment's health itself.
// It returns the updates that it was given.
func (a agent) roll() (updates []update) {
	GinkgoHelper()
	call := func(tool string, arguments args) answer {
		got := a.call(tool, arguments)
		Expect(got.Refusal.Message).To(BeEmpty())
		updates = append(updates, got.Updates...)
		return got
	}
	Eventually(func() string {
		journey := call("get_selection", args{}).Journey
		if i := slices.IndexFunc(journey.Steps, func(s step) bool { return s.State == "open" && !s.Read }); i >= 0 {
			call(journey.Steps[i].Methods[0].Tool, journey.Steps[i].Subject)
		}
		return journey.Playbook
	}).Should(BeEmpty())
	return updates
}
