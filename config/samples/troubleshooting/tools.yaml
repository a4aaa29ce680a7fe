# The example tool server. It keeps its data in memory, so it has one replica.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: troubleshooting-tools
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: troubleshooting-tools}
  template:
    metadata:
      labels: {app.kubernetes.io/name: troubleshooting-tools}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tools
          image: localhost/convoy:dev
          args: [demo, tools, --listen, ":8080"]
          ports:
            - {name: mcp, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: mcp}
            periodSeconds: 2
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: troubleshooting-tools
spec:
  selector: {app.kubernetes.io/name: troubleshooting-tools}
  ports:
    - {name: mcp, port: 8080, targetPort: mcp}
---
# Only the gateway may reach the tool server. Otherwise an agent could bypass the playbooks.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: troubleshooting-tools
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: troubleshooting-tools}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: convoy-gateway, convoy.dev/station: troubleshooting}
