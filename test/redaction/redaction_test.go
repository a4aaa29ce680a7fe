package redaction

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/store/storetest"
)

var seeds = flag.Int("seeds", 16, "the number of random stations, each with one conversation")

const rules = `[{paths: [data.key, items.*.key, args.pin]}]`

// gateway is a gateway with everything that it has shown, by the place where it did.
type gateway struct {
	*WithT
	t      *testing.T
	server *server.Server
	vault  *vault
	shown  map[string]*gbytes.Buffer
	// stations has the resources of each conversation, in order.
	stations []compiler.Input
}

// play has a random agent talk to random variants of the vault, and returns once the gateway has stopped.
func play(t *testing.T, redact string, seeds int) *gateway {
	g := &gateway{WithT: NewWithT(t), t: t, vault: &vault{}, shown: map[string]*gbytes.Buffer{}}
	for _, place := range []string{"answers", "approvals", "log", "process log", "traces", "metrics", "admin API", "console", "recordings"} {
		g.shown[place] = gbytes.NewBuffer()
	}
	tools := httptest.NewServer(g.vault.handler())
	defer tools.Close()
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(g.shown["traces"], r.Body) }))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)

	var err error
	g.server, err = server.New(t.Context(), server.Options{
		Name: "vault", Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0", Store: storetest.Location(t), Audit: g.shown["log"],
		AdminToken: func() (string, error) { return "admin", nil }, Logger: slog.New(slog.NewTextHandler(g.shown["process log"], &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	g.Expect(err).To(Succeed())
	running, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- g.server.Run(running) }()
	defer func() { stop(); g.Expect(<-ended).To(Succeed()) }()

	for seed := range seeds {
		dice := rand.New(rand.NewPCG(uint64(seed), 1))
		g.vault.mutex.Lock()
		g.vault.dice, g.vault.key = rand.New(rand.NewPCG(uint64(seed), 2)), ""
		g.vault.mutex.Unlock()
		g.apply(dice, strings.NewReplacer("TOOLS", tools.URL, "redact: REDACT", "redact: "+redact))
		g.converse(dice, fmt.Sprint("seed-", seed))
	}
	for _, path := range []string{"/", "/console/rooms", "/console/labels", "/console/patterns", "/console/calibration", "/console/playbooks", "/console/playbooks/renew"} {
		g.admin("console", path)
	}
	g.admin("admin API", "/admin/log")
	g.admin("admin API", "/admin/status")
	g.admin("recordings", "/admin/recordings")
	g.admin("metrics", "/metrics")
	return g
}

func (g *gateway) apply(dice *rand.Rand, settings *strings.Replacer) {
	text, err := os.ReadFile("testdata/vault.yaml")
	g.Expect(err).To(Succeed())
	resources := useMarker.ReplaceAllStringFunc(settings.Replace(string(text)), func(use string) string {
		return fmt.Sprintf(pick(dice, uses...), useMarker.FindStringSubmatch(use)[1])
	})
	station, err := manifest.Parse("vault.yaml", []byte(resources)).Station()
	g.Expect(err).To(Succeed())
	g.stations = append(g.stations, station.Input)
	g.server.Apply(server.Revision{ID: "1", Plan: station.Plan, Secrets: func(ref v1alpha1.SecretKeyRef) (string, error) { return ref.Key, nil }})
}

func pick[T any](dice *rand.Rand, from ...T) T { return from[dice.IntN(len(from))] }

func (g *gateway) request(place, method, url, token string, body any) []byte {
	request, err := http.NewRequestWithContext(g.t.Context(), method, "http://"+url, bytes.NewReader(exactjson.Encode(body)))
	g.Expect(err).To(Succeed())
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + token}}
	response, err := http.DefaultClient.Do(request)
	g.Expect(err).To(Succeed())
	defer response.Body.Close()
	answer, err := io.ReadAll(io.TeeReader(response.Body, g.shown[place]))
	g.Expect(err).To(Succeed())
	g.Expect(response.StatusCode).To(BeNumerically("<", 300), "%s: %s", url, answer)
	return answer
}

func (g *gateway) admin(place, path string) {
	g.request(place, http.MethodGet, g.server.AdminAddr()+path, "admin", nil)
}

// result is an answer. The widget's state is made of the same two fields.
type result struct {
	StructuredContent protocol.Answer
	Meta              struct {
		Confirmation object `json:"convoy.dev/confirmation"`
	} `json:"_meta"`
}

func (g *gateway) call(room, tool string, args object) result {
	body := g.request("answers", http.MethodPost, g.server.Addr()+"/mcp", "agent", object{
		"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": tool, "arguments": args, "_meta": object{"convoy.dev/room": room}},
	})
	var response struct{ Result result }
	_ = json.Unmarshal(body, &response) // A tool server's own result need not have the shape of an answer.
	return response.Result
}

func (g *gateway) converse(dice *rand.Rand, room string) {
	g.call(room, "read", object{"id": "c"})
	for range 15 {
		args := object{"id": pick(dice, "a", "b", "c", "d", "e", "e", "e")}
		switch tool := pick(dice, "read", "reuse", "reuse", "rotate", "rotate", "browse", "unlock", "playbook", "submit", "submit", "submit"); tool {
		case "browse":
			if offers := g.call(room, tool, args).StructuredContent.Offers; len(offers) > 0 {
				g.call(room, "add_to_selection", object{"offer": offers[0].ID})
			}
		case "unlock":
			args["id"] = pick(dice, "b", "c", "c")
			args["pin"] = pick[any](dice, newSecret(dice), newSecret(dice), newSecret(dice)+"!", []any{newSecret(dice)})
			g.call(room, tool, args)
		case "playbook":
			g.call(room, "start_playbook", object{"playbook": pick(dice, "renew", "renew", "each"), "replace": true})
			g.call(room, "rotate", args)
			g.call(room, "reuse", args)
			g.submit(room)
			g.call(room, "read", args)
			g.inspect(room)
			g.call(room, "abandon_playbook", nil)
		case "submit":
			g.submit(room)
		default:
			g.call(room, tool, args)
		}
	}
	g.inspect(room)
}

func (g *gateway) inspect(room string) {
	g.admin("console", "/console/room?caller=agent&room="+room)
	g.admin("console", "/console/attention")
	g.admin("admin API", "/admin/room?caller=agent&room="+room)
	g.admin("admin API", "/admin/unknown")
}

// submit gets whatever approval and confirmation the lines need, and removes a line that is still in the way.
func (g *gateway) submit(room string) {
	var waiting []rooms.Approval
	g.Expect(json.Unmarshal(g.request("approvals", http.MethodGet, g.server.Addr()+"/approvals", "chief", nil), &waiting)).To(Succeed())
	for _, approval := range waiting {
		if approval.Room == room {
			g.inspect(room)
			g.request("approvals", http.MethodPost, g.server.Addr()+"/approvals/"+approval.ID, "chief", object{"decision": "approve"})
		}
	}
	for range 2 {
		current := g.call(room, "get_selection", nil)
		tool, args := "submit_selection", object{"digest": current.StructuredContent.Selection.Digest}
		if current.Meta.Confirmation != nil {
			tool, args = "confirm_selection", current.Meta.Confirmation
		}
		for _, blocker := range g.call(room, tool, args).StructuredContent.Selection.Blockers {
			if blocker.Line != "" {
				g.call(room, "remove_from_selection", object{"line": blocker.Line})
			}
		}
	}
}

func TestNoRedactedValueIsShownAnywhere(t *testing.T) {
	g := play(t, rules, *seeds)
	for place, shown := range g.shown {
		g.Expect(shown.Contents()).NotTo(BeEmpty(), place)
		g.Expect(hasPlanted.FindAllString(string(shown.Contents()), 3)).To(BeEmpty(), place)
		g.Expect(strings.Contains(string(shown.Contents()), expression.SecretKey)).To(BeFalse(), place)
	}
	received := g.vault.received.String()
	g.Expect(received).To(ContainSubstring(planted), "calls must still get the values")
	g.Expect(received).NotTo(ContainSubstring("redacted"))
	for _, event := range []string{`"sent"`, `"failed"`, `"errored"`, `"unknown"`, `"approved"`, `"confirmed"`, `"revised"`, `"wouldRefuse"`, `"stepDone"`, `"undone"`} {
		g.Expect(strings.Contains(string(g.shown["log"].Contents()), `"event":`+event)).To(BeTrue(), "no conversation reached %s", event)
	}
	g.checkReplays()
}

// checkReplays checks that a replay, which lacks the redacted values, gives each call its recorded verdict or none.
func (g *gateway) checkReplays() {
	lines, judged := json.NewDecoder(bytes.NewReader(g.shown["recordings"].Contents())), 0
	g.Expect(lines.Decode(&recording.Header{})).To(Succeed())
	judges, rooms := map[string]*replay.Judge{}, map[string]*replay.Room{}
	for seed, input := range g.stations {
		room := fmt.Sprint("seed-", seed)
		compiled, _ := compiler.Compile(input)
		judges[room] = replay.NewJudge(compiled)
		rooms[room] = judges[room].NewRoom()
	}
	for doubted := map[string]bool{}; lines.More(); {
		event := &recording.Event{}
		g.Expect(lines.Decode(event)).To(Succeed())
		verdict := judges[event.Room].Event(rooms[event.Room], event)
		if doubted[event.Room] = doubted[event.Room] || verdict.Doubt != ""; !doubted[event.Room] {
			g.Expect(verdict.Answer).To(Equal(event.Answer.Refusal), "%s: %+v", exactjson.Encode(event), verdict.Refusal)
			judged++
		}
	}
	g.Expect(judged).To(BeNumerically(">", len(g.stations)))
}

func TestWithoutRedactionTheSameSearchFindsTheValues(t *testing.T) {
	g := play(t, "[]", 6)
	for _, place := range []string{"answers", "approvals", "log", "admin API", "console", "recordings"} {
		g.Expect(hasPlanted.Match(g.shown[place].Contents())).To(BeTrue(), place)
	}
}
