# Each release is recorded with this station, so it uses only what the first release knew.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: library}
spec:
  upstreams: [{name: desk, mcp: {url: "http://desk.invalid/mcp"}}]
  auth:
    tokens:
      - {name: local, secretKeyRef: {name: tokens, key: local}}
      - {name: librarian, secretKeyRef: {name: tokens, key: librarian}}
  profiles: [{name: librarian, when: $caller.id == 'librarian'}]
  audit: {arguments: true}
---
apiVersion: v1
kind: Secret
metadata: {name: tokens}
stringData: {local: the-rig-caller-token, librarian: the-librarians-token}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: find-member}
spec:
  station: library
  cognitive: {objective: find a member}
  invoke: {tool: member}
  remember: [{name: card, value: $args.card}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: lend-book}
spec:
  station: library
  cognitive: {objective: lend a book}
  autoTrigger: loan
  kinds: [{name: loan}]
  submit:
    - {name: reserve, tool: reserve, keep: {id: $response.id}}
    - {name: lend, tool: lend, args: {reservation: $kept.reserve.id, card: $memory.card}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: charge-fine}
spec:
  station: library
  cognitive: {objective: charge a fine}
  immediate: true
  limits: [{max: 1, per: 1h, key: $item.card}]
  kinds: [{name: fine}]
  submit: [{name: charge, tool: charge}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: waive-fine}
spec:
  station: library
  cognitive: {objective: waive a fine}
  approval: {profiles: [librarian]}
  kinds: [{name: waiver}]
  submit: [{name: waive, tool: waive, args: {amount: $item.amount, day: "$(string($now))"}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: loan}
spec:
  station: library
  tasks: [{name: lend, skill: lend-book}]
