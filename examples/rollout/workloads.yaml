# Three Deployments to restart. Any server would do, so they run the samples' tool servers.
# Without its ConfigMap, a Deployment keeps its running pod, but cannot start a new one.
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-1
data: {PORT: "8080"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-1
  labels: {tier: web}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: web-1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: web-1}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: web
          image: localhost/convoy:dev
          args: [demo, tools, --listen, ":$(PORT)"]
          envFrom: [{configMapRef: {name: web-1}}]
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 2, periodSeconds: 1}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-2
data: {PORT: "8080"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-2
  labels: {tier: web}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: web-2}
  template:
    metadata:
      labels: {app.kubernetes.io/name: web-2}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: web
          image: localhost/convoy:dev
          args: [demo, tools, --listen, ":$(PORT)"]
          envFrom: [{configMapRef: {name: web-2}}]
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 2, periodSeconds: 1}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-3
data: {PORT: "8080"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-3
  labels: {tier: web}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: web-3}
  template:
    metadata:
      labels: {app.kubernetes.io/name: web-3}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: web
          image: localhost/convoy:dev
          args: [demo, tools, --listen, ":$(PORT)"]
          envFrom: [{configMapRef: {name: web-3}}]
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 2, periodSeconds: 1}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
