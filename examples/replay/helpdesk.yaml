apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: make-amends}
spec:
  station: helpdesk
  goal: the customer gets their money back, then a reply
  tasks:
    - {name: refund, skill: refund}
    - {name: reply, skill: confirm-refund, after: [refund]}
---
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: helpdesk}
spec:
  upstreams: [{name: helpdesk, mcp: {url: "http://helpdesk.invalid/mcp"}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: get-ticket}
spec:
  station: helpdesk
  cognitive: {objective: read a ticket}
  invoke: {tool: get_ticket}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: refund}
spec:
  station: helpdesk
  cognitive: {objective: pay money back}
  autoTrigger: make-amends
  lookups: [{name: ticket, tool: get_ticket, args: {id: $args.ticket}}]
  guards: [{check: $args.amount <= $lookup.ticket.paid, message: a customer cannot get back more than they paid}]
  kinds: [{name: refund}]
  immediate: true
  submit: [{name: call, tool: refund}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: confirm-refund}
spec:
  station: helpdesk
  cognitive: {objective: tell the customer that they have been refunded}
  autoTrigger: make-amends
  kinds: [{name: confirmation}]
  immediate: true
  submit: [{name: call, tool: confirm_refund}]
