package patterns

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
)

// A hidden playbook lists its tasks in a possible order: a|b is a choice, ? makes one optional, and <
// names by number those that it waits for. Only z is the same skill in all of them.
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
		head, waits, _ := strings.Cut(word, "<")
		task := hiddenTask{optional: strings.HasSuffix(head, "?")}
		for letter := range strings.SplitSeq(strings.TrimSuffix(head, "?"), "|") {
			if letter != "z" {
				letter = fmt.Sprint(letter, n)
			}
			task.skills = append(task.skills, "do-"+letter)
		}
		for _, digit := range strings.ReplaceAll(waits, ",", "") {
			task.after = append(task.after, int(digit-'0'))
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// play walks a playbook at random. One room in ten drops a step, swaps two, or adds any skill at all.
func play(dice *rand.Rand, tasks []hiddenTask, skills []string) (trail []string) {
	done, wanted := map[int]bool{}, map[int]bool{}
	for i, task := range tasks {
		wanted[i] = !task.optional || dice.Float64() < 0.6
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
		next := ready[dice.IntN(len(ready))]
		done[next], trail = true, append(trail, tasks[next].skills[dice.IntN(len(tasks[next].skills))])
	}
	switch i, j, stray := dice.IntN(len(trail)), dice.IntN(len(trail)), skills[dice.IntN(len(skills))]; dice.IntN(30) {
	case 0:
		trail = slices.Delete(trail, i, i+1)
	case 1:
		trail[i], trail[j] = trail[j], trail[i]
	case 2:
		if !slices.Contains(trail, stray) {
			trail = slices.Insert(trail, i, stray)
		}
	}
	return trail
}

// count counts trails as a gateway does. The skills whose names start with do- are writes.
func count(trails [][]string) []Pattern {
	counted := map[string]Pattern{}
	for _, trail := range trails {
		for i, skill := range trail {
			if key := strings.Join(trail[:i+1], " "); strings.HasPrefix(skill, "do-") {
				counted[key] = Pattern{skill, trail[:i], counted[key].Count + 1, counted[key].Rooms + 1}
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
	kept := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(name string) bool { return strings.Contains(more, "metadata:\n  name: "+name+"\n") })
	for _, name := range kept {
		more += "\n---\n" + objects[name]
	}
	station, err := manifest.Parse("s.yaml", []byte(more)).Station()
	if err != nil {
		t.Fatal(err)
	}
	return station.Plan
}

// shape words a playbook whatever its tasks' names and order.
func shape(tasks []hiddenTask) string {
	var lines []string
	for _, task := range tasks {
		var waits []string
		for _, earlier := range task.after {
			waits = append(waits, tasks[earlier].skills[0])
		}
		slices.Sort(waits)
		lines = append(lines, fmt.Sprint(task.skills, task.optional, waits))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

// applied gives the tasks of a suggestion, once the station has been compiled with it.
func applied(t testing.TB, objects map[string]string, suggestion Suggestion) (tasks []hiddenTask) {
	playbook := compile(t, objects, suggestion.YAML).PlaybookByName[suggestion.Name]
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

func traffic(seed uint64, rooms int) (skills []string, shapes []string, trails [][]string) {
	dice := rand.New(rand.NewPCG(seed, 0))
	for n, text := range hidden {
		for _, task := range parse(n, text) {
			skills = append(skills, task.skills...)
		}
		shapes = append(shapes, shape(parse(n, text)))
	}
	skills = slices.Compact(slices.Sorted(slices.Values(skills)))
	for n, text := range hidden {
		for range rooms {
			trails = append(trails, play(dice, parse(n, text), skills))
		}
	}
	return skills, shapes, trails
}

func TestHiddenPlaybooksAreRecovered(t *testing.T) {
	for seed := range uint64(5) {
		skills, shapes, trails := traffic(seed, 200)
		objects := resources(skills)
		suggestions := Suggest(compile(t, objects, ""), count(trails))
		for _, suggestion := range suggestions {
			got := shape(applied(t, objects, suggestion))
			shapes = slices.DeleteFunc(shapes, func(want string) bool { return want == got })
			if suggestion.Rooms < 180 || suggestion.Rooms > 210 || suggestion.WouldRefuse > 0.12 {
				t.Errorf("seed %d: %+v", seed, suggestion)
			}
		}
		if t.Logf("seed %d: %d of 10 recovered exactly", seed, 10-len(shapes)); len(shapes) > 1 || len(suggestions) != 10 {
			t.Errorf("seed %d: %d suggestions missed %v", seed, len(suggestions), shapes)
		}
	}
}

func TestTrafficWithNoOrderYieldsNone(t *testing.T) {
	skills := []string{"look", "do-a", "do-b", "do-c", "do-d"}
	objects, dice := resources(skills), rand.New(rand.NewPCG(1, 2))
	served := compile(t, objects, "")
	for _, rooms := range []int{20, 50, 200, 2000} {
		var trails [][]string
		for range rooms {
			trail := slices.Clone(skills)
			dice.Shuffle(len(trail), func(i, j int) { trail[i], trail[j] = trail[j], trail[i] })
			trails = append(trails, trail)
		}
		suggestions := Suggest(served, count(trails))
		if len(suggestions) != 1 || strings.Contains(suggestions[0].YAML, "after") || strings.Contains(suggestions[0].YAML, "dependsOn") || suggestions[0].WouldRefuse != 0 {
			t.Errorf("%d rooms: %+v", rooms, suggestions)
		}
	}
}

func TestAReadBecomesADependency(t *testing.T) {
	objects := resources([]string{"look", "browse", "do-refund", "do-ping"})
	trails := slices.Concat(slices.Repeat([][]string{{"look", "do-refund"}, {"browse", "look", "do-refund"}, {"do-ping"}}, 19), [][]string{{"do-refund"}, {"do-refund", "look"}})
	suggestions := Suggest(compile(t, objects, ""), count(trails))
	if len(suggestions) != 1 || suggestions[0].Rooms != 40 || suggestions[0].WouldRefuse != 0.05 {
		t.Fatalf("got %+v", suggestions)
	}
	if refund := compile(t, objects, suggestions[0].YAML).SkillByName["do-refund"]; len(refund.DependsOn) != 1 || refund.DependsOn[0].Name != "look" || refund.Cognitive.Objective != "no" {
		t.Errorf("got %s", suggestions[0].YAML)
	}
}

func TestWhatFewRoomsDoIsNotShown(t *testing.T) {
	counted := count(slices.Repeat([][]string{{"look", "do-refund"}}, MinRooms-1))
	counted[0].Count = 100
	if common, suggestions := Common(counted), Suggest(compile(t, resources([]string{"look", "do-refund"}), ""), counted); len(common)+len(suggestions) > 0 {
		t.Errorf("got %v and %v", common, suggestions)
	}
}

func BenchmarkMiningAHundredThousandRooms(b *testing.B) {
	skills, _, trails := traffic(1, 10_000)
	served, counted := compile(b, resources(skills), ""), count(trails)
	for b.Loop() {
		if suggestions := Suggest(served, counted); len(suggestions) != len(hidden) {
			b.Fatalf("got %d suggestions", len(suggestions))
		}
	}
}
