package patterns

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

var shopSkills = []string{"order", "customer", "node", "do-refund", "do-credit", "do-notify", "do-restart", "do-close"}

// addRooms adds 20 rooms of each script. A script's calls are separated by semicolons, and # stands for the room's number.
func addRooms(traffic *Traffic, scripts ...string) {
	for n := range 20 * len(scripts) {
		var room Room
		for call := range strings.SplitSeq(strings.ReplaceAll(scripts[n%len(scripts)], "#", fmt.Sprint(100+n)), "; ") {
			skill, args, _ := strings.Cut(call, " ")
			traffic.AddCall(&room, strings.ReplaceAll(skill, "-", "_"), []byte(args))
		}
		traffic.AddRoom(&room)
	}
}

// outline writes each task as its skills with their subjects, ? if it is optional, and < before what it waits for.
func outline(playbook v1alpha1.Playbook) string {
	step := func(skill string, subject v1alpha1.Values) string {
		for name, value := range subject {
			skill += "(" + name + "=" + strings.Trim(string(value.Raw), `"`) + ")"
		}
		return skill
	}
	var tasks []string
	for _, task := range playbook.Spec.Tasks {
		var methods []string
		for _, method := range task.OneOf {
			methods = append(methods, step(method.Skill, method.Subject))
		}
		text := strings.Join(methods, "|") + step(task.Read+task.Skill, task.Subject)
		if task.Required != nil {
			text += "?"
		}
		tasks = append(tasks, strings.TrimSuffix(text+"<"+strings.Join(task.After, ","), "<"))
	}
	return strings.Join(tasks, " ")
}

// strictest returns the outline of each proposal's first variant, and checks that every variant loads from its text.
func strictest(t *testing.T, objects map[string]string, scripts ...string) string {
	t.Helper()
	served := compile(t, objects, "")
	traffic := NewTraffic(served)
	addRooms(traffic, scripts...)
	var outlines, together []string
	for _, proposal := range traffic.Proposals() {
		for _, variant := range proposal.Variants {
			compile(t, objects, Suggestion{}.With(served, variant).YAML)
		}
		outlines, together = append(outlines, outline(proposal.Variants[0])), append(together, document(proposal.Variants[0]))
	}
	compile(t, objects, strings.Join(together, "---\n"))
	slices.Sort(outlines)
	return strings.Join(outlines, "; ")
}

func TestWhatRoomsDoBecomesStepsAndSubjects(t *testing.T) {
	const plain, tied = "order do-refund<order", "order(id=$args.id) do-refund(id=$args.id)<order"
	for name, test := range map[string]struct {
		scripts []string
		want    string
	}{
		"an argument with two names": {
			[]string{`order {"id": "A#"}; do-refund {"order_id": "A#", "amount": #}`},
			"order(order_id=$args.id) do-refund(order_id=$args.order_id)<order",
		},
		"a nested argument": {
			[]string{`order {"order-id": #}; do-refund {"body": {"order": {"id": #.0}}}`},
			"order(order_id=$args['order-id']) do-refund(order_id=$args.body.order.id)<order",
		},
		"names that are keywords": {
			[]string{`order {"in": #}; do-refund {"no": #}`},
			"order(no=$args.in) do-refund(no=$args.no)<order",
		},
		"several orders in one room":  {[]string{`order {"id": "A#"}; order {"id": "B#"}; order {"id": "C#"}; do-refund {"id": "A#"}; do-refund {"id": "C#"}`}, tied},
		"rooms that only look":        {[]string{`order {"id": #}; do-refund {"id": #}`, `order {"id": #}`, `customer {}`}, tied},
		"an id beside a constant":     {[]string{`order {"id": #, "currency": "EUR"}; do-refund {"id": #, "currency": "EUR"}`}, tied},
		"an id beside an amount":      {[]string{`order {"id": #, "amount": 1#}; do-refund {"id": #, "amount": 1#}`}, tied},
		"only a constant":             {[]string{`order {"shop": "lyon"}; do-refund {"shop": "lyon"}`}, plain},
		"a number and its text":       {[]string{`order {"id": #}; do-refund {"id": "#"}`}, plain},
		"equal in half of the rooms":  {[]string{`order {"id": #}; do-refund {"id": #}`, `order {"id": #}; do-refund {"id": 1#}`}, plain},
		"a write that goes without":   {[]string{`order {"id": #}; do-refund {"id": #}; do-refund {}`}, plain},
		"arguments that are not JSON": {[]string{`order {"id": #; do-refund [#]`}, plain},
		"redacted values": {
			[]string{`order {"id": "# ` + expression.Redacted + `"}; do-refund {"id": "# ` + expression.Redacted + `"}`}, plain,
		},
		"withheld values": {
			[]string{`order {"id": "# ` + expression.Withheld + `"}; do-refund {"id": "# ` + expression.Withheld + `"}`}, plain,
		},
		"a read without the argument": {
			[]string{`customer {"email": "#@example.com"}; order {"id": #}; do-refund {"id": #}`},
			"customer order(id=$args.id) do-refund(id=$args.id)<customer,order",
		},
		"a choice": {
			[]string{`order {"id": #}; do-refund {"id": #}; do-notify {"id": #}`, `order {"id": #}; do-credit {"ref": #}; do-notify {"id": #}`},
			"order(id=$args.id) do-credit(id=$args.ref)|do-refund(id=$args.id)<order do-notify(id=$args.id)<do-credit-or-do-refund",
		},
		"a read that only an optional write needs": {
			[]string{`do-refund; customer; do-notify`, `do-refund`},
			"do-refund customer? do-notify?<do-refund,customer",
		},
		"a closing write that two procedures share": {
			[]string{`order; do-refund; do-close`, `node; do-restart; do-close`},
			"node do-restart<node; " + plain,
		},
		"a closing write that also ends a lookup": {
			[]string{`order; do-refund; do-close`, `order; do-close`},
			"order do-refund?<order do-close<order",
		},
		"a closing write that large procedures sometimes make": {
			append(slices.Repeat([]string{`node; do-restart`, `node; do-restart`, `node; do-restart`, `do-credit`, `do-credit`, `do-credit`, `order; do-refund; do-close`}, 5),
				`node; do-restart; do-close`, `do-credit; do-close`),
			"node do-restart<node; " + plain,
		},
		"a write on its own": {[]string{`do-refund {"id": #}`}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strictest(t, resources(shopSkills), test.scripts...); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestSkillsThatHaveRulesOfTheirOwn(t *testing.T) {
	const script = `customer; order {"id": "#"}; do-refund {"id": #}; do-notify {"dry": true}`
	const playbook = "{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: p}, spec: {station: s, tasks: [%s]}}"
	for name, test := range map[string]struct{ skill, field, tasks, want string }{
		"a write of a playbook": {tasks: "{name: a, skill: do-notify}", want: "customer order do-refund<customer,order"},
		"a read of a playbook":  {tasks: "{name: a, read: order}, {name: b, skill: do-close}", want: "customer order do-refund<customer,order do-notify<do-refund"},
		"a read that opens a playbook": {
			"customer", "autoTrigger: p", "{name: a, read: customer}, {name: b, skill: do-close}", "order do-refund<order do-notify<do-refund",
		},
		"a write that only read": {
			skill: "do-notify", field: "immediate: true, readWhen: $args.dry, submit: [{name: a, tool: t}]", want: "customer order do-refund<customer,order",
		},
		"a schema that converts the argument": {
			skill: "order", field: "input: {type: object, properties: {id: {type: integer}}}",
			want: "customer order(id=$args.id) do-refund(id=$args.id)<customer,order do-notify<do-refund",
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects := resources(shopSkills)
			if test.skill != "" {
				objects[test.skill] = strings.Replace(objects[test.skill], "station: s, ", "station: s, "+test.field+", ", 1)
			}
			if test.tasks != "" {
				objects["p"] = fmt.Sprintf(playbook, test.tasks)
			}
			if got := strictest(t, objects, script); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestArgumentsThatNeverRecurTakeBoundedMemory(t *testing.T) {
	traffic := NewTraffic(compile(t, resources(shopSkills), ""))
	for range 300 {
		var fields []string
		for range 2 * maxUseArguments {
			fields = append(fields, fmt.Sprintf(`"k%d-#": #`, rand.Uint32()))
		}
		args := "{" + strings.Join(fields, ",") + "}"
		var room Room
		for _, tool := range []string{"order", "do_refund"} {
			traffic.AddCall(&room, tool, []byte(strings.ReplaceAll(args, "#", "1")))
		}
		traffic.AddRoom(&room)
	}
	if counts := traffic.arguments; len(counts.varieties) != maxArguments || len(counts.matches) != maxMatches {
		t.Errorf("got %d arguments and %d matches", len(counts.varieties), len(counts.matches))
	}
	if proposals := traffic.Proposals(); len(proposals) != 1 || outline(proposals[0].Variants[0]) != "order do-refund<order" {
		t.Errorf("got %+v", proposals)
	}
}

func mineWithArguments(served *plan.Plan, sequences [][]string) *Traffic {
	traffic := NewTraffic(served)
	for n, sequence := range sequences {
		var room Room
		for i, skill := range sequence {
			traffic.AddCall(&room, served.SkillByName[skill].Tool, fmt.Appendf(nil, `{"ref": "R%d", "shop": "lyon", "note": "%d-%d"}`, n, n, i))
		}
		traffic.AddRoom(&room)
	}
	return traffic
}

func TestHiddenSubjectsAreRecovered(t *testing.T) {
	skills, _, sequences := traffic(0, 200)
	proposals := mineWithArguments(compile(t, resources(skills), ""), sequences).Proposals()
	for _, proposal := range proposals {
		for _, task := range proposal.Variants[0].Spec.Tasks {
			for _, method := range append(task.OneOf, v1alpha1.Method{Skill: task.Skill, Subject: task.Subject}) {
				if method.Skill != "" && !slices.Equal(slices.Collect(maps.Keys(method.Subject)), []string{"ref"}) {
					t.Errorf("got %s", outline(proposal.Variants[0]))
				}
			}
		}
	}
	if len(proposals) != len(hidden) {
		t.Errorf("got %d proposals", len(proposals))
	}
}

func BenchmarkMiningAHundredThousandRoomsWithArguments(b *testing.B) {
	skills, _, sequences := traffic(1, 10_000)
	served := compile(b, resources(skills), "")
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var mined *Traffic
	before := heap()
	for b.Loop() {
		if mined = mineWithArguments(served, sequences); len(mined.Proposals()) != len(hidden) {
			b.Fatal("a playbook was missed")
		}
	}
	b.ReportMetric((heap()-before)/1e6, "MB-kept")
	runtime.KeepAlive([]any{mined, sequences})
}
