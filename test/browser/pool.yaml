# Procedures for the desk's station. The tool echo answers with its arguments, so a call says what the read will find.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: list-nodes}
spec: {station: desk, cognitive: {objective: list the nodes}, input: {type: object}, invoke: {tool: echo}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: get-node}
spec: {station: desk, cognitive: {objective: look at a node}, input: {type: object}, invoke: {tool: echo}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: scale}
spec:
  station: desk
  cognitive: {objective: set the number of pods on a node}
  input: {type: object}
  kinds: [{name: pods, label: $item.node}]
  submit: [{name: scale, tool: order, undo: {tool: refund, args: {node: $item.node}}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: page}
spec:
  station: desk
  cognitive: {objective: page the engineer on call}
  input: {type: object}
  kinds: [{name: page, label: $item.why}]
  submit: [{name: page, tool: order}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: restart-node}
spec:
  station: desk
  undoOn: [failure, leave]
  tasks:
    - {name: look, label: Look at the node, read: get-node, subject: {node: $args.node}, finishWhen: "$response.args?.retired == true"}
    - {name: down, label: Scale down, skill: scale, subject: {node: $args.node}, when: "$read[look].ok"}
    - {name: up, label: Scale up, skill: scale, again: true, subject: {node: $args.node}, after: [down]}
    - name: healthy
      label: Node is healthy
      read: get-node
      after: [up]
      until: $response.args.node != 'sick'
      onOpen: {args: {node: $subject.node}, interval: 50ms, timeout: 200ms}
    - {name: note, label: Leave a note, skill: reply, required: false}
    - {name: give-up, label: Page on-call, skill: page, after: [look], exit: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: roll-pool}
spec:
  station: desk
  goal: each node of the pool is restarted
  tools: step
  tasks:
    - {name: pool, label: List the pool, read: list-nodes}
    - {name: each, label: Restart each node, playbook: restart-node, forEach: "$read[pool].args.names", subject: {node: $each}}
