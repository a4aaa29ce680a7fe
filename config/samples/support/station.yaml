# With no auth, a cluster admits the service accounts of this namespace, and `convoy run` admits
# one caller, "local".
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
      when: $caller.id endsWith ':support-supervisor'
  events:
    profiles: [supervisor] # A supervisor may post ticket.assigned to an agent's room.
  selection:
    # With room for one line, a change of mind replaces the earlier choice.
    parts:
      - {name: gesture, kinds: [refund, credit], maxItems: 1}
      - {name: reply, kinds: [reply], maxItems: 1}
