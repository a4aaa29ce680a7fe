# An overlay's namespace renames this.
apiVersion: v1
kind: Namespace
metadata:
  name: tenant
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# An overlay says who the tenant is.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: convoy-tenant
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: convoy-tenant}
