{{- if .Values.certManager }}
# The API server trusts a CA that is valid for longer than its certificates, so no request fails during a renewal.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: convoy-self-signed
  namespace: {{ toJson .Release.Namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: convoy-authority
  namespace: {{ toJson .Release.Namespace }}
spec:
  isCA: true
  commonName: convoy-authority
  secretName: convoy-authority
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: convoy-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: convoy-authority
  namespace: {{ toJson .Release.Namespace }}
spec:
  ca: {secretName: convoy-authority}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: convoy-webhook
  namespace: {{ toJson .Release.Namespace }}
spec:
  dnsNames: [convoy-webhook.{{ .Release.Namespace }}.svc]
  secretName: convoy-webhook-issued
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {name: convoy-authority}
{{- end }}
