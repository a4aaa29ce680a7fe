# kubectl create token runbook-agent --audience convoy.dev/NAMESPACE/runbook
apiVersion: v1
kind: ServiceAccount
metadata:
  name: runbook-agent
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: runbook-oncall
automountServiceAccountToken: false
