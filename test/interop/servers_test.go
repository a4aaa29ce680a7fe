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
		"gzip-file-as-resource", // It downloads from the network.
	}, calls: []string{
		`echo {"message": "déjà <vu> \"$args\""}`, `get-sum {"a": 0.1, "b": 2}`, `get-env`, `get-tiny-image`,
		`get-annotated-message {"messageType": "error", "includeImage": true}`, `get-structured-content {"location": "Chicago"}`,
		`get-resource-links {"count": 2}`, `get-resource-reference {"resourceType": "Text", "resourceId": 2}`, `!get-resource-reference {"resourceId": -1}`,
		`trigger-long-running-operation {"duration": 0.2, "steps": 2}`, `!simulate-research-query {"topic": "tasks"}`,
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

func TestReferenceServersAnswerAsTheyDoDirectly(t *testing.T) {
	for name, reference := range references {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			url := bridge(t, reference.format, name, folder)
			direct, proxied := dial(t, url), dial(t, serve(t, scaffold(t, url), nil))
			calls := reference.calls
			for tool := range sameTools(t, direct, proxied) {
				if !slices.Contains(reference.skipped, tool) && !slices.ContainsFunc(calls, func(line string) bool { return strings.Fields(strings.TrimPrefix(line, "!"))[0] == tool }) {
					t.Errorf("no call tries %s", tool)
				}
			}
			play := func(session *mcp.ClientSession) (answers []string) {
				for _, made := range []string{"notes", "memory.jsonl"} {
					rig.Must(t, os.RemoveAll(filepath.Join(folder, made)))
				}
				for _, line := range calls {
					line, refused := strings.CutPrefix(strings.ReplaceAll(line, "~", folder), "!")
					result := call(t, session, line)
					if result.IsError != refused {
						t.Errorf("%s: %s", line, encode(result))
					}
					answers = append(answers, clockReading.ReplaceAllString(encode(result), "TIME"))
				}
				return answers
			}
			want := play(direct)
			for i, got := range play(proxied) {
				if got != want[i] {
					t.Errorf("%s\ndirectly: %s\nthrough Convoy: %s", calls[i], want[i], got)
				}
			}
		})
	}
}

// sameTools checks that a station lists a server's tools as the server does, and returns them.
func sameTools(t *testing.T, direct, proxied *mcp.ClientSession) map[string]*mcp.Tool {
	t.Helper()
	want, got := listTools(t, direct), listTools(t, proxied)
	// A station that has just started lists a slow server's tools before it has their schemas.
	_ = rig.Await("the schemas", func() bool {
		got = listTools(t, proxied)
		return strings.Contains(encode(got), `"$schema"`)
	})
	for name, tool := range want {
		shown := got[name]
		if shown == nil || shown.Description != strings.TrimSpace(tool.Description) || encode(shown.InputSchema) != encode(tool.InputSchema) {
			t.Errorf("%s\ndirectly: %s\nthrough Convoy: %s", name, encode(tool), encode(shown))
		}
	}
	return want
}
