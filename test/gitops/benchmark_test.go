package gitops

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/test/testenv"
	"convoy.dev/convoy/test/testenv/fixture"
)

// BenchmarkRollout applies many stations, each in its own namespace, and waits until every object
// is accepted and in a bundle. No gateway runs.
func BenchmarkRollout(b *testing.B) {
	for _, stations := range []int{100, 1000} {
		b.Run(fmt.Sprint("stations=", stations), func(b *testing.B) {
			o := newOperator(b)
			o.start()
			b.ResetTimer()
			var appliers errgroup.Group
			appliers.SetLimit(8)
			for i := range stations {
				appliers.Go(func() error { return o.apply(fmt.Sprint("tenant-", i), 3) })
			}
			Expect(appliers.Wait()).To(Succeed())
			Eventually(o.waitingForPods, 30*time.Minute, time.Second).Should(Equal(stations * 14))
			b.ReportMetric(b.Elapsed().Seconds(), "s")
			b.ReportMetric(o.cpu().Seconds(), "operator-cpu-s")
			o.report()
		})
	}
}

// BenchmarkEdit measures how long the webhook takes to answer an edit of a Playbook, and how long
// an edit takes to reach the gateway.
func BenchmarkEdit(b *testing.B) {
	for _, playbooks := range []int{3, 100, 1000} {
		b.Run(fmt.Sprint("playbooks=", playbooks), func(b *testing.B) {
			o := newOperator(b)
			Expect(o.apply("tenant", playbooks)).To(Succeed())
			o.start()
			gateway := o.RunGateway(b.Context(), client.ObjectKey{Namespace: "tenant", Name: fixture.Shop}, o.cleanup)
			Eventually(o.metrics, 10*time.Minute, time.Second).Should(ContainSubstring(`kind="Playbook",ready="True",reason="Serving"} %d`+"\n", playbooks))

			playbook := &v1alpha1.Playbook{}
			Expect(o.Get(ctx, client.ObjectKey{Namespace: "tenant", Name: "playbook-0"}, playbook)).To(Succeed())
			review, reviews, before := o.reviewer(playbook), min(1000, 200_000/playbooks), o.cpu()
			took := timings(reviews, review)
			b.ReportMetric(took[reviews/2], "webhook-p50-ms")
			b.ReportMetric(took[reviews*99/100], "webhook-p99-ms")
			b.ReportMetric((o.cpu()-before).Seconds()*1000/float64(reviews), "webhook-cpu-ms")

			took = timings(10, func(i int) {
				goal := fmt.Sprint("goal ", i)
				Expect(o.Patch(ctx, playbook, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"goal": %q}}`, goal)))).To(Succeed())
				Eventually(func() string { return gateway.Bundle().Playbooks[0].Spec.Goal }).WithPolling(5 * time.Millisecond).Should(Equal(goal))
			})
			b.ReportMetric(slices.Max(took), "live-max-ms")
			o.report()
		})
	}
}

// timings calls work n times, and returns the sorted durations in milliseconds.
func timings(n int, work func(int)) []float64 {
	took := make([]float64, n)
	for i := range took {
		started := time.Now()
		work(i)
		took[i] = time.Since(started).Seconds() * 1000
	}
	slices.Sort(took)
	return took
}

// operator is bin/convoy and its API server. It runs in its own process, so that /proc reports its usage.
type operator struct {
	*testenv.Cluster
	b                        *testing.B
	pid                      int
	webhookPort, metricsPort int
}

func newOperator(b *testing.B) *operator {
	RegisterTestingT(b)
	o := &operator{b: b, metricsPort: testenv.FreePort()}
	o.Cluster = testenv.StartWith(nil, o.cleanup)
	return o
}

func (o *operator) cleanup(work ...any) {
	o.b.Cleanup(func() { Expect(work[0].(func() error)()).To(Succeed()) })
}

func (o *operator) start() {
	var pod corev1.Pod
	for _, object := range testenv.Install(nil) {
		if object.GetKind() == "Deployment" {
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object["spec"].(map[string]any)["template"].(map[string]any), &pod)).To(Succeed())
			pod.Namespace, pod.Name = testenv.OperatorNamespace, "operator"
			Expect(o.Create(ctx, &pod)).To(Succeed())
		}
	}
	o.webhookPort = o.RouteAdmission(ctx)
	cmd := exec.Command("../../bin/convoy", "operator", "--namespace", testenv.OperatorNamespace, "--pod=operator", "--health-listen=0",
		fmt.Sprint("--webhook-listen=127.0.0.1:", o.webhookPort), fmt.Sprint("--metrics-listen=127.0.0.1:", o.metricsPort))
	file := o.b.TempDir() + "/kubeconfig"
	Expect(os.WriteFile(file, o.Kubeconfig, 0o600)).To(Succeed())
	cmd.Env = append(os.Environ(), "KUBECONFIG="+file)
	for _, variable := range pod.Spec.Containers[0].Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	Expect(cmd.Start()).To(Succeed(), "run make bench-operator")
	o.pid = cmd.Process.Pid
	o.b.Cleanup(func() {
		Expect(cmd.Process.Kill()).To(Succeed())
		_ = cmd.Wait() // Wait returns an error because the process was killed.
	})
	Eventually(o.Probe).WithArguments(ctx, "default").Should(Succeed())
}

// apply creates a station with 10 skills, and the given number of playbooks with 4 tasks each.
func (o *operator) apply(namespace string, playbooks int) error {
	objects := []client.Object{&corev1.Namespace{ObjectMeta: in("", namespace)}, fixture.Station(namespace)}
	skill := func(i int) string { return fmt.Sprint("skill-", i%10) }
	for i := range 10 {
		objects = append(objects, fixture.Skill(namespace, skill(i)))
	}
	for i := range playbooks {
		objects = append(objects, fixture.Playbook(namespace, fmt.Sprint("playbook-", i), skill(3*i), skill(3*i+1), skill(3*i+2), skill(3*i+3)))
	}
	for _, object := range objects {
		if err := o.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// reviewer returns a function that asks the webhook about an edit, as the API server would.
func (o *operator) reviewer(playbook *v1alpha1.Playbook) func(int) {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	Expect(o.Get(ctx, client.ObjectKey{Name: "convoy"}, &configuration)).To(Succeed())
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "convoy-webhook.convoy-system.svc"}
	trust.RootCAs.AppendCertsFromPEM(configuration.Webhooks[0].ClientConfig.CABundle)
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	return func(i int) {
		edited := playbook.DeepCopy()
		edited.Spec.Goal = fmt.Sprint("goal ", i)
		review := admissionv1.AdmissionReview{Request: &admissionv1.AdmissionRequest{
			Kind: metav1.GroupVersionKind{Kind: v1alpha1.KindPlaybook}, Namespace: playbook.Namespace, Operation: admissionv1.Update,
			Object: runtime.RawExtension{Object: edited}, OldObject: runtime.RawExtension{Object: playbook},
		}}
		body, err := json.Marshal(review)
		Expect(err).NotTo(HaveOccurred())
		response, err := caller.Post(fmt.Sprintf("https://127.0.0.1:%d/validate", o.webhookPort), "application/json", bytes.NewReader(body))
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(json.NewDecoder(response.Body).Decode(&review)).To(Succeed())
		Expect(review.Response.Allowed).To(BeTrue())
	}
}

func (o *operator) metrics() (string, error) {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/metrics", o.metricsPort))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// waitingForPods counts the objects that are waiting only for a gateway.
func (o *operator) waitingForPods() (int, error) {
	text, err := o.metrics()
	return int(sum(`reason="PodNotReady"} (\S+)`, text)), err
}

func (o *operator) cpu() time.Duration {
	text, err := o.metrics()
	Expect(err).NotTo(HaveOccurred())
	return time.Duration(sum(`\nprocess_cpu_seconds_total (\S+)`, text) * float64(time.Second))
}

func (o *operator) report() {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", o.pid))
	Expect(err).NotTo(HaveOccurred())
	o.b.ReportMetric(sum(`VmHWM:\s+(\d+)`, string(status))/1024, "peak-MiB")
	load, err := os.ReadFile("/proc/loadavg")
	Expect(err).NotTo(HaveOccurred())
	o.b.ReportMetric(sum(`(.*)`, strings.Fields(string(load))[0]), "load")
	o.b.ReportMetric(0, "ns/op")
}

// sum adds up the numbers that a pattern's group matches.
func sum(pattern, text string) (total float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		number, err := strconv.ParseFloat(match[1], 64)
		Expect(err).NotTo(HaveOccurred())
		total += number
	}
	return total
}
