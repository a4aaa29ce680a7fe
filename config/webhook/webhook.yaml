apiVersion: v1
kind: Service
metadata:
  name: convoy-webhook
  namespace: convoy-system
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
webhooks:
  - name: validate.convoy.dev
    admissionReviewVersions: [v1]
    # The operator adds the caBundle.
    clientConfig:
      service: {name: convoy-webhook, namespace: convoy-system, path: /validate}
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [convoy.dev]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [stations, skills, playbooks]
    # Removing a finalizer must work on a refused object, and with the operator gone.
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || object.spec != oldObject.spec
