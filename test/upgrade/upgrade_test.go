//go:build linux

package upgrade

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/rig"
)

//go:embed testdata/station.yaml
var resources string

// stationKey is the name under which convoy run stores the station's rows.
const stationKey = "default/library"

func TestTheStoresOfEachReleaseOpenWithNothingLost(t *testing.T) {
	folders, _ := filepath.Glob("testdata/format-*")
	NewWithT(t).Expect(folders).NotTo(BeEmpty())
	for _, folder := range folders {
		t.Run(filepath.Base(folder)+"/sqlite", func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "store.db")
			rig.Must(t, os.WriteFile(file, recorded(t, folder, "store.db"), 0o600))
			resumeRooms(t, storetest.Open(t, file, stationKey))
		})
		t.Run(filepath.Base(folder)+"/postgres", func(t *testing.T) {
			need.Postgres(t)
			url := rig.RunPostgres(t).URL
			load := exec.Command(need.Program(t, need.PostgresPrograms(t), "psql"), "--quiet", "--set", "ON_ERROR_STOP=1", url)
			load.Stdin = bytes.NewReader(recorded(t, folder, "postgres.sql"))
			output, err := load.CombinedOutput()
			NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
			resumeRooms(t, storetest.Open(t, url, stationKey))
		})
		t.Run(filepath.Base(folder)+"/backup", func(t *testing.T) {
			restored := storetest.New(t)
			_, err := restored.Restore(t.Context(), bytes.NewReader(recorded(t, folder, "backup.jsonl")))
			rig.Must(t, err)
			resumeRooms(t, restored)
		})
	}
}

func recorded(t *testing.T, folder, name string) []byte {
	compressed, err := os.ReadFile(filepath.Join(folder, name+".gz"))
	rig.Must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	rig.Must(t, err)
	content, err := io.ReadAll(reader)
	rig.Must(t, err)
	return content
}

// storedModel extracts the ranker's model from a new backup. The model is the last column of its row.
func storedModel(t *testing.T, stored *store.Store) (model []byte) {
	var backup bytes.Buffer
	rig.Must(t, stored.Backup(t.Context(), &backup))
	for text := range bytes.Lines(backup.Bytes()) {
		var line struct {
			Table string
			Row   []json.RawMessage
		}
		if rig.Must(t, json.Unmarshal(text, &line)); line.Table == "models" {
			rig.Must(t, json.Unmarshal(line.Row[len(line.Row)-1], &model))
		}
	}
	return model
}

// fakeToolServer is the tool server after the upgrade.
type fakeToolServer struct{ got []toolcall.Request }

func (d *fakeToolServer) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	d.got = append(d.got, request)
	return toolcall.Result{Outcome: toolcall.Answered, Raw: []byte(`{"content": [], "structuredContent": {"id": "new"}}`)}
}

func (*fakeToolServer) Schema(context.Context, protocol.Caller, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// sent returns the calls that have arrived since it was last called.
func (d *fakeToolServer) sent() (calls []string) {
	for _, request := range d.got {
		calls = append(calls, request.Tool+" "+string(request.Args))
	}
	d.got = nil
	return calls
}

// resumeRooms continues each room that createRooms left, one minute after the last entry of the log.
func resumeRooms(t *testing.T, stored *store.Store) {
	g, ctx, tools := NewWithT(t), t.Context(), &fakeToolServer{}
	var last time.Time
	logged := map[string]protocol.LogEntry{}
	for entry, err := range stored.Log(ctx, store.LogQuery{}) {
		rig.Must(t, err)
		last, logged[entry.Room+" "+entry.Event] = entry.Time, entry
	}
	g.Expect(ranker.Unmarshal(storedModel(t, stored))).NotTo(BeNil())
	compiled, err := manifest.Parse("station.yaml", []byte(resources)).Station()
	rig.Must(t, err)
	s := station.New(station.Options{Store: stored, Upstreams: tools, Now: func() time.Time { return last.Add(time.Minute) }})
	s.Apply(compiled.Plan, "upgraded")
	rig.Must(t, s.Maintain(ctx))
	call := func(r rig.Request) protocol.Answer {
		answer, err := s.Call(ctx, protocol.Request{Caller: protocol.Caller{ID: rig.Caller}, Room: r.Room, Tool: r.Tool, Arguments: exactjson.Encode(r.Args), IdempotencyKey: r.Key})
		rig.Must(t, err)
		return answer
	}
	submit := func(room string) protocol.Answer {
		digest := call(rig.Request{Room: room, Tool: "get_selection"}).Selection.Digest
		return call(rig.Request{Room: room, Tool: "submit_selection", Args: rig.Object{"digest": digest}})
	}
	lent := func(reservation string) string {
		return fmt.Sprintf(`lend {"card":%s,"reservation":%q}`, card, reservation)
	}

	room, err := s.Room(ctx, rig.Caller, "staged")
	rig.Must(t, err)
	g.Expect(room.Journey.ID).NotTo(BeEmpty(), "the open journey can be named")
	g.Expect(submit("staged").Submit.State).To(Equal(protocol.Complete))
	g.Expect(tools.sent()).To(Equal([]string{`reserve {"title":"Où es-tu ?"}`, lent("new")}), "a staged line, with its room's fact")

	again := call(rig.Request{Room: "sent", Tool: "submit_selection", Args: rig.Object{"digest": logged["sent submitted"].Digest}})
	g.Expect(again.Submit.State).To(Equal(protocol.Complete), "a submitted digest")
	g.Expect(string(call(fine).Raw)).To(ContainSubstring(logged["keyed sent"].Key), "a key gets its first answer")
	g.Expect(call(rig.Request{Room: "other", Tool: fine.Tool, Args: fine.Args}).Refusal.Code).To(Equal("RateLimited"), "a used rate limit slot")
	g.Expect(submit("waiting").Refusal.Code).To(Equal("ApprovalPending"))
	g.Expect(submit("unknown").Submit.Calls[0].State).To(Equal(protocol.Unknown))
	interrupted := rig.Request{Room: "cut", Tool: "charge_fine", Args: rig.Object{"card": 2}, Key: "k"}
	g.Expect(call(interrupted).Refusal.Code).To(Equal("OutcomeUnknown"), "a call that was in flight")
	g.Expect(tools.sent()).To(BeEmpty())

	submit("partial")
	g.Expect(tools.got[0].Key).To(Equal(logged["partial failed"].Key), "a failed call keeps its key")
	g.Expect(tools.sent()).To(Equal([]string{lent(logged["partial sent"].Key)}), "a partly sent line sends the rest, with its kept output")

	unsettled, err := s.Unsettled(ctx)
	rig.Must(t, err)
	g.Expect(unsettled).To(HaveLen(2))
	for _, entry := range unsettled {
		settlement := journey.Settlement{Line: entry.Line.ID, Attempt: &entry.Attempt, Outcome: protocol.Sent, Response: rig.Object{"id": "found"}}
		rig.Must(t, s.Settle(ctx, station.SettleRequest{RoomKey: entry.RoomKey, Settlement: settlement}))
	}
	submit("unknown")
	g.Expect(call(interrupted).Line.State).To(Equal(protocol.Submitted), "the key of the call that was in flight")
	g.Expect(tools.sent()).To(Equal([]string{lent("found")}))

	waiting, err := s.Approvals(ctx, protocol.Caller{ID: "librarian"})
	rig.Must(t, err)
	g.Expect(waiting).To(HaveExactElements(HaveField("ID", logged["waiting approvalAsked"].Key)))
	rig.Must(t, s.DecideApproval(ctx, protocol.Caller{ID: "librarian"}, waiting[0].ID, station.ApprovalDecision{Decision: station.Approve}))
	submit("approved")
	submit("waiting")
	g.Expect(strings.Count(strings.Join(tools.sent(), "\n"), `waive {"amount":3`)).To(Equal(2), "an approval from before, and one from after")
}
