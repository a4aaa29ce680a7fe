//go:build linux

package bench

import (
	"database/sql"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

var (
	rounds  = flag.Int("rounds", 9, "how many times each target is measured")
	turn    = flag.Duration("turn", time.Second, "how long each measurement lasts")
	only    = flag.String("only", "", "a pattern for the targets to measure, besides the reverse proxy")
	toolsAt = flag.String("tools", "127.0.0.1:0", "the tool server's address, for another gateway to forward to")
	peers   = flag.String("peers", "", "other gateways, as NAME,URL[,PID] separated by spaces. Start them after the tool server")
)

// shop returns a station with five skills and one playbook, padded to size skills and size playbooks.
func shop(size int) string {
	var text strings.Builder
	add := func(kind, name, spec string) {
		fmt.Fprintf(&text, "---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
	}
	skill := func(name, spec string) { add("Skill", name, "station: shop, cognitive: {objective: "+name+"}, "+spec) }
	write := func(name, more string) {
		skill(name, more+"kinds: [{name: "+name+"}], submit: [{name: do, tool: change_order}]")
	}
	const guard = `lookups: [{name: order, tool: get_order, args: {id: $args.id}}], guards: [{check: "$lookup.order.status == 'pending'", message: too late}], `
	// The default rate limit is meant for agents, and a load generator exceeds it.
	add("Station", "shop", `upstreams: [{name: orders, mcp: {url: "http://orders.invalid"}}], perCaller: {callsPerSecond: 1000000}`)
	skill("get-order", "invoke: {tool: get_order}")
	skill("get-pending-order", guard+"invoke: {tool: get_order}")
	write("note-order", "")
	write("cancel-order", guard+"autoTrigger: cancellation, ")
	write("refund-order", "autoTrigger: cancellation, ")
	add("Playbook", "cancellation", "station: shop, tasks: [{name: cancel, skill: cancel-order}, {name: refund, skill: refund-order, after: [cancel]}]")
	for n := 5; n < size; n++ {
		write(fmt.Sprint("other-", n), "")
	}
	for n := 1; n < size; n++ {
		add("Playbook", fmt.Sprint("other-", n), fmt.Sprintf("station: shop, activation: {intent: do thing %d}, tasks: [{name: it, skill: other-%d}]", n, max(5, n)))
	}
	return text.String()
}

func startConvoy(b *testing.B, tools, store string, size int) *rig.Replica {
	return rig.Run(b, rig.Config{Resources: shop(size), Store: store, Upstreams: map[string]string{"orders": tools}, Quiet: true})
}

func workloads(name string, gateway *rig.Replica) []target {
	url, pid := "http://"+gateway.Addr+"/mcp", gateway.PID()
	return []target{
		{name + ": plain read", url, pid, calling("get_order", "pending")},
		{name + ": guarded read", url, pid, calling("get_pending_order", "pending")},
		{name + ": staged write", url, pid, calling("note_order", `"line"`)},
		{name + ": whole journey", url, pid, uncontendedJourney},
	}
}

func sqliteFile(b *testing.B) string { return filepath.Join(b.TempDir(), "store.db") }

// otherGateways starts the reverse proxy and the SDK pass-through, and waits for the gateways in -peers.
// The reverse proxy is first in the result.
func otherGateways(b *testing.B, tools string) []target {
	read := calling("get_order", "pending")
	proxy, proxyPID := startRole(b, "proxy", "127.0.0.1:0", tools)
	sdk, sdkPID := startRole(b, "sdk", "127.0.0.1:0", tools)
	targets := []target{{"reverse proxy", proxy, proxyPID, read}, {"SDK pass-through", sdk, sdkPID, read}}
	for peer := range strings.FieldsSeq(*peers) {
		parts := strings.Split(peer+",,", ",")
		pid, _ := strconv.Atoi(parts[2])
		read := inSession(read)
		rig.Must(b, rig.Await(parts[0], func() bool { return read(&client{httpClient: http.DefaultClient, url: parts[1]}) == nil }))
		targets = append(targets, target{parts[0], parts[1], pid, read})
	}
	return targets
}

func BenchmarkGateways(b *testing.B) {
	tools, toolsPID := startRole(b, "tools", *toolsAt, "")
	targets := slices.Insert(otherGateways(b, tools), 1, target{"tool server, directly", tools, toolsPID, calling("get_order", "pending")})
	addConvoy := func(name, location string) {
		each := workloads(name, startConvoy(b, tools, location, 10))
		targets = append(append(targets, each...), target{name + ": contended journey", each[0].url, each[0].pid, contendedJourney})
	}
	addConvoy("SQLite", sqliteFile(b))
	if storetest.Postgres() != "" {
		addConvoy("PostgreSQL", storetest.Location(b))
	}
	wanted := regexp.MustCompile(*only)
	targets = append(targets[:1], slices.DeleteFunc(targets[1:], func(t target) bool { return !wanted.MatchString(t.name) })...)
	compare(b, targets, 32)
	compare(b, targets, 1)
}

func BenchmarkScale(b *testing.B) {
	tools, _ := startRole(b, "tools", "127.0.0.1:0", "")
	small := workloads("10 of each, 1,000 rooms", startConvoy(b, tools, storeWithRooms(b, 1000), 10))
	wide := workloads("1,000 of each", startConvoy(b, tools, storeWithRooms(b, 1000), 1000))
	deep := workloads("a million rooms", startConvoy(b, tools, storeWithRooms(b, 1_000_000), 10))
	for i := range small {
		compare(b, []target{small[i], wide[i], deep[i]}, 32)
	}
}

// storeWithRooms creates a store with the given number of live rooms, all owned by the benchmark's caller.
func storeWithRooms(b *testing.B, rooms int) string {
	file := sqliteFile(b)
	rig.Must(b, storetest.Open(b, file, "").Close())
	db, err := sql.Open("sqlite", file+"?_pragma=cache_size(-500000)")
	rig.Must(b, err)
	defer db.Close()
	_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO rooms (station, caller, room, uid, version, active_at, unsettled, state)
		SELECT 'default/shop', $2, hex(randomblob(13)) AS id, i, i, $3, FALSE, zeroblob(300) FROM n ORDER BY id`, rooms, rig.Caller, time.Now().UnixMilli())
	rig.Must(b, err)
	return file
}

// compare measures the targets in turn, and reports each round's results relative to the first target's.
func compare(b *testing.B, targets []target, clients int) {
	results := make([][]measurement, len(targets))
	for round := range 1 + *rounds {
		for i, t := range targets {
			if round == 0 { // To warm up.
				measure(b, t, clients, *turn/2)
			} else {
				results[i] = append(results[i], measure(b, t, clients, *turn))
			}
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%d at once: the median, then its ratio to the first row (minimum to maximum)\n\tcalls a second\tp50, µs\tp99, µs\tCPU a call, µs\n", clients)
	for i, t := range targets {
		fmt.Fprint(table, t.name)
		for _, read := range []func(measurement) float64{
			func(f measurement) float64 { return f.perSecond }, func(f measurement) float64 { return f.p50.Seconds() * 1e6 },
			func(f measurement) float64 { return f.p99.Seconds() * 1e6 }, func(f measurement) float64 { return f.cpu.Seconds() * 1e6 },
		} {
			var values, ratios []float64
			for round, f := range results[i] {
				values, ratios = append(values, read(f)), append(ratios, read(f)/read(results[0][round]))
			}
			slices.Sort(values)
			slices.Sort(ratios)
			fmt.Fprintf(table, "\t%.0f  %.2f (%.2f-%.2f)", values[*rounds/2], ratios[*rounds/2], ratios[0], ratios[*rounds-1])
		}
		fmt.Fprintln(table)
	}
	rig.Must(b, table.Flush())
}
