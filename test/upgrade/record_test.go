//go:build linux

package upgrade

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/rig"
)

var (
	released = flag.String("released", "", "the convoy binary whose stores TestRecord writes")
	into     = flag.String("into", "", "the new folder for them, such as testdata/format-1")
)

// card is a number that a float cannot hold.
const card json.Number = "9007199254740993"

var fine = rig.Request{Room: "keyed", Tool: "charge_fine", Args: rig.Object{"card": card}, Key: "k"}

// TestRecord saves the stores that a release writes. Run it once for each new format.
func TestRecord(t *testing.T) {
	if *released == "" {
		t.Skip("set -released and -into to record a release")
	}
	rig.Must(t, os.Mkdir(*into, 0o755))
	file := filepath.Join(t.TempDir(), "store.db")
	saveCompressed(t, "backup.jsonl", createRooms(t, file))
	db, err := sql.Open("sqlite", file)
	rig.Must(t, err)
	rig.Must(t, db.Ping())
	rig.Must(t, db.Close()) // This moves the write-ahead log into the file.
	content, err := os.ReadFile(file)
	rig.Must(t, err)
	saveCompressed(t, "store.db", content)

	url := rig.RunPostgres(t).URL
	createRooms(t, url)
	dump, err := exec.Command(need.Program(t, need.PostgresPrograms(t), "pg_dump"), "--no-owner", "--column-inserts", url).Output()
	rig.Must(t, err)
	saveCompressed(t, "postgres.sql", regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAll(dump, nil)) // An older psql does not support these commands.
}

func saveCompressed(t *testing.T, name string, content []byte) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(content) // Writing to a buffer cannot fail.
	rig.Must(t, writer.Close())
	rig.Must(t, os.WriteFile(filepath.Join(*into, name+".gz"), compressed.Bytes(), 0o644))
}

// createRooms leaves a room in each state that matters, takes a backup, and kills the gateway in the middle of a
// call.
func createRooms(t *testing.T, store string) (backup []byte) {
	tools := rig.ServeTools(t, false, "member", "reserve", "lend", "charge", "waive")
	replica := rig.Run(t, rig.Config{Resources: resources, Store: store, Binary: *released, Upstreams: map[string]string{"desk": tools.URL}})
	call := func(request rig.Request) protocol.Answer {
		answer, err := replica.Call(request)
		rig.Must(t, err)
		return answer
	}
	lend := func(room string) rig.Request {
		call(rig.Request{Room: room, Tool: "find_member", Args: rig.Object{"card": card}})
		digest := call(rig.Request{Room: room, Tool: "lend_book", Args: rig.Object{"title": "Où es-tu ?"}}).Selection.Digest
		return rig.Request{Room: room, Tool: "submit_selection", Args: rig.Object{"digest": digest}}
	}
	answering := func(tool string, answer http.HandlerFunc) {
		tools.Intercept(func(call rig.Call) http.HandlerFunc { return map[string]http.HandlerFunc{tool: answer}[call.Tool] })
	}

	lend("staged")
	call(lend("sent"))
	call(fine)
	for _, room := range []string{"approved", "waiting"} {
		call(rig.Request{Room: room, Tool: "waive_fine", Args: rig.Object{"amount": 3}})
	}
	approve(t, replica, "approved")
	answering("lend", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	call(lend("partial"))
	answering("reserve", rig.Drop)
	call(lend("unknown"))

	arrived := make(chan struct{})
	answering("charge", func(w http.ResponseWriter, r *http.Request) { close(arrived); rig.Hang(w, r) })
	go func() {
		_, _ = replica.Call(rig.Request{Room: "cut", Tool: "charge_fine", Args: rig.Object{"card": 2}, Key: "k"})
	}()
	<-arrived
	backup, err := replica.Admin(http.MethodGet, "/admin/backup", nil)
	rig.Must(t, err)
	replica.Kill()
	return backup
}

func approve(t *testing.T, replica *rig.Replica, room string) {
	var view station.RoomView
	body, err := replica.Admin(http.MethodGet, "/admin/room?caller="+rig.Caller+"&room="+room, nil)
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(body, &view))
	command := exec.Command(*released, "approvals", "approve", view.Lines[0].Approval.ID, "--url", "http://"+replica.Addr)
	command.Env = append(os.Environ(), "CONVOY_TOKEN=the-librarians-token")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("approving: %v: %s", err, output)
	}
}
