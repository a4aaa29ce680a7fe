# The tool server may read this namespace's Deployments, and change only the three of the example.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-tools
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-tools
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments], verbs: [patch], resourceNames: [web-1, web-2, web-3]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-tools
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollout-tools}
subjects:
  - {kind: ServiceAccount, name: rollout-tools}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollout-tools
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: rollout-tools}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rollout-tools}
    spec:
      serviceAccountName: rollout-tools
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tools
          image: localhost/convoy:dev
          args: [demo, deployments, --listen, ":8080", --namespace, $(NAMESPACE)]
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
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
  name: rollout-tools
spec:
  selector: {app.kubernetes.io/name: rollout-tools}
  ports:
    - {name: mcp, port: 8080, targetPort: mcp}
---
# Only the gateway may reach the tool server. Otherwise an agent could bypass the playbooks.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rollout-tools
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: rollout-tools}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: convoy-gateway, convoy.dev/station: rollout}
