apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: list-nodes
spec:
  station: runbook
  cognitive:
    objective: list the nodes, with their environment and whether they are drained
  invoke: {tool: list_nodes}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: drain-node
spec:
  station: runbook
  cognitive:
    objective: move the work off a node
  autoTrigger: restart-a-node
  immediate: true
  kinds:
    - {name: drain, label: "$('Drain ' + $item.node)"}
  submit:
    - {name: drain, tool: drain_node, idempotent: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: restart-node
spec:
  station: runbook
  cognitive:
    objective: restart a drained node
  input:
    type: object
    properties:
      node: {type: string}
    required: [node]
  lookups:
    - {name: node, tool: get_node, args: {node: $args.node}}
  guards:
    - check: $lookup.node.drained
      message: that node is not drained
  autoTrigger: restart-a-node
  immediate: true
  kinds:
    - name: restart
      label: "$('Restart ' + $item.node)"
      # The environment comes from the fleet, so an agent cannot claim that a production node is in staging.
      item: {node: $args.node, environment: $lookup.node.environment}
  approval:
    when: $item.environment == 'production'
    profiles: [on-call]
    expiresAfter: 30m
  limits:
    - {max: 3, per: 1h} # All callers share this limit.
  submit:
    - {name: restart, tool: restart_node, args: {node: $item.node}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: uncordon-node
spec:
  station: runbook
  cognitive:
    objective: let a drained node take work again
  immediate: true
  kinds:
    - {name: uncordon, label: "$('Uncordon ' + $item.node)"}
  submit:
    - {name: uncordon, tool: uncordon_node, idempotent: true}
