apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: ticket
spec:
  station: support
  goal: the customer gets a refund or a credit, then a reply that quotes it, or else a supervisor takes the ticket
  activation:
    events: [ticket.assigned]
  abandon:
    profiles: [supervisor]
  tasks:
    - name: gesture
      label: Gesture
      oneOf: # Each method has a call named pay, which keeps an id.
        - {name: refund, skill: refund}
        - {name: credit, skill: issue-credit}
      guards:
        - check: $args.amount <= 100 or 'supervisor' in profiles
          message: only a supervisor can give more than 100
    - name: reply
      label: Reply
      skill: reply
      restage: true # A reply that was written for another refund or credit must be written again.
      params:
        # The binding sets the order: the reply waits for the refund or credit, and is held if that fails.
        refund_id: $submitted[gesture.pay].id
    # The way out for a customer who cannot be compensated. It is sent alone, and ends the journey.
    - {name: escalate, label: Pass to a supervisor, skill: escalate, exit: true}
