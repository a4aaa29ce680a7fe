# A small tenant: one gateway on a volume, which speaks French and never lets the model open a playbook.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: canteen-lyon
resources:
  - ../base
patches:
  - patch: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata:
        name: convoy-tenant
      subjects:
        - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: canteen-lyon}
  - patch: |
      apiVersion: convoy.dev/v1alpha1
      kind: Station
      metadata:
        name: canteen
      spec:
        language: fr
        guidance: {maxMode: suggest}
