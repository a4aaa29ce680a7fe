# Without auth, the gateway accepts the service accounts of this namespace in a cluster, and a single
# caller named "local" under `convoy run`.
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
    # The part holds one line, so a new choice replaces the earlier one.
    parts:
      - {name: handover, kinds: [pickup, delivery], maxItems: 1}
      - {name: note, kinds: [note], maxItems: 1}
      - {name: billing, kinds: [charge], maxItems: 1}
  ruleSets:
    - name: bill
      values:
        # It reads the selection, so it is worked out again whenever a dish is added or removed.
        - name: total
          value: $selection.items | filter(.skill == 'choose-dishes') | sum(.item.price * .item.quantity)
