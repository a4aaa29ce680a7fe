apiVersion: v1
kind: Namespace
metadata:
  name: convoy-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
