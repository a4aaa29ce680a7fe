# A highly available tenant: two gateways on PostgreSQL. Create the connection string first:
#   kubectl -n canteen-leeds create secret generic canteen-db --from-literal=uri=postgres://...
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: canteen-leeds
resources:
  - ../base
patches:
  - patch: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata:
        name: convoy-tenant
      subjects:
        - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: canteen-leeds}
  - patch: |
      apiVersion: convoy.dev/v1alpha1
      kind: Station
      metadata:
        name: canteen
      spec:
        storage:
          postgres:
            secretKeyRef: {name: canteen-db, key: uri}
        runtime: {replicas: 2}
