# What every tenant gets: the canteen's station and rules, and the right to edit them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tenant.yaml
  - ../../../config/samples/canteen
patches:
  # A commit is then judged as a whole, in whatever order its objects arrive.
  - target: {group: convoy.dev}
    patch: |
      apiVersion: convoy.dev/v1alpha1
      kind: any
      metadata:
        name: any
        annotations:
          convoy.dev/apply-order: any
