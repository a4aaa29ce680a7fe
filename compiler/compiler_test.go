package compiler_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
)

func summaries(findings []compiler.Finding) string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, summary(finding))
	}
	return strings.Join(lines, "; ")
}

func TestWarnings(t *testing.T) {
	const intent, whenManager = `activation: {intent: travel}, `, `activation: {when: "'manager' in profiles"}, `
	const ordered = `tasks: [{name: ask, skill: visa}, {name: go, skill: flight, after: [ask]}]`
	const exclusive = `activation: {intent: travel, exclusiveSkills: [flight]}, `
	triggered := skill(aWrite + `autoTrigger: trip`)
	for _, c := range []refusalCase{
		{"only start_playbook", trip(goByAir), "StartOnly trip activation others"},
		{"an event opens it", objects{"Playbook/trip": `activation: {events: [booked]}, tasks: [` + goByAir + `]`}, ""},
		{"shadows an autoTrigger", triggered.and("Playbook/trip", `tasks: [{name: ask, skill: visa}]`).and("Playbook/tour", intent+`tasks: [{name: ask, skill: visa}]`),
			"TriggerShadowed tour tasks[0].skill others"},
		{"shadows a when", objects{"Playbook/trip": whenManager + `tasks: [{name: go, skill: train}]`, "Playbook/tour": intent + `tasks: [` + goAnyWay + `]`},
			"TriggerShadowed tour tasks[0].oneOf[1].skill others"},
		{"a when with an intent is no trigger", objects{
			"Playbook/trip": `activation: {intent: go, when: "true"}, tasks: [` + goByAir + `]`, "Playbook/tour": intent + `tasks: [` + goByAir + `]`}, ""},
		{"the order can be avoided", triggered.and("Playbook/trip", ordered), "OrderAvoidable trip tasks[1].after[0] others"},
		{"an exclusive skill keeps it", triggered.and("Playbook/trip", `activation: {exclusiveSkills: [flight]}, `+ordered), ""},
		{"immediate and unordered", objects{"Playbook/trip": intent + `tasks: [` + goByAir + stay + `{name: ring, skill: page}]`}, "ImmediateUnordered trip tasks[2] others"},
		{"immediate and first", objects{"Playbook/trip": exclusive + `tasks: [{name: ring, skill: page}, {name: go, skill: flight, after: [ring]}]`}, ""},
		{"an order that only an intent opens", skill(aWrite).and("Playbook/trip", intent+ordered), "OrderAvoidable trip tasks[1].after[0] others"},
		{"an intent with an exclusive skill", skill(aWrite).and("Playbook/trip", exclusive+ordered), ""},
		{"an order that a when opens", skill(aWrite).and("Playbook/trip", whenManager+ordered), ""},
	} {
		compiled, report := compiler.Compile(c.given.station(t).Input)
		if got := summaries(report.Warnings); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		for _, p := range compiled.Playbooks {
			if p.ShadowsTrigger != strings.HasPrefix(c.want, "TriggerShadowed "+p.Name) {
				t.Errorf("%s: ShadowsTrigger of %s is %v", c.name, p.Name, p.ShadowsTrigger)
			}
		}
	}
}

func TestPlanFields(t *testing.T) {
	given := station(`profiles: [{name: manager, when: "true"}], selection: {parts: [{name: way, kinds: [seat, berth], maxItems: 1}]}`).
		and("Skill/e-visa.v2", `suspend: true, autoTrigger: trip, dependsOn: [fares], profiles: [manager], params: [{name: fee, default: 9007199254740993}],
			guards: [{check: "$read[fares].open", message: closed}], `+submits("$submitted[go.book].ref")).
		and("Playbook/trip", `activation: {events: [booked, booked], exclusiveSkills: [train]}, abandon: {profiles: [manager]}, tasks: [
			{name: go, choose: rule, oneOf: [{name: air, skill: flight, `+withARoom+`}, {name: rail, skill: train}]},
			{name: stay, skill: transfer, kind: taxi}, `+both+billTheTrip+`{name: ask, skill: e-visa.v2, required: false, after: [both]}]`).
		and("Playbook/tour", `goal: see it all, activation: {events: [booked]}, tasks: [`+goAnyWay+`]`)
	in := given.station(t).Input
	slices.Reverse(in.Skills)
	slices.Reverse(in.Playbooks)
	p, _ := compiler.Compile(in)
	trip, tour, visa := p.PlaybookByName["trip"], p.PlaybookByName["tour"], p.SkillByTool["e_visa_v2"]
	fares, train := p.SkillByName["fares"], p.SkillByName["train"]

	for what, pair := range map[string][2]any{
		"identity":     {p.Namespace + "/" + p.Name, "default/agency"},
		"skill order":  {p.Skills[0], visa},
		"playbooks":    {p.Playbooks, []*plan.Playbook{tour, trip}},
		"by event":     {p.PlaybooksByEvent["booked"], p.Playbooks},
		"part":         {p.PartByKind["berth"].Name, "way"},
		"profile":      {p.Profiles[0].When.String(), "true"},
		"goals":        {trip.Goal + ", " + tour.Goal, "trip, see it all"},
		"audiences":    {slices.Concat(trip.Abandon, visa.Profiles), plan.Audience{"manager", "manager"}},
		"withdrawn":    {[]bool{visa.Withdrawn, fares.Withdrawn}, []bool{true, false}},
		"awaited":      {[]bool{fares.IsDependency, fares.AnswerIsRead, train.IsDependency}, []bool{true, true, false}},
		"dependsOn":    {visa.DependsOn, []*plan.Skill{fares}},
		"autoTrigger":  {visa.AutoTrigger, trip},
		"defaults":     {visa.Defaults, map[string]any{"fee": json.Number("9007199254740993")}},
		"rule":         {visa.Guards[0].Rule, "Skill/e-visa.v2 spec.guards[0]"},
		"reads":        {visa.Submit[0].Reads, []plan.Source{{Task: "go", Call: "book"}}},
		"plain call":   {*fares.Invoke, plan.Call{Upstream: "gds", Tool: "fares"}},
		"tasks of":     {train.Playbooks, p.Playbooks},
		"exclusive to": {train.ExclusiveTo, []*plan.Playbook{trip}},
		"by rule":      {[]bool{trip.Task("go").ByRule, tour.Task("go").ByRule}, []bool{true, false}},
		"required":     {[]bool{trip.Task("go").Required, trip.Task("both").Required, trip.Task("ask").Required}, []bool{true, false, false}},
		"method when":  {trip.Task("go").Methods[0].When.Kinds(), []string{"room"}},
		"one kind":     {trip.Task("stay").Methods[0].Kinds, []string{"taxi"}},
		"join":         {trip.Task("ask").After[0].AllOf, trip.Tasks[:2]},
		"binding":      {trip.Task("bill").Methods[0].Bindings, []plan.Binding{{Param: "booking", Source: plan.Source{Task: "go", Call: "book"}, Output: "ref"}}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %+v, want %+v", what, pair[0], pair[1])
		}
	}
}

func TestAComputedReadKeepsEveryAnswer(t *testing.T) {
	p := skill(aWrite + `guards: [{check: "'fares' in $read", message: m}]`).station(t).Plan
	if !p.SkillByName["fares"].AnswerIsRead {
		t.Error("the answer of fares would not be kept")
	}
}

// TestEditedInput covers input that the schema would reject in a file, and input that only admission sees.
func TestEditedInput(t *testing.T) {
	type input = compiler.Input
	for _, c := range []struct {
		name string
		edit func(*input)
		want string
	}{
		{"no station", func(in *input) {
			in.Station, in.Skills = nil, in.Skills[:1]
			in.Playbooks[0].Spec.Tasks[0].After = []string{"go"}
		}, "UnknownStation fares station others; UnknownStation trip station others; Cycle trip tasks[0].after[0] alone"},
		{"a name that no Service can have", func(in *input) { in.Station.Name = "1.agency" }, "Invalid 1.agency metadata.name alone"},
		{"several upstreams", func(in *input) {
			in.Skills, in.Playbooks = in.Skills[:1], nil
			in.Station.Spec.Upstreams = slices.Repeat(in.Station.Spec.Upstreams, 2)
			in.Station.Spec.Upstreams[1].Name = "crm"
		}, "UnknownUpstream fares invoke.upstream others"},
		{"the newest of two clashing skills", func(in *input) { in.Skills[0].Spec.ToolName = "train"; slices.Reverse(in.Skills) }, "DuplicateName fares toolName others"},
		{"two objects with the same name", func(in *input) { in.Playbooks = slices.Repeat(in.Playbooks, 2) }, "DuplicateName trip metadata.name others"},
		{"too many skills", func(in *input) { in.Skills = slices.Repeat(in.Skills[:1], 1001) }, "Invalid fares station others"},
		{"too many playbooks", func(in *input) { in.Playbooks = slices.Repeat(in.Playbooks, 1001) }, "Invalid trip station others"},
		{"too many tasks", func(in *input) { in.Playbooks[0].Spec.Tasks = make([]v1alpha1.Task, 65) }, "Invalid trip tasks alone"},
		{"too many methods", func(in *input) {
			in.Playbooks[0].Spec.Tasks[0] = v1alpha1.Task{Name: "go", OneOf: make([]v1alpha1.Method, 17)}
			for i := range 17 {
				in.Playbooks[0].Spec.Tasks[0].OneOf[i].Name = string(rune('a' + i))
			}
		}, "Invalid trip tasks[0].oneOf alone"},
		{"too many examples", func(in *input) { in.Skills[0].Spec.Cognitive.Examples = make([]string, 101) }, "Invalid fares cognitive.examples alone"},
	} {
		in := trip(goByAir).station(t).Input
		c.edit(&in)
		compiled, report := compiler.Compile(in)
		if got := summaries(report.Refusals); got != c.want || compiled != nil {
			t.Errorf("%s: got %q and plan %v, want %q", c.name, got, compiled != nil, c.want)
		}
	}
}

// TestRandomPlaybooks checks what the gateway and admission rely on: a plan has no cycle, a report is
// deterministic, and a refusal that is said to depend only on its object is also reported without the other
// objects.
func TestRandomPlaybooks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded on purpose.
	in := skill(visaAfterFares).and("Skill/fares", faresAfterFlight).station(t).Input
	plans := 0
	for range 3000 {
		in.Playbooks = []v1alpha1.Playbook{randomPlaybook(random, in.Skills)}
		compiled, report := compiler.Compile(in)
		if _, again := compiler.Compile(in); !reflect.DeepEqual(report, again) {
			t.Fatalf("the report varies:\n%v\n%v", report, again)
		}
		_, standalone := compiler.Compile(compiler.Input{Playbooks: in.Playbooks})
		if slices.ContainsFunc(report.Refusals, isAlone) && !slices.ContainsFunc(standalone.Refusals, isAlone) {
			t.Fatalf("these refusals need other objects: %s", summaries(report.Refusals))
		}
		if compiled == nil {
			continue
		}
		plans++
		if slices.ContainsFunc(standalone.Refusals, isAlone) {
			t.Fatalf("a valid playbook is denied by itself: %s", summaries(standalone.Refusals))
		}
		for _, task := range compiled.Playbooks[0].Tasks {
			if waitsDeeperThan(compiled.Playbooks[0], task, len(compiled.Playbooks[0].Tasks)) {
				t.Fatalf("a loop compiled: %+v", in.Playbooks[0].Spec)
			}
		}
	}
	if plans < 100 {
		t.Errorf("only %d playbooks compiled", plans)
	}
}

func isAlone(f compiler.Finding) bool { return f.Scope == compiler.ScopeObject }

func waitsDeeperThan(p *plan.Playbook, task *plan.Task, depth int) bool {
	earlier := slices.Concat(task.After, task.AllOf)
	for _, method := range task.Methods {
		for _, binding := range method.Bindings {
			earlier = append(earlier, p.Task(binding.Source.Task))
		}
	}
	return depth < 0 || slices.ContainsFunc(earlier, func(next *plan.Task) bool { return waitsDeeperThan(p, next, depth-1) })
}

func randomPlaybook(random *rand.Rand, skills []v1alpha1.Skill) v1alpha1.Playbook {
	p := v1alpha1.Playbook{Spec: v1alpha1.PlaybookSpec{Tasks: make([]v1alpha1.Task, 2+random.IntN(4))}}
	p.Name = "trip"
	anyTask := func() string { return fmt.Sprint("t", random.IntN(len(p.Spec.Tasks))) }
	for i, pick := range random.Perm(len(skills))[:len(p.Spec.Tasks)] {
		task := v1alpha1.Task{Name: fmt.Sprint("t", i), Skill: skills[pick].Name, Required: new(random.IntN(4) > 0)}
		if random.IntN(3) == 0 {
			task.After = []string{anyTask()}
		}
		switch random.IntN(8) {
		case 0:
			task = v1alpha1.Task{Name: task.Name, AllOf: []string{anyTask(), anyTask()}}
		case 1:
			task.Skill, task.OneOf = "", []v1alpha1.Method{{Name: "a", Skill: task.Skill}, {Name: "b", Skill: "train"}}
		case 2:
			task.When = "'room' in $selection.kinds"
		case 3:
			task.Skill, task.Params = "invoice", v1alpha1.Values{"booking": {Raw: []byte(`"$submitted[` + anyTask() + `.book].ref"`)}}
		}
		p.Spec.Tasks[i] = task
	}
	return p
}

func thousand(b *testing.B, given objects) compiler.Input {
	b.Helper()
	in := given.station(b).Input
	in.Playbooks = slices.Repeat(in.Playbooks, 1000)
	for i := range in.Playbooks {
		in.Playbooks[i].Name = fmt.Sprint("trip-", i)
	}
	return in
}

func BenchmarkThousandPlaybooks(b *testing.B) {
	in := thousand(b, objects{"Playbook/trip": `activation: {intent: travel, when: "'manager' in profiles"},
		submitGuards: [{check: "$selection.items | sum(.item.price) <= 5000", message: too dear}],
		tasks: [` + goAnyWay + stay + both + billTheTrip + `{name: ride, skill: transfer, required: false, after: [both], ` + withARoom + `}]`})
	for b.Loop() {
		if compiled, report := compiler.Compile(in); compiled == nil {
			b.Fatal(report.Refusals)
		}
	}
}

// BenchmarkLargestStation has 1,000 playbooks of 64 tasks, over a chain of 1,000 dependencies.
func BenchmarkLargestStation(b *testing.B) {
	given, tasks := objects{}, `{name: t0, skill: s0}`
	for i := range 1000 - len(agency) + 1 {
		given[fmt.Sprint("Skill/s", i)] = fmt.Sprintf(`kinds: [{name: k%d}], dependsOn: [s%d]`, i, i-1)
		if 0 < i && i < 64 {
			tasks += fmt.Sprintf(`, {name: t%d, skill: s%[1]d, after: [t%d]}`, i, i-1)
		}
	}
	in := thousand(b, given.and("Skill/s0", aWrite).and("Playbook/trip", "tasks: ["+tasks+"]"))
	for b.Loop() {
		if compiled, report := compiler.Compile(in); compiled == nil {
			b.Fatal(report.Refusals)
		}
	}
}

func TestAuditPlaybookDoesNotStopTheModelOpeningOthers(t *testing.T) {
	const tasks = "tasks: [{name: fly, skill: flight}]"
	enforced := objects{"Playbook/trip": "activation: {intent: travel}, " + tasks, "Playbook/tried": `enforcement: audit, activation: {when: "true"}, ` + tasks}.station(t).Plan
	if len(enforced.Playbooks) != 1 || !enforced.PlaybookByName["trip"].OpensByModel() || enforced.AuditPlan.PlaybookByName["trip"].OpensByModel() {
		t.Errorf("enforced: %+v; audit: %+v", enforced.Playbooks, enforced.AuditPlan.Playbooks)
	}
}

func TestAlikeGoals(t *testing.T) {
	const tasks = "activation: {intent: go abroad}, tasks: [{name: fly, skill: flight}]"
	warnings := objects{"Playbook/a": "goal: a flight is booked, " + tasks, "Playbook/b": "goal: the flights is booked, " + tasks, "Playbook/c": "goal: a flight is cancelled, " + tasks}.station(t).Warnings
	if len(warnings) != 1 || warnings[0].Code != "AlikeGoals" || warnings[0].Name != "b" {
		t.Errorf("got %v", warnings)
	}
}
