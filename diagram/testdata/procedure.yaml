- {apiVersion: &v convoy.dev/v1alpha1, kind: Station, metadata: {name: s}, spec: {upstreams: [{name: u, mcp: {url: "http://u"}}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: list-nodes}, spec: {station: s, cognitive: &c {objective: o}, invoke: {tool: list}}}
- {apiVersion: *v, kind: Skill, metadata: {name: get-node}, spec: {station: s, cognitive: *c, invoke: {tool: get}}}
- {apiVersion: *v, kind: Skill, metadata: {name: get-alerts}, spec: {station: s, cognitive: *c, invoke: {tool: alerts}}}
- {apiVersion: *v, kind: Skill, metadata: {name: scale}, spec: {station: s, cognitive: *c, kinds: [{name: pods}], submit: [{name: scale, tool: scale, undo: {tool: restore}}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: restart}, spec: {station: s, cognitive: *c, kinds: [{name: restart}], submit: [{name: restart, tool: restart, undo: {}}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: wipe}, spec: {station: s, cognitive: *c, kinds: [{name: wipe}], submit: [{name: wipe, tool: wipe}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: page}, spec: {station: s, cognitive: *c, kinds: [{name: page}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: mail}, spec: {station: s, cognitive: *c, kinds: [{name: mail}], params: [{name: nodes}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: chat}, spec: {station: s, cognitive: *c, kinds: [{name: chat}]}}
- {apiVersion: *v, kind: Skill, metadata: {name: escalate}, spec: {station: s, cognitive: *c, kinds: [{name: escalation}]}}
- apiVersion: *v
  kind: Playbook
  metadata: {name: restart-node}
  spec:
    station: s
    undoOn: [failure]
    values: [{name: busy, value: "$($read[look].pods > 0)"}]
    result: {node: $subject.node}
    tasks:
      - {name: look, read: get-node, subject: {node: $args.node}, finishWhen: $response.retired}
      - {name: down, skill: scale, subject: {node: $args.node}, when: $values.busy}
      - {name: restart, skill: restart, after: [down], dependsOn: [get-node]}
      - {name: wipe, skill: wipe, required: false, after: [down]}
      - {name: up, skill: scale, again: true, restage: true, after: [down, restart]}
      - {name: healthy, read: get-node, after: [up], until: $response.ready, onOpen: {args: {node: $subject.node}, interval: 5s, timeout: 5m}}
      - {name: give-up, skill: page, after: [look], exit: true}
- apiVersion: *v
  kind: Playbook
  metadata: {name: roll-pool}
  spec:
    station: s
    tools: step
    tasks:
      - {name: pool, read: list-nodes, onOpen: {args: {pool: web}}}
      - {name: each, playbook: restart-node, forEach: "$read[pool].names", subject: {node: $each}}
      - {name: quiet, after: [each], oneOf: [{name: alerts, read: get-alerts}, {name: nodes, read: list-nodes, subject: {pool: $args.pool}}]}
      - name: report
        after: [quiet]
        choose: clm
        fallback: mail
        oneOf:
          - {name: mail, skill: mail, intent: write to the customers, params: {nodes: "$result[each]"}}
          - {name: chat, skill: chat, intent: tell the team}
          - {name: escalate, skill: escalate, intent: hand over, exit: true}
