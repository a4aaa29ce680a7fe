apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: rollout
spec:
  upstreams:
    - name: cluster
      mcp:
        url: http://rollout-tools:8080/mcp
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: list-deployments
spec:
  station: rollout
  cognitive:
    objective: list the Deployments that have a label
  invoke: {tool: list_deployments}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-deployment
spec:
  station: rollout
  cognitive:
    objective: see whether a Deployment is healthy
  invoke: {tool: get_deployment}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: restart-deployment
spec:
  station: rollout
  cognitive:
    objective: replace a Deployment's pods at once
  autoTrigger: roll-one
  immediate: true
  kinds:
    - {name: restart, label: "$('Restart ' + $item.name)"}
  submit:
    - name: restart
      tool: restart_deployment
      keep: {previous: $response.previous}
      undo:
        tool: revert_restart
        args: {name: $item.name, previous: $kept.restart.previous}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: roll-one
spec:
  station: rollout
  goal: a Deployment is restarted and becomes healthy, or is put back
  undoOn: [failure, leave]
  tasks:
    - name: restart
      label: Restart
      skill: restart-deployment
      subject: {name: $args.name}
    - name: healthy
      label: Health check
      read: get-deployment
      subject: {name: $args.name}
      after: [restart]
      until: $response.healthy
      onOpen: {args: {name: $subject.name}, interval: 1s, timeout: 2m}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: roll-all
spec:
  station: rollout
  goal: the Deployments that have a label are restarted, and each is healthy before the next
  activation:
    intent: restart several Deployments, one at a time
  tasks:
    - name: list
      label: Deployments
      read: list-deployments
    - name: each
      playbook: roll-one
      forEach: $read[list].names
      subject: {name: $each}
---
# kubectl create token rollout-agent --audience convoy.dev/NAMESPACE/rollout
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-agent
automountServiceAccountToken: false
