package manifest_test

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf16"

	"convoy.dev/convoy/internal/manifest"
)

const (
	station = `apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: library}
spec:
  upstreams: [{name: shelves, mcp: {url: "http://shelves/mcp"}}]
`
	skill = `apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: lend}
spec:
  station: library
  cognitive: {objective: prêter un livre 📚}
  kinds:
    - name: loan
  submit:
    - name: lend
      tool: lend
      args:
        body.card: $item.card
`
	library = station + "---\n" + skill
	// The objects of library, as JSON.
	stationJSON = `{"apiVersion": "convoy.dev\/v1alpha1", "kind": "Station", "metadata": {"name": "library"},
	"spec": {"upstreams": [{"name": "shelves", "mcp": {"url": "http://shelves/mcp"}}]}}`
	skillJSON = `{"apiVersion":"convoy.dev/v1alpha1","kind":"Skill","metadata":{"name":"lend"},"spec":{"station":"library",
	"cognitive":{"objective":"pr\u00eater un livre \ud83d\udcda"},"kinds":[{"name":"loan"}],"submit":[{"name":"lend","tool":"lend","args":{"body.card":"$item.card"}}]}}`
)

func only(t *testing.T, set *manifest.Set) *manifest.Station {
	t.Helper()
	compiled, err := set.Station()
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func parse(text string) *manifest.Set { return manifest.Parse("a.yaml", []byte(text)) }

func edited(old, replacement string) string { return strings.Replace(library, old, replacement, 1) }

func inUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

// asListed formats an object as kubectl get -o yaml lists it.
func asListed(object string) string {
	object = strings.Replace(object, "}\nspec:", `, namespace: default, uid: 6f1c, generation: 2, resourceVersion: "7",
  creationTimestamp: "2026-03-01T10:00:00Z", annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}\n"},
  managedFields: [{apiVersion: convoy.dev/v1alpha1, manager: convoy, operation: Apply, subresource: status,
    time: "2026-03-01T10:00:00Z", fieldsType: FieldsV1, fieldsV1: {"f:status": {'k:{"type":"Ready"}': {.: {}}}}}]}
status:
  conditions:
  - {type: Ready, status: "True", reason: Served, message: "", lastTransitionTime: "2026-03-01T10:00:00Z"}
spec:`, 1)
	return "- " + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  ") + "\n"
}

func TestEquivalentFileFormats(t *testing.T) {
	clean := only(t, parse(library)).Input
	windows := strings.ReplaceAll(library, "\n", "\r\n")
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + windows,
		"UTF-16LE":        inUTF16(windows, binary.LittleEndian),
		"UTF-16BE":        inUTF16(library, binary.BigEndian),
		"empty documents": "---\n# nothing\n---\n" + station + "...\n---\n---\n" + skill + "---\n",
		"anchors, merges": edited("    - name: lend\n      tool: lend\n", "    - <<: [{name: &n lend, tool: other}, {name: other}]\n      tool: *n\n"),
		"empty fields":    edited("  kinds:", "  guards:\n  kinds:"),
		"a List in JSON":  "\ufeff{\n\t\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [" + stationJSON + ",\n" + skillJSON + "]}",
		"comments":        "# a library\n" + strings.ReplaceAll(library, "\n", " # note: [\n  # more\n"),
		"kubectl's List":  "apiVersion: v1\nitems:\n" + asListed(station) + asListed(skill) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		"joined files":    "\ufeff" + station + "---\n\ufeff" + skill,
		"a JSON array":    "[" + stationJSON + "," + skillJSON + "]",
		"other groups":    library + "---\n{apiVersion: robots.example/v1, kind: Skill, a: 1, a: 2}\n---\n{apiVersion: v1, kind: ConfigMap}",
		"kubectl get": edited("metadata: {name: lend}\n", `metadata:
  name: lend
  namespace: default
  creationTimestamp: 2026-03-01T10:00:00Z
  generation: 3
  resourceVersion: "812"
  labels: {lent: no}
  managedFields: [{manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {".": {}}}}]
status: {observedGeneration: 3, fromANewerRelease: true}
`),
	} {
		t.Run(name, func(t *testing.T) {
			got := only(t, parse(text)).Input
			if !reflect.DeepEqual(got.Station.Spec, clean.Station.Spec) || len(got.Skills) != 1 || !reflect.DeepEqual(got.Skills[0].Spec, clean.Skills[0].Spec) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestDefaults(t *testing.T) {
	in := only(t, parse(library)).Input
	spec := in.Station.Spec
	if spec.Language != "en" || spec.Guidance.Enforce != 0.85 || spec.Upstreams[0].Timeout.Duration != 30*time.Second || in.Skills[0].Spec.Submit[0].Mode != "request" {
		t.Errorf("got %+v and %+v", spec, in.Skills[0].Spec)
	}
}

func TestScalarsFollowTheSchema(t *testing.T) {
	spec := only(t, parse(edited("    - name: loan\n", `    - {name: y, label: 2026-03-01}
  immediate: yes
  params: [{name: off, default: [9007199254740993, 0.10, 123456789012345678901234567890, false]}]
`))).Input.Skills[0].Spec
	got := fmt.Sprint(spec.Kinds[0].Name, " ", spec.Kinds[0].Label, " ", spec.Immediate, " ", spec.Params[0].Name, " ", string(spec.Params[0].Default.Raw))
	if want := "y 2026-03-01 true off [9007199254740993,0.10,123456789012345678901234567890,false]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUntypedFieldAcceptsAnyValue(t *testing.T) {
	for _, value := range []string{"7", "9007199254740993", "0.10", "true", "[1,2.5]", `{"a":1}`} {
		args := only(t, parse(edited("$item.card", value))).Input.Skills[0].Spec.Submit[0].Args
		if got := string(args["body.card"].Raw); got != value {
			t.Errorf("got %s, want %s", got, value)
		}
	}
}

func aliasBomb(level string) string {
	text := "        a0: &a0 {k: v}\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("        a%d: &a%[1]d "+level+"\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return library + text
}

func TestEachErrorIsOneRefusalAtItsLine(t *testing.T) {
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: keys}\n"
	const playbook = "---\n{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: p}, spec: {station: library, tasks: [{name: a, skill: lend}]}}\n"
	for _, c := range []struct{ name, text, starts, says string }{
		{"a dotted key", edited("$item.card", "$each.card"), "19: ExpressionInvalid: Skill/lend spec.submit[0].args.body.card", "$each"},
		{"an absent field", edited("      tool: lend\n", ""), "16: Invalid: Skill/lend spec.submit[0].tool", "required"},
		{"an unknown field", edited("  kinds:", "  Kinds:") + playbook, "13: Invalid: Skill/lend spec.Kinds", "write kinds"},
		{"a wrong type", edited("name: loan", "name: 12"), "14: Invalid: Skill/lend spec.kinds[0].name", "quotes"},
		{"a wrong value", edited("spec:\n", "spec:\n  language: de\n"), "5: Invalid: Station/library spec.language", `"fr"`},
		{"a number out of range", edited("spec:\n", "spec:\n  calibration: {minRooms: 99999999999}\n"), "5: Invalid: Station/library spec.calibration.minRooms", ""},
		{"a wrong quantity", edited("spec:\n", "spec:\n  storage: {volume: {size: big}}\n"), "5: Invalid: Station/library spec.storage.volume.size", ""},
		{"a huge quantity", edited("spec:\n", "spec:\n  storage: {volume: {size: \"1e-999999999\"}}\n"), "5: Invalid: Station/library spec.storage.volume.size", ""},
		{"no station named", edited("  station: library\n", "") + playbook, "10: Invalid: Skill/lend spec.station", "required"},
		{"another namespace", edited("{name: lend}", "{name: lend, namespace: annex}"), "11: UnknownStation: Skill/lend spec.station", "namespace"},
		{"a wrong name", edited("{name: lend}", "{name: Lend}"), "9: Invalid: Skill/Lend metadata.name", "lowercase"},
		{"unknown metadata", edited("{name: lend}", "{name: lend, label: {}}"), "9: Invalid: Skill/lend metadata.label", "no such field"},
		{"no name", edited("{name: lend}", "{}") + playbook, "9: Invalid:", "no name"},
		{"another version", edited("v1alpha1", "v1"), "1: Invalid: Station/library apiVersion", "convoy.dev/v1alpha1"},
		{"no group", edited("convoy.dev/", ""), "1: Invalid: Station/library apiVersion", "convoy.dev/v1alpha1"},
		{"a misspelt kind", edited("kind: Skill", "kind: Skil") + playbook, "8: Invalid: Skil/lend kind", "Skill"},
		{"a stray separator", library + "---\nguards: []\n", "21: Invalid:", "no kind"},
		{"a duplicate key", edited("  submit:", "  kinds: []\n  submit:") + playbook, "15: Invalid: Skill/lend spec.kinds", "line 13"},
		{"a duplicate key in an untyped value", library + "        body.card: again\n", "20: Invalid: Skill/lend spec.submit[0].args.body.card", "line 19"},
		{"a duplicate key in JSON", "[" + stationJSON + ",\n" + strings.Replace(skillJSON, `"kinds"`, `"station":"annex","kinds"`, 1) + "]", "4: Invalid:", "line 3"},
		{"a duplicate object", library + "---\n" + skill, "23: DuplicateName: Skill/lend metadata.name", "a.yaml:7"},
		{"bad syntax", edited("  submit:", "\tsubmit:"), "14: Invalid:", "tab"},
		{"Latin-1", edited("ê", "\xea"), "1: Invalid:", "UTF-8"},
		{"a tag", edited("$item.card", "!secret card"), "19: Invalid: Skill/lend spec.submit[0].args.body.card", "!secret"},
		{"infinity", edited("$item.card", ".inf"), "19: Invalid: Skill/lend spec.submit[0].args.body.card", "finite"},
		{"an alias bomb", aliasBomb("[%s]"), "20: Invalid: Skill/lend", "aliases"},
		{"a merge bomb", aliasBomb("{<<: [%s]}"), "2", "aliases"},
		{"an alias that contains itself", library + "        a: &a [*a]\n", "20: Invalid: Skill/lend", "contains itself"},
		{"not base64", library + secret + "data: {token: hunter2!}\n", "24: Invalid: Secret/keys data.token", "base64"},
		{"a secret that is a number", library + secret + "stringData: {pin: 1234}\n", "24: Invalid: Secret/keys stringData.pin", "quotes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := parse(c.text).Station()
			got, refused := strings.CutPrefix(fmt.Sprint(err), "the resources are refused:\n")
			if !refused || strings.Contains(got, "\n") {
				t.Fatalf("got %v, want one refusal", err)
			}
			if !strings.HasPrefix(got, "a.yaml:"+c.starts) || !strings.Contains(got, c.says) || strings.Contains(got, "hunter2") {
				t.Errorf("got %s\nwant %s ... %s", got, c.starts, c.says)
			}
		})
	}
}

func TestAStationTooLargeForItsBundle(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	_, err := parse(edited("$item.card", base64.StdEncoding.EncodeToString(noise))).Station()
	if err == nil || !strings.Contains(err.Error(), "900 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestStationsAndSecretsAreNamespaced(t *testing.T) {
	annex := strings.ReplaceAll(station, "{name: library}", "{name: library, namespace: annex}")
	set := parse(library + "---\n" + annex + "---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {a: b25l, b: b25l}, stringData: {b: no}}")
	result, err := set.Compile()
	if err != nil || len(result.Stations) != 2 {
		t.Fatalf("got %+v, %v", result, err)
	}
	first, second := result.Stations[0], result.Stations[1]
	if want := (manifest.Secrets{"keys": {"a": []byte("one"), "b": []byte("no")}}); !reflect.DeepEqual(first.Secrets, want) {
		t.Errorf("got %s", first.Secrets)
	}
	if len(first.Plan.Skills) != 1 || len(second.Plan.Skills) != 0 || len(second.Secrets) != 0 {
		t.Errorf("annex has %v and %s", second.Plan.Skills, second.Secrets)
	}
	if _, err := set.Station(); err == nil || !strings.Contains(err.Error(), "default/library, annex/library") {
		t.Errorf("got %v", err)
	}
}

func TestNothingToCompile(t *testing.T) {
	for _, text := range []string{"", "# later", "{apiVersion: v1, kind: Secret, metadata: {name: keys}}", "{apiVersion: v1, kind: List, items: []}"} {
		if _, err := parse(text).Station(); !errors.Is(err, manifest.ErrNoObjects) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

var folder = fstest.MapFS{
	"station.json":        {Data: []byte(stationJSON)},
	"skills/lend.YML":     {Data: []byte(skill)},
	"scenarios/loan.yaml": {Data: []byte("name: a loan\nsteps: [{call: lend}]\n")},
	"Chart.yaml":          {Data: []byte("apiVersion: v2\nname: library\n")},
	"kustomization.yaml":  {Data: []byte("{{ not read")},
	"README.md":           {Data: []byte("{{ not read")},
	".old/lend.yaml":      {Data: []byte(skill)},
}

func TestLoadFS(t *testing.T) {
	set, err := manifest.LoadFS(folder, ".")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"Chart.yaml", "scenarios/loan.yaml", "skills/lend.YML", "station.json"}
	if !slices.Equal(set.Files, want) || len(only(t, set).Plan.Skills) != 1 {
		t.Errorf("read %v", set.Files)
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.CopyFS(dir, folder), os.Symlink(dir, filepath.Join(dir, "skills", "loop"))); err != nil {
		t.Fatal(err)
	}
	stdin := strings.NewReader(strings.NewReplacer("name: lend}", "name: renew}", "loan", "renewal").Replace(skill))
	set, err := manifest.Load([]string{dir, filepath.Join(dir, "station.json"), "-"}, stdin)
	if err != nil {
		t.Fatal(err)
	}
	if skills := only(t, set).Plan.Skills; len(skills) != 2 || len(set.Files) != 4 {
		t.Errorf("got %d skills from %v", len(skills), set.Files)
	}

	if set, err = manifest.Load([]string{filepath.Join(dir, "scenarios", "loan.yaml")}, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := set.Station(); err == nil || !strings.Contains(err.Error(), "not a Kubernetes object") {
		t.Errorf("a named file that is not an object: got %v", err)
	}
	if _, err := manifest.Load([]string{filepath.Join(dir, "absent.yaml")}, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an absent file: got %v", err)
	}
}

// TestDamagedFiles replaces each value of a station with values of every wrong type.
func TestDamagedFiles(t *testing.T) {
	lines := strings.SplitAfter(library, "\n")
	for i, line := range lines {
		key, _, found := strings.Cut(line, ":")
		for _, value := range []string{"", "7", "[]", "[[], ~, {a: b}]", "{}", `{"": {name: []}}`} {
			if !found {
				continue
			}
			text := strings.Join(slices.Concat(lines[:i], []string{key + ": " + value + "\n"}, lines[i+1:]), "")
			result, err := parse(text).Compile()
			if err != nil || len(result.Refusals)+len(result.Stations) == 0 {
				t.Errorf("%s: %s was neither accepted nor refused: %v", key, value, err)
			}
			for _, refusal := range result.Refusals {
				if refusal.Line == 0 || refusal.Path == "" || refusal.Name == "" {
					t.Errorf("%s: %s gave %+v", key, value, refusal)
				}
			}
		}
	}
}
