# For the Prometheus Operator: scrapes every station's gateway, and the operator.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: convoy-gateways
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {app.kubernetes.io/name: convoy-gateway}
  podMetricsEndpoints:
    - port: admin
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: convoy-operator
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {app.kubernetes.io/name: convoy-operator}
  podMetricsEndpoints:
    - port: metrics
