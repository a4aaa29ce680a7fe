//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("two tenants, under the Helm chart", Ordered, func() {
	const lyon, leeds = "canteen-lyon", "canteen-leeds"
	helm := func(args ...string) { run(nil, "helm", append(args, system, timeout)...) }
	gateways := func() []string {
		return strings.Fields(kubectl("get", "pods", "--selector=app.kubernetes.io/name=convoy-gateway", "-o", "name"))
	}

	BeforeAll(func() {
		database := os.Getenv("CONVOY_TEST_POSTGRES")
		Expect(database).NotTo(BeEmpty(), "set CONVOY_TEST_POSTGRES to the URL of an empty database, as pods reach it")
		DeferCleanup(uninstall)
		helm("install", "convoy", "dist/chart", "--create-namespace")
		kubectl("rollout", "status", system, "deployment/convoy-operator", timeout)
		for _, tenant := range []string{lyon, leeds} {
			kubectl("create", "namespace", tenant)
			DeferCleanup(func() { kubectl("delete", "namespace", tenant, "--wait=false") })
			run(strings.NewReader(database), "kubectl", "create", "secret", "generic", "canteen-db", "-n", tenant, "--from-file=uri=/dev/stdin")
		}
	})

	It("become Ready from their overlays", func() {
		for _, namespace = range []string{lyon, leeds} {
			deliver("examples/tenants/" + strings.TrimPrefix(namespace, "canteen-"))
		}
		kubectl("patch", "station/canteen", "--type=merge", "-p", `{"spec": {"auth": {"anonymous": true, "serviceAccounts": {}}}}`)
		for _, namespace = range []string{lyon, leeds} {
			awaitServed()
		}
		kubectl("rollout", "status", "deployment/canteen-gateway", timeout)
		Expect(kubectl("get", "pdb,pvc", "-o", "name")).To(Equal("poddisruptionbudget.policy/canteen-gateway"))
	})

	It("are isolated from each other", func() {
		namespace = leeds
		tokens := []string{token(leeds), token(lyon)}
		namespace = lyon
		station := forward()
		for _, foreign := range tokens {
			Expect(connect(station, foreign)).Error().To(MatchError(MatchRegexp("Unauthorized|Forbidden")))
		}
		kubectl("get", "station/canteen", "--as=tenant", "--as-group="+lyon)
		Expect(tryKubectl("get", "station/canteen", "--as=tenant", "--as-group="+leeds)).Error().To(MatchError(ContainSubstring("Forbidden")))
	})

	It("lose no journey in an upgrade, and the one on PostgreSQL fails no call", func() {
		namespace = lyon
		newAgent("across").begin()
		onVolume := gateways()

		namespace = leeds
		session, err := connect(service(), "")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(session.Close)
		across, onPostgres := agent{session, "across"}, gateways()
		Expect(onPostgres).To(HaveLen(2))
		across.begin()

		var (
			agents   sync.WaitGroup
			done     atomic.Bool
			journeys atomic.Int64
		)
		stop := func() {
			done.Store(true)
			agents.Wait()
		}
		defer stop()
		for range 4 {
			agents.Go(func() {
				defer GinkgoRecover()
				for !done.Load() {
					a := agent{session, fmt.Sprint("traffic-", journeys.Add(1))}
					a.begin()
					a.finish()
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
		// Like a new image, this value changes every gateway's pod.
		helm("upgrade", "convoy", "dist/chart", "--set=tracesEndpoint=http://127.0.0.1:4318")
		Eventually(gateways).Should(And(HaveLen(2), Not(ContainElement(BeElementOf(onPostgres)))))
		stop()
		AddReportEntry("journeys during the upgrade", journeys.Load())
		across.finish()

		namespace = lyon
		Eventually(gateways).Should(And(HaveLen(1), Not(Equal(onVolume))))
		kubectl("rollout", "status", "deployment/canteen-gateway", timeout)
		newAgent("across").finish()
	})

	It("lose no journey or log in a move from the volume to PostgreSQL, following the manual's steps", func() {
		namespace = lyon
		change := func(path, value string) {
			GinkgoHelper()
			kubectl("patch", "station/canteen", "--type=json", "-p", fmt.Sprintf(`[{"op": "add", "path": %q, "value": %s}]`, path, value))
			kubectl("wait", "--for=condition=Ready", "station/canteen", timeout)
		}
		convoy := func(args ...string) string {
			GinkgoHelper()
			return run(nil, "bin/convoy", append(args, "--station", "canteen", "-n", lyon)...)
		}
		newAgent("moving").begin()
		auth, backup := kubectl("get", "station/canteen", "-o", "jsonpath={.spec.auth}"), filepath.Join(GinkgoT().TempDir(), "canteen.backup")

		change("/spec/auth", `{"serviceAccounts": {"namespaces": ["convoy-closed"]}}`)
		Expect(connect(forward(), token(lyon))).Error().To(MatchError(ContainSubstring("Unauthorized")))
		log := convoy("log")
		Expect(log).To(ContainSubstring("moving"))
		convoy("store", "backup", backup)

		change("/spec/storage", `{"postgres": {"secretKeyRef": {"name": "canteen-db", "key": "uri"}}}`)
		Expect(convoy("log")).NotTo(ContainSubstring("moving"), "the Station became Ready while the old pod was still serving")
		convoy("store", "restore", backup)
		Expect(strings.Count(convoy("log"), "\n")).To(Equal(strings.Count(log, "\n")))

		change("/spec/auth", auth)
		change("/spec/runtime", `{"replicas": 2}`)
		kubectl("rollout", "status", "deployment/canteen-gateway", timeout)
		newAgent("moving").finish()
		Expect(kubectl("get", "pvc", "-o", "name")).To(Equal("persistentvolumeclaim/canteen-data"))
	})

	It("keep their stations when the chart is uninstalled", func() {
		helm("uninstall", "convoy")
		kubectl("get", "station/canteen")
		newAgent("after").begin()
	})
})

// service returns a URL that spreads calls over the station's replicas, which a port-forward does not.
func service() string {
	if os.Getenv("CONVOY_E2E_ON_NODE") != "" {
		return "http://" + kubectl("get", "service/canteen", "-o", "jsonpath={.spec.clusterIP}") + ":8080"
	}
	return listen("proxy", "--port=0") + "/api/v1/namespaces/" + namespace + "/services/canteen:mcp/proxy"
}
