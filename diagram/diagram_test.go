package diagram_test

import (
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
