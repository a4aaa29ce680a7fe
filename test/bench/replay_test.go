package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

var conversations = flag.Int("conversations", 100_000, "the size of BenchmarkReplay's larger input, which is ten times the smaller")

// returns has a guard with a lookup, a playbook with a read step and a subject, and both kinds of write.
const returns = `
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {
  upstreams: [{name: orders, mcp: {url: "http://orders.invalid"}}], perCaller: {callsPerSecond: 1000000, rooms: 1000000}, audit: {record: RECORD}}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: get-order}, spec: {station: shop, cognitive: {objective: get}, invoke: {tool: get_order}}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: search}, spec: {station: shop, cognitive: {objective: search}, invoke: {tool: get_order}}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: refund}, spec: {station: shop, cognitive: {objective: refund}, autoTrigger: return, immediate: true,
  lookups: [{name: order, tool: get_order, args: {id: $args.id}}], guards: [{check: "$lookup.order.status == 'pending' and $args.amount <= 90", message: too much}],
  kinds: [{name: refund}], submit: [{name: do, tool: change_order}]}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: reply}, spec: {station: shop, cognitive: {objective: reply}, immediate: true,
  kinds: [{name: reply}], submit: [{name: do, tool: change_order}]}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: tag}, spec: {station: shop, cognitive: {objective: tag}, immediate: true,
  kinds: [{name: tag}], submit: [{name: do, tool: change_order}]}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: note}, spec: {station: shop, cognitive: {objective: note}, kinds: [{name: note}], submit: [{name: do, tool: change_order}]}}
--- {apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: return}, spec: {station: shop, tasks: [
  {name: look, read: get-order, subject: {order: $args.id}},
  {name: refund, skill: refund, subject: {order: $args.id}, after: [look]},
  {name: reply, skill: reply, subject: {order: $args.id}, after: [refund]}]}}
`

func returnsStation(record bool) string {
	return strings.Replace(returns, "RECORD", strconv.FormatBool(record), 1)
}

// tenCalls is conversation n: six reads and four writes. In one of ten, the guard refuses the last refund.
func tenCalls(n int) (calls [][2]string) {
	for i, amount := range []int{10, n%100 + 1} {
		order := fmt.Sprintf(`"id":"A-%d-%d"`, n, i)
		calls = append(calls, [2]string{"search", `{"id":"teapots"}`}, [2]string{"search", `{` + order + `}`}, [2]string{"get_order", `{` + order + `}`},
			[2]string{"refund", fmt.Sprintf(`{%s,"amount":%d}`, order, amount)}, [2]string{"reply", `{` + order + `,"text":"We have refunded your order."}`})
	}
	return calls
}

// randomOrder returns about that much JSON. Its values differ, so that it compresses no better than real answers do.
func randomOrder(random *rand.Rand, size int) string {
	var text strings.Builder
	for text.WriteString(`{"status":"pending","items":[{}`); text.Len() < size; {
		fmt.Fprintf(&text, `,{"sku":"%x","name":"%s","quantity":%d,"price":%.2f}`, random.Uint64(),
			[]string{"teapot", "desk lamp", "garden chair", "kettle", "wall clock"}[random.IntN(5)], 1+random.IntN(9), 500*random.Float64())
	}
	return text.String() + "]}"
}

// variedServer answers each call with the next of many orders: of 56 KB for the id large, 1 KB for small, and otherwise 300 bytes.
func variedServer(string) http.Handler {
	random, results := rand.New(rand.NewPCG(1, 1)), map[string][]string{}
	for name, size := range map[string]int{"": 300, "small": 1 << 10, "large": 56 << 10} {
		for range 8 << 20 / size {
			text, _ := json.Marshal(randomOrder(random, size))
			results[name] = append(results[name], `{"content":[{"type":"text","text":`+string(text)+`}]}`)
		}
	}
	var served atomic.Int64
	others := toolServer("")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ ID string } }
		}
		if r.Body = io.NopCloser(bytes.NewReader(body)); json.Unmarshal(body, &request) != nil || request.Method != "tools/call" {
			others.ServeHTTP(w, r)
			return
		}
		pool := results[request.Params.Arguments.ID]
		if pool == nil {
			pool = results[""]
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, pool[served.Add(1)%int64(len(pool))])
	})
}

// BenchmarkRecording compares each kind of call with and without audit.record.
func BenchmarkRecording(b *testing.B) {
	tools, _ := startRole(b, "varied", "127.0.0.1:0", "")
	stores := map[string]func() string{"SQLite": func() string { return sqliteFile(b) }}
	if storetest.Postgres() != "" {
		stores["PostgreSQL"] = func() string { return storetest.Location(b) }
	}
	for name, location := range stores {
		for _, work := range [][4]string{
			{"read of 1 KB", "search", "small", "pending"}, {"read of 56 KB", "search", "large", "pending"},
			{"staged write", "note", "small", `"line"`}, {"immediate write", "tag", "small", "pending"},
		} {
			if !regexp.MustCompile(*only).MatchString(name + ": " + work[0]) {
				continue
			}
			var targets []target
			var gateways []*rig.Replica
			for _, record := range []bool{false, true} {
				gateway := rig.Run(b, rig.Config{Resources: returnsStation(record), Store: location(), Upstreams: map[string]string{"orders": tools}, Quiet: true})
				gateways = append(gateways, gateway)
				targets = append(targets, target{fmt.Sprintf("%s: %s, record: %t", name, work[0], record), "http://" + gateway.Addr + "/mcp", gateway.PID(), func(c *client) error {
					_, err := c.call(work[1], `{"id":"`+work[2]+`"}`, work[3])
					return err
				}})
			}
			compare(b, targets, 32)
			compare(b, targets, 1)
			metrics, err := gateways[1].Admin(http.MethodGet, "/metrics", nil)
			rig.Must(b, err)
			fmt.Printf("%s\n", regexp.MustCompile(`(?m)^convoy_events_unrecorded_total.*`).Find(metrics))
			gateways[0].Kill()
			gateways[1].Kill()
		}
	}
}

// BenchmarkReplay runs convoy replay on both kinds of source, at two sizes.
func BenchmarkReplay(b *testing.B) {
	station := filepath.Join(b.TempDir(), "station.yaml")
	rig.Must(b, os.WriteFile(station, []byte(returnsStation(true)), 0o600))
	b.Run("transcripts", func(b *testing.B) {
		small, large := []string{writeTranscripts(b, *conversations/10)}, []string{writeTranscripts(b, *conversations)}
		compareSizes(b, "text", small, large, "-f", station)
		compareSizes(b, "json", small, large, "-f", station)
		compareSizes(b, "text", small, large, "-f", station, "--base", station)
	})
	b.Run("recordings", func(b *testing.B) {
		small, large := recordConversations(b, *conversations/10), recordConversations(b, *conversations)
		compareSizes(b, "json", []string{"--url", "http://" + small.AdminAddr}, []string{"--url", "http://" + large.AdminAddr}, "-f", station)
	})
}

// replayCost is what one or more runs of the command have cost. peakMiB is the largest of their peaks.
type replayCost struct {
	time, cpu time.Duration
	peakMiB   int64
}

func (c *replayCost) add(other replayCost) {
	*c = replayCost{c.time + other.time, c.cpu + other.cpu, max(c.peakMiB, other.peakMiB)}
}

// compareSizes runs the small source five times before each run of the large one, and five times after it. Both sizes
// then take about equally long, so that a machine whose speed drifts favours neither.
func compareSizes(b *testing.B, format string, smallSource, largeSource []string, args ...string) {
	const largeRuns = 3
	var small, large replayCost
	for i := range 11 * largeRuns {
		if i%11 == 5 {
			large.add(timeReplay(b, format, *conversations, slices.Concat(args, largeSource)))
		} else {
			small.add(timeReplay(b, format, *conversations/10, slices.Concat(args, smallSource)))
		}
	}
	fmt.Printf("%s, -o %s, base: %t: %.1f s and %d MiB, then %.1f s and %d MiB, which is %.1f times the time and %.1f times the CPU\n",
		b.Name(), format, slices.Contains(args, "--base"), small.time.Seconds()/10/largeRuns, small.peakMiB, large.time.Seconds()/largeRuns, large.peakMiB,
		10*large.time.Seconds()/small.time.Seconds(), 10*large.cpu.Seconds()/small.cpu.Seconds())
}

func writeTranscripts(b *testing.B, count int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "chats.jsonl"))
	rig.Must(b, err)
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	for n := range count {
		fmt.Fprintf(out, `{"id":"chat-%d","messages":[{"role":"user","content":"Two of my orders arrived broken."}`, n)
		for i, call := range tenCalls(n) {
			fmt.Fprintf(out, `,{"role":"assistant","content":null,"tool_calls":[{"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]}`, i, call[0], call[1])
			fmt.Fprintf(out, `,{"role":"tool","tool_call_id":"call_%d","content":%q}`, i, randomOrder(random, 300))
		}
		fmt.Fprintln(out, `,{"role":"assistant","content":"Both are refunded."}]}`)
	}
	rig.Must(b, errors.Join(out.Flush(), file.Close()))
	return file.Name()
}

func recordConversations(b *testing.B, count int) *rig.Replica {
	tools, _ := startRole(b, "varied", "127.0.0.1:0", "")
	gateway := rig.Run(b, rig.Config{Resources: returnsStation(true), Store: sqliteFile(b), Upstreams: map[string]string{"orders": tools}, Quiet: true})
	httpClient := &http.Client{Transport: keepAlive()}
	var group errgroup.Group
	group.SetLimit(32)
	for n := range count {
		group.Go(func() error {
			c := &client{httpClient: httpClient, url: "http://" + gateway.Addr + "/mcp"}
			for _, call := range tenCalls(n) {
				if answer, err := c.call(call[0], call[1], ""); err != nil && !bytes.Contains(answer, []byte("too much")) {
					return err
				} else if err != nil {
					break
				}
			}
			return nil
		})
	}
	rig.Must(b, group.Wait())
	return gateway
}

// timeReplay fails unless the report has the right figures, so that a replay which judges nothing is never measured.
func timeReplay(b *testing.B, format string, count int, args []string) replayCost {
	command := exec.Command(rig.Binary(b), append([]string{"replay", "-o", format}, args...)...)
	command.Env, command.Stderr = append(os.Environ(), "CONVOY_ADMIN_TOKEN="+rig.AdminToken), os.Stderr
	began := time.Now()
	output, err := command.Output()
	took := time.Since(began)
	rig.Must(b, err)
	refused, hasBase := count/10, slices.Contains(args, "--base")
	if hasBase {
		refused = 0
	}
	want := map[string]string{
		"text": fmt.Sprintf("refused %d of %d conversations.\n", refused, count),
		"json": fmt.Sprintf("\"rooms\": %d\n  \"refused\": %d\n  \"notJudged\": 0\n", count, refused),
	}[format]
	if !strings.Contains(strings.ReplaceAll(string(output), ",", ""), want) {
		b.Fatalf("the report does not have %q: %.500s", want, output)
	}
	state := command.ProcessState
	return replayCost{took, state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10}
}
