# Without auth, the gateway accepts the service accounts of this namespace in a cluster, and a caller
# named "local" under `convoy run`. There, `--caller support-supervisor` adds the supervisor.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: support
spec:
  upstreams:
    - name: helpdesk
      mcp:
        url: http://support-tools:8080/support
  profiles:
    - name: supervisor
      when: $caller.id matches '^(system:serviceaccount:[^:]+:)?support-supervisor$'
  events:
    profiles: [supervisor] # A supervisor may post ticket.assigned to an agent's room.
  selection:
    # The part holds one line, so a new choice replaces the earlier one.
    parts:
      - {name: gesture, kinds: [refund, credit], maxItems: 1}
      - {name: reply, kinds: [reply], maxItems: 1}
      - {name: escalation, kinds: [escalation], maxItems: 1}
  ruleSets:
    - name: compensation
      lookups:
        # The lock keeps two conversations from both compensating the ticket.
        - {name: ticket, tool: get_ticket, args: {ticket_id: $memory.ticket_id}, lock: true}
      guards:
        - check: $lookup.ticket.compensated == 0
          message: this ticket has already had a refund or a credit of $(fixed($lookup.ticket.compensated, 2)); escalate it if the customer wants more
        - check: $args.amount <= $lookup.ticket.paid
          message: the amount cannot be more than the customer paid, which is $(fixed($lookup.ticket.paid, 2))
