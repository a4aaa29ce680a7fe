package scaffold_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/runtime/upstream"
)

func compile(t rapid.TB, tools ...upstream.Tool) *plan.Plan {
	t.Helper()
	draft, err := scaffold.Write("notes", scaffold.Server{URL: "http://notes/mcp", Tools: tools})
	if err != nil {
		t.Fatal(err)
	}
	station, err := manifest.Parse("notes.yaml", draft.YAML).Station()
	if err != nil {
		t.Fatal(err)
	}
	return station.Plan
}

func TestNames(t *testing.T) {
	long := strings.Repeat("a", 70)
	cases := []struct{ written, tool, object string }{
		{"files.read", "files_read_2", "files-read-2"},
		{"files_read", "files_read", "files-read"},
		{"getHTTPStatus", "getHTTPStatus", "get-http-status"},
		{"listURLs", "listURLs", "list-urls"},
		{"créer une note", "creer_une_note", "creer-une-note"},
		{"get_selection", "upstream_get_selection", "upstream-get-selection"},
		{"検索", "tool", "tool"},
		{"ｆｉｎｄ", "find", "find"},
		{"_", "_", "unnamed"},
		{"no", "no", "no"},
		{"123", "123", "123"},
		{long + "1", long[:64], long[:63]},
		{long + "2", long[:62] + "_2", long[:62]},
	}
	var tools []upstream.Tool
	for _, c := range cases {
		tools = append(tools, upstream.Tool{Name: c.written})
	}
	served := compile(t, tools...)
	for _, c := range cases {
		if skill := served.SkillByTool[c.tool]; skill == nil || skill.Name != c.object || skill.Submit[0].Tool != c.written {
			t.Errorf("%s: want the Skill %s with the tool %s, got %+v", c.written, c.object, c.tool, skill)
		}
	}
}

func TestAnyToolsCompileAndKeepTheirDescriptions(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"a", "A", "_", "-", ".", " ", "\n", "\t", "\r", "#", ": ", "$", "é", "<<", "y", "~", "1e3", "0x1", "\u2028", "\x00", "---", "get_selection"})
	text := rapid.Map(rapid.SliceOfN(awkward, 1, 5), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		var tools []upstream.Tool
		for _, name := range rapid.SliceOfNDistinct(text, 1, 6, rapid.ID).Draw(t, "names") {
			tools = append(tools, upstream.Tool{Name: name, Description: text.Draw(t, "description"), ReadOnly: rapid.Bool().Draw(t, "read")})
		}
		skills := compile(t, tools...).Skills
		for _, tool := range tools {
			i := slices.IndexFunc(skills, func(skill *plan.Skill) bool { return skill.Passthrough().Tool == tool.Name })
			if i < 0 || skills[i].IsWrite() == tool.ReadOnly || skills[i].Immediate == tool.ReadOnly {
				t.Fatalf("%q is missing, or has the wrong effect", tool.Name)
			}
			if want := strings.TrimSpace(tool.Description); want != "" && skills[i].Cognitive.Objective != want {
				t.Fatalf("%q became %q", want, skills[i].Cognitive.Objective)
			}
		}
	})
}

func TestALongDescriptionIsTruncated(t *testing.T) {
	got := compile(t, upstream.Tool{Name: "a", Description: strings.Repeat("é", 9000)}).Skills[0].Cognitive.Objective
	if got != strings.Repeat("é", 8191)+"…" {
		t.Errorf("got %d characters", len([]rune(got)))
	}
}

func TestAnUnusableSchemaIsReplaced(t *testing.T) {
	if compile(t, upstream.Tool{Name: "a", SchemaError: "it is odd"}).Skills[0].Input == nil {
		t.Error("every call of the skill would be refused")
	}
}

func TestTooManyTools(t *testing.T) {
	tools := make([]upstream.Tool, 1001)
	for i := range tools {
		tools[i].Name = fmt.Sprint("t", i)
	}
	if _, err := scaffold.Write("notes", scaffold.Server{URL: "http://notes", Tools: tools}); err == nil || !strings.Contains(err.Error(), "limit of 1000") {
		t.Errorf("got %v", err)
	}
}

func TestAppOnlyToolIsLeftOut(t *testing.T) {
	server := scaffold.Server{URL: "http://shop/mcp", Tools: []upstream.Tool{{Name: "buy", AppOnly: true}, {Name: "cart"}}}
	draft, err := scaffold.Write("shop", server)
	if err != nil || strings.Contains(string(draft.YAML), "buy") || len(draft.Notes) != 1 || !strings.Contains(draft.Notes[0], `"buy" is left out`) {
		t.Errorf("got %v, %q and\n%s", err, draft.Notes, draft.YAML)
	}
	server.Tools = server.Tools[:1]
	if _, err := scaffold.Write("shop", server); err == nil {
		t.Error("a station with no skill was written")
	}
}
