//go:build interop && linux

package interop_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/rig"
)

// notApplicable matches the scenarios that do not apply, for the reasons in docs/hosts.md.
var notApplicable = regexp.MustCompile(`^(resources-(un)?subscribe|logging-|server-sse-polling|elicitation-|tools-call-(with-logging|sampling|elicitation))`)

// asksTheHost reports whether a scenario needs a tool server that asks the host for input.
func asksTheHost(scenario string) bool {
	return strings.HasPrefix(scenario, "input-required-result-") && scenario != "input-required-result-unsupported-methods"
}

// conformanceRuns has, for each protocol, how many scenarios apply, and exactly which of their checks do not succeed.
var conformanceRuns = map[string]struct {
	scenarios int
	unmet     []string
}{
	sessionProtocol: {24, []string{
		"SKIPPED sep-2106-composition-keywords-preserved", "SKIPPED sep-2106-conditional-keywords-preserved",
	}},
	statelessProtocol: {27, []string{
		// A station enforces allOf and if at a schema's root, but does not list them, because a model's API may refuse them.
		"FAILURE sep-2106-composition-keywords-preserved", "FAILURE sep-2106-conditional-keywords-preserved",
		// These cannot be tried, because no tool of a station requires a capability of the host.
		"FAILURE sep-2575-missing-capability-http-400", "FAILURE sep-2575-server-rejects-undeclared-capability",
		// A station does not claim to announce changes to its lists.
		"SKIPPED sep-2575-server-sends-prompts-list-changed-on-subscription", "SKIPPED sep-2575-server-sends-tools-list-changed-on-subscription",
	}},
}

var reportFolder = regexp.MustCompile(`/server-([^/]+)-\d{4}-\d\d-\d\dT[^/]+/checks.json$`)

// TestConformance runs alone, because some checks wait only half a second for an answer.
func TestConformance(t *testing.T) {
	server, tools := serveSpecimens(t, mcp.StreamableHTTPOptions{}, false)
	composed := edit(t, schemaWithReferences, `"type"`, `"allOf": [{"anyOf": [{"required": ["address"]}, {}]}], "if": {"required": ["address"]}, "then": {}, "else": {}, "type"`)
	server.AddTool(&mcp.Tool{Name: "json_schema_2020_12_tool", InputSchema: json.RawMessage(composed)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{}, nil
	})
	// The suite sends no token.
	url := serve(t, edit(t, scaffold(t, tools, allContent...), "\nspec:\n", "\nspec:\n  auth: {anonymous: true}\n"), nil)
	awaitSchemas(t, connect(t, sessionProtocol, &mcp.StreamableClientTransport{Endpoint: url}).ClientSession, "json_schema_2020_12_tool")
	for protocol, want := range conformanceRuns {
		t.Run(protocol, func(t *testing.T) {
			folder := t.TempDir()
			// The scenarios that do not apply make it exit with an error, so only its reports count.
			printed, _ := command(t, "node_modules/.bin/conformance", "server", "--url", url, "--suite", "all", "--spec-version", protocol, "--output-dir", folder).CombinedOutput()
			reports, _ := filepath.Glob(folder + "/*/checks.json")
			var applied, unmet []string
			for _, report := range reports {
				if scenario := reportFolder.FindStringSubmatch(report)[1]; !notApplicable.MatchString(scenario) && !asksTheHost(scenario) {
					applied, unmet = append(applied, scenario), append(unmet, unmetChecks(t, report)...)
				}
			}
			t.Logf("%d of %d scenarios apply: %v", len(applied), len(reports), applied)
			if slices.Sort(unmet); len(applied) != want.scenarios || !slices.Equal(unmet, slices.Sorted(slices.Values(want.unmet))) {
				t.Errorf("want %d scenarios with %q unmet, but got %q\n%s", want.scenarios, want.unmet, unmet, printed[max(0, len(printed)-4000):])
			}
		})
	}
}

func unmetChecks(t *testing.T, report string) (unmet []string) {
	text, err := os.ReadFile(report)
	rig.Must(t, err)
	var checks []struct{ ID, Status, ErrorMessage string }
	rig.Must(t, json.Unmarshal(text, &checks))
	if len(checks) == 0 {
		t.Errorf("%s has no checks", report)
	}
	for _, check := range checks {
		if check.Status != "SUCCESS" && check.Status != "INFO" {
			unmet = append(unmet, check.Status+" "+check.ID)
			t.Log(check)
		}
	}
	return unmet
}
