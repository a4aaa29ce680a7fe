# The writes take their ticket from the room's memory, so they act on the ticket that was read.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: read-ticket
spec:
  station: support
  cognitive:
    objective: read a support ticket; a conversation handles one ticket
  invoke:
    tool: get_ticket
  remember:
    - {name: ticket_id, value: $response.ticket_id, once: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: refund
spec:
  station: support
  cognitive:
    objective: give the customer their money back
  input:
    type: object
    properties:
      amount: {type: number, exclusiveMinimum: 0}
    required: [amount]
    additionalProperties: false
  dependsOn: [read-ticket]
  autoTrigger: ticket
  ruleSets: [compensation]
  confirm: {by: station, text: "Refund $(fixed($args.amount, 2)) of the $(fixed($lookup.ticket.paid, 2)) paid"}
  kinds:
    - {name: refund, label: "$('Refund of ' + fixed($item.amount, 2))"}
  submit:
    - name: pay
      tool: refund
      args: {ticket_id: $memory.ticket_id, amount: $item.amount}
      keep: {id: $response.id}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: issue-credit
spec:
  station: support
  cognitive:
    objective: give the customer store credit
  input:
    type: object
    properties:
      amount: {type: number, exclusiveMinimum: 0}
    required: [amount]
    additionalProperties: false
  dependsOn: [read-ticket]
  autoTrigger: ticket
  ruleSets: [compensation]
  confirm: {by: station, text: "Give $(fixed($args.amount, 2)) of the $(fixed($lookup.ticket.paid, 2)) paid as store credit"}
  kinds:
    - {name: credit, label: "$('Credit of ' + fixed($item.amount, 2))"}
  submit:
    - name: pay
      tool: issue_credit
      args: {ticket_id: $memory.ticket_id, amount: $item.amount}
      keep: {id: $response.id}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: reply
spec:
  station: support
  cognitive:
    objective: answer the customer and close the ticket
  input:
    type: object
    properties:
      text: {type: string, minLength: 1}
    required: [text]
    additionalProperties: false
  dependsOn: [read-ticket]
  autoTrigger: ticket
  params:
    - name: refund_id # It has no default: only a task can set it.
  # The draft is made when the agent calls. Nothing reaches the customer before the submit.
  invoke:
    tool: draft_reply
    args: {ticket_id: $memory.ticket_id, text: $args.text}
  kinds:
    - {name: reply, label: $item.text}
  submit:
    - name: send
      tool: send_reply
      args: {draft: $item.draft, refund_id: $params.refund_id}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: escalate
spec:
  station: support
  cognitive:
    objective: pass the ticket to a supervisor, when the customer cannot get the refund or credit that they need
  input:
    type: object
    properties:
      reason: {type: string, minLength: 1}
    required: [reason]
    additionalProperties: false
  dependsOn: [read-ticket]
  autoTrigger: ticket
  kinds:
    - {name: escalation, label: "$('Pass to a supervisor: ' + $item.reason)"}
  submit:
    - name: escalate
      tool: escalate_ticket
      args: {ticket_id: $memory.ticket_id, reason: $item.reason}
