//go:build interop && linux

package interop_test

import (
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/widget"
	"convoy.dev/convoy/test/rig"
)

func same(t *testing.T, what, direct, proxied string) {
	t.Helper()
	if direct != proxied {
		t.Errorf("%s\ndirectly: %s\nthrough Convoy: %s", what, direct, proxied)
	}
}

// sameTools checks that a station lists a server's tools as the server does, and returns them.
func sameTools(t *testing.T, direct, proxied *mcp.ClientSession) map[string]*mcp.Tool {
	t.Helper()
	want := listTools(t, direct)
	got := awaitSchemas(t, proxied, slices.Collect(maps.Keys(want))...)
	for name, tool := range want {
		if got[name] == nil {
			t.Errorf("%s is not listed", name)
			continue
		}
		same(t, name, encode(asListedByStation(*tool)), encode(withOwnOutputSchema(*got[name])))
	}
	return want
}

// awaitSchemas returns a station's tools once one of the named ones has arguments. A station that has just started
// lists a slow server's tools before it has their schemas.
func awaitSchemas(t *testing.T, proxied *mcp.ClientSession, names ...string) (tools map[string]*mcp.Tool) {
	t.Helper()
	rig.Must(t, rig.Await("the schemas", func() bool {
		tools = listTools(t, proxied)
		return slices.ContainsFunc(names, func(name string) bool {
			return tools[name] != nil && strings.Contains(encode(tools[name].InputSchema), `"properties":{"`)
		})
	}))
	return tools
}

// asListedByStation applies the changes that a station is known to make to a tool.
func asListedByStation(tool mcp.Tool) mcp.Tool {
	tool.Description, tool.Meta, tool.Icons = strings.TrimSpace(tool.Description), nil, nil
	if tool.Annotations != nil && *tool.Annotations == (mcp.ToolAnnotations{}) {
		tool.Annotations = nil
	}
	return tool
}

// withOwnOutputSchema takes the branches for Convoy's own answers out of a tool's output schema.
func withOwnOutputSchema(tool mcp.Tool) mcp.Tool {
	schema, _ := tool.OutputSchema.(map[string]any)
	branches, _ := schema["anyOf"].([]any)
	if len(branches) == 0 || encode(branches[1:]) != `[{"required":["next"]},{"required":["convoy.dev/guidance"]}]` {
		return tool
	}
	delete(schema, "anyOf")
	for keyword, value := range branches[0].(map[string]any) {
		if keyword != "properties" {
			schema[keyword] = value
			continue
		}
		for name, property := range value.(map[string]any) {
			if encode(property) != "{}" {
				schema[keyword].(map[string]any)[name] = property
			}
		}
	}
	return tool
}

func eachIsCalled(t *testing.T, tools map[string]*mcp.Tool, calls []string) {
	t.Helper()
	for tool := range tools {
		if !slices.ContainsFunc(calls, func(line string) bool { return parseCall(strings.TrimPrefix(line, "!")).Name == tool }) {
			t.Errorf("no call tries %s", tool)
		}
	}
}

// play makes calls, of which ! marks those that the server refuses. It returns their results without the text that
// varies, which may be nil.
func play(t *testing.T, session *mcp.ClientSession, calls []string, varies *regexp.Regexp) (answers []string) {
	t.Helper()
	for _, line := range calls {
		line, refused := strings.CutPrefix(line, "!")
		result := call(t, session, line)
		answer := withoutEnvelope(result)
		if result.IsError != refused {
			t.Errorf("%s: %s", line, answer)
		}
		if varies != nil {
			answer = varies.ReplaceAllString(answer, "")
		}
		answers = append(answers, answer)
	}
	return answers
}

// withoutEnvelope encodes a result without the fields that protocol 2026-07-28 adds to every result. They depend on
// the protocol between the gateway and the server, which need not be the host's.
func withoutEnvelope(result any) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(encode(result)), &fields)
	meta, _ := fields["_meta"].(map[string]any)
	if delete(meta, mcp.MetaKeyServerInfo); len(meta) == 0 {
		delete(fields, "_meta")
	}
	for _, field := range []string{"resultType", "ttlMs", "cacheScope"} {
		delete(fields, field)
	}
	return encode(fields)
}

func sameAnswers(t *testing.T, calls, direct, proxied []string) {
	t.Helper()
	for i, line := range calls {
		same(t, line, direct[i], proxied[i])
	}
}

// callWithProgress returns a call's result, and its first reports other than the gateway's keep-alives.
func callWithProgress(t *testing.T, from host, line string, count int) (_ *mcp.CallToolResult, progress string) {
	t.Helper()
	params := parseCall(line)
	params.SetProgressToken("the-token")
	result, err := from.CallTool(t.Context(), params)
	rig.Must(t, err)
	for last := (mcp.ProgressNotificationParams{}); count > 0; {
		select {
		case report := <-from.progress:
			if report.Message != last.Message || report.Progress-last.Progress > 0.5 {
				progress, last, count = progress+encode(report), *report, count-1
			}
		case <-time.After(rig.Timeout):
			t.Fatalf("%s: the only progress was %q", line, progress)
		}
	}
	return result, progress
}

func sameProgress(t *testing.T, direct, proxied host, line string, count int) {
	t.Helper()
	_, want := callWithProgress(t, direct, line, count)
	_, got := callWithProgress(t, proxied, line, count)
	same(t, "the progress of "+line, want, got)
}

// content is what to ask a server for, besides its lists.
type content struct {
	uris       []string
	prompt     mcp.GetPromptParams
	completion mcp.CompleteParams
}

func completion(prompt, argument, prefix string) mcp.CompleteParams {
	return mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: prompt}, Argument: mcp.CompleteParamsArgument{Name: argument, Value: prefix}}
}

// sameContent checks that a station passes on a server's instructions, resources, templates, prompts and completions.
func sameContent(t *testing.T, direct, proxied *mcp.ClientSession, asked content) {
	t.Helper()
	instructions := strings.TrimSpace(direct.InitializeResult().Instructions)
	if got := proxied.InitializeResult().Instructions; instructions == "" || !strings.HasSuffix(got, "\n\n"+instructions) {
		t.Errorf("the instructions are %q, and do not end in %q", got, instructions)
	}
	want, got := readContent(t, direct, asked), readContent(t, proxied, asked)
	for what := range want {
		same(t, what, want[what], got[what])
	}
}

func readContent(t *testing.T, session *mcp.ClientSession, asked content) map[string]string {
	t.Helper()
	answer := func(result any, err error) string {
		rig.Must(t, err)
		return clockReading.ReplaceAllString(withoutEnvelope(result), "")
	}
	resources := collect(t, session.Resources(t.Context(), nil))
	read := map[string]string{
		"resources":  encode(slices.DeleteFunc(resources, func(resource *mcp.Resource) bool { return resource.URI == widget.URI })),
		"templates":  encode(collect(t, session.ResourceTemplates(t.Context(), nil))),
		"prompts":    encode(collect(t, session.Prompts(t.Context(), nil))),
		"prompt":     answer(session.GetPrompt(t.Context(), &asked.prompt)),
		"completion": answer(session.Complete(t.Context(), &asked.completion)),
	}
	for _, uri := range asked.uris {
		read[uri] = answer(session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}))
	}
	return read
}

func collect[T any](t *testing.T, list iter.Seq2[T, error]) (entries []T) {
	t.Helper()
	for entry, err := range list {
		rig.Must(t, err)
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		t.Errorf("the list of %T is empty", entries)
	}
	return entries
}
