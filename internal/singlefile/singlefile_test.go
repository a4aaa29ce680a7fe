package singlefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/singlefile"
	"convoy.dev/convoy/runtime/scenario/scenariotest"
)

func TestImportedStationsBehaveAsWritten(t *testing.T) {
	for _, name := range []string{"playbooks", "activation", "procedures"} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			content, err := os.ReadFile("testdata/" + name + ".yaml")
			g.Expect(err).NotTo(HaveOccurred())
			result, err := singlefile.Import(name+".yaml", content, "")
			g.Expect(err).NotTo(HaveOccurred())
			resources := filepath.Join(t.TempDir(), "resources.yaml")
			g.Expect(os.WriteFile(resources, result.YAML, 0o600)).To(Succeed())
			scenariotest.Play(t, resources, "testdata/"+name+".scenarios.yaml")
		})
	}
}

func TestOrderValuesAndReferencesSurvive(t *testing.T) {
	g := NewWithT(t)
	result, err := singlefile.Import("9 Rue Haute.yaml", []byte(`
x-shared: &shared {m: {skill: b}}
skills:
  getOrder: {invoke: {method: get, args: {max_items: 9007199254740993, on: "no", "0x1": 0.10, flag: true, none: null}}}
  get-order: {kinds: [k]}
  b: {kinds: {l: }, depends_on: [getOrder], auto_trigger: Main Street, guards: [{check: "$read[getOrder].a != '$read[getOrder]'", message: no}]}
  c: {kinds: [n]}
playbooks:
  - {name: Main Street, tasks: {z: {skill: get-order, label: 02024}, <<: *shared, a: {skill: c, required: no}}}
`), "")
	g.Expect(err).NotTo(HaveOccurred())
	station, err := manifest.Parse("resources.yaml", result.YAML).Station()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(station.Plan.Name).To(Equal("station-9-rue-haute"))

	playbook := station.Plan.PlaybookByName["main-street"]
	g.Expect(playbook.Goal).To(Equal("Main Street"))
	g.Expect(playbook.Tasks).To(HaveExactElements(
		And(HaveField("Name", "z"), HaveField("Label", "02024")), HaveField("Name", "m"), And(HaveField("Name", "a"), HaveField("Required", false))))
	g.Expect(station.Plan.SkillByName["b"].DependsOn).To(ConsistOf(And(HaveField("Name", "get-order-2"), HaveField("Tool", "getOrder"))))
	for _, line := range []string{
		`max_items: 9007199254740993`, `"on": "no"`, `"0x1": 0.10`, `flag: true`, `none: null`, `message: "no"`, `$read[get-order-2].a != '$read[getOrder]'`,
	} {
		g.Expect(string(result.YAML)).To(ContainSubstring(line))
	}
}

func TestWhatImportWritesIsNotAmbiguous(t *testing.T) {
	g := NewWithT(t)
	const values = `["NO","y","01234","089","0o17","1_000","12:30","1e3","12e456",1e3]`
	result, err := singlefile.Import("a.json", []byte(`{"skills": [{"name": "s", "invoke": {"tool": "t", "args": {"on": `+values+`}}}]}`), "")
	g.Expect(err).NotTo(HaveOccurred())
	station, err := manifest.Parse("resources.yaml", result.YAML).Station()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(station.Input.Skills[0].Spec.Invoke.Args["on"].Raw)).To(Equal(strings.Replace(values, ",1e3", ",1e+3", 1)))
}

func TestARefusalHasItsLineInTheFile(t *testing.T) {
	g := NewWithT(t)
	result, err := singlefile.Import("a.yaml", []byte("skills: [{name: s, kinds: [k]}]\nplaybooks:\n- name: p\n  tasks:\n    t:\n      skill: s\n      after: [u]\n"), "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Refusals).To(ConsistOf(And(HaveField("Code", compiler.UnknownTask), HaveField("File", "a.yaml"), HaveField("Line", 7))))
}

func TestEachFieldOfAProcedureIsRefusedAtItsOwnLine(t *testing.T) {
	content, err := os.ReadFile("testdata/procedures.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct {
		right, wrong string
		code         compiler.Code
	}{
		{"read: listNodes", "read: pageOnCall", compiler.TaskForm},
		{"until: $response.ready", "until: $response.", compiler.ExpressionInvalid},
		{"finish_when: $response.retired", "finish_when: $nothing", compiler.ExpressionInvalid},
		{"timeout: 10s", "timeout: 11m", compiler.Invalid},
		{"depends_on: getNode", "depends_on: absent", compiler.UnknownSkill},
		{"{node: $each}", "{node: $subject.absent}", compiler.ExpressionInvalid},
		{"busy: $($read[firstLook].pods > 0)", "busy: $args.pods", compiler.ExpressionInvalid},
		{"result: {node: $subject.node}", "result: {node: $values.absent}", compiler.ExpressionInvalid},
		{"playbook: Restart a node", "playbook: absent", compiler.UnknownPlaybook},
		{"for_each: $read[pool].names", "for_each: $args.names", compiler.ExpressionInvalid},
		{"undo_on: failure", "undo_on: always", compiler.Invalid},
		{"undo: {method: uncordon,", "undo: {upstream: absent, method: uncordon,", compiler.UnknownUpstream},
		{"key: $args.node", "key: $nothing", compiler.ExpressionInvalid},
		{"fallback: mail", "fallback: absent", compiler.UnknownMethod},
		{`check: "len($selection.items) < 9"`, `check: "1 +"`, compiler.ExpressionInvalid},
	} {
		g := NewWithT(t)
		before, after, found := strings.Cut(string(content), c.right)
		g.Expect(found).To(BeTrue(), c.right)
		result, err := singlefile.Import("a.yaml", []byte(before+c.wrong+after), "")
		g.Expect(err).NotTo(HaveOccurred(), c.wrong)
		g.Expect(result.Refusals).To(ContainElement(And(HaveField("Code", c.code), HaveField("Line", 1+strings.Count(before, "\n")))), c.wrong)
	}
}

func TestRenamingASkillNeverTurnsItsReadIntoThatOfAStep(t *testing.T) {
	const file = `skills: {getOrder: {invoke: {method: get}}, refund: {kinds: [refund]}}
playbooks:
  p:
    tasks:
      STEP: {read: getOrder}
      pay: {skill: refund, guards: [{check: "$read[getOrder].paid", message: unpaid}]}`
	g := NewWithT(t)
	for step, check := range map[string]string{"getOrder": "$read[getOrder].paid", "look": "$read[get-order].paid"} {
		result, err := singlefile.Import("a.yaml", []byte(strings.Replace(file, "STEP", step, 1)), "")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(result.YAML)).To(And(ContainSubstring("read: get-order"), ContainSubstring(check)))
	}
	_, err := singlefile.Import("a.yaml", []byte(strings.Replace(file, "STEP", "get-order", 1)), "")
	g.Expect(err).To(MatchError(HavePrefix("a.yaml:5: $read[getOrder] would become $read[get-order]")))
}

func TestRenamingASkillFollowsItsHistoryIntoRuleSetsAndMessages(t *testing.T) {
	const file = `station:
  rule_sets:
    once: {guards: [{check: "len($history[payBack]) == 0", message: "it's been $(len($history[payBack])), that's all"}]}
skills:
  payBack: {rule_sets: once, kinds: [refund], values: {twice: $args.sum * 2}, extra_input: {why_not: {type: string}}, confirm: {text: $($values.twice)}}`
	g := NewWithT(t)
	result, err := singlefile.Import("a.yaml", []byte(file), "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Refusals).To(BeEmpty())
	g.Expect(strings.Count(string(result.YAML), "$history[pay-back]")).To(Equal(2))
	g.Expect(string(result.YAML)).To(ContainSubstring("why_not:"))
}

func TestUnconvertibleInputIsAnError(t *testing.T) {
	for content, want := range map[string]string{
		"":                             "is empty",
		"playbook: []":                 `a.yaml:1: the file has no section "playbook": did you mean "playbooks"?`,
		"```yaml\nskills: []\n```":     "Markdown fence",
		"station:\n\tlanguage: fr":     "not tabs",
		"skills:\u00a0[]\nstation: {}": "no-break space",
		"apiVersion: v1":               "not the single-file form",
		"skills:\n- {name: a, invoke: {args: {zip: [01234]}}}": "a.yaml:2: YAML 1.1 and 1.2 read the unquoted 01234 differently",
		"skills:\n- {name: a, input: {enum: [NO]}}":            "write 'NO' for a string",
		"x-a: &a 1\n---\nx-b: *a":                              "line 3: the anchor &a is in another document",
		"skills: 3":                                            "a list is needed",
		"skills: [{kinds: [k]}]":                               "has no name",
		"skills: [{name: a}, {name: a}]":                       `two skills are named "a"`,
		"skills:\n- {name: a, auto_triger: b}":                 `a.yaml:2: no field "auto_triger" can be imported here: did you mean "auto_trigger"?`,
		"playbooks: [{name: p, tasks: {t: {on_opn: x}}}]":      `did you mean "on_open"?`,
		"playbooks:\n- name: p\n  values:\n    land: NO":       "a.yaml:4: YAML 1.1 and 1.2 read the unquoted NO differently",
		"playbooks: [{name: p, tasks: {t: s}}]":                "a mapping is needed",
		"playbooks: [{name: p, tasks: {t: {}, t: {}}}]":        "already defined",
		"station: {language: en}\nglobal: {language: fr}":      "a.yaml:2: language is given twice",
		"skills: [{name: a, invoke: {method: b, tool: c}}]":    "tool is given twice",
	} {
		_, err := singlefile.Import("a.yaml", []byte(content), "")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), content)
	}
}

func TestRestageIsImported(t *testing.T) {
	g := NewWithT(t)
	result, err := singlefile.Import("desk.yaml", []byte(`
skills: {pay: {kinds: [payment]}, tell: {kinds: [message]}}
playbooks: {settle: {tasks: {pay: {skill: pay}, tell: {skill: tell, after: [pay], restage: true}}}}`), "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(result.YAML)).To(ContainSubstring("restage: true"))
}
