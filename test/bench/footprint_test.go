//go:build linux

package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"convoy.dev/convoy/test/rig"
)

var (
	endurance = flag.Duration("endurance", 10*time.Minute, "how long BenchmarkFootprint keeps up its load")
	idleness  = flag.Duration("idleness", time.Minute, "how long BenchmarkFootprint leaves the gateway idle, before the load and after")
)

func BenchmarkFootprint(b *testing.B) {
	tools, _ := startRole(b, "tools", "127.0.0.1:0", "")
	rig.Binary(b)
	began := time.Now()
	gateway := startConvoy(b, tools, sqliteFile(b), 10)
	loads := workloads("", gateway)
	measure(b, loads[0], 1, 0)
	fmt.Printf("from its start to its first answer: %s\n", time.Since(began).Round(time.Millisecond))
	idle(b, gateway)
	const samples = 10
	for sample := range samples {
		calls := 0
		for _, load := range loads {
			calls += measure(b, load, 32, *endurance/samples/time.Duration(len(loads))).calls
		}
		fmt.Printf("after %s of load, and %d calls more: %s\n", *endurance*time.Duration(sample+1)/samples, calls, memory(b, gateway.PID()))
	}
	idle(b, gateway)
}

// idle asks of a gateway only what a kubelet, the operator and a scraper do.
func idle(b *testing.B, gateway *rig.Replica) {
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
		fmt.Printf("idle for %s: %s\n", passed, memory(b, gateway.PID()))
	}
}

// memory is a process's resident set, and the part of it that is not pages of the binary.
func memory(b *testing.B, pid int) string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	rig.Must(b, err)
	mebibytes := func(field string) int {
		size, _ := strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]))
		return size >> 10
	}
	return fmt.Sprintf("%d MiB resident, of which %d MiB are its own", mebibytes("VmRSS"), mebibytes("RssAnon"))
}
