//go:build interop && linux

package interop_test

import (
	"strings"
	"testing"
)

func serveNotepad(t *testing.T) (url string) {
	return serve(t, scaffold(t, listen(t, command(t, "node", "notepad.ts"))), nil)
}

func TestRoomsKeepTheirOwnStateInATypeScriptServer(t *testing.T) {
	t.Parallel()
	url := serveNotepad(t)
	if listTools(t, dial(t, url))["shred"] != nil {
		t.Error("a tool for the server's app is listed")
	}
	for _, step := range []struct{ room, call, want string }{
		{"a", `write {"text": "milk"}`, "milk"},
		{"b", "read", "blank"},
		{"a", "heartbeat", `"{}"`},
		{"a", "read", "milk"},
		{"c", "misreport", "OutcomeUnknown"},
		{"c", "restart", "restarted"},
		{"a", `write {"text": "eggs"}`, "no longer has its session"},
		{"a", "read", "blank"},
		{"b", "read", "blank"},
	} {
		if got := encode(call(t, dial(t, url, step.room), step.call)); !strings.Contains(got, step.want) {
			t.Errorf("%s in room %s: got %s, want %s", step.call, step.room, got, step.want)
		}
	}
}

func TestHostsWithNoRoomKeepTheirOwnState(t *testing.T) {
	t.Parallel()
	output(t, command(t, "node", "roomless.ts", serveNotepad(t)))
}
