apiVersion: apps/v1
kind: Deployment
metadata:
  name: convoy-operator
  namespace: {{ toJson .Release.Namespace }}
  labels:
    app.kubernetes.io/name: convoy-operator
spec:
  replicas: {{ .Values.replicas }}
  # Available must mean that admission works, but a ready pod is added to the Service a moment later.
  minReadySeconds: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: convoy-operator
    spec:
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ toJson . }}
      {{- end }}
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
          image: {{ .Values.image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args:
            - operator
            - --namespace=$(POD_NAMESPACE)
            - --pod=$(POD_NAME)
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- with .Values.metricsScraper.namespace }}
            - --scraper-namespace={{ . }}
            {{- end }}
            {{- range $key, $value := .Values.metricsScraper.podLabels }}
            - --scraper-label={{ $key }}={{ $value }}
            {{- end }}
            {{- if .Values.certManager }}
            - --cert-dir=/etc/convoy/tls
          volumeMounts:
            - {name: tls, mountPath: /etc/convoy/tls, readOnly: true}
            {{- end }}
          env:
            # Most of the heap is a long-lived cache, so the garbage collector needs little headroom.
            - {name: GOGC, value: "40"}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- with .Values.tracesEndpoint }}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ toJson . }}}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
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
          # Keep serving until the pod has been removed from the Service.
          lifecycle:
            preStop:
              sleep: {seconds: 3}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if .Values.certManager }}
      volumes:
        - {name: tls, secret: {secretName: convoy-webhook-issued}}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: convoy-operator
  namespace: {{ toJson .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy-operator
