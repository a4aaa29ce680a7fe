//go:build interop && linux

package interop_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/rig"
)

// references lists the calls to make to each reference server. ~ stands for the server's folder, and ! marks a
// call that the server refuses.
var references = map[string]struct {
	format         string
	calls, skipped []string
}{
	"everything": {format: "sse", skipped: []string{
		"gzip-file-as-resource",   // It downloads from the network.
		"simulate-research-query", // A plain call works only through a station, so it has a test of its own.
	}, calls: []string{
		`echo {"message": "déjà <vu> \"$args\""}`, `get-sum {"a": 0.1, "b": 2}`, `get-env`, `get-tiny-image`,
		`get-annotated-message {"messageType": "error", "includeImage": true}`, `get-structured-content {"location": "Chicago"}`,
		`get-resource-links {"count": 2}`, `get-resource-reference {"resourceType": "Text", "resourceId": 2}`, `!get-resource-reference {"resourceId": -1}`,
		`trigger-long-running-operation {"duration": 0.2, "steps": 2}`,
		`toggle-simulated-logging`, `toggle-simulated-logging`, `toggle-subscriber-updates`, `toggle-subscriber-updates`,
	}},
	"memory": {format: "json", calls: []string{
		`create_entities {"entities": [{"name": "kettle", "entityType": "thing", "observations": ["boils"]}, {"name": "tea", "entityType": "drink", "observations": []}]}`,
		`create_relations {"relations": [{"from": "kettle", "to": "tea", "relationType": "makes"}]}`,
		`add_observations {"observations": [{"entityName": "tea", "contents": ["hot"]}]}`, `!add_observations {"observations": [{"entityName": "jam", "contents": []}]}`,
		`search_nodes {"query": "hot"}`, `open_nodes {"names": ["kettle", "tea"]}`, `delete_observations {"deletions": [{"entityName": "tea", "observations": ["hot"]}]}`,
		`delete_relations {"relations": [{"from": "kettle", "to": "tea", "relationType": "makes"}]}`, `delete_entities {"entityNames": ["kettle"]}`, `read_graph`,
	}},
	"filesystem": {format: "sse", calls: []string{
		`list_allowed_directories`, `create_directory {"path": "~/notes"}`, `write_file {"path": "~/notes/a.txt", "content": "one\ntwo\n"}`,
		`edit_file {"path": "~/notes/a.txt", "edits": [{"oldText": "two", "newText": "three"}]}`, `read_file {"path": "~/notes/a.txt"}`,
		`read_text_file {"path": "~/notes/a.txt", "head": 1}`, `!read_text_file {"path": "~/absent"}`, `read_multiple_files {"paths": ["~/notes/a.txt"]}`,
		`move_file {"source": "~/notes/a.txt", "destination": "~/notes/a.png"}`, `!move_file {"source": "~/absent", "destination": "~/b"}`,
		`read_media_file {"path": "~/notes/a.png"}`, `get_file_info {"path": "~/notes/a.png"}`, `list_directory {"path": "~/notes"}`,
		`list_directory_with_sizes {"path": "~/notes"}`, `directory_tree {"path": "~"}`, `search_files {"path": "~", "pattern": "**/*.png"}`,
	}},
}

var clockReading = regexp.MustCompile(`(\w{3} \w{3} \d\d \d{4} )?\d+:\d\d:\d\d(.[AP]M)?`)

// everything is the command of a reference server that uses most of MCP.
var everything = []string{"node", "node_modules/@modelcontextprotocol/server-everything/dist/index.js"}

func TestReferenceServersAnswerAsTheyDoDirectly(t *testing.T) {
	t.Parallel()
	for name, reference := range references {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			url := bridge(t, reference.format, name, folder)
			direct, proxied := dial(t, url), dial(t, serve(t, scaffold(t, url), nil))
			eachIsCalled(t, sameTools(t, direct, proxied), slices.Concat(reference.calls, reference.skipped))
			calls := strings.Split(strings.ReplaceAll(strings.Join(reference.calls, "\n"), "~", folder), "\n")
			want := play(t, direct, calls, clockReading)
			for _, made := range []string{"notes", "memory.jsonl"} {
				rig.Must(t, os.RemoveAll(filepath.Join(folder, made)))
			}
			sameAnswers(t, calls, want, play(t, proxied, calls, clockReading))
		})
	}
}

func TestAStdioServerAnswersAsItDoesDirectly(t *testing.T) {
	t.Parallel()
	url := serve(t, scaffoldStdio(t, everything, allContent...), nil)
	direct, proxied := connect(t, sessionProtocol, overStdio(t, everything)), connect(t, sessionProtocol, overHTTP(url))
	sameTools(t, direct.ClientSession, proxied.ClientSession)
	sameContent(t, direct.ClientSession, proxied.ClientSession, content{
		uris:       []string{"demo://resource/static/document/features.md", "demo://resource/dynamic/text/1"},
		prompt:     mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Lyon"}},
		completion: completion("completable-prompt", "department", "S"),
	})
	// Each process has its own environment, so get-env differs.
	calls := slices.DeleteFunc(slices.Clone(references["everything"].calls), func(line string) bool { return line == "get-env" })
	sameAnswers(t, calls, play(t, direct.ClientSession, calls, clockReading), play(t, proxied.ClientSession, calls, clockReading))
	sameProgress(t, direct, proxied, `trigger-long-running-operation {"duration": 0.3, "steps": 3}`, 3)
	if got := encode(call(t, proxied.ClientSession, "get-env")); !strings.Contains(got, "PATH") || strings.Contains(got, "CONVOY") {
		t.Errorf("the server's environment is %s", got)
	}
	playInRooms(t, statelessProtocol, url, []step{
		{"a", "toggle-subscriber-updates", "Started"},
		{"b", "toggle-subscriber-updates", "Started"},
		{"a", "toggle-subscriber-updates", "Stopped"},
		{"b", "toggle-subscriber-updates", "Stopped"},
	})
}

func TestAToolThatMustRunAsATaskAnswersAPlainCall(t *testing.T) {
	t.Parallel()
	url := bridge(t, "sse", "everything", t.TempDir())
	const research = `simulate-research-query {"topic": "tasks"}`
	if refused := call(t, dial(t, url), research); !refused.IsError {
		t.Errorf("the server no longer insists on a task: %s", encode(refused))
	}
	proxied := connect(t, sessionProtocol, overHTTP(serve(t, scaffold(t, url), nil)))
	awaitSchemas(t, proxied.ClientSession, "simulate-research-query")
	result, progress := callWithProgress(t, proxied, research, 1)
	if result.IsError || !strings.Contains(encode(result), "# Research Report: tasks") || !strings.Contains(progress, "...") {
		t.Errorf("got %s after the progress %s", encode(result), progress)
	}
}
