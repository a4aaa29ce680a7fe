apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Kustomize would otherwise send Playbooks before the Skills that they name.
sortOptions:
  order: fifo
resources:
  - station.yaml
  - tools.yaml
  - workloads.yaml
