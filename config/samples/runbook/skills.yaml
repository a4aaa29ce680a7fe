apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: list-nodes
spec:
  station: runbook
  cognitive:
    objective: list the nodes of a pool
  invoke: {tool: list_nodes}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-node
spec:
  station: runbook
  cognitive:
    objective: read a node's pool and release, and whether it is drained and ready
  invoke: {tool: get_node}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: drain-node
spec:
  station: runbook
  cognitive:
    objective: move the work off a node; to restart a whole pool, start the playbook rolling-restart first
  autoTrigger: restart-a-node
  immediate: true
  kinds:
    - {name: drain, label: "$('Drain ' + $item.node)"}
  submit:
    - name: drain
      tool: drain_node
      idempotent: true
      undo: {tool: uncordon_node}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: restart-node
spec:
  station: runbook
  cognitive:
    objective: restart a drained node with the latest release
  lookups:
    - {name: node, tool: get_node, args: {node: $args.node}}
  guards:
    # An approval can take a while, so this is checked again when the restart is sent.
    - check: $lookup.node.drained
      message: $($args.node) is not drained
  autoTrigger: restart-a-node
  immediate: true
  kinds:
    - name: restart
      label: "$('Restart ' + $item.node)"
      # The pool comes from the fleet, so an agent cannot claim that a production node is in staging.
      item: {node: $args.node, pool: $lookup.node.pool}
  confirm: {by: station, text: Restart $($item.node) in the pool $($item.pool)}
  approval:
    when: $item.pool == 'production'
    profiles: [on-call]
    expiresAfter: 30m
  limits:
    - {max: 3, per: 1h, key: $item.pool} # All callers share this limit.
  submit:
    - name: restart
      tool: restart_node
      args: {node: $item.node}
      keep: {previous: $response.previous_release}
      undo:
        tool: roll_back_node
        args: {node: $item.node, release: $kept.restart.previous}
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
    - name: uncordon
      tool: uncordon_node
      idempotent: true
      undo: {tool: drain_node}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: page-on-call
spec:
  station: runbook
  cognitive:
    objective: give up, and page the on-call engineer
  immediate: true
  kinds:
    - {name: page, label: "$('Page: ' + $item.summary)"}
  submit:
    - {name: page, tool: page_on_call}
