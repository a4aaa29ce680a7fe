# The whole install. Its objects come out in this order, so that each finds what it needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
sortOptions:
  order: fifo
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../webhook
  - ../manager
