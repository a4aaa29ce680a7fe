# With no auth, a cluster admits the service accounts of this namespace, and `convoy run` admits
# one caller, "local".
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: canteen
spec:
  upstreams:
    - name: kitchen
      mcp:
        url: http://canteen-tools:8080/canteen
  profiles:
    - name: company-agent
      when: $caller.id == 'local' or $caller.id endsWith ':company-agent'
  selection:
    # With room for one line, a change of mind replaces the earlier choice.
    parts:
      - {name: handover, kinds: [pickup, delivery], maxItems: 1}
      - {name: note, kinds: [note], maxItems: 1}
      - {name: billing, kinds: [charge], maxItems: 1}
