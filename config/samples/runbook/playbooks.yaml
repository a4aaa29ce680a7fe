apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: restart-a-node
spec:
  station: runbook
  goal: a node is drained, then restarted
  abandon:
    profiles: [on-call] # Nobody else may abandon the journey and leave a node drained.
  tasks:
    - {name: drain, label: Drain, skill: drain-node}
    - name: restart
      label: Restart
      skill: restart-node
      after: [drain]
      guards:
        # This guard is in audit mode: it only logs what it would refuse.
        - check: $now.Hour() >= 6 and $now.Hour() < 22
          message: no restarts at night
          enforcement: audit
