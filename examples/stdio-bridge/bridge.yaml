# A gateway's pod runs no other program, so a stdio server gets its own pod, behind a bridge to Streamable HTTP.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thinking-bridge
spec:
  # A session lives in one pod, and a second replica would not know it.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: thinking-bridge}
  template:
    metadata:
      labels: {app.kubernetes.io/name: thinking-bridge}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bridge
          # npx downloads both packages when the pod starts. For production, install them in an image of your own.
          image: node:22-slim
          command:
            - npx
            - --yes
            - --package=supergateway@4.0.0
            - --package=@modelcontextprotocol/server-sequential-thinking@2026.8.31
            - --
            - supergateway
            - --stdio=mcp-server-sequential-thinking
            - --outputTransport=streamableHttp
            # This gives each session, and so each room, its own process.
            - --stateful
            - --port=8000
            - --healthEndpoint=/healthz
            # The other levels log every argument and result.
            - --logLevel=none
          # supergateway exits when its input is closed.
          stdin: true
          env:
            - {name: npm_config_cache, value: /tmp/npm}
          ports:
            - {name: mcp, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: mcp}
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: thinking-bridge
spec:
  selector: {app.kubernetes.io/name: thinking-bridge}
  ports:
    - {name: mcp, port: 8000, targetPort: mcp}
---
# The bridge authenticates nobody, so only the gateway may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: thinking-bridge
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: thinking-bridge}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: convoy-gateway, convoy.dev/station: thinking}
