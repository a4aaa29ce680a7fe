apiVersion: apps/v1
kind: Deployment
metadata:
  name: convoy-operator
  namespace: convoy-system
  labels:
    app.kubernetes.io/name: convoy-operator
spec:
  replicas: 2
  # Available must mean that admission works, and the Service learns of a ready pod a moment later.
  minReadySeconds: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: convoy-operator
    spec:
      serviceAccountName: convoy-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: convoy-operator
      containers:
        - name: operator
          image: localhost/convoy:dev
          imagePullPolicy: IfNotPresent
          args: [operator, --namespace=$(POD_NAMESPACE), --pod=$(POD_NAME)]
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          # Go on answering until the Service has dropped the pod.
          lifecycle:
            preStop:
              sleep: {seconds: 3}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: convoy-operator
  namespace: convoy-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy-operator
