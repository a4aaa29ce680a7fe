package patterns

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
)

// hidden holds the playbooks that the miner must recover. Each lists its tasks in a valid order. a|b is a
// choice, ? marks an optional task, and < is followed by the indexes of the tasks that it depends on. Only the
// skill z is shared between playbooks, so it must be in none of the suggestions.
var hidden = []string{
	"a b<0",
	"a b<0 c<1 d<2 z<3",
	"a b|c<0 d<1",
	"a b?<0 c<0",
	"a b c<0,1",
	"a|b c|d|e<0 z<1",
	"a b<0 c<0 d<1,2 e?<3",
	"a? b c<1",
	"a b|c?<0 d<0 z<2",
	"a b?<0 c?<1 d<0",
}

type hiddenTask struct {
	skills   []string
	optional bool
	after    []int
}

func parse(n int, text string) (tasks []hiddenTask) {
	for word := range strings.FieldsSeq(text) {
		head, deps, _ := strings.Cut(word, "<")
		task := hiddenTask{optional: strings.HasSuffix(head, "?")}
		for letter := range strings.SplitSeq(strings.TrimSuffix(head, "?"), "|") {
			if letter != "z" {
				letter = fmt.Sprint(letter, n)
			}
			task.skills = append(task.skills, "do-"+letter)
		}
		for _, digit := range strings.ReplaceAll(deps, ",", "") {
			task.after = append(task.after, int(digit-'0'))
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// play follows a playbook in a random valid order. One room in ten drops a step, swaps two steps, or adds a
// random skill.
func play(rng *rand.Rand, tasks []hiddenTask, skills []string) (sequence []string) {
	done, wanted := map[int]bool{}, map[int]bool{}
	for i, task := range tasks {
		wanted[i] = !task.optional || rng.Float64() < 0.6
	}
	for {
		var ready []int
		for i, task := range tasks {
			if wanted[i] && !done[i] && !slices.ContainsFunc(task.after, func(earlier int) bool { return !done[earlier] }) {
				ready = append(ready, i)
			}
		}
		if len(ready) == 0 {
			break
		}
		next := ready[rng.IntN(len(ready))]
		done[next], sequence = true, append(sequence, tasks[next].skills[rng.IntN(len(tasks[next].skills))])
	}
	switch i, j, stray := rng.IntN(len(sequence)), rng.IntN(len(sequence)), skills[rng.IntN(len(skills))]; rng.IntN(30) {
	case 0:
		sequence = slices.Delete(sequence, i, i+1)
	case 1:
		sequence[i], sequence[j] = sequence[j], sequence[i]
	case 2:
		if !slices.Contains(sequence, stray) {
			sequence = slices.Insert(sequence, i, stray)
		}
	}
	return sequence
}

// count counts skill sequences as a gateway does. Skills whose names start with do- are writes.
func count(sequences [][]string) []Pattern {
	counted := map[string]Pattern{}
	for _, sequence := range sequences {
		for i, skill := range sequence {
			if key := strings.Join(sequence[:i+1], " "); strings.HasPrefix(skill, "do-") {
				counted[key] = Pattern{skill, sequence[:i], counted[key].Count + 1, counted[key].Rooms + 1}
			}
		}
	}
	return slices.Collect(maps.Values(counted))
}

func resources(skills []string) map[string]string {
	objects := map[string]string{"": `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: s}, spec: {upstreams: [{name: u, mcp: {url: "http://u"}}]}}`}
	for _, skill := range skills {
		body := "invoke: {tool: t}"
		if strings.HasPrefix(skill, "do-") {
			body = "kinds: [{name: " + skill + "}]"
		}
		objects[skill] = "{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: " + skill + "}, spec: {station: s, cognitive: {objective: 'no'}, " + body + "}}"
	}
	return objects
}

func compile(t testing.TB, objects map[string]string, more string) *plan.Plan {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		more += "\n---\n" + objects[name]
	}
	station, err := manifest.Parse("s.yaml", []byte(more)).Station()
	if err != nil {
		t.Fatal(err)
	}
	return station.Plan
}

// shape describes a playbook independently of the names and the order of its tasks.
func shape(tasks []hiddenTask) string {
	var lines []string
	for _, task := range tasks {
		var deps []string
		for _, earlier := range task.after {
			deps = append(deps, tasks[earlier].skills[0])
		}
		slices.Sort(deps)
		lines = append(lines, fmt.Sprint(task.skills, task.optional, deps))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

// applied compiles the station with a suggestion, and returns the suggested playbook's tasks.
func applied(t testing.TB, objects map[string]string, suggestion Suggestion) (tasks []hiddenTask) {
	playbook := compile(t, objects, suggestion.YAML).AuditPlan.PlaybookByName[suggestion.Name]
	for _, task := range playbook.Tasks {
		found := hiddenTask{optional: !task.Required}
		for _, method := range task.Methods {
			found.skills = append(found.skills, method.Skill.Name)
		}
		for _, earlier := range task.After {
			found.after = append(found.after, slices.Index(playbook.Tasks, earlier))
		}
		tasks = append(tasks, found)
	}
	return tasks
}

func traffic(seed uint64, rooms int) (skills []string, shapes []string, sequences [][]string) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for n, text := range hidden {
		for _, task := range parse(n, text) {
			skills = append(skills, task.skills...)
		}
		shapes = append(shapes, shape(slices.DeleteFunc(parse(n, text), func(task hiddenTask) bool { return task.skills[0] == "do-z" })))
	}
	skills = slices.Compact(slices.Sorted(slices.Values(skills)))
	for n, text := range hidden {
		for range rooms {
			sequences = append(sequences, play(rng, parse(n, text), skills))
		}
	}
	return skills, shapes, sequences
}

func TestHiddenPlaybooksAreRecovered(t *testing.T) {
	for seed := range uint64(5) {
		skills, shapes, sequences := traffic(seed, 200)
		objects := resources(skills)
		suggestions := Suggest(compile(t, objects, ""), count(sequences))
		for _, suggestion := range suggestions {
			got := shape(applied(t, objects, suggestion))
			shapes = slices.DeleteFunc(shapes, func(want string) bool { return want == got })
			if suggestion.Rooms < 180 || suggestion.Rooms > 210 || suggestion.Figure != nil {
				t.Errorf("seed %d: %+v", seed, suggestion)
			}
		}
		if t.Logf("seed %d: %d of 10 recovered exactly", seed, 10-len(shapes)); len(shapes) > 1 || len(suggestions) != 10 {
			t.Errorf("seed %d: %d suggestions missed %v", seed, len(suggestions), shapes)
		}
	}
}

func TestRandomOrderYieldsNoDependencies(t *testing.T) {
	skills := []string{"look", "do-a", "do-b", "do-c", "do-d"}
	objects, rng := resources(skills), rand.New(rand.NewPCG(1, 2))
	served := compile(t, objects, "")
	for _, rooms := range []int{20, 50, 200, 2000} {
		var sequences [][]string
		for range rooms {
			sequence := slices.Clone(skills)
			rng.Shuffle(len(sequence), func(i, j int) { sequence[i], sequence[j] = sequence[j], sequence[i] })
			sequences = append(sequences, sequence)
		}
		suggestions := Suggest(served, count(sequences))
		if len(suggestions) != 1 || strings.Contains(suggestions[0].YAML, "after") || strings.Contains(suggestions[0].YAML, "read:") {
			t.Errorf("%d rooms: %+v", rooms, suggestions)
		}
	}
}

func TestAUsualReadBecomesAStepOfOnePlaybookInAuditMode(t *testing.T) {
	objects := resources([]string{"look", "browse", "do-refund", "do-ping"})
	sequences := slices.Concat(slices.Repeat([][]string{{"look", "do-refund"}, {"browse", "look", "do-refund"}, {"do-ping"}}, 19), [][]string{{"do-refund"}, {"do-refund", "look"}})
	suggestions := Suggest(compile(t, objects, ""), count(sequences))
	const want = `# Seen in 40 rooms. Nothing was replayed, so there is no telling what it would have refused.
# In audit mode it refuses nothing. To enforce it, remove enforcement: audit.
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: do-refund-procedure
spec:
  station: s
  goal: "no"
  enforcement: audit
  activation:
    when: "true"
  tasks:
    - name: look
      read: look
    - name: do-refund
      skill: do-refund
      after: [look]
`
	if len(suggestions) != 1 || suggestions[0].YAML != want {
		t.Fatalf("got %+v", suggestions)
	}
	if fields := string(exactjson.Encode(suggestions[0])); !strings.HasSuffix(fields, `"seenIn":40,"rooms":40}`) {
		t.Errorf("a suggestion with no replay has a figure: %s", fields)
	}
	if again := Suggest(compile(t, objects, want), count(sequences)); len(again) > 0 {
		t.Errorf("once it is applied, got %+v", again)
	}
}

func TestASuggestionFitsAmongTheStationsObjects(t *testing.T) {
	objects := resources([]string{"look", "do-refund", "do-other"})
	objects["taken"] = "{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: do-refund-procedure}, spec: {station: s, enforcement: audit, tasks: [{name: a, skill: do-other}]}}"
	objects["do-refund"] = strings.Replace(objects["do-refund"], "'no'", `"Refund: all\n of it\x7f #1. `+strings.Repeat("More. ", 300)+`"`, 1)
	objects[""] = strings.Replace(objects[""], `"http://u"}}]`, `"http://u"}, auth: {tokenExchange: {tokenURL: "https://id/token", clientID: c, clientSecretRef: {name: s, key: k}, audience: u}}}],
  rooms: {fallback: stateless}, auth: {oidc: {issuer: "https://id", audience: convoy}}`, 1)
	for name, object := range objects {
		objects[name] = strings.Replace(object, "metadata: {", "metadata: {namespace: shop, ", 1)
	}
	suggestions := Suggest(compile(t, objects, ""), count(slices.Repeat([][]string{{"look", "do-refund"}}, 10)))
	if len(suggestions) != 1 || !strings.Contains(suggestions[0].YAML, "must then name a room") {
		t.Fatalf("got %+v", suggestions)
	}
	if playbook := compile(t, objects, suggestions[0].YAML).AuditPlan.PlaybookByName["do-refund-procedure-2"]; playbook == nil || playbook.Goal != "Refund: all of it #1" {
		t.Errorf("got %s", suggestions[0].YAML)
	}
}

func TestRarePatternsAreNotReported(t *testing.T) {
	counted := count(slices.Repeat([][]string{{"look", "do-refund"}}, MinRooms-1))
	counted[0].Count = 100
	if common, suggestions := Common(counted), Suggest(compile(t, resources([]string{"look", "do-refund"}), ""), counted); len(common)+len(suggestions) > 0 {
		t.Errorf("got %v and %v", common, suggestions)
	}
}

func BenchmarkMiningAHundredThousandRooms(b *testing.B) {
	skills, _, sequences := traffic(1, 10_000)
	served, counted := compile(b, resources(skills), ""), count(sequences)
	for b.Loop() {
		if suggestions := Suggest(served, counted); len(suggestions) != len(hidden) {
			b.Fatalf("got %d suggestions", len(suggestions))
		}
	}
}
