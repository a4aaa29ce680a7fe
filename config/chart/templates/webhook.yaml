apiVersion: v1
kind: Service
metadata:
  name: convoy-webhook
  namespace: {{ toJson .Release.Namespace }}
spec:
  selector:
    app.kubernetes.io/name: convoy-operator
  ports:
    - {name: https, port: 443, targetPort: webhook}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: convoy
  {{- if .Values.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/convoy-webhook
  {{- end }}
webhooks:
  - name: validate.convoy.dev
    admissionReviewVersions: [v1]
    # The operator or cert-manager adds the caBundle.
    clientConfig:
      service: {name: convoy-webhook, namespace: {{ toJson .Release.Namespace }}, path: /validate}
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [convoy.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [stations, skills, playbooks]
    # Removing a finalizer must work on a refused object, and after the operator is removed.
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || object.spec != oldObject.spec
