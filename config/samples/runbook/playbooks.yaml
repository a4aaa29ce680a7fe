apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: restart-a-node
spec:
  station: runbook
  goal: a node is drained, then restarted
  abandon:
    profiles: [on-call] # Nobody else may walk away from a drained node.
  tasks:
    - {name: drain, label: Drain, skill: drain-node}
    - name: restart
      label: Restart
      skill: restart-node
      after: [drain]
      guards:
        # Still being tried: the log says what it would refuse.
        - check: $now.Hour() >= 6 and $now.Hour() < 22
          message: no restarts at night
          enforcement: audit
