package learning

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store/storetest"
)

// These tests use a library's front desk as the station. Each playbook has one skill, with the same name.
var phrasings = map[string][]string{
	"renew":   {"renew my loan", "extend the loan", "keep this loan longer"},
	"reserve": {"reserve a reading room", "book a reading room", "hold a reading room seat"},
	"donate":  {"donate old magazines", "give away my magazines", "drop off magazines as a donation"},
}

var playbooks = []string{"donate", "renew", "reserve"}

func resources(spec string) string {
	text := `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {upstreams: [{name: ils, mcp: {url: "http://ils"}}], ` + spec + `}}`
	for _, name := range playbooks {
		text += fmt.Sprintf(`
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: %[1]s}, spec: {station: desk, cognitive: {objective: %[2]s}, kinds: [{name: %[1]s}], submit: [{name: do, tool: do}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: %[1]s}, spec: {station: desk, goal: %[2]s,
  activation: {intent: %[3]s, examples: [%[4]s]}, tasks: [{name: it, skill: %[1]s}]}}`, name, phrasings[name][0], phrasings[name][1], phrasings[name][2])
	}
	return text
}

// lowTarget needs little evidence: 17 right decisions in a row prove it.
const lowTarget = "calibration: {precision: 0.8, minRooms: 20"

type stubUpstreams struct{}

func (stubUpstreams) Call(context.Context, toolcall.Request) toolcall.Result {
	return toolcall.Result{Outcome: toolcall.Answered, Raw: json.RawMessage(`{"content": []}`)}
}

func (stubUpstreams) Schema(context.Context, protocol.Caller, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// desk is one replica. The test controls its clock and its training rounds.
type desk struct {
	*testing.T
	*Learner
	station *station.Station
	clock   *time.Time
	rng     *rand.Rand
}

func newDesk(t *testing.T, spec string) *desk {
	first := &desk{T: t, Learner: &Learner{Options: Options{Store: storetest.New(t)}}, clock: new(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)), rng: rand.New(rand.NewPCG(1, 2))}
	return first.replica(resources(spec))
}

func (d *desk) replica(resources string) *desk {
	now := func() time.Time { return *d.clock }
	other := &desk{T: d.T, clock: d.clock, rng: d.rng}
	other.Learner = New(Options{Store: d.Store, Logger: slog.New(slog.DiscardHandler), Now: now, Token: func() (string, error) { return "", nil }})
	other.station = station.New(station.Options{Store: d.Store, Upstreams: stubUpstreams{}, Ranker: other.Learner, Now: now})
	other.apply(resources, ModeLimits{})
	return other
}

func (d *desk) apply(resources string, limits ModeLimits) {
	d.Helper()
	compiled, err := manifest.Parse("desk.yaml", []byte(resources)).Station()
	d.must(err)
	d.Apply(compiled.Plan, limits)
	d.station.Apply(compiled.Plan, "test")
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// after advances the clock, runs a training round and returns the status.
func (d *desk) after(wait time.Duration) status.Report {
	d.Helper()
	*d.clock = d.clock.Add(wait)
	_, err := d.refresh(d.Context())
	d.must(err)
	d.must(d.Learn(d.Context()))
	*d.clock = d.clock.Add(time.Millisecond)
	return d.report()
}

func (d *desk) report() (report status.Report) {
	d.Report(&report)
	return report
}

func (d *desk) expect(wait time.Duration, mode calibration.Mode, reason string) status.Report {
	d.Helper()
	report := d.after(wait)
	if report.Mode != mode || report.Reason != reason {
		d.Fatalf("the station is in %s for %s (%s), want %s for %s", report.Mode, report.Reason, report.Message, mode, reason)
	}
	return report
}

// request returns a new wording of a request for one of the playbooks.
func (d *desk) request() (text, wanted string) {
	wanted = playbooks[d.rng.IntN(len(playbooks))]
	return fmt.Sprintf("please %s, card %d", phrasings[wanted][d.rng.IntN(3)], d.rng.Int32()), wanted
}

func (d *desk) rows(count int) []labels.Row {
	rows := make([]labels.Row, count)
	for i := range rows {
		text, wanted := d.request()
		rows[i] = labels.Row{Line: i + 1, Text: text, Label: wanted, Labelled: true}
	}
	return rows
}

func (d *desk) mustImport(rows []labels.Row) {
	d.Helper()
	_, err := d.Import(d.Context(), "", rows)
	d.must(err)
}

func (d *desk) promoted() *desk {
	d.Helper()
	d.mustImport(d.rows(120))
	d.expect(0, calibration.Enforce, calibration.ReasonProven)
	return d
}

// conversation is one room.
type conversation struct {
	*desk
	room string
}

func (d *desk) newRoom() conversation { return conversation{d, fmt.Sprint(d.rng.Int64())} }

func (c conversation) call(tool string, args ...any) protocol.Answer {
	c.Helper()
	object := map[string]any{}
	for pair := range slices.Chunk(args, 2) {
		object[pair[0].(string)] = pair[1]
	}
	arguments, err := json.Marshal(object)
	c.must(err)
	answer, err := c.station.Call(c.Context(), protocol.Request{Caller: protocol.Caller{ID: "kiosk"}, Room: c.room, Tool: tool, Arguments: arguments})
	if c.must(err); answer.Refusal != nil {
		c.Fatalf("%s: %s", tool, answer.Text)
	}
	return answer
}

// seek returns the playbook that the request opened, or "".
func (c conversation) seek(text string) string {
	return c.call("seek_guidance", "request", text).Guidance.Opened
}

func (c conversation) write(skill string) {
	c.call("submit_selection", "digest", c.call(skill).Selection.Digest)
}

func (c conversation) complete(playbook string) {
	c.call("start_playbook", "playbook", playbook)
	c.write(playbook)
}

// stored returns the decisions that count as evidence at a door, as sorted label/source pairs.
func (d *desk) stored(door calibration.Door) string {
	d.Helper()
	config := d.config.Load()
	decisions, err := d.loadDecisions(d.Context(), config)
	d.must(err)
	var all []string
	for _, decision := range decisions[config.byDoor[door]] {
		if decision.Door == door {
			all = append(all, decision.Label+"/"+string(decision.Source))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}
