---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: transfer}
spec:
  station: shop
  cognitive: {objective: transfer money through a tool that is slow to answer}
  input: {type: object}
  immediate: true
  kinds: [{name: transfer}]
  submit: [{name: send, tool: transfer}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: payout}
spec:
  station: shop
  cognitive: {objective: pay out through a tool that acts and then answers with an error}
  input: {type: object}
  kinds: [{name: payout}]
  submit: [{name: send, tool: payout}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: claim}
spec:
  station: shop
  cognitive: {objective: claim a ticket that nobody has claimed}
  input: {type: object}
  immediate: true
  lookups: [{name: ticket, tool: ticket, args: {ref: $args.ref}}]
  guards: [{check: $lookup.ticket.claims == 0, message: the ticket is claimed}]
  kinds: [{name: claim}]
  submit: [{name: send, tool: claim}]
