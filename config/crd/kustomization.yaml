apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/convoy.dev_stations.yaml
  - bases/convoy.dev_skills.yaml
  - bases/convoy.dev_playbooks.yaml
