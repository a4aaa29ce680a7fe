# kubectl create token support-agent --audience convoy.dev/NAMESPACE/support
apiVersion: v1
kind: ServiceAccount
metadata:
  name: support-agent
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: support-supervisor
automountServiceAccountToken: false
