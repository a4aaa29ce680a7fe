//go:build interop && linux

package interop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/rig"
)

const python = "python/.venv/bin/python"

// library is a Python library, with a server that is built on it.
type library struct {
	python, script string
	protocols      []string
	hasTasks       bool
}

var libraries = map[string]library{
	"sdk-1":   {python: "python/sdk1/.venv/bin/python", script: "python/sdk1_server.py", protocols: []string{sessionProtocol}},
	"sdk-2":   {python: python, script: "python/sdk2_server.py", protocols: []string{sessionProtocol, statelessProtocol}},
	"fastmcp": {python: python, script: "python/fastmcp_server.py", protocols: []string{sessionProtocol, statelessProtocol}, hasTasks: true},
}

func (l library) listen(t *testing.T) (baseURL string) {
	return listen(t, command(t, l.python, l.script, "http"))
}

const order = `{"id": "3f2b8c1e-5d4a-4b6f-9a7e-0c1d2e3f4a5b", "day": "2027-01-04", "dishes": [{"name": "crème", "size": "large"}], `

var (
	kitchenCalls = []string{
		`place_order {"order": ` + order + `"handover": {"kind": "pickup", "at": "2027-01-04T12:30:00+01:00"}, "tip": 0.1}}`,
		`place_order {"order": ` + order + `"handover": {"kind": "delivery", "directions": "geo:45.76,4.83"}, "tip": null}, "note": "ring"}`,
		// Only the server checks a format.
		`!place_order {"order": ` + order + `"handover": {"kind": "pickup", "at": "noon"}}}`,
		`rename {"name": "mains", "section": {"name": "hot", "sections": [{"name": "soups", "sections": [{"name": "clear"}]}]}}`,
		`price {"dish": "soup"}`, `list_dishes`, `count_stock`, `photograph`, `wipe_table`, `knead`, `!burn {"dish": "toast"}`,
		`simmer {"pot": "stock", "seconds": 0}`, `check_pot {"pot": "stock"}`,
	}
	kitchenContent = content{
		uris:       []string{"kitchen://menu", "kitchen://logo", "kitchen://recipes/soup"},
		prompt:     mcp.GetPromptParams{Name: "review", Arguments: map[string]string{"dish": "soup"}},
		completion: completion("review", "dish", "cr"),
	}
	traysOfTwoRooms = []step{
		{"a", `add_to_tray {"dish": "soup"}`, `{"result":["soup"]}`},
		{"b", `add_to_tray {"dish": "rice"}`, `{"result":["rice"]}`},
		{"a", `add_to_tray {"dish": "tea"}`, `{"result":["soup","tea"]}`},
	}
)

// mode is a way to reach a server.
type mode struct {
	name, path                       string
	keepsState, streams, isOverStdio bool
}

var modes = []mode{
	{name: "stateful-sse", path: "/stateful-sse/mcp", keepsState: true, streams: true},
	{name: "stateful-json", path: "/stateful-json/mcp", keepsState: true},
	{name: "stateless-sse", path: "/stateless-sse/mcp", streams: true},
	{name: "stateless-json", path: "/stateless-json/mcp"},
	{name: "redirected", path: "/mounted/mcp", keepsState: true, streams: true},
	{name: "stdio", keepsState: true, streams: true, isOverStdio: true},
}

func TestPythonServersAnswerAsTheyDoDirectly(t *testing.T) {
	t.Parallel()
	for name, library := range libraries {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := library.listen(t)
			for _, mode := range modes {
				t.Run(mode.name, func(t *testing.T) { compareKitchen(t, library, mode, base+mode.path) })
			}
			t.Run("old-transport", func(t *testing.T) {
				printed, err := initCommand(t, "--from", base+"/old/sse").CombinedOutput()
				if err == nil || !strings.Contains(string(printed), "the old HTTP+SSE transport") {
					t.Errorf("convoy init ended with %v, and said: %s", err, printed)
				}
			})
		})
	}
}

func compareKitchen(t *testing.T, library library, mode mode, url string) {
	var resources string
	toServer := func() mcp.Transport { return overHTTP(url) }
	if server := []string{library.python, library.script, "stdio"}; mode.isOverStdio {
		resources, toServer = scaffoldStdio(t, server, allContent...), func() mcp.Transport { return overStdio(t, server) }
	} else {
		resources = scaffold(t, url, allContent...)
	}
	replica, station := serveReplica(t, resources, nil)
	for _, protocol := range library.protocols {
		direct := connect(t, protocol, toServer())
		// The instructions are complete only once the station has listed the server.
		tools := sameTools(t, direct.ClientSession, connect(t, protocol, overHTTP(station)).ClientSession)
		proxied := connect(t, protocol, overHTTP(station, "a"))
		eachIsCalled(t, tools, slices.Concat(kitchenCalls, []string{"add_to_tray", "bake"}))
		sameAnswers(t, kitchenCalls, play(t, direct.ClientSession, kitchenCalls, nil), play(t, proxied.ClientSession, kitchenCalls, nil))
		sameContent(t, direct.ClientSession, proxied.ClientSession, kitchenContent)
		if mode.streams {
			sameProgress(t, direct, proxied, "knead", 3)
		}
	}
	if mode.keepsState {
		playInRooms(t, statelessProtocol, station, traysOfTwoRooms)
	}
	// FastMCP has tasks only under the newer protocol, which the gateway uses only if it loses no session by that.
	if want := map[bool]string{true: "baked at once", false: "baked in a task"}[mode.keepsState]; library.hasTasks {
		playInRooms(t, sessionProtocol, station, []step{{"a", "bake", want}})
	}
	checkCancellation(t, mode, replica, resources, dial(t, station, "a"))
}

// checkCancellation shortens the timeout only once the room has its session, because starting Python may take longer.
func checkCancellation(t *testing.T, mode mode, replica *rig.Replica, resources string, proxied *mcp.ClientSession) {
	resources = edit(t, resources, "\n  rooms:\n", "\n      timeout: 1s\n  rooms:\n")
	rig.Must(t, replica.Edit(edit(t, resources, "Leave a pot", "Hurry a pot")))
	rig.Must(t, rig.Await("the reload", func() bool { return strings.HasPrefix(listTools(t, proxied)["simmer"].Description, "Hurry") }))
	seconds, want := 600, "cancelled"
	if !mode.keepsState && !mode.streams { // Such a server has no session to be told in, and ignores a closed connection.
		seconds, want = 2, "done"
	}
	if got := encode(call(t, proxied, fmt.Sprintf(`simmer {"pot": %q, "seconds": %d}`, mode.name, seconds))); !strings.Contains(got, "OutcomeUnknown") {
		t.Errorf("a write that timed out got %s", got)
	}
	rig.Must(t, rig.Await("the pot to be "+want, func() bool {
		return strings.Contains(encode(call(t, proxied, fmt.Sprintf(`check_pot {"pot": %q}`, mode.name))), `{"result":"`+want+`"}`)
	}))
}
