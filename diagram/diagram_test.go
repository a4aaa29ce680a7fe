package diagram_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"convoy.dev/convoy/diagram"
	"convoy.dev/convoy/internal/manifest"
)

const resources = `
- {apiVersion: &v convoy.dev/v1alpha1, kind: Station, metadata: {name: s}, spec: {upstreams: [{name: u, mcp: {url: "http://u"}}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: pay}, spec: {station: s, cognitive: &c {objective: o}, kinds: [{name: card}, {name: cash}],
    submit: [{name: pay, tool: pay, keep: {id: $response.id}}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: pack}, spec: {station: s, cognitive: *c, kinds: [{name: box}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: wrap}, spec: {station: s, cognitive: *c, kinds: [{name: paper}], dependsOn: [pack]}}
- {apiVersion: *v, kind: Skill, metadata: {name: mail}, spec: {station: s, cognitive: *c, kinds: [{name: mail}], params: [{name: pay_id}]}}
- apiVersion: *v
  kind: Playbook
  metadata: {name: p}
  spec:
    station: s
    tasks:
      - {name: end, skill: mail, after: [both, paid], params: {pay_id: "$submitted[paid.pay].id"}}
      - {name: paid, choose: rule, oneOf: [{name: a, skill: pay, kind: card, when: "'box' in $selection.kinds"}, {name: b, skill: pay, kind: cash}]}
      - {name: packed, skill: pack, label: "1. \"]\n<b>_é_</b> #35; direction TB"}
      - {name: both, allOf: [paid, packed]}
      - {name: wrapped, skill: wrap, required: false}
`

func TestAPlaybookIsDrawn(t *testing.T) {
	station, err := manifest.Parse("p.yaml", []byte(resources)).Station()
	if err != nil {
		t.Fatal(err)
	}
	graph := diagram.Of(station.Plan.Playbooks[0])
	const want = `flowchart LR
  t1["end<br/>mail"]
  subgraph t2["paid · the first that applies"]
    t2m1(["a<br/>pay (card)<br/>when 'box' in #36;selection.kinds"])
    t2m2(["b<br/>pay (cash)"])
  end
  t3["1#46; #34;#93; #60;b#62;#95;é#95;#60;/b#62; #35;35#59; direction#32;TB<br/>pack"]
  t4{{"both"}}
  t5["wrapped<br/>wrap<br/>optional"]
  style t5 stroke-dasharray: 5 5
  t2 -->|"pay_id"| t1
  t4 --> t1
  t2 --> t4
  t3 --> t4
  t3 -.->|dependsOn| t5
`
	if got := graph.Mermaid(); got != want {
		t.Errorf("got\n%s", got)
	}
	var columns []int
	for _, node := range graph.Nodes {
		columns = append(columns, node.Column)
	}
	if !slices.Equal(columns, []int{2, 0, 0, 1, 1}) {
		t.Errorf("the columns are %v", columns)
	}
}

func TestAProcedureIsDrawn(t *testing.T) {
	content, err := os.ReadFile("testdata/procedure.yaml")
	want, wantErr := os.ReadFile("testdata/procedure.mmd")
	station, loadErr := manifest.Parse("procedure.yaml", content).Station()
	if err := errors.Join(err, wantErr, loadErr); err != nil {
		t.Fatal(err)
	}
	graph := diagram.Of(station.Plan.PlaybookByName["roll-pool"])
	if got := graph.Mermaid(); got != string(want) {
		t.Errorf("got\n%s", got)
	}
	if last := graph.Nodes[1].Sub.Nodes[5]; last.Task != "each/healthy" || !last.Read || last.Column != 4 {
		t.Errorf("the last step of the group is %+v", last)
	}
}

func TestADependencyOnALaterReadMakesNoCycle(t *testing.T) {
	station, err := manifest.Parse("p.yaml", []byte(resources+`
- {apiVersion: *v, kind: Skill, metadata: {name: weigh}, spec: {station: s, cognitive: *c, invoke: {tool: weigh}}}
- {apiVersion: *v, kind: Playbook, metadata: {name: q}, spec: {station: s,
    tasks: [{name: packed, skill: pack, dependsOn: [weigh]}, {name: weighed, read: weigh, after: [packed]}]}}`)).Station()
	if err != nil {
		t.Fatal(err)
	}
	if edges := diagram.Of(station.Plan.PlaybookByName["q"]).Edges; !slices.Equal(edges, []diagram.Edge{{From: "t1", To: "t2", Cause: diagram.After}}) {
		t.Errorf("the edges are %v", edges)
	}
}
