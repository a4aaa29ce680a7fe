//go:build interop && linux

package interop_test

import "testing"

func serveNotepad(t *testing.T) (url string) {
	return serve(t, scaffold(t, listen(t, command(t, "node", "notepad.ts"))), nil)
}

func TestRoomsKeepTheirOwnStateInATypeScriptServer(t *testing.T) {
	t.Parallel()
	url := serveNotepad(t)
	if listTools(t, dial(t, url))["shred"] != nil {
		t.Error("a tool for the server's app is listed")
	}
	playInRooms(t, sessionProtocol, url, []step{
		{"a", `write {"text": "milk"}`, "milk"},
		{"b", "read", "blank"},
		{"a", "heartbeat", `"{}"`},
		{"a", "read", "milk"},
		{"c", "misreport", "OutcomeUnknown"},
		{"c", "restart", "restarted"},
		{"a", `write {"text": "eggs"}`, "no longer has its session"},
		{"a", "read", "blank"},
		{"b", "read", "blank"},
	})
}

func TestHostsWithNoRoomKeepTheirOwnState(t *testing.T) {
	t.Parallel()
	output(t, command(t, "node", "roomless.ts", serveNotepad(t)))
}
