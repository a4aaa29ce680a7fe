# Without auth, the gateway accepts the service accounts of this namespace in a cluster, and a caller
# named "local" under `convoy run`. There, `--caller runbook-oncall` adds the approver.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: runbook
spec:
  upstreams:
    - name: fleet
      mcp:
        url: http://runbook-tools:8080/runbook
  profiles:
    - name: on-call
      when: $caller.id matches '^(system:serviceaccount:[^:]+:)?runbook-oncall$'
