# Each overlay's namespace field replaces this name.
apiVersion: v1
kind: Namespace
metadata:
  name: tenant
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Each overlay adds the tenant as the subject.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: convoy-tenant
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: convoy-tenant}
