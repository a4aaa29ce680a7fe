# With no auth, a cluster admits the service accounts of this namespace, and `convoy run` admits
# one caller, "local".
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
      when: $caller.id matches '^system:serviceaccount:[^:]+:runbook-oncall$'
