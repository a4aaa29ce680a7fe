# What every tenant gets: the canteen's station and rules, and the right to edit them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tenant.yaml
  - ../../../config/samples/canteen
patches:
  # The station is then validated as a whole, so the objects of a commit can be applied in any order.
  - target: {group: convoy.dev}
    patch: |
      apiVersion: convoy.dev/v1alpha1
      kind: any
      metadata:
        name: any
        annotations:
          convoy.dev/apply-order: any
