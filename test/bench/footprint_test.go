//go:build linux

package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/test/rig"
)

var (
	endurance = flag.Duration("endurance", 10*time.Minute, "how long BenchmarkFootprint keeps up its load")
	idleness  = flag.Duration("idleness", time.Minute, "how long BenchmarkFootprint samples the memory of the idle gateways")
)

// BenchmarkFootprint measures Convoy's startup time, its idle memory beside that of the other gateways, and its
// memory under load. Memory is always the process's own anonymous pages.
func BenchmarkFootprint(b *testing.B) {
	tools, _ := startRole(b, "tools", *toolsAt, "")
	rig.Binary(b)
	began := time.Now()
	gateway := startConvoy(b, tools, sqliteFile(b), 10)
	loads := workloads("Convoy", gateway)
	measure(b, loads[0], 1, 0)
	fmt.Printf("from its start to its first answer: %s\n", time.Since(began).Round(time.Millisecond))
	others := otherGateways(b, tools)
	for _, other := range others {
		measure(b, other, 1, 0) // Like Convoy, each serves one call before it is left idle.
	}
	sampleIdleMemory(b, gateway, others)
	const samples = 10
	for sample := range samples {
		calls := 0
		for _, load := range loads {
			calls += measure(b, load, 32, *endurance/samples/time.Duration(len(loads))).calls
		}
		fmt.Printf("after %s of load, and %d calls more: %s\n", *endurance*time.Duration(sample+1)/samples, calls, memory(b, gateway.PID()))
	}
}

// sampleIdleMemory prints the memory of each idle gateway every ten seconds. Convoy still gets the requests
// of a kubelet, the operator and a metrics scraper.
func sampleIdleMemory(b *testing.B, gateway *rig.Replica, others []target) {
	const every = 10 * time.Second
	for passed := every; passed <= *idleness; passed += every {
		for _, path := range []string{"/readyz", "/admin/status", "/metrics"} {
			request, err := http.NewRequest(http.MethodGet, "http://"+gateway.AdminAddr+path, nil)
			rig.Must(b, err)
			request.Header.Set("Authorization", "Bearer "+rig.AdminToken)
			response, err := http.DefaultClient.Do(request)
			rig.Must(b, err)
			_, _ = io.Copy(io.Discard, response.Body)
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				b.Fatalf("%s answered %s", path, response.Status)
			}
		}
		time.Sleep(every)
		sizes := []string{"Convoy " + memory(b, gateway.PID())}
		for _, other := range others {
			if other.pid != 0 {
				sizes = append(sizes, other.name+" "+memory(b, other.pid))
			}
		}
		fmt.Printf("idle for %s: %s\n", passed, strings.Join(sizes, ", "))
	}
}

// memory formats a process's RssAnon.
func memory(b *testing.B, pid int) string {
	size := rig.AnonRSS(pid)
	if size == 0 {
		b.Fatalf("cannot read RssAnon of process %d", pid)
	}
	return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20))
}
