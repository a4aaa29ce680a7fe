apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: rollout}
spec:
  upstreams:
    - {name: tools, mcp: {url: "http://tools.invalid/mcp"}, timeout: 2m}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: upgrade-all}
spec:
  station: rollout
  undoOn: [failure]
  tasks:
    - {name: each, playbook: upgrade-one, forEach: [a, b, c], subject: {node: $each}}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: upgrade-one}
spec:
  station: rollout
  undoOn: [failure]
  tasks:
    - {name: drain, skill: drain, subject: {node: $args.node}}
    - {name: upgrade, skill: upgrade, subject: {node: $args.node}, after: [drain]}
    - name: healthy
      read: health
      subject: {node: $args.node}
      after: [upgrade]
      until: $response.ok
      onOpen: {args: {node: $subject.node}, interval: 250ms, timeout: 5m}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: drain}
spec:
  station: rollout
  cognitive: {objective: drain a node}
  immediate: true
  kinds: [{name: drain}]
  submit: [{name: send, tool: drain, undo: {tool: uncordon}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: upgrade}
spec:
  station: rollout
  cognitive: {objective: upgrade a node}
  immediate: true
  kinds: [{name: upgrade}]
  submit:
    - name: send
      tool: upgrade
      keep: {id: $response.id}
      undo: {tool: downgrade, args: {node: $item.node, upgrade: $kept.send.id}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: health}
spec:
  station: rollout
  cognitive: {objective: check a node}
  invoke: {tool: health}
