apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: restart-a-node
spec:
  station: runbook
  goal: a node is restarted with the latest release, and is healthy before it takes work again
  activation:
    exclusiveSkills: [uncordon-node]
  # If a call fails, the node does not come back in time, or the agent leaves, the node is put back as it was.
  undoOn: [failure, leave]
  tasks:
    - name: look
      label: Node state
      read: get-node
      subject: {node: $args.node} # Every step must be about the same node.
      onOpen: {args: {node: $subject.node}}
    - name: drain
      label: Drain
      skill: drain-node
      subject: {node: $args.node}
      when: not $read[look].drained
    - name: restart
      label: Restart
      skill: restart-node
      subject: {node: $args.node}
      after: [look, drain]
      guards:
        # This guard is in audit mode: it only logs what it would refuse.
        - check: $now.Hour() >= 6 and $now.Hour() < 22
          message: no restarts at night
          enforcement: audit
    - name: healthy
      label: Health check
      read: get-node
      subject: {node: $args.node}
      after: [restart]
      until: $response.ready
      # The gateway makes these reads. The example's nodes boot in two seconds, and real ones need minutes.
      onOpen: {args: {node: $subject.node}, interval: 1s, timeout: 10s}
    - name: uncordon
      label: Uncordon
      skill: uncordon-node
      subject: {node: $args.node}
      after: [healthy]
      when: not $read[look].drained # A node that someone else had drained stays drained.
    - name: give-up
      label: Page the on-call engineer
      skill: page-on-call
      exit: true # An exit undoes nothing: the engineer finds the node as the agent left it.
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: rolling-restart
spec:
  station: runbook
  goal: every node of a pool is restarted, one at a time
  activation:
    intent: restart all the nodes of a pool, or roll a release out to them
  # This playbook has no undoOn, so a failure puts back only the node that failed. It also ends the journey.
  tasks:
    - name: pool
      label: Pool
      read: list-nodes
      subject: {pool: $args.pool}
    - name: nodes
      playbook: restart-a-node
      forEach: $read[pool].nodes
      subject: {node: $each}
